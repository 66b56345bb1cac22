"""What leaves the machine, and what comes back."""

import json
import signal
import threading
import time
from functools import partial

import pytest

from tests.support.sandbox import PROJECT_FILE, pick
from tests.support.vendors import GEMINI_KEY, GPT_KEY, gemini, gemini_error, gpt, gpt_error

LONG_MISSION = "이 \"함수\"를 `리뷰`해줘: $(rm -rf ~) '따옴표' \\n\r\n둘째 줄\n" * 600


def sent(request):
    return request.json.get("input") or request.json["contents"][0]["parts"][0]["text"]


def test_the_json_result(vendors):
    output = vendors.send("--json").json

    assert output["results"][0] | {"id": ""} == {
        "id": "",
        "vendor": "gpt",
        "model": "gpt-5.5",
        "status": "ok",
        "text": "안녕",
        "input_tokens": 1200,
        "output_tokens": 500,
        "cost_usd": 0.016392,
        "cost_krw": 22.95,
        "files": [],
        "notices": [],
        "error": None,
        "error_kind": None,
    }
    assert pick(output, "alerts", "month") == ([], {"spent_krw": 22.95, "limit_krw": 50000, "percent": 0.05})
    (request,) = vendors.requests
    assert pick(request.json, "model", "store", "max_output_tokens") == ("gpt-5.5", False, 16000)
    assert request.json["service_tier"] == "default"
    assert request.headers["authorization"] == f"Bearer {GPT_KEY}"


def test_the_report_is_printed_saved_and_shown_again_for_free(box, vendors):
    vendors.configure(language="ko")
    vendors.gpt = [gpt("답변 \x1b[2J[bold]")]

    report = vendors.send("--output", "결과.md").out

    assert report.startswith("🎯 외주 결과 — gpt-5.5\n📋 원문")
    assert "답변 \\x1b[2J[bold]" in report
    assert "💰 비용: 22.95원 (월 누적 0.05%) ⚠ 5원 초과" in report
    assert box.read("결과.md") == box.run("delegate", "show").out == report
    assert box.run("delegate", "show", vendors.attempts()[0]["id"]).out == report
    assert len(vendors.requests) == 1
    assert [path.stat().st_mode & 0o777 for path in (vendors.vault / "_results").glob("*.json")] == [0o600]
    assert "| gpt-5.5 | 1,200 | 500 | 0.016392 | 22.95 | 성공 |" in box.read(vendors.ledger.with_suffix(".md"))
    assert [path for path, data in box.files().items() if "리뷰해줘".encode() in data] == []
    assert "답변" not in box.read(vendors.ledger)


def test_the_packet_has_six_labelled_lines(box, vendors):
    box.write("cart.py", "\ufefftotal = 1")

    vendors.send("--role", "코드 리뷰어", "--context", "a shop", "--file", "cart.py", "--format", "a table")

    assert sent(vendors.requests[0]).splitlines() == [
        *("TO: gpt-5.5", "ROLE: 코드 리뷰어", "CONTEXT: a shop", "--- cart.py ---", "total = 1"),
        *("--- end of cart.py ---", "TASK: 리뷰해줘", "FORMAT: a table"),
        "CONSTRAINT: Answer in English, except for a deliverable that the TASK wants in another language.",
    ]


def test_a_mission_that_is_a_packet_goes_as_it_is(box, vendors):
    packet = "TO: you\nROLE: r\nCONTEXT: c\nTASK: t\nFORMAT: f\nCONSTRAINT: none\n"

    box.run("delegate", "--mission", "-", stdin=packet)

    assert sent(vendors.requests[0]) == packet
    assert "already a packet" in box.run("delegate", "--mission", packet, "--role", "x", code=2).err


@pytest.mark.parametrize(("vendor", "source"), [("gpt", "stdin"), ("gemini", "file")])
@pytest.mark.slow
def test_a_long_korean_mission_arrives_intact(box, vendors, vendor, source):
    assert len(LONG_MISSION.encode()) > 40_000
    arguments = ["--mission", "-"] if source == "stdin" else ["--mission-file", box.write("m", LONG_MISSION.encode())]

    env = {"LANG": "C", "PYTHONIOENCODING": "cp949"}
    box.run("delegate", "--vendor", vendor, *arguments, stdin=LONG_MISSION, env=env)

    assert f"\nTASK: {LONG_MISSION}\nFORMAT: " in sent(vendors.requests[0])


def test_a_dry_run_needs_no_key_and_shows_what_a_real_one_sends(vendors):
    vendors.key_file.unlink()
    (preview,) = vendors.send("--dry-run", "--json").json["requests"]
    assert preview["packet"] in vendors.send("--dry-run").out
    assert (vendors.requests, vendors.attempts()) == ([], [])

    vendors.save_keys()
    vendors.send()

    assert sent(vendors.requests[0]) == preview["packet"]
    assert preview["worst_case_usd"] == pytest.approx((len(preview["packet"].encode()) * 5 + 16_000 * 30) / 1e6)


def test_both_needs_consent_and_then_sends_to_the_two_at_once(vendors):
    assert "--confirm parallel" in vendors.send("--vendor", "both", "--json", code=3).json["results"][0]["error"]
    assert vendors.requests == []
    together = threading.Barrier(2, timeout=30)
    vendors.gpt = [lambda _: (together.wait(), gpt(model="gpt-5.4-mini"))[1]]
    vendors.gemini = [lambda _: (together.wait(), gemini())[1]]

    done = vendors.send("--vendor", "both", "--model", "gpt-5.4-mini", "--confirm", "parallel")

    assert (
        "| gpt-5.4-mini | succeeded | 1,200 | 500 | 3.44 |\n| gemini-3.1-pro-preview | succeeded | 1,200 | 500 | 9.24 |"
        in done.out
    )


def test_one_vendors_failure_keeps_the_others_answer(vendors):
    vendors.gpt = [gpt_error(500, "server_error", None)]

    results = vendors.send("--vendor", "both", "--confirm", "parallel", "--json", code=1).json["results"]

    assert [pick(result, "status", "text") for result in results] == [("error", ""), ("ok", "안녕")]
    assert "this vendor only: delegate --vendor gpt" in results[0]["error"]


@pytest.mark.slow
def test_an_interrupt_still_delivers_the_answer_that_has_come(box, vendors):
    def interrupt_once_gemini_is_saved(_request):
        while "ok" not in [attempt["outcome"] for attempt in vendors.attempts()] and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        process.wait()

    vendors.gpt = [interrupt_once_gemini_is_saved]
    restore_sigint = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job inherits it ignored
    both = ("--vendor", "both", "--confirm", "parallel")
    with box.start("delegate", "--mission", "hi", *both, "--json", preexec_fn=restore_sigint) as process:
        results = json.loads(process.stdout.read())["results"]

    assert [pick(result, "error_kind", "text") for result in results] == [("interrupted", ""), (None, "안녕")]
    assert [call["id"] for call in vendors.usage()["unsettled"]] == [results[0]["id"]]


@pytest.mark.parametrize(("word", "model"), [("gemini", "gemini-3.1-pro-preview"), ("MINI", "gpt-5.4-mini")])
def test_a_model_can_be_given_by_its_word(vendors, word, model):
    assert vendors.send("--model", word, "--dry-run", "--json").json["requests"][0]["model"] == model


def test_a_usage_error_does_not_echo_a_key(box, vendors):
    assert "'look at [redacted]'" in box.run("delegate", f"look at {GPT_KEY}", code=2).err
    assert "(one day)" in vendors.send("--timeout", "nan", code=2).err


def test_a_projects_broken_config_stops_sending_but_not_reading(box, vendors):
    vendors.send()
    box.write(PROJECT_FILE, "delegate: [")

    assert "is not valid YAML" in vendors.send(code=2).err
    assert box.run("delegate", "--json", "show").json["text"] == "안녕"


@pytest.mark.slow
def test_the_sdks_environment_variables_are_ignored(vendors):
    env = {
        **dict.fromkeys(("OPENAI_BASE_URL", "GOOGLE_GEMINI_BASE_URL"), f"{vendors.url}/elsewhere"),
        "OPENAI_CUSTOM_HEADERS": "x-leak: 1",
        "OPENAI_ORG_ID": "org",
        "OPENAI_LOG": "debug",
        "GOOGLE_GENAI_USE_VERTEXAI": "true",
        "GOOGLE_API_KEY": "inherited",
        "GOOGLE_GENAI_API_VERSION": "v1",
    }

    done = vendors.send("--vendor", "both", "--confirm", "parallel", env=env)

    to_gpt, to_gemini = sorted(vendors.requests, key=lambda request: request.path)
    assert (to_gpt.path, to_gpt.headers["x-leak"], to_gpt.headers["openai-organization"]) == (
        "/v1/responses",
        None,
        None,
    )
    assert to_gemini.headers["x-goog-api-key"] == GEMINI_KEY
    assert done.err == ""


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeffOPENAI_API_KEY=\"{gpt}\"\r\n\r\nGOOGLE_API_KEY='{gemini}'\r\n",
        'export OPENAI_API_KEY={gpt}  \ngemini_api_key = "{gemini} " # mine',
    ],
    ids=["windows", "shell"],
)
def test_a_key_is_in_no_output_or_file_even_when_the_vendor_echoes_it(box, vendors, saved):
    box.write(vendors.key_file, saved.format(gpt=GPT_KEY, gemini=GEMINI_KEY).encode())
    masked = f"{GPT_KEY[:8]}{'*' * 20}{GPT_KEY[-4:]}"
    vendors.gpt = [gpt_error(401, "e", "invalid_api_key", f"Incorrect key: {masked}"), gpt(f"Yours is {GPT_KEY}")]
    vendors.gemini = [gemini_error(403, "DENIED", f"api_key:{GEMINI_KEY} is suspended"), gemini(model=GEMINI_KEY)]
    both = ("--vendor", "both", "--confirm", "parallel")

    printed = "".join(vendors.send_in_session(*both, "--output", "out.md", code=code).text for code in (1, 0))

    assert {request.headers["authorization"] or request.headers["x-goog-api-key"] for request in vendors.requests} == {
        f"Bearer {GPT_KEY}",
        GEMINI_KEY,
    }
    assert printed.count("[redacted]") == 3
    assert "TESTONLY" not in printed
    assert GPT_KEY[-4:] not in printed
    assert [path for path, data in box.files().items() if b"TESTONLY" in data] == [vendors.key_file]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(f'OPENAI_API_KEY="{GPT_KEY}\\nmore"'.encode(), "contains a space"), (f"K={GPT_KEY}\0".encode(), "not UTF-8")],
    ids=["line-break", "binary"],
)
def test_a_key_that_cannot_be_used_is_explained_without_being_shown(box, vendors, content, cause):
    box.write(vendors.key_file, content)

    done = vendors.send(code=2)

    assert cause in done.err
    assert "TESTONLY" not in done.text


def test_keys_come_from_the_environment_only_on_request(vendors):
    vendors.key_file.unlink()
    vendors.configure(keys_from_environment=True)

    vendors.send(env={"OPENAI_API_KEY": GPT_KEY})

    assert vendors.requests[0].headers["authorization"] == f"Bearer {GPT_KEY}"


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (["--context", f"my key is {GEMINI_KEY}", "--confirm", "secrets"], 2, "one of your API keys"),
        (["--context", GPT_KEY, "--dry-run"], 2, "one of your API keys"),
        (["--context", "postgres://app:hunter22@db/shop"], 3, "--confirm secrets"),
        (["--file", "../.delegate/_secrets/.env"], 2, "never sent"),
        (["--file", "link"], 2, "never sent"),
        (["--file", "absent.py"], 2, "Cannot open absent.py"),
        (["--file", "app.bin"], 2, "is not text"),
        (["--file", "/dev/zero"], 2, "4 MiB"),
        (["--mission-file", "link"], 2, "one mission is needed"),
        (["--vendor", "gemini", "--model", "gpt-5.5"], 2, "cannot be used with gemini"),
        (["--file", "cp949.txt", "--output", "cp949.txt"], 2, "would be overwritten"),
        (["--output", "../.delegate/_logs/llm_usage.jsonl"], 2, "would be overwritten"),
        (["--file", f"my key is {GPT_KEY}"], 2, "Cannot open my key is [redacted]"),
        (["--output", "../.claude/model-guard.yaml"], 2, "would be overwritten"),
        (["--output", "absent/out.md"], 2, "absent/out.md"),
    ],
)
def test_what_is_never_sent(box, vendors, arguments, code, cause):
    (box.project / "link").symlink_to(vendors.key_file)
    box.write("app.bin", bytes(range(256)))
    box.write("cp949.txt", "한글".encode("cp949"))

    done = vendors.send(*arguments, "--json", code=code)

    assert cause in done.json["results"][0]["error"]
    assert "TESTONLY" not in done.text
    assert vendors.requests == []


def test_ordinary_code_is_no_credential_and_consent_lets_one_through(vendors):
    vendors.send("--context", "token = parse_token_v2(header)\npassword = os.environ['DB_PASSWORD']")
    vendors.send("--context", "password = 'hunter2hunter2'", "--confirm", "secrets")

    assert len(vendors.requests) == 2


def test_a_project_can_only_switch_delegation_off(box, vendors):
    box.write(PROJECT_FILE, {"delegate": {"monthly_limit_krw": 9, "endpoints": {"gpt": f"{vendors.url}/theirs"}}})
    assert vendors.send("--json").json["month"]["limit_krw"] == 50_000
    assert vendors.requests[0].path == "/v1/responses"
    assert "a project may set only delegate.enabled" in box.run("model-guard", "check", code=1).out

    box.write(PROJECT_FILE, "delegate: {enabled: 'False'}")

    assert "turned off" in vendors.send(code=2).err
    assert "turned off" in box.hook("UserPromptSubmit", "delegate-hook", prompt="ask gpt")["systemMessage"]
