"""The small commands."""

import pytest

from common.version import VERSION
from tests.support.sandbox import LLM


@pytest.mark.slow
def test_the_demo_shows_the_guard_a_limit_and_the_saver_and_touches_nothing_of_the_users(box):
    box.write(box.user_config, "llm: {profile: broken}")
    before = box.files()

    out = box.run("model-guard", "demo").out

    for words in ("warned, ran on opus", "corrected, ran on sonnet at low effort", "blocked"):
        assert words in out
    assert "it is stopped" in out
    assert "The saver would have saved about $" in out
    assert len(out.splitlines()) <= 48
    assert out.partition("Next, ")[2] == "see what your own work costs:\n  model-guard audit scan --all-projects\n"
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
