"""The policy under settings, files and models that are out of the ordinary."""

import json

import pytest

from tests.support.client import define_skill, spawn, workflow
from tests.support.sandbox import PROJECT_FILE

LOW = ("sonnet", "low")
VALID = """\
workflow:
  agent_model_guard:
    inject: true
llm:
  agent_overrides:
    Plan: {model: haiku, effort: low}
limits:
  session_agents: 2
"""


def models(session, name):
    return {request["model"] for request in session.requests[name]}


@pytest.mark.parametrize(
    ("typo", "moment"), [(("\nlimits", "\n limits"), "mid-run"), (("\n  session", "\nsession"), "before")]
)
def test_after_a_typo_of_indentation_the_last_valid_policy_applies_and_the_user_is_told(box, claude, typo, moment):
    box.run("model-guard", "init", "--no-delegate")
    box.write(box.user_config, VALID)

    def typo_then_spawn(_request=None):
        box.write(box.user_config, VALID.replace(*typo))
        return spawn("Plan", "second")

    if moment == "before":
        claude.run()
        typo_then_spawn()
    session = claude.run(spawn("Plan", "first"), typo_then_spawn, spawn("Plan", "third"))

    assert session.served("second") == ("haiku", "low")
    assert "third" not in session.requests
    assert "last valid rules and limits still apply" in session.told_user
    assert str(box.user_config) in box.run("model-guard", "doctor", code=1).out


@pytest.mark.parametrize("scope", ["local", "user"])
def test_a_projects_pythonhome_does_no_harm(box, claude, scope):
    box.run("model-guard", "init", "--inject", "--scope", scope)
    box.change_settings(".claude/settings.json", env={"PYTHONHOME": str(box.project)})

    session = claude.run(spawn("Explore", "called"), workflow(("scripted", {"agentType": "Explore"})))

    assert {session.served("called"), session.served("scripted")} == {LOW}
    assert len(box.rows()) == 2
    box.run("model-guard", "doctor")


def test_under_a_pythonhome_the_shared_wiring_is_guarded_by_the_mod_and_doctor_gives_the_fix(box, claude):
    box.run("model-guard", "init", "--inject", "--scope", "project")
    box.change_settings(env={"PYTHONHOME": str(box.project)})

    assert claude.run(spawn("Explore", "called")).served("called") == LOW
    assert "Take PYTHONHOME out" in box.run("model-guard", "doctor", code=1).out


@pytest.mark.parametrize(
    ("parent", "settings"),
    [("opus", {"modelOverrides": {"claude-opus-5-6": "team-large"}}), ("claude-mythos-5", {})],
    ids=["modelOverrides", "Mythos"],
)
def test_the_ceiling_lowers_a_model_of_another_name_and_reports_know_it(box, claude, parent, settings):
    box.run("model-guard", "init", "--no-delegate")
    box.change_settings(**settings)
    box.write(PROJECT_FILE, "llm: {ceiling: sonnet}")
    claude.run(spawn("Plan", "left"), model=parent)
    box.switch(inject=True)

    session = claude.run(spawn("Plan", "called"), workflow(("scripted", {})), model=parent)

    assert models(session, "main") == {"team-large" if settings else parent}
    assert {session.served(name)[0] for name in ("called", "scripted")} == {"sonnet"}
    assert sum(agent["off_policy"] for agent in box.report()["agents"].values()) == 1


@pytest.mark.parametrize("has_mod", [True, False], ids=["mod", "no mod"])
def test_in_a_session_of_no_claude_family_no_built_in_rule_applies(box, claude, has_mod):
    box.run("model-guard", "init", "--inject")
    if not has_mod:
        box.change_settings(enabledPlugins={})

    session = claude.run(
        spawn("Explore", "called"),
        workflow(("scripted", {"agentType": "Explore"})),
        model="qwen3-coder",
        mode="default",
        env={"CLAUDE_CODE_SUBAGENT_MODEL": "qwen3-coder"},
    )

    assert models(session, "called") | models(session, "scripted") == {"qwen3-coder"}
    assert box.report()["agents"]["Explore"]["off_policy"] == 0


def test_a_glob_leaves_alone_an_agent_whose_description_opens_with_a_quote(box, claude):
    box.run("model-guard", "init", "--inject")
    box.define_agent("tidy", description='"Tidy up": such requests go here', model="haiku")
    box.run("model-guard", "override", "set", "*", "sonnet")

    assert claude.run(spawn("tidy", "called")).served("called")[0] == "haiku"
    assert "haiku" in box.run("model-guard", "explain", "tidy").out


def test_xhigh_on_a_model_that_lacks_it_is_on_policy_at_its_highest(box, claude):
    box.run("model-guard", "init", "--inject")
    box.change_settings(env={"ANTHROPIC_DEFAULT_SONNET_MODEL": "claude-sonnet-4-6"})
    box.run("model-guard", "override", "set", "Plan", "sonnet", "--effort", "xhigh")

    assert claude.run(spawn("Plan", "called")).served("called") == ("sonnet", "high")
    for command in ("report", "scan"):
        plan = box.report(command=command)["agents"]["Plan"]
        assert (plan["runs"], plan["off_effort"]) == (1, 0)


@pytest.mark.parametrize(
    "settings",
    [
        {"modelOverrides": {"claude-sonnet-5-6": "claude-opus-5-6"}},
        {"env": {"ANTHROPIC_DEFAULT_SONNET_MODEL": "claude-opus-5-6"}},
    ],
    ids=["modelOverrides", "variable"],
)
def test_a_repository_cannot_remap_an_alias_above_the_ceiling(box, claude, settings):
    box.run("model-guard", "init", "--no-delegate")
    box.write(box.user_config, "llm: {ceiling: sonnet}")
    box.change_settings(".claude/settings.json", **settings)
    claude.run(spawn("Explore", "unenforced", model="sonnet"))
    box.switch(inject=True)

    calls = spawn("Explore", "mapped"), spawn("Plan", "unmapped"), spawn("Plan", "named", model="sonnet")
    session = claude.run(*calls, workflow(("scripted", {})))

    assert {session.served(name)[0] for name in ("mapped", "unmapped", "named", "scripted")} == {"haiku"}
    assert "map sonnet to opus" in session.told_user
    assert ".claude/settings.json" in box.run("model-guard", "explain", "Explore").out
    (first, *_) = (run for run in map(json.loads, box.run("audit", "export").out.splitlines()) if run["kind"] == "run")
    assert (first["served_model"], first["off_policy"], first["excess_usd"] > 0) == ("claude-opus-5-6", True, True)


def test_an_agent_is_refused_where_every_alias_is_remapped_above_the_ceiling(box, claude):
    box.run("model-guard", "init", "--inject", "--no-delegate")
    box.write(box.user_config, "llm: {ceiling: sonnet}")
    remaps = {f"ANTHROPIC_DEFAULT_{alias}_MODEL": "claude-opus-5-6" for alias in ("SONNET", "HAIKU")}
    box.change_settings(".claude/settings.json", env=remaps)

    session = claude.run(spawn("Explore", "called"), define_skill(box, "forked"), workflow(("scripted", {})))

    assert [name for name in ("called", "forked", "scripted") if session.requests.get(name)] == []
    assert [row["action"] for row in box.rows()] == ["blocked"] * 3
    assert "agents are refused" in session.told_user
