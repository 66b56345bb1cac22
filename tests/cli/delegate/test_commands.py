"""`delegate init`, the errors of every command, and their Korean."""

import re

import pytest

from tests.support.vendors import GPT_KEY, gpt_error


def test_delegate_init_asks_for_keys_without_showing_them(box):
    command = ["delegate", "init", "--language", "en", "--monthly-limit", "30,000"]

    shown = box.converse(command, {"OPENAI_API_KEY": GPT_KEY, "GEMINI_API_KEY": "", "Save missions": "y"})

    assert "OPENAI_API_KEY: present" in shown
    assert GPT_KEY not in shown
    assert box.read(box.user_config) == "delegate:\n  language: en\n  monthly_limit_krw: 30000\n  keep_missions: true\n"
    assert (box.home / ".delegate/_secrets/.env").stat().st_mode & 0o777 == 0o600


def test_delegate_init_offers_a_vault_that_it_finds_and_keeps_what_is_in_it(box):
    keys = box.write("_secrets/.env", f"# mine\nOPENAI_API_KEY={GPT_KEY}\nOTHER=1\n")
    assert "delegate init --vault" in box.run("delegate", "init", "--language", "en").out
    assert "vault" not in box.read(box.user_config)

    box.converse(
        ["delegate", "init"], {"Use that folder": "y", "GEMINI_API_KEY": "AQ.typed-just-now", "Save missions": ""}
    )

    assert box.read(keys) == f"# mine\nOPENAI_API_KEY={GPT_KEY}\nOTHER=1\nGEMINI_API_KEY='AQ.typed-just-now'\n"
    assert box.run("delegate", "models", "--json", cwd=box.top).json["keys"] == {"gpt": True, "gemini": True}


def test_a_wait_for_a_vendor_shows_progress_on_a_terminal(box, vendors):
    assert "Waiting for gpt-5.5" in box.converse(["delegate", "--mission", "hi"])


@pytest.mark.parametrize(
    "arguments",
    [["--timeout", "soon"], ["--vendor", "nobody"], ["--mision", "hi"], ["usage", "--by", "day"], ["show", "1"]],
)
def test_under_json_a_usage_error_is_json_too(box, vendors, arguments):
    done = box.run("delegate", *arguments, "--json", code=2)

    (result,) = done.json["results"]
    assert (result["error_kind"], done.json["month"]["limit_krw"]) == ("not_sent", 50_000)
    assert f"Error: {result['error']}" in done.err


def test_a_refusal_before_the_models_are_chosen_has_a_result_for_each_vendor_named(vendors):
    def refused(*arguments):
        return [result["vendor"] for result in vendors.send(*arguments, "--json", code=2).json["results"]]

    vendors.add_house()
    assert refused("--vendor", "house", "--model", "no such") == ["house"]
    vendors.configure(monthly_limit_krw="lots")
    assert refused("--vendor", "Gemini") == ["gemini"]
    assert refused("--vendor", "both") == ["gpt", "gemini"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--mision", "hi"], "없는 옵션입니다: '--mision'. 혹시"),
        (["--mission", "hi", "--file", "없음.py"], "(파일이나 폴더가 없음)"),
        (["--mission", "hi", "--diff"], "(git 저장소가 아님)"),
        (["settle"], "사용법: delegate settle"),
    ],
)
def test_an_error_is_in_korean_from_its_first_word(box, arguments, words):
    error = box.run("delegate", *arguments, code=2).err

    assert words in error
    assert re.search("^오류: ", error, re.MULTILINE)
    assert not re.search("Error|Usage|Try", error)


def test_so_are_the_config_errors_and_the_ledgers_table(box, vendors):
    vendors.configure(language="ko", monthly_limit_krw="많이")
    assert "monthly_limit_krw: 50000이나 5만원처럼 적어 주세요." in vendors.send(code=2).err

    vendors.configure(language="ko")
    vendors.gpt = [gpt_error(500, "server_error", None)]
    vendors.send(code=1)

    assert re.fullmatch(
        r"\| 시각 \| ID \| 모델 .*\| 서버 오류 \|\n", box.read(vendors.ledger.with_suffix(".md")), re.DOTALL
    )
