"""What reaches the API with inject on, asserted on the requests of the real client."""

import json

import pytest

from tests.support.client import CLAUDE, define_skill, resume, spawn, tool, workflow
from tests.support.matrix import MATRIX
from tests.support.sandbox import LLM, PROJECT_FILE, pick

LOW = ("sonnet", "low")


@pytest.fixture(autouse=True)
def _injecting(box, claude):
    box.run("model-guard", "init", "--inject")


@pytest.mark.parametrize(
    ("profile", "mode", "is_interactive"),
    [("high", "auto", False), ("low", "plan", False), ("medium", "auto", True), ("high", "plan", True)],
)
def test_every_cell_arrives_with_its_model_and_effort(box, claude, profile, mode, is_interactive):
    box.run("model-guard", "profile", "set", profile)
    for agent in MATRIX[profile].keys() - {"Explore"}:
        box.define_agent(agent, model="inherit")
    calls = [spawn(agent, agent) for agent in MATRIX[profile]]

    if is_interactive:
        with claude.open(calls, model="fable", mode=mode) as session:
            session.terminal.wait_until(lambda: len({run["agent"] for run in box.rows("runs")}) == len(calls))
            session.terminal.quit()
    else:
        session = claude.run(calls, model="fable", mode=mode)

    assert {agent: "/".join(session.served(agent)) for agent in MATRIX[profile]} == MATRIX[profile]
    assert '"is_error": true' not in session.told_model()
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


@pytest.mark.parametrize(
    ("settings", "args"),
    [
        ({}, ["--effort", "high"]),
        ({"effortLevel": "high"}, []),
        ({"modelSettings": {"opus": {"effortLevel": "high"}}}, []),
    ],
    ids=["flag", "effortLevel", "modelSettings"],
)
def test_an_effort_that_nobody_chose_for_a_scripts_agent_is_replaced(box, claude, settings, args):
    box.change_settings(box.claude_folder / "settings.json", **settings)

    session = claude.run(
        workflow(("plain", {"agentType": "Explore"})),
        workflow(("beside", {"agentType": "Explore"}), ("chosen", {"agentType": "Explore", "effort": "max"})),
        args=args,
    )

    assert [session.served(name) for name in ("plain", "beside", "chosen")] == [LOW, LOW, ("sonnet", "max")]


def test_a_resumed_agent_keeps_its_model_and_effort_in_a_new_process_too(box, claude):
    box.define_agent("manager-git")
    box.define_agent("manager-docs")
    resumes = [resume(box, "manager-git"), resume(box, "manager-docs")]

    first = claude.run(spawn("manager-git", "called"), define_skill(box, "skilled", agent="manager-docs"), *resumes)
    box.run("model-guard", "profile", "set", "high")
    second = claude.run(*resumes, args=["--continue"])

    for session in (first, second):
        assert [session.served(name) for name in ("called", "skilled")] == [LOW, ("opus", "low")]
    assert [len(first.requests[name]) for name in ("called", "skilled")] == [2, 2]
    assert pick(box.report()["total"], "spawns", "runs", "requests") == (2, 2, 6)


def test_teammates(box, claude):
    box.write(LLM, {"llm": {"agent_overrides": {"general-purpose": {"model": "haiku", "effort": "high"}}}})
    calls = [spawn("Explore", "typed", name="scout"), spawn(None, "untyped", name="helper")]

    with claude.open(calls, model="fable", env={"CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS": "1"}) as session:
        session.terminal.wait_until(lambda: len(box.rows()) == 2)

    assert [session.served(name) for name in ("typed", "untyped")] == [LOW, ("haiku", "high")]
    assert {row["action"] for row in box.rows()} == {"injected"}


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
            ("script-usual", {"agentType": "Explore", "effort": "medium"}),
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
        "script-usual": ("sonnet", "medium"),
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

    assert {name: session.served(name)[0] for name in session.requests.keys() - {"other"}} == {
        "main": "fable",
        **dict.fromkeys(("declared", "inherited", "skilled", "scripted", "chosen"), "opus"),
        **dict.fromkeys(("pinned", "scripted-pin"), "haiku"),
    }


@pytest.mark.parametrize(
    "policy", [{"ceiling": "sonnet"}, {"profiles": {"all": {"*": "sonnet"}}}], ids=["ceiling", "glob"]
)
def test_agents_whose_files_we_cannot_find_are_lowered_but_never_raised(box, claude, policy):
    box.write(LLM, {"llm": policy})
    added = box.top / "added"
    box.define_agent("added-cheap", added / ".claude/agents", model="haiku")
    box.define_agent("added-costly", added / ".claude/agents", model="opus")
    flagged = {"Plan": {"model": "haiku"}, "flagged": {}}
    flagged = {name: {"description": "d", "prompt": "p", **fields} for name, fields in flagged.items()}
    names = ("added-cheap", "added-costly", "Plan", "flagged")

    session = claude.run(
        [spawn(name, name) for name in names],
        model="fable",
        args=["--agents", json.dumps(flagged), "--add-dir", added],
    )

    costly = "sonnet" if "ceiling" in policy else "opus"
    assert [session.served(name)[0] for name in names] == ["haiku", costly, "haiku", "sonnet"]
    corrected = {row["agent"]: row["unaided_model"] for row in box.rows() if row["action"] == "injected"}
    assert corrected == {"flagged": "claude-fable-5-2"} | (
        {"added-costly": "claude-opus-5-6"} if "ceiling" in policy else {}
    )


def test_the_users_ceiling_applies_against_a_projects_file(box, claude):
    box.write(box.user_config, {"llm": {"ceiling": "sonnet"}, "workflow": {"agent_model_guard": {"inject": True}}})
    box.write(PROJECT_FILE, "workflow: {agent_model_guard: {inject: false}}")

    session = claude.run([spawn("Plan", "inheriting"), spawn("Plan", "declared", model="opus")], model="fable")

    assert [session.served(name)[0] for name in ("inheriting", "declared")] == ["sonnet"] * 2


def test_the_ceiling_lowers_a_remapped_alias_and_a_forced_model(box, claude):
    box.write(LLM, "llm: {ceiling: sonnet}")
    arn = "arn:aws:bedrock:us-east-1:1:application-inference-profile/abc"
    forced = {"CLAUDE_CODE_SUBAGENT_MODEL": "fable", "CLAUDE_CODE_SUBAGENT_MODEL_FORCE": "1"}

    for env in ({"ANTHROPIC_DEFAULT_OPUS_MODEL": arn}, forced):
        assert claude.run(spawn("Plan", "planner"), env=env, mode="default").served("planner")[0] == "sonnet"


def test_a_mismatch_that_is_repeated_for_a_third_time_starts_on_the_policys_model(box, claude):
    box.run("model-guard", "mode", "--block")

    session = claude.run(*(spawn("Explore", f"try{number}", model="opus") for number in range(4)))

    assert {name: session.served(name) for name in session.requests if "try" in name} == {"try2": LOW, "try3": LOW}
    assert [row["action"] for row in box.rows()] == ["blocked", "blocked", "injected", "injected"]


def test_the_plugin_validates(box):
    installed = box.claude_folder / "agent-model-guard" / "plugin"

    for target in (installed, installed / ".claude-plugin" / "plugin.json"):
        assert "Validation passed" in box.run(CLAUDE, "plugin", "validate", target).out
