"""Sequences of the mod's messages. Each must end the same where the server loses its memory, or hears all twice."""

import time

import pytest

from hooks.server.limits.day import main_spent_today, spent_today
from tests.support.declarations_of_messages import MESSAGES_FILE, message_declarations
from tests.support.replay import OPUS, SONNET
from tests.unit.machine import write

INJECT = {"workflow": {"agent_model_guard": {"inject": True}}}
LOW = {"model": "sonnet", "effort": "low"}


def configure(mod, **config):
    return write(mod.home / ".claude/model-guard.yaml", config)


def fields(row, *names):
    return tuple(row.get(name) for name in names)


def test_the_mods_types_are_the_servers():
    expected = message_declarations()

    assert MESSAGES_FILE.read_text() == expected, "Run: python -m tests.support.declarations_of_messages"


def test_a_spawn_gets_its_changes_and_one_row_that_claims_them(mod):
    configure(mod, **INJECT)

    assert mod.spawn("a") == {"changes": {"model": "sonnet"}}
    assert mod.step("a", model=SONNET)["changes"] == {"effort": "low"}
    assert mod.rows() == []
    for _ in range(2):
        mod.request("a", SONNET, changes={"effort": "low"})
    mod.end("a")

    (row,) = mod.rows()
    assert fields(row, "action", "injected_model", "injected_effort") == ("injected", "sonnet", "low")
    assert fields(row, "unaided_model", "unaided_effort", "tool_use_id") == (OPUS, "medium", "toolu_a")
    assert mod.status == "session $1.00 · 1 agent $1.00"


def test_a_resumed_agent_keeps_what_it_was_given(mod):
    configure(mod, **INJECT)
    mod.sidecar("skill", modelNotNamed=True, model=OPUS)
    assert mod.step("skill")["changes"] == LOW
    mod.request("skill", SONNET, changes=LOW)

    configure(mod, llm={"agent_overrides": {"Explore": "haiku"}}, **INJECT)

    assert mod.step("skill")["changes"] == LOW
    assert [row["via"] for row in mod.rows()] == ["skill"]


def test_an_agent_is_warned_wound_down_and_ended(mod):
    configure(mod, limits={"run_usd": 4.5})
    mod.spawn("a", "Plan")
    mod.step("a")

    orders = [mod.request("a") for _ in range(5)]

    assert ["$0.50 left" in given.get("warning", "") for given in orders] == [False, False, False, True, False]
    assert ["refusal" in given for given in orders] == [False] * 4 + [True]
    assert mod.told == [
        "Limit reached: the agent has cost $5.00 (the limit is $4.50, set by run_usd). Plan was told to stop and "
        "report what it has so "
        "far. "
        "To turn off the limits for this session, run `/model-guard allow`."
    ]
    is_over = []
    for index in (5, 6, 7):
        is_over.append(mod.step("a", index)["orders"].get("is_over", False))
        mod.request("a")
    assert is_over == [False, False, True]


@pytest.mark.parametrize(("is_teammate", "is_stopped"), [(True, False), (False, True)])
def test_a_teammate_hands_back_by_a_message(mod, is_teammate, is_stopped):
    configure(mod, limits={"run_usd": 0.5})
    mod.spawn("a", "Plan", is_teammate=is_teammate)
    mod.step("a")

    orders = mod.request("a", tools=["SendMessage"])

    assert ("SendMessage" in orders["hand_back"], "partial" in orders) == (is_teammate, is_stopped)


def test_only_an_agent_within_reach_of_a_limit_waits_for_its_count(mod):
    configure(mod, limits={"run_usd": 26.5, "session_agents": 1})
    mod.spawn("a", "Plan")
    mod.step("a")

    assert [mod.request("a")["requests_to_spare"] for _ in range(2)] == [1, 0]


def test_a_burst_is_counted_before_any_of_it_has_started(mod):
    configure(mod, limits={"session_agents": 2})
    spawning = {"agent_type": "Plan", "parent_model": OPUS}

    rulings = [mod.send("Spawning", key=key, **spawning) for key in "abc"]
    mod.send("Started", key="a")  # it failed to start, which frees its place

    assert ["denial" in ruling for ruling in rulings] == [False, False, True]
    assert "denial" not in mod.send("Spawning", key="d", **spawning)


@pytest.mark.parametrize(
    ("choice", "outcome"), [("Yes: turn off only this limit, for this session", "changes"), (None, "denial")]
)
def test_the_users_answer_applies_for_the_session(mod, choice, outcome):
    configure(mod, limits={"session_agents": 0})
    mod.can_ask = True

    mod.send("Chosen", limits=mod.spawn("a")["question"]["limits"], choice=choice)

    assert [list(mod.spawn(agent_id)) for agent_id in "ab"] == [[outcome]] * 2


def test_what_an_outage_missed_is_booked_late_and_bars_the_next_agent(mod):
    configure(mod, limits={"session_usd": 6})
    mod.spawn("a", "Plan")
    mod.step("a")
    mod.request("a")
    for agent_id in "aaabbb":
        mod.save_request(agent_id)

    mod.send("Hello", outage="s1 1")

    assert "this session's agents have cost $7.00" in mod.spawn("c")["denial"]
    assert spent_today() == 7
    assert [row["kind"] for row in mod.rows("errors")] == ["no answer in time"]


def test_an_earlier_days_spending_is_not_booked_to_today(mod):
    mod.save_request("a", days_ago=2)
    mod.save_request("a")

    mod.send("Hello")

    assert (mod.status, spent_today()) == ("session $2.00 · 1 agent $2.00", 1)


def test_the_transcripts_price_counts_after_they_have_moved(mod):
    configure(mod, limits={"run_usd": 100})
    mod.spawn("a", "Plan")
    mod.step("a")
    mod.request("a", speed="fast")
    mod.transcripts.parents[1].rename(mod.home / ".claude/projects/-work-repo-worktree")

    mod.request("a", speed="fast")
    assert spent_today() == 2 + 1
    mod.send("Reconcile")
    assert spent_today() == 2 + 2


def test_a_transcript_that_is_off_or_emptied_lowers_nothing(mod):
    configure(mod, limits={"run_usd": 100})
    mod.spawn("a", "Plan")
    mod.step("a")
    mod.request("a")
    mod.request("a")
    (mod.transcripts / "agent-a.jsonl").write_text("")

    mod.request("a", saved=False)
    mod.send("Reconcile")

    assert spent_today() == 3


def test_an_agent_that_outlives_its_session_keeps_its_tally(mod):
    configure(mod, limits={"run_usd": 2.5})
    mod.spawn("a", "Plan")
    mod.step("a")
    mod.request("a")
    mod.session_id = "s2"

    assert ["refusal" in mod.request("a") for _ in range(2)] == [False, True]
    mod.send("Reconcile")
    assert (spent_today(), len(mod.rows())) == (3, 1)


def test_a_stalled_workflow_agents_retry_is_the_same_agent(mod):
    configure(mod, limits={"session_agents": 1}, **INJECT)
    for agent_id in ("first", "retry"):
        mod.sidecar(agent_id, "workflows/wf_1")
    starts = (f'{{"type":"started","key":"k","agentId":"{agent_id}"}}\n' for agent_id in ("first", "retry"))
    write(mod.transcripts / "workflows/wf_1/journal.jsonl", "".join(starts))
    mod.spawn("first", tool_use_id="", workflow_run="wf_1")
    mod.step("first", model=SONNET)
    mod.request("first", SONNET, changes={"effort": "low"})
    mod.end("first")

    assert mod.step("retry", model=SONNET)["changes"] == {"effort": "low"}
    mod.request("retry", SONNET)

    assert mod.status.startswith("session $1.00 · 1 agent (1 running) $1.00")
    mod.end("retry")
    assert [row["agent_id"] for row in mod.rows()] == ["first"]
    assert [row.get("retry_of") for row in mod.rows("runs")] == [None, "first"]


@pytest.mark.parametrize(("ceiling", "changes"), [({"ceiling": "sonnet"}, LOW), ({}, {"effort": "low"})])
def test_a_fallback_stands_unless_it_is_above_the_ceiling(mod, ceiling, changes):
    configure(mod, llm=ceiling, **INJECT)
    mod.spawn("a")
    mod.step("a", model=SONNET)

    assert mod.step("a", 1, OPUS)["changes"] == changes


def test_a_deployments_name_is_lowered_to_the_ceiling(mod):
    configure(mod, llm={"ceiling": "sonnet"}, **INJECT)
    restrictions = {"settings": {"modelOverrides": {OPUS: "team-large"}}}

    ruling = mod.spawn("a", "Plan", parent_model="team-large", restrictions=restrictions)

    assert ruling == {"changes": {"model": "sonnet"}}


def test_no_built_in_rule_applies_in_a_session_without_claude(mod):
    configure(mod, **INJECT)

    assert mod.spawn("a", parent_model="glm-5.3") == {"changes": {}}


def test_a_step_names_no_alias_on_a_client_that_would_send_it_as_it_is(mod):
    configure(mod, **INJECT)
    mod.client = "2.1.308"
    mod.sidecar("skill")

    mod.send("Hello")

    assert mod.step("skill")["changes"] == {"effort": "low"}
    assert "older than 2.1.309" in mod.told[0]


def test_the_next_spawn_follows_an_edit_and_a_rules_last_day(mod, monkeypatch):
    def changes_under(model, agent_id):
        configure(mod, **INJECT, llm={"agent_overrides": {"Plan": {"model": model, "until": "2999-01-01"}}})
        return mod.spawn(agent_id, "Plan").get("changes", {})

    assert [changes_under("haiku", "a"), changes_under("fable", "b")] == [{"model": "haiku"}, {"model": "fable"}]
    monkeypatch.setattr(time, "strftime", lambda *_: "2999-01-02")
    assert changes_under("fable", "c") == {}


def test_a_typo_in_mid_run_leaves_the_limit_and_is_told(mod):
    path = configure(mod, limits={"run_usd": 1.5})
    mod.spawn("a", "Plan")
    mod.step("a")
    mod.request("a")
    path.write_text("limits:\n  run_usd: 1.5\n session_usd: 9\n")

    assert "refusal" in mod.request("a")
    assert sum("last valid rules and limits still apply" in line for line in mod.told) == 1


def test_each_arm_of_a_trial_gets_its_model_and_is_logged(mod):
    configure(mod, trials={"Plan": {"model": "sonnet"}}, **INJECT)

    given = {}
    for number in range(12):
        mod.session_id = f"s{number}"  # with no transcript, a session is one turn
        given[f"toolu_{number}"] = mod.spawn(str(number), "Plan")["changes"].get("model")
        mod.end(str(number))

    arms = {(row["arm"], given[row["tool_use_id"]]) for row in mod.rows()}
    assert arms == {("control", None), ("candidate", "sonnet")}


def test_a_total_counts_agents_and_the_main_conversation_of_every_session(mod):
    configure(mod, limits={"total_day_usd": 3.5, "day_usd": 2})
    mod.main_request()
    mod.main_request()
    mod.session_id = "s2"
    mod.main_request()
    assert mod.send("MainStepping", turn_id="t") == {"orders": {"requests_to_spare": 0}}
    mod.spawn("a", "Plan")
    mod.step("a")

    assert "today's sessions have cost $4.00" in mod.request("a")["refusal"]
    assert "this turn was ended" in mod.send("MainStepping", turn_id="t")["denial"]
    assert (spent_today(), main_spent_today()) == (1, 3)
    assert [fields(row, "agent", "limit") for row in mod.rows()][1:] == [("(main)", "total_day_usd")]


def test_without_a_total_the_main_conversation_is_counted_and_never_held(mod):
    configure(mod, limits={"run_usd": 0.5, "session_usd": 0.5, "day_usd": 0.5, "plan": {"wind_down_at": 50}})
    mod.plan = [{"window": "five_hour", "percent": 99}]
    mod.main_request()

    assert mod.send("MainStepping", turn_id="t") == {"orders": {}}
    assert (mod.status, main_spent_today()) == ("session $1.00 · 5-hour plan 99% used", 1)


def test_a_resumed_sessions_earlier_days_count_for_the_session_and_not_for_today(mod):
    mod.save_request("", days_ago=2)
    mod.main_request()
    configure(mod, limits={"total_session_usd": 8})

    mod.send("MainStepping", turn_id="t")
    mod.main_request()

    assert (mod.status, main_spent_today()) == ("session $3.00 · limit: 38% of $8.00 for this session", 2)


def test_what_a_session_held_before_we_saw_it_is_not_booked_to_today(mod):
    configure(mod, limits={"total_day_usd": 8})
    mod.save_request("", days_ago=0.0001)
    mod.entered_at = round(time.time() * 1000) - 1000

    mod.send("MainStepping", turn_id="t")
    mod.main_request()

    assert main_spent_today() == 1


def test_a_request_that_is_reported_after_clear_is_its_own_sessions(mod):
    configure(mod, limits={"total_session_usd": 8})
    mod.session_id = "s2"

    mod.main_request(saved=False, session_id="s1")

    assert (mod.status, main_spent_today()) == ("limit: 0% of $8.00 for this session", 1)


def test_an_agent_winds_down_at_the_plans_mark_until_the_window_resets(mod):
    configure(mod, limits={"plan": {"wind_down_at": 95}})
    in_an_hour = round(time.time() + 3600) * 1000
    mod.spawn("a", "Plan")
    mod.step("a")

    refusals = []
    for percent, resets_at in ((94.9, in_an_hour), (95, in_an_hour), (95, 1000)):
        mod.plan = [{"window": "seven_day", "percent": percent, "resets_at": resets_at}]
        refusals.append("refusal" in mod.request("a"))

    assert refusals == [False, True, False]


def test_the_pane_lists_running_agents_first_and_then_the_most_expensive(mod):
    configure(mod, limits={"session_usd": 10})
    mod.main_request()
    for agent_id, agent, requests in (("a", "Plan", 1), ("b", "claude", 2), ("c", "Explore", 1)):
        mod.spawn(agent_id, agent)
        mod.step(agent_id)
        for _ in range(requests):
            mod.request(agent_id)
    mod.end("a")
    mod.end("b")

    picture = mod.send("Look")

    assert picture["summary"] == [
        "This session: $5.00 (main $1.00, 3 agents (1 running) $4.00)",
        "Nearest limit: 40% of $10.00 for this session's agents",
    ]
    assert [(row[:14].split(), row.rpartition("  ")[2]) for row in picture["table"][1:]] == [
        (["$1.00"], "main conversation"),
        (["running", "$1.00"], "Explore"),
        (["done", "$2.00"], "claude"),
        (["done", "$1.00"], "Plan"),
    ]
