import unicodedata
from pathlib import Path

import pytest

from delegate.routing.router import route
from delegate.schema import build_config

ROUTES = build_config({})["routes"]
LINES = Path(__file__).with_name("phrases.tsv").read_text(encoding="utf-8").splitlines()
PHRASES = [line.split("\t") for line in LINES[1:]]


def models(text):
    return " ".join(found["model"] for found in route(text, ROUTES)["routes"]) or "-"


@pytest.mark.parametrize(("expected", "phrase"), PHRASES, ids=map(str, range(2, len(LINES) + 1)))
def test_a_phrase_in_any_case_and_normal_form(expected, phrase):
    assert models(phrase) == models(unicodedata.normalize("NFD", phrase.upper())) == expected


@pytest.mark.parametrize(
    ("phrase", "role"),
    [
        ("GPT한테 코드 리뷰어로 시켜줘", "코드 리뷰어"),
        ("코드리뷰어로 제미나이한테 맡겨", "코드 리뷰어"),
        ("GPT 미니로 번역가로 이 문서 번역", "번역가"),
        ("GPT한테 면접 코치 역할로 시켜줘", "코치"),
        ("Ask GPT as a security reviewer", "security reviewer"),
        ("GPT한테 한국어로 번역 시켜줘", None),
    ],
)
def test_the_role(phrase, role):
    assert route(phrase, ROUTES)["role"] == role


def test_a_request_after_a_long_paste_is_found_and_one_in_a_code_block_is_not():
    assert models("로그입니다 " * 500_000 + "\nGPT한테 물어봐") == "gpt-5.5"
    assert models("이 테스트 고쳐줘\n```\nask gpt\n```") == "-"


def test_the_user_extends_the_routes(box):
    box.write(box.user_config, {"delegate": {"models": {"house-7b": {"vendor": "gpt", "names": "우리모델"}}}})

    assert box.run("delegate", "route", "우리 모델한테 번역가로 시켜줘", "--json").json == {
        "routes": [{"vendor": "gpt", "model": "house-7b"}],
        "role": "번역가",
    }
    assert box.run("delegate", "route", "안녕", "--json").json == {"routes": [], "role": None}
