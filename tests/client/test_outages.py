"""With inject on and something in its way, every spawn still starts, and the log claims only what was done."""

import pytest

from tests.support.client import api_error, define_skill, spawn, wait_until, workflow
from tests.support.installs import point_the_mod_at
from tests.support.sandbox import BIN, LLM, pick

MODES = ["auto", "plan", "default"]
LOW = ("sonnet", "low")
REPLY = [spawn("Explore", "first"), spawn("Explore", "second"), spawn("Plan", "planner")]
UNAVAILABLE = api_error(404, "not_found_error", "model: no such model")


def models(session, *names):
    return [session.served(name)[0] for name in names or ("first", "second", "planner")]


def actions(box):
    return sorted(row["action"] for row in box.rows())


def init_without_the_plugin(box):
    box.run("model-guard", "init", "--inject")
    box.change_settings(enabledPlugins={})


def unless_sonnet(request):
    return UNAVAILABLE if "sonnet" in request["model"] else "done"


@pytest.mark.parametrize("mode", ["auto", "plan"])
def test_without_the_plugin_a_mode_that_refuses_a_rewrite_gets_advice(box, claude, mode):
    init_without_the_plugin(box)

    session = claude.run(REPLY, mode=mode)

    assert models(session) == ["opus"] * 3
    assert actions(box) == ["advised", "advised", "none"]
    assert session.told_user.count("so agents do not get the policy's model") == 1


@pytest.mark.parametrize("mode", ["default", "acceptEdits", "dontAsk"])
def test_without_the_plugin_the_other_modes_get_a_rewrite(box, claude, mode):
    init_without_the_plugin(box)

    session = claude.run(REPLY, mode=mode)

    assert [session.served(name) for name in ("first", "second")] == [LOW] * 2
    assert actions(box) == ["injected", "injected", "none"]
    assert "model-guard" not in session.told_user.replace("agent-model-guard", "")


def test_a_client_from_before_mods_gets_a_rewrite_and_is_reported(box, older_claude):
    box.run("model-guard", "init", "--inject", "--block")

    session = older_claude.run(REPLY, spawn("Explore", "wrong", model="opus"))

    assert models(session) == ["sonnet", "sonnet", "opus"]
    assert "wrong" not in session.requests
    assert pick(box.report()["total"], "spawns", "injected", "blocked", "runs", "off_policy") == (4, 2, 1, 3, 0)
    assert box.rows("errors") == []


@pytest.mark.parametrize(
    ("script", "mode", "model"),
    [("exec sleep 60", "auto", "opus"), ("exit 1", "plan", "opus"), ("exit 1", "default", "sonnet")],
    ids=["hung", "crashing", "crashing, where the hook can rewrite"],
)
def test_a_guard_that_gives_the_mod_no_answer(box, claude, script, mode, model):
    box.run("model-guard", "init", "--inject")
    broken = box.write(box.top / "broken", f"#!/bin/sh\n{script}\n")
    broken.chmod(0o755)
    point_the_mod_at(box, broken)

    session = claude.run(spawn("Plan", "early"), REPLY, mode=mode)

    assert models(session, "early", "first", "second") == ["opus", model, model]
    assert actions(box).count("injected") == (2 if model == "sonnet" else 0)
    assert len(box.rows()) == 4
    assert [row["kind"] for row in box.rows("errors")] == ["no answer in time"]
    assert session.told_user.count("Model Guard did not answer") == 1
    assert "The plugin loads, but Model Guard does not answer it" in box.run("model-guard", "doctor", code=1).out


def test_an_outage_ends_by_itself_and_what_was_spent_in_it_is_booked(box, claude):
    box.run("model-guard", "init", "--inject")
    box.write(box.user_config, {"limits": {"session_usd": 0.4}})
    is_mended = box.top / "mended"
    gate = box.write(box.top / "gate", f'#!/bin/sh\ntest -e {is_mended} && exec {BIN}/agent-model-guard "$@"\n')
    gate.chmod(0o755)
    point_the_mod_at(box, gate)
    recovery = wait_until(f"touch {is_mended}; grep -rqs tally.*Explore ~/.claude/agent-model-guard/journal")

    calls = [spawn("Explore", "unguarded"), recovery, spawn("Explore", "guarded"), spawn("Explore", "refused")]
    session = claude.run(*calls, guarded=[wait_until("true")] * 2)

    assert models(session, "unguarded", "guarded") == ["opus", "sonnet"]
    assert "refused" not in session.requests
    assert [session.told_user.count(words) for words in ("did not answer", "working again")] == [1, 1]
    assert [row["action"] for row in box.rows()] == ["advised", "injected", "limited"]
    spent = box.run("model-guard", "limits", "--json").json["spent_today_usd"]
    assert spent == pytest.approx(box.report()["total"]["cost_usd"]) == pytest.approx(0.196 + 3 * 0.098)


@pytest.mark.parametrize("script", [None, "#!/bin/sh\nexec sleep 60\n"], ids=["missing", "hung"])
def test_every_kind_of_spawn_starts_without_the_guard(box, claude, script):
    box.run("model-guard", "init", "--inject")
    broken = box.top / "broken" / "agent-model-guard"
    if script:
        box.write(broken, script).chmod(0o755)
    entry = {"hooks": [{"type": "command", "command": str(broken), "timeout": 1}]}
    box.change_settings(hooks={"PreToolUse": [{"matcher": "Agent|Task", **entry}], "SubagentStop": [entry]})
    point_the_mod_at(box, broken)

    session = claude.run(
        spawn("Explore", "called"),
        define_skill(box, "skilled", agent="Explore"),
        workflow(("scripted", {"agentType": "Explore"})),
    )

    assert models(session, "called", "skilled", "scripted") == ["opus"] * 3


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("has_plugin", [True, False], ids=["mod", "no mod"])
def test_a_deny_rule_against_the_policys_model_loses_no_spawn(box, claude, mode, has_plugin):
    box.run("model-guard", "init", "--inject", "--block")
    box.change_settings(permissions={"deny": ["Agent(model:sonnet)"]}, **{} if has_plugin else {"enabledPlugins": {}})

    session = claude.run([*REPLY, spawn("Explore", "other", model="haiku")], mode=mode)

    assert models(session, "first", "second", "planner", "other") == ["opus", "opus", "opus", "haiku"]
    assert actions(box) == ["none"] * 4


@pytest.mark.parametrize(
    "args",
    [["--disallowedTools", "Agent(model:haiku)"], ["--settings", '{"availableModels": ["sonnet", "fable"]}']],
    ids=["rule", "list"],
)
def test_no_step_gets_round_what_a_flag_forbids_and_the_ceiling_still_holds(box, claude, args):
    box.run("model-guard", "init", "--inject")
    box.write(LLM, "llm: {ceiling: sonnet, agent_overrides: {Plan: haiku}}")

    session = claude.run(
        spawn("Plan", "called"),
        define_skill(box, "skilled", agent="Plan"),
        workflow(("scripted", {"agentType": "Plan"})),
        model="fable",
        args=args,
    )

    assert models(session, "called", "skilled", "scripted") == ["sonnet"] * 3
    assert [row["injected_model"] for row in box.rows()] == ["sonnet"] * 3


def test_without_the_mod_a_rule_given_as_a_flag_costs_one_spawn(box, claude):
    init_without_the_plugin(box)

    calls = [spawn("Explore", "refused"), spawn("Explore", "again")]
    session = claude.run(*calls, mode="default", args=["--disallowedTools", "Agent(model:sonnet)"])

    assert "refused" not in session.requests
    assert models(session, "again") == ["opus"]
    assert "keeps its usual model in this session" in session.told_user
    assert [row["kind"] for row in box.rows("errors")] == ["refused rewrite"]


def test_another_hooks_denial_is_logged_as_no_correction(box, claude):
    box.run("model-guard", "init", "--inject")
    picky = {"type": "command", "command": "if grep -q vague; then echo 'too vague' >&2; exit 2; fi"}
    box.write(".claude/settings.json", {"hooks": {"PreToolUse": [{"matcher": "Agent", "hooks": [picky]}]}})

    session = claude.run(spawn("Explore", "vague"), spawn("Explore", "clear"))

    assert "vague" not in session.requests
    assert session.served("clear") == LOW
    assert actions(box) == ["injected", "none"]


@pytest.mark.parametrize("in_background", [False, True], ids=["foreground", "background"])
@pytest.mark.parametrize("has_plugin", [True, False], ids=["mod", "no mod"])
def test_a_model_that_proves_unavailable_is_not_injected_again(box, claude, has_plugin, in_background):
    box.run("model-guard", "init", "--inject")
    if not has_plugin:
        box.change_settings(enabledPlugins={})

    session = claude.run(
        spawn("Explore", "first", run_in_background=in_background),
        wait_until("grep -rqs isApiErrorMessage ~/.claude/projects/*/*/subagents"),
        spawn("Explore", "second"),
        first=[unless_sonnet],
        second=[unless_sonnet],
        mode="default",
    )

    assert models(session, "second") == ["opus"]


def test_the_ceiling_applies_for_an_agent_whose_own_model_is_unavailable(box, claude):
    box.run("model-guard", "init", "--inject")
    box.write(LLM, "llm: {ceiling: sonnet, agent_overrides: {Plan: haiku}}")

    session = claude.run(spawn("Plan", "lost"), spawn("Plan", "lowered"), lost=[UNAVAILABLE], model="fable")

    assert models(session, "lowered") == ["sonnet"]


def test_block_stops_demanding_a_model_that_proves_unavailable(box, claude):
    box.run("model-guard", "init", "--block")

    calls = [spawn("Explore", "obedient", model="sonnet"), spawn("Explore", "other", model="opus")]
    session = claude.run(*calls, obedient=[UNAVAILABLE])

    assert models(session, "other") == ["opus"]
