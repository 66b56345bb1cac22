"""The small commands."""

import pytest

from common.version import VERSION
from tests.support.sandbox import LLM
from tests.support.vendors import GPT_KEY


def test_the_demo_shows_costs_and_touches_nothing_of_the_users(box):
    box.write(box.user_config, "llm: {profile: broken}")
    before = box.files()

    out = box.run("model-guard", "demo").out

    for words in ("advised, ran on fable/high", "corrected, ran on sonnet/low", "blocked", "$6.72"):
        assert words in out
    assert box.files() == before


@pytest.mark.parametrize("command", ["model-guard", "audit", "delegate"])
def test_version(box, command):
    assert box.run(command, "--version").out == f"agent-model-guard {VERSION}\n"


def test_completion_offers_commands_and_agents(box):
    box.write(LLM, "llm: {profiles: {low: {manager-extra: opus}}}")
    script = 'eval "$(model-guard completion bash)"; COMP_WORDS=($0); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); '
    script += '$(complete -p $COMP_WORDS | grep -o "_[a-z_]*completion") $COMP_WORDS; echo ${COMPREPLY[@]}'

    def offered(line):
        return box.run("bash", "-c", script, line).out.split()

    assert offered("model-guard override set manager-e") == ["manager-extra"]
    assert offered("delegate us") == ["usage"]


@pytest.mark.parametrize("arguments", [["route", "ask gpt"], ["usage"], ["--help"], ["models"]])
def test_delegate_imports_no_sdk_unless_it_calls_one(box, arguments):
    imported = box.imports("delegate", *arguments)

    assert "click" in imported
    assert not imported & {"openai", "google"}


def test_a_call_imports_only_its_own_vendors_sdk(box, vendors):
    imported = box.imports("delegate", "--mission", "hi", "--vendor", "gemini")

    assert imported & {"openai", "google"} == {"google"}


def test_delegate_init_asks_for_keys_without_showing_them(box):
    command = ["delegate", "init", "--language", "en", "--monthly-limit", "30,000"]

    shown = box.converse(command, {"OPENAI_API_KEY": GPT_KEY, "GEMINI_API_KEY": ""})

    assert "OPENAI_API_KEY: present" in shown
    assert GPT_KEY not in shown
    assert box.read(box.user_config) == "delegate:\n  language: en\n  monthly_limit_krw: 30000\n"
    assert (box.home / ".delegate/_secrets/.env").stat().st_mode & 0o777 == 0o600


def test_delegate_init_offers_a_vault_that_it_finds_and_keeps_what_is_in_it(box):
    keys = box.write("_secrets/.env", f"# mine\nOPENAI_API_KEY={GPT_KEY}\nOTHER=1\n")
    assert "delegate init --vault" in box.run("delegate", "init", "--language", "en").out
    assert "vault" not in box.read(box.user_config)

    box.converse(["delegate", "init"], {"Use that folder": "y", "GEMINI_API_KEY": "AQ.typed-just-now"})

    assert box.read(keys) == f"# mine\nOPENAI_API_KEY={GPT_KEY}\nOTHER=1\nGEMINI_API_KEY='AQ.typed-just-now'\n"
    assert box.run("delegate", "models", "--json", cwd=box.top).json["keys"] == {"gpt": True, "gemini": True}


def test_a_wait_for_a_vendor_shows_progress_on_a_terminal(box, vendors):
    assert "Waiting for gpt-5.5" in box.converse(["delegate", "--mission", "hi"])
