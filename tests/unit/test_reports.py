"""What transcripts and logs add up to."""

from datetime import UTC, datetime
from unicodedata import normalize

import pytest

from audit.analysis.gates import gate_failures
from audit.history import Selection
from common import lines as bounded
from tests.support.histories import temporary_home
from tests.support.records import RUNS, SPAWNS, Transcripts, lines, moai_row, run_row, spawn_row

home = pytest.fixture(temporary_home, name="home")

POLICY = ".claude/model-guard.yaml"
OPUS, SONNET = "claude-opus-5-6", "claude-sonnet-5-6"


def total(report, *names):
    return tuple(report.total[name] for name in names)


def test_the_main_conversation_and_the_clients_helpers_stand_beside_the_agents(home):
    t = Transcripts(home)
    t.write_main(t.call("t1"))
    t.write_agent("a1", t.reply("m1", model=OPUS), agentType="Explore", toolUseId="t1")
    t.write_agent("acompact-0a1b2c", t.reply("m2", model=OPUS))

    assert total(home.scan(), "runs", "requests", "cost_usd", "main_cost_usd", "subagent_share") == (1, 1, 20, 60, 0.25)
    only_explore = home.scan(selection=Selection(agents=frozenset({"explore"})))
    assert total(only_explore, "cost_usd", "main_cost_usd", "subagent_share") == (20, None, None)


def test_a_long_session_is_spread_over_its_days_and_weeks(home):
    t = Transcripts(home)
    t.write_main(*(t.reply(f"m{day}", timestamp=f"2026-12-{day}T11:00:00Z") for day in (16, 17, 23)))

    weeks = {week: row["main_cost_usd"] for week, row in home.scan("week").rows["week"].items()}
    assert weeks == {"2026-12-14": 80, "2026-12-21": 40}
    assert total(home.scan(selection=Selection(since=datetime(2026, 12, 17, tzinfo=UTC))), "main_cost_usd") == (80,)


@pytest.mark.parametrize(("has_ended", "fork_id"), [(True, "s2"), (False, "s2"), (False, "s0")])
def test_what_was_billed_beyond_the_transcripts_counts_once_for_a_session_and_its_fork(home, has_ended, fork_id):
    original, fork = Transcripts(home), Transcripts(home, fork_id)
    original.write_main(original.call("t1"), *[original.bill(3_000_000)] * has_ended)
    original.write_agent("a1", original.reply("m1"), agentType="Explore", toolUseId="t1")
    fork.write_main(fork.call("t1"), fork.reply("m2"), fork.bill(4_000_000))

    assert total(home.scan(), "spawns", "cost_usd", "main_cost_usd") == (1, 40, 120)


def test_a_bill_that_names_other_models_than_the_transcript_adds_nothing(home):
    t = Transcripts(home)
    t.write_main(t.reply("m1"), t.bill(1_000_000, model=OPUS))

    assert total(home.scan(), "main_cost_usd") == (40,)


def test_an_old_run_is_held_against_the_model_that_its_alias_meant_then(home):
    t = Transcripts(home)
    reply = t.reply("m1", 10_000, "claude-opus-4-7", usage={"input_tokens": 100_000}, timestamp="2026-05-04T10:00:00Z")
    t.write_agent("a1", reply, agentType="Explore")

    assert total(home.scan(), "cost_usd", "excess_usd") == (0.75, 0.3)


def test_a_reply_with_no_final_row_is_incomplete_and_one_of_the_mods_is_no_request(home):
    t = Transcripts(home)
    rows = (t.reply("m1", 2, stop_reason=None), t.reply("m2", 2), t.reply("m2", 2, stop_reason=None))
    t.write_agent("a1", *rows, t.reply("msg_hook_1", 0), agentType="Plan")
    t.write_agent("refused", t.reply("msg_hook_2", 0), agentType="Plan")

    assert total(home.scan(), "runs", "requests", "incomplete_requests") == (1, 2, 1)


def test_teammates_count_under_their_type(home):
    t, pane = Transcripts(home), Transcripts(home, "s2")
    t.write_main(t.reply("m0", teamName="team"))
    teammate = {"agentType": "scout", "name": "scout", "teamName": "team", "requestShape": "background"}
    t.write_agent("ascout-0123", t.reply("m1"), **teammate, spawnedAgentType="Explore")
    t.write_agent("ascout-4567", t.reply("m2"), **teammate)
    setting = {"type": "agent-setting", "agentSetting": "manager-git"}
    pane.write_main(setting, pane.reply("m3", teamName="team", agentName="scribe"))

    report = home.scan()

    agents = {name: (row["runs"], row["off_policy"]) for name, row in report.rows["agent"].items()}
    assert agents == {"Explore": (1, 1), "manager-git": (1, 1), "general-purpose": (1, 0)}
    assert total(report, "main_cost_usd") == (40,)


@pytest.mark.parametrize("repeats_its_parent", [True, False], ids=["a call", "/subtask"])
def test_a_fork_counts_its_own_requests(home, repeats_its_parent):
    t = Transcripts(home)
    inherited = [t.call("t1", "fork")] * repeats_its_parent
    t.write_agent("a1", {"type": "fork-context-ref"}, *inherited, t.result("t1"), t.reply("m1"), agentType="fork")

    assert total(home.scan(), "spawns", "requests") == (0, 1)


def test_a_project_is_found_however_its_hangul_is_composed(home):
    home.project = home.top / normalize("NFD", "한글")
    home.write(".git/HEAD", b"")
    t = Transcripts(home, cwd=home.top / "한글" / "src")
    t.write_agent("a1", t.reply("m1"), agentType="Explore")

    assert list(home.scan("project").rows["project"]) == ["한글"]


def test_a_line_past_the_limit_and_an_impossible_count_are_skipped(home, monkeypatch):
    monkeypatch.setattr(bounded, "MAX_LINE_BYTES", 2000)
    t = Transcripts(home)
    endless = lines(t.reply("m2", 7777)).replace(b"7777", b"1e999")
    t.write_agent("a1", t.reply("m0", content=["x" * 9000]), endless, t.reply("m1"), agentType="Explore")
    home.write(SPAWNS, lines(spawn_row(agent="x" * 99_000), spawn_row()))

    scan, report = home.scan(), home.report()

    assert (scan.total["requests"], scan.gaps.skipped_lines) == (1, 2)
    assert (report.total["spawns"], report.gaps.skipped_lines) == (1, 1)


@pytest.mark.parametrize(
    ("agent", "model", "expected"), [("Plan", OPUS, (1, 10)), ("Plan", SONNET, (0, 0)), ("fork", OPUS, (0, 0))]
)
def test_an_unmapped_run_above_the_ceiling_is_off_policy(home, agent, model, expected):
    home.write(POLICY, {"llm": {"ceiling": "sonnet"}})
    t = Transcripts(home, "s2")
    t.write_agent("a1", t.reply("m1", model=model), agentType=agent)
    home.write(RUNS, lines(run_row(spawn_row(agent, resolved_model="inherit"), model, ceiling="sonnet")))

    assert total(home.scan(), "off_policy", "excess_usd") == expected
    assert total(home.report(), "off_policy", "excess_usd") == expected


@pytest.mark.parametrize(
    ("spawn", "served", "expected"),
    [
        ({"action": "injected", "injected_model": "sonnet"}, SONNET, (1, 0, 0)),
        ({"action": "injected", "injected_model": "sonnet"}, OPUS, (1, 1, 0)),
        ({"action": "injected", "injected_model": "opus", "verdict": "mismatch"}, None, (1, 1, 0)),
        ({"action": "limited", "limit": "session_usd"}, None, (1, 0, 1)),
        (
            {"action": "injected", "injected_model": "sonnet", "verdict": "mismatch", "reason": "economy"},
            SONNET,
            (0, 0, 0),
        ),
    ],
)
def test_which_spawns_are_drift_and_which_are_corrected(home, spawn, served, expected):
    row = spawn_row(**spawn)
    home.write(SPAWNS, lines(row))
    home.write(RUNS, lines(run_row(row, served)) if served else b"")

    assert total(home.report(), "drift_rate", "uncorrected_rate", "limited") == expected


def test_repriced_is_negative_where_we_raised_a_run(home):
    lowered = run_row(spawn_row(), SONNET, unaided_model="claude-fable-5-2", stopped="run_usd")
    raised = run_row(spawn_row("manager-git"), SONNET, unaided_model="haiku")
    home.write(RUNS, lines(lowered, raised, run_row(spawn_row(), OPUS)))

    report = home.report()

    assert {name: row["repriced_usd"] for name, row in report.rows["agent"].items()} == {
        "Explore": 30,
        "manager-git": -9.5,
    }
    assert total(report, "repriced_usd", "stopped") == (20.5, 1)


def test_a_report_takes_from_the_transcripts_what_the_logs_lack(home):
    early, running = spawn_row(tool_use_id="t1"), spawn_row(tool_use_id="t2")
    home.write(SPAWNS, lines(early, running))
    home.write(RUNS, lines(run_row(early, served=[], agent_id="a1", unaided_model="fable")))
    t, alone, unguarded = (Transcripts(home, session) for session in ("s1", "s2", "s3"))
    t.write_main(t.reply("m0"))
    for number in (1, 2):
        t.write_agent(f"a{number}", t.reply(f"m{number}", model=SONNET), agentType="Explore", toolUseId=f"t{number}")
    alone.write_main(alone.reply("m3"), alone.reply("before the guard", timestamp="2026-12-01T12:00:00Z"))
    unguarded.write_main(unguarded.reply("m4"))
    unguarded.write_agent("a3", unguarded.reply("m5"), agentType="Explore")

    figures = total(home.report(), "runs", "requests", "unguarded", "cost_usd", "repriced_usd", "main_cost_usd")
    assert figures == (2, 2, 0, 20, 30, 80)


def test_an_agent_that_outlives_clear_is_one_run_and_is_billed_once(home):
    spawn = spawn_row()
    before, after = Transcripts(home), Transcripts(home, "s2")
    later = "2026-12-20T12:01:00Z"
    before.write_main(before.call(spawn["tool_use_id"]), before.bill(2_000_000))
    before.write_agent("a1", before.reply("m1"), agentType="Explore", toolUseId=spawn["tool_use_id"])
    after.write_main(after.reply("m2"), after.bill(2_000_000, opened=2))
    after.write_agent("a1", after.reply("m3", timestamp=later), agentType="Explore", toolUseId=spawn["tool_use_id"])
    second_part = run_row(spawn, agent_id="a1", session_id="s2", timestamp=later, stopped="run_usd")
    home.write(SPAWNS, lines(spawn))
    home.write(RUNS, lines(run_row(spawn, agent_id="a1"), second_part))

    for report in (home.scan(), home.report()):
        assert total(report, "runs", "requests", "cost_usd", "main_cost_usd") == (1, 2, 80, 80)
    assert total(home.report(), "stopped", "unguarded") == (1, 0)


def test_a_logged_run_whose_transcript_is_gone_is_not_also_in_the_main_conversation(home):
    spawn = spawn_row()
    t = Transcripts(home)
    t.write_main(t.call(spawn["tool_use_id"]), t.bill(2_000_000))
    home.write(SPAWNS, lines(spawn))
    home.write(RUNS, lines(run_row(spawn)))

    assert total(home.report(), "cost_usd", "main_cost_usd") == (40, 40)


def test_all_projects_are_those_with_transcripts_and_those_that_the_client_remembers(home):
    for name in ("app", "recent", "old"):
        home.write(home.top / name / SPAWNS, lines(spawn_row()))
    recent = Transcripts(home, cwd=home.top / "recent")
    recent.write_main(recent.reply("m1"))
    home.write(home.top / ".claude.json", {"projects": {str(home.top / "old"): {}}})

    assert set(home.report("project", all_projects=True).rows["project"]) == {"app", "recent", "old"}


def test_the_cache_hit_rate_counts_every_kind_of_prompt_token(home):
    home.write(RUNS, lines(run_row(spawn_row(), requests=[[100, 7, 600, 50, 250]])))

    assert total(home.report(), "cache_hit_rate") == (0.6,)


@pytest.mark.parametrize("has_request_ids", [False, True])
def test_a_relay_that_gives_every_reply_one_id_hides_no_request(home, has_request_ids):
    t = Transcripts(home)

    def turn(number, model):
        tags = {"requestId": f"r{number}"} if has_request_ids else {}
        time = f"2026-12-20T12:00:0{number}Z"
        reply = t.reply("msg_1", 100_000, model, usage={"input_tokens": 1000 * number}, timestamp=time, **tags)
        return t.row("user", {"content": "go on"}, timestamp=time), reply

    t.write_main(*turn(0, OPUS))
    t.write_agent("a1", *(row for number in range(1, 7) for row in turn(number, SONNET)), agentType="Explore")

    home.write(RUNS, lines(run_row(spawn_row(), SONNET, [[6000, 100_000, 0, 0, 0]], agent_id="a1")))

    for report in (home.scan(), home.report()):
        assert total(report, "requests", "cost_usd", "main_cost_usd") == (6, 6.042, 2)


def test_two_sessions_that_drew_one_agent_id_have_a_run_each(home):
    for session, agent in (("s1", "Explore"), ("s2", "Plan")):
        t = Transcripts(home, session)
        t.write_main(t.call(f"{session}-t", agent), t.result(f"{session}-t", agentId="a123abc"))
        t.write_agent("a123abc", t.reply(f"{session}-a", 25_000, OPUS))

    assert {name: row["cost_usd"] for name, row in home.scan().rows["agent"].items()} == {"Explore": 0.5, "Plan": 0.5}


def test_the_sessions_own_total_makes_up_for_a_missing_final_count(home):
    t = Transcripts(home)
    t.write_main(t.reply("m0", 0, SONNET, usage={"input_tokens": 7000}), t.bill(50_000, SONNET))
    t.write_agent("a1", t.reply("m1", 4, SONNET, stop_reason=None), agentType="Explore")

    report = home.scan()

    assert (sum(total(report, "cost_usd", "main_cost_usd")), report.history.billed_sessions) == (0.514, {"s1"})


def test_a_row_with_another_spelling_of_its_date_fails_a_gate(home):
    spawn = spawn_row(timestamp="25/12/2026")
    home.write(SPAWNS, lines(spawn_row(), spawn, moai_row(timestamp="25/12/2026")))
    home.write(RUNS, lines(run_row(spawn)))

    report = home.report()

    assert (report.total["spawns"], report.gaps.skipped_lines) == (1, 3)
    assert "while rows cannot be read: 3" in gate_failures(report, max_drift=100)[-1]


def test_a_report_names_a_transcript_that_it_cannot_read(home):
    home.write(SPAWNS, lines(spawn_row()))
    t = Transcripts(home)
    t.write_main(t.reply("m0"))
    (unreadable := t.folder / "s1/subagents/agent-a1.jsonl").parent.mkdir(parents=True)
    unreadable.symlink_to(unreadable)
    if not unreadable.is_symlink():
        pytest.skip("Wine makes no links")

    assert str(unreadable) in gate_failures(home.report(), max_drift=100)[0]


def test_an_alias_is_priced_as_the_model_that_the_clients_list_leaves_it(home):
    """A million cached tokens cost $0.20 on Opus, $0.10 on today's Sonnet, and $0.30 on Sonnet 4.6."""
    home.write(".claude/settings.json", {"availableModels": ["opus", "claude-sonnet-4-6"]})
    t = Transcripts(home)
    replies = (t.reply(f"m{number}", 0, OPUS, usage={"cache_read_input_tokens": 100_000}) for number in range(10))
    t.write_agent("a1", *replies, agentType="Explore")

    assert total(home.scan(), "cost_usd", "excess_usd") == (0.2, -0.1)


@pytest.mark.parametrize(("region", "cost"), [("global", 20), ("us-east5", 22)])
def test_a_regional_endpoint_of_vertex_has_its_premium(home, region, cost):
    t = Transcripts(home)
    t.write_agent("a1", t.reply("msg_vrtx_1", model=OPUS, usage={"inference_geo": region}), agentType="Plan")

    assert total(home.scan(), "cost_usd") == (cost,)


def test_a_logged_retry_is_one_run_with_its_first_attempt(home):
    first = run_row(spawn := spawn_row(), agent_id="a1", failed=True)
    home.write(SPAWNS, lines(spawn))
    home.write(RUNS, lines(first, run_row(spawn, agent_id="a2", retry_of="a1")))

    assert total(home.report(), "spawns", "runs", "requests", "failed", "cost_usd") == (1, 1, 2, 0, 80)


@pytest.mark.parametrize("fork_id", ["s0", "s2"])
def test_what_a_forked_session_repeats_stays_its_originals(home, fork_id):
    original, fork = Transcripts(home), Transcripts(home, fork_id)
    original.write_main({"type": "queue-operation", "timestamp": "2026-12-20T11:59:59Z"}, original.reply("m1"))
    opening = {"type": "queue-operation", "timestamp": "2026-12-20T13:00:00Z"}
    fork.write_main(opening, fork.reply("m1"), fork.reply("m2", model=OPUS, timestamp="2026-12-20T13:00:01Z"))

    rows = home.scan("session").rows["session"]

    assert {session: row["main_cost_usd"] for session, row in rows.items()} == {"s1": 40, fork_id: 20}


@pytest.mark.parametrize("attempts", [("a1", "a2"), ("a2",)], ids=["both", "only the retry"])
def test_a_stalled_workflow_agent_and_its_retry_are_one_run(home, attempts):
    t = Transcripts(home)
    folder = t.folder / "s1/subagents/workflows/wf_1"
    starts = (f'{{"type":"started","key":"k","agentId":"{agent_id}"}}\n'.encode() for agent_id in ("a1", "a2"))
    home.write(folder / "journal.jsonl", lines(*starts))
    for agent_id in attempts:
        home.write(folder / f"agent-{agent_id}.jsonl", lines(t.reply(f"m-{agent_id}")))
        home.write(folder / f"agent-{agent_id}.meta.json", {"agentType": "Explore", "requestShape": "x"})

    report = home.scan()

    assert total(report, "spawns", "runs", "requests") == (1, 1, len(attempts))
    assert report.history.runs[0].agent_id == "a1"


def test_a_call_that_a_fork_repeats_stays_with_its_run(home):
    original, fork = Transcripts(home), Transcripts(home, "s0")
    original.write_main(original.call("t1"))
    original.write_agent("a1", original.reply("m1", model=OPUS), agentType="Explore", toolUseId="t1")
    fork.write_main(fork.call("t1"))

    assert home.scan("model").rows["model"][OPUS]["spawns"] == 1
