"""A typo in the user's config is an error, in either language, and never another budget."""

import re

import pytest

from delegate.config_reader import build_config
from delegate.errors import NotSent
from delegate.mission.model_choice import choose_models
from resolver.config.locations import user_config

HOUSE = "url: 'http://127.0.0.1:1/v1', default: House-7B"
TYPOS = [
    ("delegate:\n  language: ko\nmonthly_limit_krw: 100", "Indent it under `delegate:`"),
    ("delegate:\nvault: /elsewhere", "Indent it under `delegate:`"),
    ("llm:\n  delegate:\n    monthly_limit_krw: 100", "Indent it under `delegate:`"),
    ("monthly_limit: 100", "Indent it under `delegate:`"),
    ("delegate.monthly_limit_krw: 100", "Indent it under `delegate:`"),
    ("Delegate.vault: /elsewhere", "Indent it under `delegate:`"),
    ("delegte: {vault: /v}", "Did you mean 'delegate'?"),
    ("delegation: {monthly_limit_krw: 100}", "Indent it under `delegate:`"),
    ("delegate: {monthly_limit_krw: 100}\nDelegate: {alert_krw: 1}", "appears twice"),
    ("delegate: {monthly_limit_krw: 100}\ndelegate:", "appears twice"),
    ("delegate: {monthly_limit_krw: 100, MONTHLY_LIMIT_KRW: 900}", "appears twice"),
    ("delegate:\n  monthly_limit_krw:", "has no value"),
    ("delegate:\n  monthly_limit_krw:100", "must contain indented"),
    ("delegate:monthly_limit_krw:100", "must contain indented"),
    ("delegate:\n  models:\n    monthly_limit_krw: 100", "must contain indented"),
    ("delegate:\n\tmonthly_limit_krw: 100", "not valid YAML"),
    ("delegate: {monthly_limit_krw: 많이}", "must be an amount"),
    ("delegate: {monthly_limit_krw: .inf}", "must be a number"),
    ("delegate: {monthly_limit_krw: -1}", "must be 0 or more"),
    ("delegate: {usd_krw: 1.400}", "too low"),
    ("delegate: {max_output_tokens: 1.5}", "whole number"),
    ("delegate: {max_output_tokens: 0}", "greater than 0"),
    ("delegate: {retry_wait_seconds: 9999}", "must be 3600 or less"),
    ("delegate: {enabled: maybe}", "unknown value"),
    ("delegate: {vault: here}", "absolute path"),
    ("delegate: {vault: [a]}", "must be text"),
    ("delegate: {endpoints: {gpt: nowhere}}", "must be a URL"),
    ("delegate: {endpoints: {gpt: 'ftp://a'}}", "starts with http"),
    ("delegate: {models: {m: {names: a}}}", "needs a `vendor`"),
    ("delegate: {models: {m: {vendor: nobody}}}", "unknown vendor"),
    ("delegate: {models: {o3: {retires: soon}}}", "must be a date"),
    ("delegate: {models: {o3: {retires: 2027-13-01}}}", "YAML cannot read"),
    ("delegate: {providers: {house: {default: m}}}", "needs a `url`"),
    (f"delegate: {{providers: {{both: {{{HOUSE}}}}}}}", "cannot name a provider"),
    (f"delegate: {{providers: {{house: {{{HOUSE}, protocol: soap}}}}}}", "unknown protocol"),
    (f"delegate: {{providers: {{house: {{{HOUSE}, fre: true}}}}}}", "Did you mean 'free'?"),
    (f"delegate: {{providers: {{house: {{{HOUSE}, key: openai_api_key}}}}}}", "would be sent the key of gpt"),
    (f"delegate: {{providers: {{house: {{{HOUSE}, key: gsk_TESTONLY0123456789abcdef}}}}}}", "must name a variable"),
]


def config(text):
    return build_config({user_config(): text.encode()})


@pytest.mark.parametrize(("text", "words"), TYPOS)
def test_a_typo_is_an_error(text, words):
    errors = "\n".join(config(text)["errors"]).replace(user_config(), "")

    assert words in errors
    assert "TESTONLY" not in errors
    korean = re.sub(r"(?<=않습니다) \(.*\)", "", config(text)["refusal"])  # without the YAML parser's own words
    assert not re.search(r"[A-Za-z]+ [a-z]+\b", korean.replace(user_config(), ""))


def test_so_is_a_project_that_means_to_switch_delegation_off_with_a_dotted_key():
    (error,) = build_config({"project.yaml": b"delegate.enabled: false"})["project_errors"]

    assert "enabled has no effect here" in error


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffDelegate:\r\n\r\n  Monthly_Limit_KRW: '1,000'\r\n  language:\r\n",
        "mine: &mine {monthly_limit_krw: 1000}\ndelegate: {<<: *mine}",
        "mine: &mine {monthly_limit_krw: 5}\ndelegate: {<<: *mine, monthly_limit_krw: 1000}",
        "llm: {agent_overrides: {vault: sonnet, delegate: opus}}\ndelegate: {monthly_limit_krw: 1000}",
    ],
)
def test_what_only_looks_like_one(text):
    assert (config(text)["errors"], config(text)["monthly_limit_krw"]) == ([], "1000")


def test_an_error_that_hides_the_section_is_still_told_in_its_language():
    assert config("delegate:\n  language: en\n  vault: [")["language"] == "en"


ROUTES = config(f"delegate: {{providers: {{house: {{{HOUSE}, names: [우리집]}}}}}}")["routes"]


@pytest.mark.parametrize(
    ("vendor", "models", "chosen"),
    [
        (None, [], {"gpt": "gpt-5.5"}),
        (None, ["미니"], {"gpt": "gpt-5.4-mini"}),
        (None, ["플래시 라이트"], {"gemini": "gemini-3.1-flash-lite"}),
        (None, ["제미나이"], {"gemini": "gemini-3.1-pro-preview"}),
        (None, ["GPT-9"], {"gpt": "gpt-9"}),
        ("gemini", ["프로"], {"gemini": "gemini-3.1-pro-preview"}),
        ("both", ["mini"], {"gpt": "gpt-5.4-mini", "gemini": "gemini-3.1-pro-preview"}),
        (None, ["house-7b"], {"house": "House-7B"}),
        ("우리집", [], {"house": "House-7B"}),
        (None, ["house:gpt-5.5"], {"house": "gpt-5.5"}),
        (None, ["우리집:Org/Other:Q4", "gemini:pro"], {"house": "Org/Other:Q4", "gemini": "gemini-3.1-pro-preview"}),
        ("house", ["gpt-5.5"], {"house": "gpt-5.5"}),
        ("house", ["Org/Other:Q4"], {"house": "Org/Other:Q4"}),
    ],
)
def test_the_models_that_the_options_choose(vendor, models, chosen):
    assert dict(choose_models(vendor, models, ROUTES)) == chosen


@pytest.mark.parametrize(
    ("vendor", "models"),
    [
        ("deepseek", []),
        ("gemini", ["gpt-5.5"]),
        ("gpt", ["House-7B"]),
        (None, ["mini", "gpt-5.4-mini"]),
        (None, ["mini", "sol", "pro", "luna"]),
        (None, ["mini", "qwen3"]),
        (None, ["a b"]),
    ],
)
def test_a_mission_never_goes_to_a_vendor_that_was_not_meant(vendor, models):
    with pytest.raises(NotSent):
        choose_models(vendor, models, ROUTES)


@pytest.mark.parametrize("rate", ["1", "0.92", "7.1"])
def test_a_rate_for_another_currency_is_no_typo(rate):
    assert config(f"delegate: {{usd_krw: {rate}}}")["errors"] == []


@pytest.mark.parametrize(
    ("day", "word", "model"),
    [
        ("2026-12-31", "코덱스", "gpt-5.3-codex"),
        ("2027-04-01", "코덱스", "gpt-6.2-sol"),
        ("2026-12-31", "플래시", "gemini-3.8-flash"),
        ("2027-03-31", "나노", "gpt-5.4-nano"),
        ("2027-04-01", "나노", "gpt-6-luna"),
        ("2027-04-01", "gpt-5.4-nano", "gpt-5.4-nano"),
        ("2026-12-31", "gpt-5.1-codex", "gpt-5.1-codex"),
        ("2026-12-31", "오쓰리", "o3"),
        ("2026-12-31", "2.5", "gemini-2.5-pro"),
    ],
)
def test_an_everyday_name_means_the_current_model_and_a_version_itself(day, word, model, monkeypatch):
    monkeypatch.setattr("delegate.routing.lines.today", lambda: day)

    assert [chosen.model for chosen in choose_models(None, [word], ROUTES)] == [model]


@pytest.mark.parametrize("typed", ["5만원", "5만 원", "'50,000'", "50000원", "₩50,000", "4만 9천 1,000원"])
def test_an_amount_as_people_type_it(typed):
    assert config(f"delegate:\n  monthly_limit_krw: {typed}")["monthly_limit_krw"] == "50000"


@pytest.mark.parametrize("typed", ["50,5", "5 0", "원", "$50", "5만만"])
def test_what_could_be_another_amount_is_an_error(typed):
    assert config(f"delegate:\n  monthly_limit_krw: {typed}")["errors"]
