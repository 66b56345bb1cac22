"""The main conversation beside the agents: in groupings, exports and gates."""

import csv
import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.records import RUNS, SPAWNS, Transcripts, lines, run_row, spawn_row, write_sample_logs
from tests.support.sandbox import pick

OPUS, SONNET = "claude-opus-5-6", "claude-sonnet-5-6"


def bills(report):
    return {row[report["by"]]: pick(row, "runs", "cost_usd", "main_cost_usd") for row in report["groups"]}


def clone(box, name, remote):
    box.run("git", "init", "-q", box.home / name)
    box.run("git", "-C", box.home / name, "remote", "add", "origin", remote)
    return box.home / name


def write_session(box, session, cwd=None, *more):
    """$40 on main and $40 on fix, where an agent spends $10. The client billed $20 more."""
    t = Transcripts(box, session, cwd)
    on_fix = {"gitBranch": "fix"}
    call = t.call(f"{session}-t") | on_fix
    bill = t.bill(2_500_000 + 1_000_000 * len(more), opened=session)
    bill["modelUsage"] |= t.bill(1_000_000, SONNET)["modelUsage"]
    t.write_main(t.reply(f"{session}-m", gitBranch="main"), call, bill, *more)
    agent = t.reply(f"{session}-a", model=SONNET, gitBranch="worktree-1")
    t.write_agent(f"a-{session}", agent, agentType="Explore", toolUseId=f"{session}-t")
    return t


@pytest.mark.parametrize("ending", ["jsonl", "csv"])
def test_pooled_exports_give_the_whole_bill_that_a_scan_does_with_no_guard_installed(box, ending):
    clones = {"ann": "git@example.com:team/app.git", "민지": "https://example.com/Team/app"}
    for number, (person, remote) in enumerate(clones.items()):
        write_session(box, f"s{number}", folder := clone(box, f"clone{number}", remote))
        box.run("audit", "export", "--label", person, "--output", box.project / f"pool/{number}.{ending}", cwd=folder)

    pooled = {by: box.report("pool", "--by", by) for by in ("label", "repo", "branch")}

    assert bills(pooled["label"]) == {"ann": (1, 10, 100), "민지": (1, 10, 100)}
    assert bills(pooled["repo"]) == {"example.com/team/app": (2, 20, 200)}
    by_branch = bills(pooled["branch"])
    assert (by_branch["fix"][:2], by_branch["main"][:2]) == ((2, 20), (0, None))
    assert by_branch == bills(box.report("--all-projects", "--by", "branch", command="scan"))
    assert pick(pooled["repo"]["total"], "spawns", "unguarded") == (2, 2)
    assert str(box.home) not in box.read(f"pool/0.{ending}")


def test_an_export_of_a_session_that_went_on_replaces_the_earlier_one(box):
    t = write_session(box, "s1")
    box.run("audit", "export", "--output", "pool/b.jsonl")
    write_session(box, "s1", None, t.reply("more", gitBranch="main"), t.reply("late", timestamp="2026-12-21T12:00:00Z"))
    box.run("audit", "export", "--output", "pool/a.jsonl")

    for paths in (["pool"], ["pool", "."]):
        assert bills(box.report(*paths, "--by", "model"))["claude-fable-5-2"] == (0, None, 180)


def test_an_export_carries_what_a_trial_needs(box):
    facts = {"trial": "x", "arm": "candidate", "unaided_effort": "high", "stopped": "run_usd"}
    box.write(RUNS, lines(run_row(spawn_row(), agent_id="a1", started="2026-12-20T11:58:00Z", **facts)))
    box.run("model-guard", "rate", "a1", "bad")
    box.run("audit", "export", "--output", "mine.csv")

    row = json.loads(box.run("audit", "export", "mine.csv", "--no-store").out)

    assert pick(row, *facts, "rating", "seconds") == (*facts.values(), "bad", 120)


def test_an_export_with_no_rows_leaves_an_earlier_one(box):
    box.write("rows.jsonl", "earlier\n")

    assert "left as it was" in box.run("audit", "export", "--output", "rows.jsonl", code=1).err
    assert box.read("rows.jsonl") == "earlier\n"


@pytest.mark.parametrize(("delimiter", "marks"), [(",", ",."), (";", ".,")])
def test_an_export_saved_again_with_thousands_separators(box, delimiter, marks):
    write_sample_logs(box)
    header, *rows = csv.reader(box.run("audit", "export", "--format", "csv").out.splitlines())
    localised = str.maketrans(",.", marks)
    for row in (row for row in rows if row[0] == "run"):
        row[header.index("output_tokens")] = "500,000".translate(localised)
        row[header.index("cost_usd")] = "1,234".translate(localised)
        row[header.index("excess_usd")] = row[header.index("repriced_usd")] = "0.5".translate(localised)
    with (box.project / "saved.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([header, *rows])

    assert pick(box.report("saved.csv")["total"], "output_tokens", "cost_usd", "excess_usd") == (2_000_000, 4936, 2)


def test_an_erased_cost_is_no_free_run_and_a_reworded_header_is_the_same(box):
    write_sample_logs(box)
    header, rows = box.run("audit", "export", "--format", "csv").out.split("\n", 1)
    box.write("saved.csv", header.replace("_", " ").title() + "\n" + rows.replace(",10.0,", ",,"))

    done = box.run("audit", "report", "saved.csv", "--json", "--max-cost", "500", code=1)

    assert (done.json["total"]["cost_usd"], "while rows cannot be read: 1" in done.err) == (100, True)


def test_today_and_yesterday_are_local_days(box):
    now = datetime.now(UTC)
    box.write(SPAWNS, lines(*(spawn_row(timestamp=(now - timedelta(days=days)).isoformat()) for days in (0, 1, 1, 2))))
    filters = (["--since", "Today"], ["--since", "yesterday", "--until", "yesterday"])

    assert [box.report(*each, env={"TZ": "UTC"})["total"]["spawns"] for each in filters] == [1, 2]


@pytest.mark.parametrize("command", ["scan --policy", "forget --session"])
def test_an_empty_value_is_a_usage_error(box, command):
    assert "it is empty" in box.run("audit", *command.split(), "", code=2).err


def test_max_cost_holds_the_whole_bill(box):
    assert "found nothing to measure" in box.run("audit", "scan", "--max-cost", "5", code=1).err
    write_session(box, "s1")

    box.run("audit", "scan", "--json", "--max-cost", "$110")
    assert "The total cost is $110.00" in box.run("audit", "scan", "--json", "--max-cost", "109.99", code=1).err


def test_max_stopped_counts_spawns_runs_and_turns(box):
    refused, wound_down = spawn_row(action="limited"), spawn_row()
    turn = spawn_row("(main)", "unmapped", "limited", via="main", limit="total_day_usd", tool_use_id="")
    box.write(SPAWNS, lines(refused, wound_down, turn))
    box.write(RUNS, lines(run_row(wound_down, stopped="run_usd")))
    box.run("audit", "export", "--output", "rows.csv")

    report = box.report("--max-stopped", "3")

    assert list(report["agents"]) == ["Explore"]
    assert pick(report["total"], "spawns", "unmapped", "limited", "stopped", "turns_ended") == (2, 0, 1, 1, 1)
    assert "turns ended: 1" in box.run("audit", "report", "rows.csv", "--json", "--max-stopped", "2", code=1).err


def test_max_cost_does_not_pass_on_the_agents_part_alone(box):
    spawn = spawn_row()
    box.write(SPAWNS, lines(spawn))
    box.write(RUNS, lines(run_row(spawn)))

    assert "lack their main conversation: 1" in box.run("audit", "report", "--json", "--max-cost", "50", code=1).err
    box.report("--max-cost", "50", "--agent", "Explore")


def test_a_filter_that_cuts_a_session_does_not_make_its_main_conversation_unknown(box):
    t = Transcripts(box)
    t.write_main(t.call("t1"))
    t.write_agent("a1", t.reply("m1", timestamp="2026-12-20T12:05:00Z"), agentType="Explore", toolUseId="t1")

    assert box.report("--since", "2026-12-20T12:03", "--max-cost", "40", command="scan")["total"]["cost_usd"] == 40


def test_a_report_names_what_the_guard_never_saw_and_max_cost_counts_it(box):
    write_session(box, "s1")
    write_session(box, "s2")
    box.write(SPAWNS, lines(spawn_row(tool_use_id="s1-t")))
    box.run("audit", "export", "--output", "mine.jsonl")

    done = box.run("audit", "report", "--max-cost", "200", code=1)

    assert "`audit scan` also counts $110.00 that the guard never saw." in done.out
    assert "The total cost is $220.00" in done.err
    box.report("--max-cost", "110", "--session", "s1")
    box.report("--max-cost", "110", SPAWNS)
    box.report("--max-cost", "220", ".", "mine.jsonl")


@pytest.mark.parametrize("opening", [[], [{"type": "queue-operation", "timestamp": "2026-12-20T13:00:00Z"}]])
def test_exports_from_before_and_after_a_fork_count_what_it_copied_once(box, opening):
    write_session(box, "s1")
    box.write(SPAWNS, lines(spawn_row(tool_use_id="s1-t")))
    box.run("audit", "export", "--output", "pool/before.jsonl")
    fork = Transcripts(box, "s0")
    bill = fork.bill(3_500_000, opened="s1")
    bill["modelUsage"] |= fork.bill(1_000_000, SONNET)["modelUsage"]
    copied = [fork.reply("s1-m", gitBranch="main"), fork.call("s1-t") | {"gitBranch": "fix"}]
    own = fork.reply("own", timestamp="2026-12-20T13:00:01Z")
    fork.write_main(*(row | {"sessionId": "s0"} for row in opening), *copied, own, bill)
    box.run("audit", "export", "--output", "pool/after.jsonl")

    for report in (box.report("pool"), box.report(command="scan")):
        assert pick(report["total"], "spawns", "cost_usd", "main_cost_usd") == (1, 10, 140)


def test_a_pool_takes_an_export_by_any_name_and_with_any_line_ends(box):
    write_session(box, "s1")
    write_session(box, "s2")
    box.run("audit", "export", "--session", "s1", "--output", "pool/ann.json")
    box.write("pool/bo.jsonl", box.run("audit", "export", "--session", "s2").out.replace("\n", "\r").encode())
    box.write("pool/report.json", {"schema": 1})
    box.write("pool/earlier/notes.txt", "")

    shown = box.run("audit", "report", "pool", "--max-cost", "220").out

    assert " ".join(shown.split()).startswith("2026-12-20, from 2 files Total cost $220.00")
