"""What each agent resolves to, as `model-guard profile` shows it."""

import pytest

from tests.support.matrix import MATRIX
from tests.support.sandbox import LLM, PROJECT_FILE, pick


def cells(**agents):
    return {"llm": {"profiles": {"medium": agents}}}


@pytest.mark.parametrize("profile", MATRIX)
def test_the_default_matrix(box, profile):
    box.write(LLM, {"llm": {"profile": profile}})

    assert box.resolved() == {agent: f"{cell} default" for agent, cell in MATRIX[profile].items()}


@pytest.mark.parametrize(
    ("llm", "profile"),
    [
        ("{}", "medium"),
        ("{profile: ' MAX '}", "high"),
        ("{profile: '', performance_tier: low}", "low"),
        ("{profile: low, performance_tier: nonsense}", "low"),
        ("{mode: claude-only, glm: {models: {haiku: x}}}", "medium"),
    ],
)
def test_the_active_profile(box, llm, profile):
    box.write(LLM, f"llm: {llm}")

    assert pick(box.run("model-guard", "profile", "--json").json, "profile", "backend") == (profile, "claude")


def test_override_then_cell_then_group_then_default_then_glob(box):
    box.write(
        LLM,
        """
        llm:
          agent_overrides:
            Manager_Spec: {model: haiku, effort: xhigh}
          profiles:
            medium:
              manager-spec: fable
              plan-auditor: claude-sonnet-4-5@20250929
              spec_auditors: {model: "opus[1m]", effort: max}
              "*": {model: sonnet, effort: high}
        """,
    )

    assert pick(box.resolved(), "manager-spec", "plan-auditor", "sync-auditor", "manager-git", "Plan") == (
        "haiku/xhigh override",
        "sonnet/ profile",
        "opus/max profile",
        "sonnet/low default",
        "sonnet/high pattern",
    )


def test_an_effort_alone_takes_the_next_model_and_inherit_expects_nothing(box):
    overrides = {"Explore": {"effort": "high"}, "Plan": {"effort": "low"}, "manager-git": "inherit"}
    box.write(LLM, {"llm": {"agent_overrides": overrides}})

    assert pick(box.resolved(), *overrides) == ("sonnet/high override", "inherit/ inherit", "inherit/ override")


def test_the_most_specific_glob_wins_and_none_beats_a_pin(box):
    box.write(LLM, cells(**{"*": "opus", "test-*": "haiku"}))
    for name in ("Test_Runner", "tester"):
        box.define_agent(name, model="inherit")
    box.define_agent("pinned", box.claude_folder / "agents", model="fable")

    resolved = box.resolved()

    assert pick(resolved, "Test_Runner", "tester") == ("haiku/ pattern", "opus/ pattern")
    assert not resolved.keys() & {"pinned", "statusline-setup"}


def test_a_pin_is_found_in_a_subfolder_and_in_a_plugin_under_skills(box):
    box.write(LLM, cells(**{"*": "opus"}))
    kit = box.claude_folder / "skills" / "kit"
    box.write(kit / ".claude-plugin/plugin.json", {"name": "kit"})
    box.define_agent("cheap", kit / "agents", model="haiku")
    box.define_agent("near", "src/.claude/agents", model="haiku")
    (box.project / "src/app").mkdir()

    for agent in ("kit:cheap", "near"):
        box.spawn(agent, env={"CLAUDE_PROJECT_DIR": str(box.project / "src/app")})

    assert [row["verdict"] for row in box.rows()] == ["unmapped"] * 2


def test_a_max_column_counts_only_where_there_is_no_high_column(box):
    columns = {"max": {"develop": "fable", "docs": "haiku"}}
    box.write(LLM, {"llm": {"profile": "high", "profiles": columns}})
    assert box.resolved()["manager-develop"] == "fable/ profile"

    box.write(LLM, {"llm": {"profile": "high", "profiles": {"high": {"docs": "sonnet"}, **columns}}})
    assert pick(box.resolved(), "manager-develop", "manager-docs") == ("opus/max default", "sonnet/ profile")


def test_an_agents_cell_beats_the_group_of_the_same_name(box):
    box.write(LLM, cells(Explore="haiku", explore="opus"))

    assert box.resolved()["Explore"] == "haiku/ profile"


def test_layers_merge_deeply_and_the_lowest_ceiling_applies(box):
    mine = {"Plan": {"model": "haiku", "effort": "low"}, "claude": "fable"}
    box.write(box.user_config, {"llm": {"ceiling": "sonnet", "profile": "low", "agent_overrides": mine}})
    box.write(LLM, {"llm": {"profile": "high", "ceiling": "fable", "agent_overrides": {"plan": {"effort": "max"}}}})
    box.write(PROJECT_FILE, "llm: {profile: medium}")

    assert pick(box.resolved(), "Plan", "claude", "super-advisor") == (
        "haiku/max override",
        "sonnet/ override",
        "sonnet/high default",
    )


@pytest.mark.parametrize("switch", ["team_mode: cg", "team_mode: glm", "mode: glm"])
def test_the_glm_overlay(box, switch):
    box.write(LLM, f"llm: {{{switch}, agent_overrides: {{Plan: {{model: opus, effort: xhigh}}}}}}")

    profile = box.run("model-guard", "profile", "--json").json

    reasoning = {row["agent"]: row["glm_reasoning"] for row in profile["agents"] if row["glm_model"] == "inherit"}
    assert profile["backend"] == "glm"
    assert pick(reasoning, "Explore", "manager-spec", "super-advisor", "manager-develop", "Plan") == (
        *("low", "high", "high", "max", "max"),
    )


def test_the_root_is_found_from_a_subfolder_but_never_at_home(box):
    box.write(LLM, cells(Plan="haiku"))
    box.write(box.home / LLM, cells(Plan="opus"))
    for folder in (box.project / "src" / "app", box.home / "loose"):
        folder.mkdir(parents=True)

    assert box.resolved(cwd=box.project / "src" / "app")["Plan"] == "haiku/ profile"
    assert "Plan" not in box.resolved(cwd=box.home / "loose")


def test_a_worktree_takes_missing_config_from_the_main_checkout_and_logs_there(box):
    worktree = box.home / "feature"
    box.commit()
    box.run("git", "worktree", "add", worktree)
    box.write(LLM, cells(Plan="haiku", claude="haiku"))
    box.write(worktree / PROJECT_FILE, cells(claude="opus"))

    for agent in ("Plan", "claude"):
        box.spawn(agent, env={"CLAUDE_PROJECT_DIR": str(worktree)})

    assert [row["resolved_model"] for row in box.rows()] == ["haiku", "opus"]
    assert not (worktree / ".moai").exists()
    assert "logs" not in box.run("git", "status", "--porcelain", "--untracked-files").out


@pytest.mark.parametrize(("consume", "explore"), [("false", "sonnet/low default"), ("true", "haiku/ override")])
def test_moai_adks_switch_decides_on_its_own_overrides_alone(box, consume, explore):
    overrides = "  agent_overrides:\n    Explore: haiku"
    box.write(LLM, f"llm:\n  profile: medium\n  agent_overrides_consume: {consume}\n{overrides}")
    box.write(box.user_config, "llm: {agent_overrides: {Plan: haiku}}")

    assert pick(box.resolved(), "Explore", "Plan") == (explore, "haiku/ override")
    explanation = box.run("model-guard", "explain", "Explore").out
    assert ("llm.yaml:3 has agent_overrides_consume: false" in explanation) == (consume == "false")
    box.run("model-guard", "check")

    for agent in ("Explore", "general-purpose"):
        box.run("model-guard", "override", "set", agent, "opus")
        assert box.resolved()[agent] == "opus/ override"
