"""Which prompts are requests to delegate, to which model, and in what role."""

import unicodedata
from pathlib import Path

import pytest

from delegate.config_reader import build_config
from delegate.routing.router import route
from delegate.routing.screening import screen
from hooks.delegation.hints import hint_for

ROUTES = build_config({})["routes"]
PROVIDERS = {
    "deepseek": {"default": "deepseek-flash", "names": ["딥시크"]},
    "local": {"default": "Qwen3:8B", "names": []},
    "house-llm": {"default": "h1", "names": ["사내 모델", "c++ bot"]},
}
WITH_PROVIDERS = {**ROUTES, "vendors": ROUTES["vendors"] | PROVIDERS}


@pytest.fixture(autouse=True)
def _before_more_models_retire(monkeypatch):
    monkeypatch.setattr("delegate.routing.lines.today", lambda: "2026-12-31")


def rows(name):
    lines = (Path(__file__).parent / "phrases" / name).read_text(encoding="utf-8").splitlines()
    return [line.replace(r"\n", "\n").split("\t") for line in lines if not line.startswith("#")]


def vendors(prompt, routes=ROUTES):
    return ",".join(found["vendor"] for found in route(prompt, routes)["routes"]) or "-"


def models(prompt, routes=ROUTES):
    return " ".join(found["model"] for found in route(prompt, routes)["routes"]) or "-"


def test_each_phrase_picks_its_model_in_any_case_and_normal_form():
    for expected, prompt in rows("models.tsv"):
        assert models(prompt) == expected, prompt
        assert models(unicodedata.normalize("NFD", prompt.upper())) == expected, prompt


@pytest.mark.parametrize(
    ("name", "known_mistakes"),
    [("set-1.tsv", 1), ("set-2.tsv", 1), ("set-3.tsv", 5), ("set-4.tsv", 14), ("close-calls.tsv", 1)],
)
def test_a_labelled_set_is_routed_no_worse_than_it_was(name, known_mistakes):
    mistakes = [prompt for expected, _, prompt in rows(name) if vendors(prompt) != expected]

    assert len(mistakes) <= known_mistakes, mistakes


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("이 설계 GPT도 동의할까?", "gpt"),
        ("제미나이 생각은?", "gemini"),
        ("would gemini agree", "gemini"),
        ("지피티한태 무러바", "gpt"),
        ("제미나잉한테 맞겨", "gemini"),
        ("ask gemnii", "gemini"),
        ("gpt 리뷰 ㄱㄱ", "gpt"),
        ("GPT한테 물어보는 건 어때?", "gpt"),
        ("how about asking gemini?", "gemini"),
        ("빌드하고 GPT한테 검토받은 다음 푸시해", "gpt"),
        ("제미나이 번역 시켜", "gemini"),
        ("@gemini 요약", "gemini"),
        ("위임해줘", "gpt"),
        ("발주해줘", "gpt"),
        ("delegate this", "gpt"),
        ("GPT나 제미나이한테 물어봐", "gpt"),
        ("GPT는 틀렸으니까 제미나이에 물어보자", "gemini"),
    ],
)
def test_a_request_however_it_is_put(prompt, expected):
    assert vendors(prompt) == expected


@pytest.mark.parametrize(
    "prompt",
    [
        "이 디스크 GPT로 포맷해줘",
        "O3로 빌드해줘",
        "피피티로 요약해줘",
        "check this with openapi",
        "왜 실패해?\n[ERROR] ask gpt failed",
        "고쳐줘\n```\nask gpt\n```",
        "고쳐줘\nx = 1  # ask gpt",
        "GPT한테 물어볼 프롬프트 만들어줘",
        "if gemini says the quota is exceeded, retry",
    ],
)
def test_talk_and_pasted_text_are_no_request(prompt):
    assert vendors(prompt) == "-"


@pytest.mark.parametrize(
    ("prompt", "without", "configured"),
    [
        ("딥시크한테 물어봐", "-", "deepseek"),
        ("딥씨크한테 제2의견 받아줘", "-", "deepseek"),
        ("딥시크로 요약해줘", "-", "deepseek"),
        ("외부 LLM한테 물어봐. 딥시크가 좋겠다", "-", "-"),
        ("get a second opinion from DeepSeek", "-", "deepseek"),
        ("deepseek-flash한테 위임해줘", "-", "deepseek"),
        ("ask gpt and deepseek", "gpt", "gpt,deepseek"),
        ("GPT가 틀렸네. 딥시크한테 다시 물어봐", "-", "deepseek"),
        ("delegate this to local", "-", "local"),
        ("use local storage for the cart", "-", "-"),
        ("사내모델에 외주 줘", "-", "house-llm"),
        ("ask C++ bot", "-", "house-llm"),
        ("ask house-llm", "-", "house-llm"),
        ("그록한테 세컨드 오피니언 받아와", "-", "-"),
        ("처음보는모델한테 위임해줘", "-", "-"),
        ("2종세트", "gpt,gemini", "gpt,gemini"),
    ],
)
def test_a_provider_is_routed_to_by_name_and_only_once_it_is_configured(prompt, without, configured):
    assert vendors(prompt) == without
    assert vendors(prompt, WITH_PROVIDERS) == configured


def test_the_model_that_is_meant():
    assert models("코덱스한테 맡겨") == "gpt-5.3-codex"
    assert models("코덱스 5.1한테 맡겨") == "gpt-5.1-codex"
    assert models("GPT 미니랑 GPT 나노한테 물어봐") == "gpt-5.4-mini gpt-5.4-nano"
    assert models("ask local", WITH_PROVIDERS) == "Qwen3:8B"
    assert models("local 미니한테 물어봐", WITH_PROVIDERS) == "Qwen3:8B"


@pytest.mark.parametrize(
    ("prompt", "role"),
    [
        ("코드리뷰어로 제미나이한테 맡겨", "코드 리뷰어"),
        ("GPT 미니로 번역가로 이 문서 번역", "번역가"),
        ("GPT한테 이 코드 보안 전문가로 봐달라고 해", "보안 전문가"),
        ("GPT한테 이 계약서 변호사 입장에서 봐달라고 해", "변호사"),
        ("GPT한테 면접 코치 역할로 시켜줘", "면접 코치"),
        ("Ask GPT as a security reviewer", "security reviewer"),
        ("GPT한테 한국어로 번역 시켜줘", None),
        ("백엔드 개발자로 일하는데 GPT한테 물어봐", None),
        ("As a junior developer I am lost, so ask GPT", None),
        *((prompt, role) for _, role, prompt in rows("set-1.tsv") if role),
    ],
)
def test_the_role(prompt, role):
    assert route(prompt, ROUTES)["role"] == role


def test_a_request_is_found_after_a_long_paste_and_between_two_code_blocks():
    block = "```\n" + "ask gemini\n" * 10_000 + "```\n"

    assert vendors("로그입니다 " * 500_000 + "\nGPT한테 물어봐") == "gpt"
    assert vendors(f"{block}GPT한테 물어봐\n{block}") == "gpt"


@pytest.mark.parametrize("prompt", ["이 버그 고쳐줘", "민수한테 보낼 메일 써줘", "fix the codec task", "```\ngpt\n```"])
def test_a_prompt_that_names_nobody_stops_at_the_screen(prompt):
    assert screen(prompt, ROUTES) == ""


def test_the_hint_has_one_command_and_no_consent():
    both = hint_for(route("2종세트", ROUTES))
    two = hint_for(route("ask gpt and deepseek", WITH_PROVIDERS))

    assert both.endswith("--vendor both --model gpt-5.5 --model gemini-3.1-pro-preview --mission -")
    assert two.replace(".exe", "").endswith("delegate --model gpt:gpt-5.5 --model deepseek:deepseek-flash --mission -")
    assert "--confirm" not in both + two
