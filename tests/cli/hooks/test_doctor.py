import json
import re

import pytest

from tests.support.client import spawn
from tests.support.sandbox import PROJECT_FILE

LOCAL = ".claude/settings.local.json"


@pytest.fixture(autouse=True)
def _wired(box):
    box.run("model-guard", "init", "--inject")


def findings(box, level, **options):
    found = box.run("model-guard", "doctor", "--json", code=None, **options).json["findings"]
    assert all(finding["fix"] for finding in found if finding["level"] != "ok")
    return "\n".join(finding["text"] for finding in found if finding["level"] == level)


def rival(command):
    return {"hooks": {"PreToolUse": [{"matcher": "Agent", "hooks": [{"type": "command", "command": command}]}]}}


def test_a_valid_installation_has_nothing_to_fix(box, claude, vendors):
    box.run("model-guard", "init")
    claude.run(spawn("Explore", "scout"))

    out = box.run("model-guard", "doctor").out

    assert {line.split()[0] for line in out.splitlines()} == {"ok"}
    for words in ("answers a test event", "agent was last checked", "is version 2.", "OPENAI_API_KEY is present"):
        assert words in out
    assert len(box.rows()) == 1


@pytest.mark.parametrize(
    ("settings", "level", "words"),
    [
        ({"env": {"CLAUDE_CODE_SUBAGENT_MODEL_FORCE": "1"}}, "fail", "puts every subagent on the parent's model"),
        ({"env": {"CLAUDE_CODE_EFFORT_LEVEL": "max"}}, "fail", "overrides every effort"),
        ({"env": {"ANTHROPIC_DEFAULT_SONNET_MODEL": "glm-5.3"}}, "warn", "is what sonnet means here"),
        ({"availableModels": ["opus"]}, "fail", "does not allow haiku, sonnet, fable"),
        ({"permissions": {"deny": ["Agent(model:sonnet)"]}}, "fail", "covers such calls"),
        ({"disableAllHooks": True}, "fail", "switches our hooks off"),
        (rival('python "$CLAUDE_PROJECT_DIR"/router.py'), "fail", "rewrites Agent calls"),
        (rival("some-binary"), "warn", "may rewrite them"),
        (rival("agent-model-guard"), "warn", "installed twice"),
        (rival("/gone/agent-model-guard"), "fail", "missing or not executable"),
        (rival("./broken/agent-model-guard"), "fail", "exits with 3 on a test event"),
        (rival("moai hook pre-tool"), "warn", "chooses different models: Explore (haiku here, sonnet there)"),
        ("{", "fail", "is not valid JSON"),
    ],
)
def test_a_finding(box, settings, level, words):
    box.write("router.py", "print({'updatedInput': {}})")
    box.write("broken/agent-model-guard", "#!/bin/sh\nexit 3\n").chmod(0o755)
    box.write(PROJECT_FILE, "llm: {agent_overrides: {Explore: haiku}}")
    box.write(".claude/settings.json", settings)

    assert words in findings(box, level)


def test_a_rule_against_a_model_that_the_policy_never_uses_is_no_error(box):
    box.write(".claude/settings.json", {"permissions": {"deny": ["Agent(model:fable)"]}})

    assert "overrides the model policy" in findings(box, "ok")


def test_missing_wiring_is_named(box):
    settings = json.loads(box.read(LOCAL))
    del settings["hooks"]["SessionEnd"], settings["permissions"]
    settings["hooks"]["PreToolUse"][0]["matcher"] = "Bash"
    box.write(LOCAL, settings)
    assert "not installed for PreToolUse, SessionEnd" in findings(box, "fail")
    assert "No deny rule" in findings(box, "fail")

    box.run("model-guard", "uninstall")

    assert "agent-model-guard hook is not installed" in box.run("model-guard", "doctor", code=1).out


def test_keys_are_no_concern_of_someone_who_never_set_delegation_up(box):
    assert "key" not in findings(box, "warn").lower()

    assert "Delegation is not set up" in findings(box, "ok")


def test_an_expired_rule_is_named_and_is_no_error(box):
    path = box.write(PROJECT_FILE, "llm: {agent_overrides: {Explore: {model: opus, until: 2020-01-31}}}")

    assert f"Note: {path}" in box.run("model-guard", "check").out
    assert "2020-01-31" in findings(box, "warn")


def test_a_hook_behind_a_runner_is_ours(box):
    box.write(box.bin / "uv", "#!/bin/sh\nexit 1\n").chmod(0o755)
    box.write(
        LOCAL,
        re.sub(
            r'"command": ".*start.py agent-model-guard; exit 0"',
            '"command": "uv run agent-model-guard"',
            box.read(LOCAL),
        ),
    )

    assert "as `uv run agent-model-guard`" in findings(box, "ok")
    assert "Another hook" not in findings(box, "warn")


def test_an_old_client(box):
    box.write(box.bin / "claude", "#!/bin/sh\necho '2.1.239 (Claude Code)'\n").chmod(0o755)

    assert "2.1.239 ignores the effort" in findings(box, "warn")


def test_explain_names_the_rule_its_file_and_what_outranks_it(box):
    path = box.write(PROJECT_FILE, "llm:\n  ceiling: sonnet\n  agent_overrides:\n    manager-spec: {effort: max}\n")

    out = box.run("model-guard", "explain", "Manager_Spec", env={"CLAUDE_CODE_EFFORT_LEVEL": "low"}).out

    assert out.startswith("manager-spec: sonnet/max (source: override)")
    for words in (f"gives max, in {path}:4", "opus/medium, in the default matrix", "sonnet lowers it", "LEVEL=low"):
        assert words in out
