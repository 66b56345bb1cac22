"""What reaches the API with inject on, asserted on the requests of the real client."""

import json

import pytest

from tests.support.client import CLAUDE, api_error, spawn, tool, wait_until, workflow
from tests.support.matrix import MATRIX
from tests.support.sandbox import LLM, pick

LOW = ("sonnet", "low")


@pytest.fixture(autouse=True)
def _injecting(box, claude):
    box.run("model-guard", "init", "--inject")


def define_skill(box, name, **fields):
    lines = "".join(f"{key}: {value}\n" for key, value in {"name": name, "description": "d", **fields}.items())
    box.write(f".claude/skills/{name}/SKILL.md", f"---\n{lines}context: fork\n---\n[[{name}]]\n")
    return tool("Skill", skill=name)


def change_settings(box, **changes):
    path = ".claude/settings.local.json"
    box.write(path, json.loads(box.read(path)) | changes)


@pytest.mark.parametrize("profile", MATRIX)
def test_every_cell_arrives_with_its_model_and_effort(box, claude, profile):
    box.run("model-guard", "profile", "set", profile)
    for agent in MATRIX[profile].keys() - {"Explore"}:
        box.define_agent(agent, model="inherit")

    session = claude.run([spawn(agent, agent) for agent in MATRIX[profile]], model="fable")

    assert {agent: "/".join(session.served(agent)) for agent in MATRIX[profile]} == MATRIX[profile]
    assert session.served("main") == ("fable", "medium")
    figures = pick(box.report()["total"], "injected", "uncorrected_rate", "runs", "off_policy", "off_effort")
    assert figures == (11, 0, 11, 0, 0)


def test_background_nested_worktree_and_loosely_spelled_agents(box, claude):
    box.define_agent("manager-git")
    box.commit()

    session = claude.run(
        spawn("Explore", "background", run_in_background=True),
        spawn("Manager_Git", "loose"),
        spawn("manager-git", "worktree", isolation="worktree"),
        spawn("general-purpose", "outer"),
        outer=[spawn("explore", "nested")],
        model="fable",
    )

    assert [session.served(name) for name in ("background", "loose", "worktree", "nested")] == [LOW] * 4
    assert session.served("outer") == ("fable", "medium")
    assert {name: row["runs"] for name, row in box.report()["agents"].items()} == {
        "Explore": 2,
        "manager-git": 2,
        "general-purpose": 1,
    }


def test_a_glob_reaches_a_plugins_agents_but_not_one_that_pins_its_model(box, claude):
    kit = box.top / "kit"
    box.write(kit / ".claude-plugin/plugin.json", {"name": "my-kit"})
    market = {"name": "kit", "owner": {"name": "t"}, "plugins": [{"name": "my-kit", "source": "./"}]}
    box.write(kit / ".claude-plugin/marketplace.json", market)
    box.define_agent("reviewer", kit / "agents")
    box.define_agent("cheap", kit / "agents", model="haiku")
    box.run(CLAUDE, "plugin", "marketplace", "add", kit)
    box.run(CLAUDE, "plugin", "install", "my-kit@kit")
    box.write(LLM, {"llm": {"profiles": {"medium": {"my-kit:*": {"model": "sonnet", "effort": "low"}, "*": "opus"}}}})

    calls = [spawn("my-kit:reviewer", "reviewer"), spawn("my-kit:cheap", "cheap"), spawn(None, "untyped")]
    session = claude.run(calls, model="fable")

    assert session.served("reviewer") == LOW
    assert [session.served(name)[0] for name in ("cheap", "untyped")] == ["haiku", "opus"]


def test_twenty_identical_spawns_at_once(box, claude):
    session = claude.run([spawn("Explore", "same")] * 20, model="fable")

    assert len(session.requests["same"]) == 20
    assert session.served("same") == LOW
    assert pick(box.report()["total"], "spawns", "injected", "runs") == (20, 20, 20)


def test_workflow_agents_and_forked_skills(box, claude):
    box.write(LLM, {"llm": {"profiles": {"medium": {"*": {"model": "sonnet", "effort": "high"}}}}})
    skill = define_skill(box, "survey", agent="Explore")

    session = claude.run(
        skill,
        workflow(("typed", {"agentType": "Explore"}), ("untyped", {})),
        survey=[tool("Bash", command="true")],
        typed=[tool("Bash", command="true")],
        model="fable",
    )

    assert [session.served(name) for name in ("survey", "typed", "untyped")] == [LOW, LOW, ("sonnet", "high")]
    assert session.served("main") == ("fable", "medium")
    assert [pick(row, "via", "verdict", "action") for row in box.rows()] == [
        ("skill", "missing", "injected"),
        *[("workflow", "missing", "injected")] * 2,
    ]
    assert pick(box.report()["total"], "runs", "off_policy", "unguarded") == (3, 0, 0)


@pytest.mark.parametrize("is_in_settings", [False, True], ids=["flag", "settings"])
def test_the_parents_effort_is_not_taken_for_a_scripts_choice(box, claude, is_in_settings):
    if is_in_settings:
        change_settings(box, effortLevel="high")

    calls = workflow(("scripted", {"agentType": "Explore"}))
    session = claude.run(calls, model="fable", args=[] if is_in_settings else ["--effort", "high"])

    assert session.served("main") == ("fable", "high")
    assert session.served("scripted") == LOW


def test_a_skill_started_by_its_slash_command(box, claude):
    define_skill(box, "survey", agent="Explore")

    session = claude.run(prompt="/survey", marked=False, model="fable", args=["--effort", "high"])

    assert session.served("survey") == LOW


def test_what_a_call_script_or_skill_chose_is_kept(box, claude):
    session = claude.run(
        spawn("Explore", "call-model", model="opus"),
        spawn("Explore", "call-effort", effort="high"),
        define_skill(box, "skill-model", agent="Explore", model="opus"),
        define_skill(box, "skill-parents", agent="Explore", model="fable"),
        define_skill(box, "skill-effort", agent="Explore", effort="xhigh"),
        define_skill(box, "skill-usual", agent="Explore", effort="medium"),
        workflow(
            ("script-model", {"agentType": "Explore", "model": "opus"}),
            ("script-effort", {"agentType": "Explore", "effort": "max"}),
        ),
        model="fable",
    )

    assert {name: session.served(name) for name in session.requests if "-" in name} == {
        "call-model": ("opus", "medium"),
        "call-effort": ("sonnet", "high"),
        "skill-model": ("opus", "medium"),
        "skill-parents": ("fable", "medium"),
        "skill-effort": ("sonnet", "xhigh"),
        "skill-usual": ("sonnet", "medium"),
        "script-model": ("opus", "medium"),
        "script-effort": ("sonnet", "max"),
    }


def test_a_fork_is_untouched_and_its_parents_reply_is_not_counted(box, claude):
    box.write(LLM, {"llm": {"ceiling": "sonnet", "profiles": {"medium": {"*": "haiku"}}}})

    session = claude.run(spawn("fork", "twin"), model="fable", env={"CLAUDE_CODE_FORK_SUBAGENT": "1"})

    assert session.served("twin") == ("fable", "medium")
    for command in ("report", "scan"):
        assert pick(box.report(command=command)["agents"]["fork"], "unmapped", "runs", "requests") == (1, 1, 1)


def test_the_ceiling_lowers_fable_and_leaves_haiku_alone(box, claude):
    box.write(LLM, "llm: {ceiling: opus}")
    box.define_agent("cheap", model="haiku")

    session = claude.run(
        [spawn("Plan", "declared", model="fable"), spawn("general-purpose", "inherited"), spawn("cheap", "pinned")],
        define_skill(box, "skilled", agent="Plan"),
        workflow(("scripted", {}), ("chosen", {"model": "fable"}), ("scripted-pin", {"agentType": "cheap"})),
        model="fable",
    )

    assert {name: session.served(name)[0] for name in session.requests} == {
        "main": "fable",
        **dict.fromkeys(("declared", "inherited", "skilled", "scripted", "chosen"), "opus"),
        **dict.fromkeys(("pinned", "scripted-pin"), "haiku"),
    }


def test_a_rewrite_that_is_denied_leaves_the_agent_spawnable(box, claude):
    change_settings(box, permissions={"deny": ["Agent(model:sonnet)"]})
    box.run("model-guard", "mode", "--block")

    session = claude.run(spawn("Explore", "refused"), spawn("Explore", "again"), spawn("Explore", "x", model="haiku"))

    assert "refused" not in session.requests
    assert [session.served(name)[0] for name in ("again", "x")] == ["opus", "haiku"]
    assert "left alone for this session" in session.told_person
    assert [row["kind"] for row in box.rows("errors")] == ["refused rewrite"]


def test_block_stops_demanding_a_model_that_proves_unavailable(box, claude):
    box.run("model-guard", "mode", "--block", "--no-inject")

    session = claude.run(
        spawn("Explore", "obedient", model="sonnet"),
        spawn("Explore", "other", model="opus"),
        obedient=[api_error(404, "not_found_error", "model: no such model")],
    )

    assert session.served("other")[0] == "opus"


def test_another_hooks_denial_is_not_blamed_on_the_rewrite(box, claude):
    picky = {"type": "command", "command": "if grep -q vague; then echo 'too vague' >&2; exit 2; fi"}
    box.write(".claude/settings.json", {"hooks": {"PreToolUse": [{"matcher": "Agent", "hooks": [picky]}]}})

    session = claude.run(spawn("Explore", "vague"), spawn("Explore", "clear"))

    assert "vague" not in session.requests
    assert session.served("clear") == LOW


@pytest.mark.parametrize("in_background", [False, True])
def test_a_model_that_proves_unavailable_is_not_injected_again(box, claude, in_background):
    def unless_sonnet(request):
        return api_error(404, "not_found_error", "model: no such model") if "sonnet" in request["model"] else "done"

    session = claude.run(
        spawn("Explore", "first", run_in_background=in_background),
        wait_until("grep -rqs isApiErrorMessage ~/.claude/projects/*/*/subagents"),
        spawn("Explore", "second"),
        first=[unless_sonnet],
        second=[unless_sonnet],
    )

    assert session.served("second")[0] == "opus"


@pytest.mark.parametrize("script", [None, "#!/bin/sh\nexec sleep 60\n"], ids=["missing", "hung"])
def test_every_kind_of_spawn_starts_without_the_guard(box, claude, script):
    broken = box.top / "broken" / "agent-model-guard"
    if script:
        box.write(broken, script).chmod(0o755)
    entry = {"hooks": [{"type": "command", "command": str(broken), "timeout": 1}]}
    change_settings(box, hooks={"PreToolUse": [{"matcher": "Agent|Task", **entry}], "SubagentStop": [entry]})
    box.write(box.claude_folder / "agent-model-guard/plugin/hooks/command.js", f'export const GUARD = "{broken}"')

    session = claude.run(
        spawn("Explore", "called"),
        define_skill(box, "skilled", agent="Explore"),
        workflow(("scripted", {"agentType": "Explore"})),
    )

    assert [session.served(name)[0] for name in ("called", "skilled", "scripted")] == ["opus"] * 3


def test_the_plugin_validates(box):
    installed = box.claude_folder / "agent-model-guard" / "plugin"

    for target in (installed, installed / ".claude-plugin" / "plugin.json"):
        assert "Validation passed" in box.run(CLAUDE, "plugin", "validate", target).out
