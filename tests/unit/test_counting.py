"""A limit never counts less than the client has billed. Each replayed request costs $1 at opus's list price."""

import errno
import json
import os
import shutil

import pytest

from audit import journal
from audit.pricing.own_prices import own_prices
from claude_code.project import Project
from common.cache import cache_folder
from common.state_files import file_name
from hooks.server.limits import day, meter, spending
from hooks.server.limits.day import main_spent_today, spent_today
from tests.support.replay import OPUS, Replay, usage_on
from tests.unit.machine import write

NEW_MODEL = "claude-sonnet-9"
TURN = {"turn_id": "t"}


def limit(mod, **limits):
    write(mod.home / ".claude/model-guard.yaml", {"limits": limits})


def set_own_price(mod, model, output):
    write(mod.home / ".delegate/_logs/llm_pricing.json", {model: {"input": 0, "output": output}})


def start(mod, agent_id="a", **fields):
    mod.spawn(agent_id, "Plan", **fields)
    mod.step(agent_id)


def start_in_a_workflow(mod, agent_id="a"):
    start(mod, agent_id, tool_use_id="", workflow_run="wf_1")


def today():
    return spent_today(), main_spent_today()


def test_a_sessions_total_has_its_agents(mod):
    limit(mod, total_session_usd=2.5)
    mod.main_request()
    start(mod)

    assert ["refusal" in mod.request("a") for _ in range(2)] == [False, True]
    assert "this session has cost $3.00" in mod.send("MainStepping", **TURN)["denial"]


def test_the_users_prices_apply_to_their_own_limit_and_not_to_a_managed_one(mod):
    set_own_price(mod, OPUS, output=2)
    limit(mod, run_usd=0.5)
    start(mod)
    assert "refusal" not in mod.request("a")
    assert spent_today() == 0.1

    write(mod.home / "managed/model-guard.yaml", {"limits": {"run_usd": 0.5}})
    mod.session_id = "s2"
    start(mod, "b")

    assert "the agent has cost $1.00" in mod.request("b")["refusal"]


def test_a_compaction_counts(mod):
    limit(mod, total_day_usd=5)
    mod.enter("s1")
    for _ in range(3):
        mod.main_request(billed=1)

    mod.charge(2.01)
    mod.send("Measured")

    assert today() == (0, 5.01)
    assert "today's sessions have cost $5.01" in mod.send("MainStepping", **TURN)["denial"]


def test_an_agent_on_a_model_newer_than_our_prices_is_wound_down_at_the_clients_figure(mod):
    limit(mod, run_usd=0.5)
    mod.enter("s1")
    start(mod)

    assert ["refusal" in mod.request("a", NEW_MODEL, billed=0.2) for _ in range(3)] == [False, False, True]
    mod.send("Reconcile")
    assert today() == pytest.approx((0.6, 0))


@pytest.mark.parametrize(("client_guesses", "each"), [(True, 1), (False, 0.5)])
def test_a_workflows_agent_on_such_a_model_is_estimated(mod, client_guesses, each):
    limit(mod, run_usd=100)
    mod.enter("s1")
    mod.bill["has_unknown_price"] = client_guesses
    start_in_a_workflow(mod)

    mod.charge(1)
    mod.request("a", NEW_MODEL)

    assert today() == (each, 1 - each)


def test_a_workflows_agent_in_fast_mode_is_counted_from_its_transcript(mod):
    limit(mod, run_usd=4.5)
    mod.enter("s1")
    start_in_a_workflow(mod)

    refusals = []
    for _ in range(3):
        mod.charge(2)
        refusals.append("refusal" in mod.request("a", speed="fast"))

    assert refusals == [False, False, True]


@pytest.mark.parametrize(("model", "counted"), [("house-model", 0.1), (OPUS, 1)])
def test_the_users_price_beats_the_clients_for_another_vendors_model_alone(mod, model, counted):
    set_own_price(mod, model, output=2)
    mod.enter("s1")
    start(mod)

    mod.request("a", model, billed=1)

    assert today() == (counted, 0)


@pytest.mark.parametrize("is_in_a_workflow", [False, True])
def test_a_compaction_counts_beside_an_agent_on_another_vendors_model(mod, is_in_a_workflow):
    write(mod.home / ".claude/model-guard.yaml", {"status_line": True})
    set_own_price(mod, "house-model", output=2)
    mod.enter("s1")
    mod.main_request(billed=1)
    (start_in_a_workflow if is_in_a_workflow else start)(mod)
    for _ in range(2):
        mod.charge(is_in_a_workflow)
        mod.request("a", "house-model", billed=None if is_in_a_workflow else 1)

    mod.charge(2.01)
    mod.send("Reconcile")

    assert today() == (0.2, 3.01)
    assert "session $3.21" in mod.status


def test_a_clock_that_steps_back_changes_nothing(mod):
    limit(mod, run_usd=3.5)
    start(mod)
    mod.request("a")
    mod.request("a")

    mod.clock -= 300_000

    assert ["refusal" in mod.request("a") for _ in range(2)] == [False, True]
    mod.send("Reconcile")
    assert spent_today() == 4


def test_a_report_that_a_reload_lost_does_not_delay_the_limit(mod):
    limit(mod, run_usd=1.5)
    start(mod)
    mod.save_request("a")

    mod.step("a", index=1)

    assert "refusal" in mod.request("a")


def test_a_report_that_a_transcript_was_ahead_of_counts_once(mod):
    start(mod)
    mod.save_request("a")
    mod.send("Reconcile")

    mod.request("a", saved=False)
    assert spent_today() == 1
    mod.request("a", saved=False)
    assert spent_today() == 2


@pytest.mark.parametrize(
    ("session_id", "restored", "session_total", "day_total"),
    [("s1", 3, 4, 4), ("s1", 3.5, 4.5, 4.5), ("s1", 1, 4, 4), ("s1", 0, 4, 4), ("fork", 3, 1, 4)],
    ids=["resumed", "after a last unheard request", "killed", "not restored", "forked"],
)
def test_a_total_that_is_carried_on_counts_once(mod, session_id, restored, session_total, day_total):
    mod.enter("s1")
    mod.main_request(billed=3)

    mod.restart_server()
    mod.enter(session_id, usd=restored)
    mod.main_request(billed=1)

    assert mod.send("Look")["summary"][0].startswith(f"This session: ${session_total:.2f}")
    assert main_spent_today() == day_total


@pytest.mark.parametrize("mod", ["steady"], indirect=True)
def test_a_session_that_is_open_in_two_terminals_counts_what_both_spend(mod):
    mod.enter("s1")
    mod.main_request(billed=3)
    other = Replay(mod.home)
    other.enter("s1", usd=3)

    for agent_id, terminal in zip("abcd", (other, mod, other, mod), strict=True):
        terminal.main_request(billed=2)
        start(terminal, agent_id)
        terminal.request(agent_id, billed=1)

    assert today() == (4, 11)
    assert other.send("Look")["summary"][0].startswith("This session: $15.00")


def test_an_agent_that_outlives_clear_hides_no_compaction_and_is_not_counted_twice(mod):
    mod.enter("s1")
    start(mod)
    mod.request("a", billed=1)
    mod.charge(0.5)
    mod.send("Measured")

    mod.enter("s2", started_at=2)
    mod.request("a", billed=1)
    mod.charge(0.25)
    mod.send("Measured")

    assert today() == (2, 0.75)


def test_a_request_of_the_mods_own_is_in_the_journal_and_the_count_once(mod):
    start(mod)
    mod.request("a")

    mod.send("SideRequest", id="p1", source="ping", agent_id="a", usage=usage_on(OPUS))
    mod.request("a")
    mod.send("Reconcile")

    (row,) = journal.open_journal("s1").rows("request", "p1")
    assert (row["source"], row["agent_id"], row["tokens"], spent_today()) == ("ping", "a", [0, 50_000, 0, 0, 0], 3)


def test_allow_lifts_a_days_limit_for_that_day_alone(mod, monkeypatch):
    limit(mod, day_usd=0.5, session_usd=0.5)
    start(mod)
    mod.send("Allow")
    assert "refusal" not in mod.request("a")

    for module in (day, spending):
        monkeypatch.setattr(module, "today", lambda: "2999-01-01")
    mod.restart_server()

    assert "today's agents have cost $1.00" in mod.request("a")["refusal"]
    assert "session_usd" not in mod.spawn("b")["denial"]


@pytest.mark.parametrize("mod", ["steady"], indirect=True)
def test_what_a_full_disk_refused_is_written_once_there_is_room(mod, monkeypatch):
    def refuse(path, *_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), path)

    limit(mod, day_usd=2.5)
    with monkeypatch.context() as full:
        full.setattr("common.jsonl.open_regular", refuse)
        start(mod)
        assert ["refusal" in mod.request("a") for _ in range(3)] == [False] * 3

    assert "today's agents have cost $4.00" in mod.request("a")["refusal"]
    assert (spent_today(), spending.SessionSpending("s1").total) == (4, 4 * 10**12)
    assert sum("cannot be recorded" in line for line in mod.told) == 1


@pytest.mark.parametrize("mod", ["steady"], indirect=True)
def test_a_long_agents_transcript_is_priced_a_constant_number_of_times_for_each_request(mod, monkeypatch):
    lengths, read = [], meter.Meter.requests
    monkeypatch.setattr(meter, "_GROWTH_BETWEEN_READS", 4)
    monkeypatch.setattr(meter.Meter, "requests", lambda self: lengths.append(len(found := read(self))) or found)
    limit(mod, run_usd=1000)
    start(mod)

    for _ in range(100):
        mod.request("a")

    assert spent_today() == 100
    assert sum(lengths) < 6 * 100  # against 4,950 for a read at each request


def test_the_user_is_told_that_a_stopped_workflow_agents_answer_is_partial(mod):
    limit(mod, run_usd=0.5)
    start_in_a_workflow(mod)

    mod.request("a")

    assert "its answer and the workflow's result are partial" in mod.told[-1]


def test_model_pricing_from_a_server_applies_until_it_is_withdrawn(mod):
    mod.send("Hello", managed_settings={"modelPricing": {"multiplier": 0.5}})
    start(mod)
    mod.request("a")
    assert spent_today() == own_prices(Project(str(mod.project))).client.multiplier == 0.5

    mod.send("Hello", managed_settings={})

    assert own_prices(Project(str(mod.project))).client.multiplier == 1


@pytest.mark.parametrize("is_upgraded", [False, True], ids=["the cache is deleted", "release 0.3 ran the agent"])
def test_a_resumed_sessions_run_keeps_its_trial_arm(mod, is_upgraded):
    config = {"trials": {"Plan": {"model": "sonnet"}}, "workflow": {"agent_model_guard": {"inject": True}}}
    write(mod.home / ".claude/model-guard.yaml", config)
    start(mod)
    mod.request("a")
    mod.end("a")
    facts = journal.open_journal("s1").merged("facts", "toolu_a")
    shutil.rmtree(cache_folder())
    if is_upgraded:
        shutil.rmtree(journal.state_folder(""))
        notes = mod.home / cache_folder() / "sessions" / file_name("s1") / file_name("spawn toolu_a")
        write(notes, "\n" + json.dumps({name: fact for name, fact in facts.items() if name not in ("v", "kind")}))

    mod.restart_server()
    mod.save_request("a")
    mod.send("Hello")

    (spawn,) = mod.rows()
    assert [run.get("arm") for run in mod.rows("runs")] == [spawn["arm"]] * 2
