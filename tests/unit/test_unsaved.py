"""The report equals the client's own total, with what no transcript holds."""

import pytest

from audit.analysis.causes.explanation import explain
from audit.journal import open_journal
from audit.pricing.price_list import usd
from audit.sources.exports import export_rows, part_from_export
from model_guard.views.report_notes import figure_notes
from tests.support.histories import temporary_home
from tests.support.records import MILLION_OUT, NOON, Transcripts

home = pytest.fixture(temporary_home, name="home")

OPUS = "claude-opus-5-6"


def bill(report):
    return (report.total["cost_usd"] or 0) + (report.total["main_cost_usd"] or 0)


def at(minute):
    return {"timestamp": f"2026-12-20T12:{minute:02}:00Z"}


def journal_of(home):
    journal = open_journal("s1")
    journal.append("session", "", {"session_id": "s1", "project": str(home.project)})
    return journal


@pytest.mark.parametrize("fork_id", ["s0", "s2"])
@pytest.mark.parametrize("compacted", ["original", "fork"])
def test_a_compaction_counts_while_the_other_side_of_a_fork_works_on(home, fork_id, compacted):
    """$80 before the fork, with an agent. Then one side spends $40 and the other compacts for $20."""
    original, fork = Transcripts(home), Transcripts(home, fork_id)
    original.write_agent("a1", original.reply("m2", **at(1)), agentType="Explore", toolUseId="t1")
    for t, name, opened in ((original, "original", 0), (fork, "fork", 2)):
        more = [t.bill(2_500_000)] if name == compacted else [t.reply("m3", **at(3)), t.bill(3_000_000)]
        t.write_main({"type": "queue-operation", **at(opened)}, t.call("t1"), *more)

    assert bill(home.scan()) == 140


@pytest.mark.parametrize("has_ended", [False, True])
def test_a_ping_in_the_journal_is_named_and_comes_out_of_the_remainder(home, has_ended):
    t = Transcripts(home)
    t.write_main(t.reply("m1"), *[t.bill(2_500_000)] * has_ended)
    ping = {"session_id": "s1", "source": "ping", "model": "claude-fable-5-2", "tokens": MILLION_OUT, "timestamp": NOON}
    for _ in range(2):
        journal_of(home).append("request", "ping-1", ping)

    report = home.report()

    total = 100 if has_ended else 80
    assert (bill(report), bill(home.scan()), usd(explain(report.history).cost)) == (total,) * 3
    assert "in no transcript: ping $40.00." in " ".join(figure_notes(report, is_enforced=False))
    (row,) = (row for row in export_rows(report.history, "") if row["via"] == "ping")
    assert (part_from_export(row).via, part_from_export(row).cost_usd) == ("ping", 40)


@pytest.mark.parametrize(("own_price", "total"), [(None, 45), (1, 1)])
def test_a_killed_session_costs_the_last_total_in_its_journal_unless_the_user_has_priced_it(home, own_price, total):
    t = Transcripts(home)
    t.write_main(t.reply("m1"))
    if own_price:
        home.write(home.top / ".delegate/_logs/llm_pricing.json", {"claude-fable-5-2": {"input": 1, "output": 1}})
    for dollars in (41, 45):
        journal_of(home).append("tally", "(main)", {"billed": dollars * 10**12})

    assert bill(home.report()) == total


@pytest.mark.parametrize(("billed", "cost"), [(None, 20), (30, 30)])
def test_a_claude_model_that_is_newer_than_our_prices_costs_what_the_client_billed(home, billed, cost):
    t = Transcripts(home)
    state = t.bill(1_000_000, "claude-opus-9")
    state["modelUsage"]["claude-opus-9"]["costUSD"] = billed
    t.write_main(*[state] * bool(billed), t.row("user", {"content": "go"}))
    t.write_agent("a1", t.reply("m1", model="claude-opus-9"), agentType="Plan")

    report = home.scan()

    assert (report.total["cost_usd"], bill(report), usd(explain(report.history).cost)) == (cost,) * 3
    assert "Not in our price table" in " ".join(figure_notes(report, is_enforced=False))


def test_a_side_question_that_repeats_its_parents_replies_under_new_request_ids_counts_only_its_own(home):
    t = Transcripts(home)
    t.write_main(*(t.reply(f"m{number}", requestId=f"r{number}") for number in (1, 2)))
    repeated = (t.reply(f"m{number}", requestId=f"r{number}b") for number in (1, 2))
    t.write_agent("aside_question-1a2b", *repeated, t.reply("m3", model=OPUS, requestId="r3"))

    assert bill(home.scan()) == 100


@pytest.mark.parametrize("suffix", [".sync-conflict-20261220-120000-ABCDEFG", " (conflicted copy 2026-12-20)", " 2"])
def test_a_sync_tools_copy_of_a_transcript_is_the_same_run(home, suffix):
    t = Transcripts(home)
    main = t.write_main(t.call("t1"))
    t.write_agent("a1", t.reply("m1"), agentType="Explore", toolUseId="t1")
    t.write_agent(f"a1{suffix}", t.reply("m1"), t.reply("only in the copy"))
    home.write(main.with_stem(f"s1{suffix}"), main.read_bytes())

    total = home.scan(use_store=True).total

    assert (total["spawns"], total["runs"], total["cost_usd"], total["main_cost_usd"]) == (1, 1, 80, 40)
    home.forget(agents=frozenset({"explore"}))
    assert home.scan(use_store=True).total["runs"] == 0
