"""Which file each edit goes to, and what it writes there."""

from datetime import date
from pathlib import Path

import pytest

from claude_code.project import Project
from resolver.config.edits import ConfigEdits
from resolver.config.locations import LLM_FILE, PROJECT_FILE, WORKFLOW_FILE, user_config
from resolver.profiles import PROFILES
from resolver.resolution import resolve

MOAI_WORKFLOW = "workflow:\n  execution_mode: auto\n"


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "project" / ".git").mkdir(parents=True)
    return (tmp_path / "project").resolve()


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(text.encode())


def edits_in(root):
    return ConfigEdits(Project(str(root)), "project")


def resolved(edits, agent, profile=""):
    return str(resolve(edits.policy(profile), agent, lambda _agent: False))


@pytest.mark.parametrize(
    ("edit", "file"),
    [
        (lambda edits: edits.set_profile("low"), LLM_FILE),
        (lambda edits: edits.set_switch("inject", True), WORKFLOW_FILE),
        (lambda edits: edits.set_override("Plan", "haiku", None), LLM_FILE),
        (lambda edits: edits.set_override("Plan", "haiku", None, date(2999, 1, 1)), PROJECT_FILE),
        (lambda edits: edits.set_override("*", "haiku", None), PROJECT_FILE),
        (lambda edits: edits.set_cell("low", "Plan", "haiku", "low"), PROJECT_FILE),
        (lambda edits: edits.set_limit(("run_usd",), 5), PROJECT_FILE),
    ],
)
def test_only_what_moai_understands_goes_to_its_files(root, edit, file):
    write(root / LLM_FILE, "limits: {run_usd: 1}\n")

    assert edit(edits_in(root)) == str(root / file)


@pytest.mark.parametrize(
    "moai", [{WORKFLOW_FILE: MOAI_WORKFLOW}, {".moai/config/sections/system.yaml": "moai: {version: 3}"}]
)
def test_a_switch_survives_moai_update(root, moai):
    for name, text in moai.items():
        write(root / name, text)
    edits = edits_in(root)
    edits.set_switch("inject", True)
    edits.save()

    write(root / WORKFLOW_FILE, MOAI_WORKFLOW)

    assert edits_in(root).policy()["inject"]


@pytest.mark.parametrize(("llm", "file"), [("llm: {profile: medium}", LLM_FILE), ("llm: {mode: ''}", PROJECT_FILE)])
def test_rules_stay_out_of_the_file_of_a_moai_that_has_dropped_profiles(root, llm, file):
    write(root / WORKFLOW_FILE, MOAI_WORKFLOW)
    write(root / LLM_FILE, llm)
    edits = edits_in(root)

    assert {edits.set_profile("low"), edits.set_override("Plan", "haiku", None)} == {str(root / file)}


def test_switching_block_off_stops_moais_own_guard_too(root):
    write(root / WORKFLOW_FILE, MOAI_WORKFLOW + "  agent_model_guard: {enabled: true}\n")
    edits = edits_in(root)

    edits.set_switch("enabled", False)

    assert b"enabled: false" in edits.changed[str(root / WORKFLOW_FILE)]


def test_an_override_without_an_effort_takes_none_from_a_lower_layer(root):
    write(user_config(), "llm: {agent_overrides: {Plan: {model: opus, effort: max}}}")
    edits = edits_in(root)

    edits.set_override("Plan", "haiku", None)

    assert resolved(edits, "Plan") == "haiku"
    assert list(edits.changed) == [str(root / PROJECT_FILE)]


@pytest.mark.parametrize("reason", ["yes", "see #12", "1:30", "출시: 12월", "it's {new}"])
def test_a_reason_is_kept_as_typed_until_the_rule_is_replaced(root, reason):
    edits = edits_in(root)
    edits.set_override("*", "opus", None, date(2999, 1, 1), "for #1 and #2")

    edits.set_override("*", "opus", None, date(2999, 1, 2), reason)
    assert [(rule["until"], rule["reason"]) for rule in edits.policy()["globs"]] == [("2999-01-02", reason)]

    edits.set_override("*", "opus", None)
    assert [(rule["until"], rule["reason"]) for rule in edits.policy()["globs"]] == [("", "")]


def test_globs_that_differ_only_in_a_separator_are_two_rules(root):
    edits = edits_in(root)

    edits.set_override("test-*", "haiku", None)
    edits.set_override("test*", "opus", None)

    assert [resolved(edits, agent) for agent in ("test-runner", "tester")] == ["haiku", "opus"]


@pytest.mark.parametrize("agent", ["log-reader", "kit:x", "123", "yes", "번역가"])
def test_cells_go_in_a_line_each_and_come_out_again(root, agent):
    original = "llm:\n  profiles:\n    max:\n      Plan: fable  # mine\n"
    write(root / PROJECT_FILE, original)
    edits = edits_in(root)

    for profile in PROFILES:
        path = edits.set_cell(profile, agent, "sonnet", profile)

    assert [resolved(edits, agent, profile) for profile in PROFILES] == [f"sonnet/{profile}" for profile in PROFILES]
    assert resolved(edits, "Plan", "high") == "fable"
    assert b"{model: sonnet, effort: low}\n" in edits.changed[path]
    edits.unset_cells(agent)
    assert edits.changed[path].decode() == original


def test_an_edit_keeps_what_another_command_saved_meanwhile(root):
    first, second = edits_in(root), edits_in(root)
    first.set_override("Plan", "haiku", None)
    second.set_override("claude", "opus", None)

    first.save()
    second.save()

    assert [resolved(edits_in(root), agent) for agent in ("Plan", "claude")] == ["haiku", "opus"]
