"""A typo in a config file leaves its last valid rules and limits in effect."""

import shutil
from pathlib import Path

import pytest

from claude_code.project import Project
from resolver.config import copies
from resolver.config.edits import ConfigEdits
from resolver.policy import load_policy
from resolver.problems import config_notice
from resolver.resolution import resolve, without_matrix
from tests.unit.machine import bare_machine, write

VALID = """\
llm:
  ceiling: opus
  agent_overrides:
    Plan:
      model: haiku
      effort: low
workflow:
  agent_model_guard:
    inject: true
limits:
  run_usd: 5
  day_usd: 20
"""
IN_EFFECT = ("opus", "haiku/low", True, {"run_usd": 5, "day_usd": 20})
TYPOS = [("opus", "opsu"), ("haiku", "hiaku"), ("run_usd", "run_ud"), ("5", "five"), ("true", "ture"), ("limits", "l")]


def slips():
    """Each line indented by one or two more or fewer spaces or by a tab, and some typos."""
    lines = VALID.splitlines(keepends=True)
    for number, line in enumerate(lines):
        for slipped in {f" {line}", f"  {line}", f"\t{line}", line.removeprefix(" "), line.removeprefix("  ")}:
            yield "".join([*lines[:number], slipped, *lines[number + 1 :]])
    yield from (VALID.replace(*typo) for typo in TYPOS)


@pytest.fixture
def top(tmp_path, monkeypatch):
    monkeypatch.setattr("common.cache.cache_folder", lambda: str(tmp_path / "cache"))
    return bare_machine(tmp_path, monkeypatch)


def policy_with(top, text, project="work/repo"):
    write(top / ".claude/model-guard.yaml", text)
    return load_policy(Project(str(top / project)))


def in_force(policy):
    limits = {limit["key"]: limit["value"] for limit in policy["limits"]}
    return policy["enforced_ceiling"], str(resolve(policy, "Plan", bool)), policy["inject"], limits


def test_no_typo_on_any_line_changes_what_applies(top):
    policy_with(top, VALID)

    assert [text for text in slips() if in_force(policy_with(top, text)) != IN_EFFECT] == []


def test_it_applies_in_another_project_with_no_cache_and_the_user_is_told(top):
    assert config_notice(policy_with(top, VALID)) == ""
    shutil.rmtree(top / "cache")

    policy = policy_with(top, VALID.replace("  day", "   day"), "work/other")

    assert in_force(policy) == IN_EFFECT
    assert "model-guard.yaml:12: is not valid YAML" in config_notice(policy)
    assert "last valid rules and limits still apply" in config_notice(policy)


def test_a_file_that_was_never_valid_is_not_said_to_apply(top):
    assert "Most rules are off" in config_notice(policy_with(top, "limits: ["))


def test_what_a_command_saved_applies_although_nothing_has_read_it(top):
    edits = ConfigEdits(Project(str(top / "work/repo")), "user")
    edits.set_limit(("run_usd",), 3)
    edits.save()

    assert in_force(policy_with(top, "limits: ["))[-1] == {"run_usd": 3}


def test_a_valid_change_beside_a_typo_applies(top):
    policy_with(top, VALID)

    assert in_force(policy_with(top, VALID.replace("5", "7").replace("day_", "dy_")))[-1] == IN_EFFECT[-1] | {
        "run_usd": 7
    }


@pytest.mark.parametrize("old_problem", ["", "budget: 5\n"])
def test_a_limit_that_was_removed_stays_removed(top, old_problem):
    policy_with(top, old_problem + VALID)

    assert policy_with(top, old_problem + "limits:\n")["limits"] == []
    assert policy_with(top, "limits: [")["limits"] == []


def test_a_file_that_was_removed_does_not_come_back(top):
    policy_with(top, VALID)
    (top / ".claude/model-guard.yaml").unlink()
    load_policy(Project(str(top / "work/repo")))

    assert policy_with(top, "limits: [")["limits"] == []


def test_an_edit_that_only_another_project_saw_and_that_was_undone_is_forgotten(top):
    policy_with(top, VALID)
    write(top / "work/other/.claude/model-guard.yaml", "")
    policy_with(top, "limits: {run_usd: 500}", "work/other")
    policy_with(top, VALID)

    assert in_force(policy_with(top, "limits: [")) == IN_EFFECT


def test_a_damaged_copy_is_not_believed(top):
    policy_with(top, VALID)
    (copy,) = (top / ".claude/agent-model-guard/last-sound").iterdir()
    copy.write_bytes(copy.read_bytes().replace(b"run_usd: 5", b"run_usd: 1"))

    assert policy_with(top, "limits: [")["limits"] == []


def test_a_copy_of_version_1_is_read(top):
    shutil.copytree(Path(__file__).parents[1] / "stored/last-sound-1", top / ".claude/agent-model-guard/last-sound")

    assert copies.read_copy("/project/.claude/model-guard.yaml") == b"limits:\n  run_usd: 5\n"


def test_without_the_matrix_only_written_rules_are_left(top):
    policy = without_matrix(policy_with(top, VALID))

    assert [str(resolve(policy, agent, bool)) for agent in ("Explore", "Plan")] == ["inherit", "haiku/low"]


@pytest.mark.parametrize(
    ("text", "unknown"),
    [
        ("llm: {floor: sonnet}", ["floor"]),
        ("budget: 5\nworkflow: {speed: 1}", ["budget", "speed"]),
        ("llm: {agent_overrides: {Plan: {model: haiku, thinking: low}}}", ["thinking"]),
        ("presets:\n  cheap: &cheap {model: haiku}\nllm: {mode: glm, agent_overrides: {Plan: *cheap}}", []),
    ],
)
def test_an_unknown_key_is_named_in_our_own_files_alone(top, text, unknown):
    write(top / "work/repo/.moai/config/sections/llm.yaml", text)

    problems = policy_with(top, text)["problems"]

    assert sorted(problem["message"].split("'")[1] for problem in problems) == unknown
    assert all("model-guard.yaml" in problem["place"] for problem in problems)
