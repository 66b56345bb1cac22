"""`audit scan`, over each layout that Claude Code has written."""

import os

from tests.support.records import Transcripts
from tests.support.sandbox import LLM, pick

FIGURES = ("spawns", "missing", "runs", "off_policy", "requests", "cost_usd", "excess_usd")
ONE_DRIFTING_RUN = (1, 1, 1, 1, 1, 40, 30)


def explore(box, *arguments):
    return pick(box.report(*arguments, command="scan")["agents"]["Explore"], *FIGURES)


def test_the_current_layout_takes_each_reply_from_its_fullest_row(box):
    t = Transcripts(box)
    t.write_main(t.call("t1"))
    rows = (t.reply("m1", 1), t.reply("m1"), t.reply("m1", 5), t.reply("m2", 0, "<synthetic>"))
    t.write_agent("a1", *rows, agentType="Explore", toolUseId="t1", model="haiku")

    assert explore(box) == ONE_DRIFTING_RUN
    assert pick(box.report(command="scan")["total"], "injected", "blocked", "unguarded") == (None, None, None)


def test_with_no_sidecar_the_type_is_in_the_parents_result(box):
    t = Transcripts(box)
    t.write_main(t.call("t1", "explore"), t.result("t1", agentId="a1", agentType="Explore"))
    t.write_agent("a1", t.reply("m1"))

    assert explore(box) == ONE_DRIFTING_RUN


def test_a_sidecar_that_does_not_name_its_call_adds_no_spawn(box):
    t = Transcripts(box)
    t.write_main(t.call("t1"))
    t.write_agent("a1", t.reply("m1"), agentType="Explore")

    assert explore(box) == ONE_DRIFTING_RUN


def test_agent_files_beside_the_sessions(box):
    t = Transcripts(box)
    t.write_main(t.call("t1", tool="Task"), t.result("t1", agentId="a1"))
    t.write_agent("a1", t.reply("m1"), beside=True)
    t.write_agent("warmup", t.reply("m2"), beside=True)

    assert explore(box) == ONE_DRIFTING_RUN
    assert pick(box.report(command="scan")["agents"]["(unknown)"], "runs", "off_policy") == (1, 0)


def test_interleaved_sidechains_inside_the_parent(box):
    t = Transcripts(box)
    look, plan = (t.row("user", {"content": prompt}, isSidechain=True) for prompt in ("look", "plan"))
    t.write_main(
        t.call("t1", tool="Task", prompt="look"),
        t.call("t2", "Plan", tool="Task", prompt="plan"),
        plan,
        look,
        t.reply("m1", isSidechain=True, parentUuid=look["uuid"]),
        t.reply("m2", 7, isSidechain=True, parentUuid=plan["uuid"]),
    )

    assert explore(box) == ONE_DRIFTING_RUN
    assert box.report(command="scan")["agents"]["Plan"]["output_tokens"] == 7


def test_a_call_or_reply_that_other_files_repeat_counts_once(box):
    original, copy = Transcripts(box), Transcripts(box, "copy")
    for t, tokens in ((original, 3), (copy, 1_000_000)):
        t.write_main(t.call("t1"), t.reply("the-parents"))
        t.write_agent("a1", t.reply("the-parents"), t.reply("m1", tokens), agentType="Explore", toolUseId="t1")

    assert explore(box) == ONE_DRIFTING_RUN


def test_projects_are_told_apart_by_their_rows_and_each_has_its_own_policy(box):
    other = box.home / "남 프로젝트"
    box.write(other / LLM, "llm: {agent_overrides: {Explore: fable}}")
    for number, cwd in enumerate((box.project / "src", other)):
        t = Transcripts(box, f"s{number}", cwd)
        t.write_main({"type": "queue-operation"}, t.call(f"t{number}"))
        t.write_agent(f"a{number}", t.reply(f"m{number}"), agentType="Explore", toolUseId=f"t{number}")

    assert explore(box) == ONE_DRIFTING_RUN
    groups = box.report("--all-projects", "--by", "project", command="scan")["groups"]
    assert {row["project"]: row["off_policy"] for row in groups} == {"내 프로젝트": 1, "남 프로젝트": 0}


def test_bad_lines_are_counted_and_an_unreadable_file_is_named(box):
    t = Transcripts(box)
    t.write_main(b"\xef\xbb\xbf", t.call("t1"), b"not json\n", b"\n")
    bad = (b'{"type":"assistant","x":"\xff"}\n', t.row("assistant", 7), t.reply("m2", "many"), b'{"type":"us')
    path = t.write_agent("a1", t.reply("m1"), *bad, agentType="Explore", toolUseId="t1")
    os.mkfifo(path.with_name("agent-a2.jsonl"))

    report = box.report(command="scan")

    assert pick(report["agents"]["Explore"], *FIGURES) == ONE_DRIFTING_RUN
    assert pick(report, "skipped_lines", "unreadable_files") == (5, [str(path.with_name("agent-a2.jsonl"))])


def test_a_large_scan_in_parallel_with_a_progress_bar(box):
    t = Transcripts(box)
    t.write_main(*(t.call(f"t{n}") for n in range(40)))
    for n in range(40):
        padding = t.row("user", {"content": "x" * 2**20})
        t.write_agent(f"a{n}", padding, t.reply(f"m{n}"), agentType="Explore", toolUseId=f"t{n}")

    shown = box.converse(["audit", "scan"])

    assert "Reading transcripts" in shown
    assert "$1,600.00" in shown
    assert "model-guard init --inject" in shown


def test_history_is_replayed_under_another_profile_or_a_file_on_trial(box):
    t = Transcripts(box)
    for number, agent in enumerate(("manager-docs", "log-reader")):
        t.write_agent(f"a{number}", t.reply(f"m{number}", model="claude-opus-5-6"), agentType=agent)
    box.write("trial.yaml", "llm: {profiles: {all: {'log-*': haiku}}}\nlimits: {agents: {log-reader: {run_usd: 19}}}")
    box.write("invalid.yaml", "llm:\n  ceiling: sonet\n")
    files = {path: content for path, content in box.files().items() if path.is_relative_to(box.project)}

    def replayed(*options):
        return pick(box.report(*options, command="scan")["total"], "excess_usd", "stopped")

    assert replayed() == (0, 0)
    assert replayed("--profile", "LOW") == (10, 0)
    assert replayed("--policy", "trial.yaml") == (19.5, 1)
    assert "invalid.yaml:2" in box.run("audit", "scan", "--policy", "invalid.yaml", code=1).err
    assert "absent.yaml" in box.run("audit", "scan", "--policy", "absent.yaml", code=1).err
    assert {path: content for path, content in box.files().items() if path.is_relative_to(box.project)} == files
    assert not box.user_config.exists()


def test_claude_models_are_priced_without_genai_prices(box):
    t = Transcripts(box)
    t.write_agent("a1", t.reply("m1", model="us.anthropic.claude-opus-4-1-20250805-v1:0"), agentType="Explore")

    assert "genai_prices" not in box.imports("audit", "scan", "--json")
