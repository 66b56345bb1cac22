"""What a release wrote opens, whole, in every later one."""

import json
from pathlib import Path

import pytest

from tests.support.records import Transcripts
from tests.support.sandbox import pick

V1 = Path(__file__).parents[1] / "stored" / "v1"
V2, V3 = V1.with_name("v2"), V1.with_name("v3")


@pytest.mark.parametrize(
    "names", [["agent-model-audit.jsonl", "agent-model-runs.jsonl"], ["export.jsonl"], ["export.csv"]], ids=str
)
def test_version_1_logs_and_exports(box, names):
    report = box.report(*(V1 / name for name in names))

    figures = pick(report["total"], "spawns", "injected", "runs", "off_policy", "unguarded", "cost_usd", "excess_usd")
    assert (figures, report["skipped_lines"]) == ((3, 1, 3, 1, 0, 0.49, 0.098), 0)


def test_a_version_1_store_whose_transcripts_are_gone(box):
    """It holds a session, its fork, and an agent that was billed for everything that can be."""
    box.write(box.claude_folder / "agent-model-guard" / "usage.sqlite3", (V1 / "usage.sqlite3").read_bytes())

    scanned = box.report("--all-projects", command="scan")["total"]
    logged = box.report(V1 / "runs-with-billing.jsonl")["total"]

    assert pick(scanned, "spawns", "main_cost_usd") == (1, 80)
    for total in (scanned, logged):
        assert pick(total, "runs", "requests", "incomplete_requests", "cost_usd") == (1, 2, 1, 0.09494)


def test_a_version_1_vault(box, vendors):
    box.write(vendors.ledger, (V1 / "llm_usage.jsonl").read_bytes())
    box.write(vendors.vault / "_results" / "answer.json", (V1 / "answer.json").read_bytes())

    usage = vendors.usage("--month", "2026-12")

    assert pick(usage, "calls", "spent_krw", "skipped_lines") == (2, 25.06, 0)
    assert [call["cost_krw"] for call in usage["unsettled"]] == [2.11]
    assert pick(box.run("delegate", "show", "--json").json, "text", "cost_krw") == ("안녕", 22.95)


def test_a_version_2_store_whose_project_is_gone(box):
    """It holds a session with its logs and a rating, and the memory of another that was forgotten."""
    box.write(box.claude_folder / "agent-model-guard" / "usage.sqlite3", (V2 / "usage.sqlite3").read_bytes())
    forgotten = Transcripts(box, "s0")
    forgotten.write_main(forgotten.reply("m9"))

    rows = box.run("audit", "export", "--all-projects", "--label", "ann").out.splitlines()

    frozen = map(json.loads, (V2 / "export.jsonl").read_text().splitlines())
    for row, then in zip(map(json.loads, rows), frozen, strict=True):
        assert row.items() >= (then | {"v": row["v"]}).items()


def test_a_version_3_store_whose_project_is_gone(box):
    """It holds a session with a trial's rated run and a ping, and the memory of another that was forgotten."""
    box.write(box.claude_folder / "agent-model-guard" / "usage.sqlite3", (V3 / "usage.sqlite3").read_bytes())
    forgotten = Transcripts(box, "s0")
    forgotten.write_main(forgotten.reply("m9"))

    rows = list(map(json.loads, box.run("audit", "export", "--all-projects").out.splitlines()))

    assert [pick(row, "kind", "via", "arm", "rating", "cost_usd", "main_cost_usd") for row in rows] == [
        ("spawn", "", "candidate", None, None, None),
        ("run", "", "candidate", "good", 40, None),
        ("main", "main", None, None, None, 40),
        ("main", "ping", None, None, None, 40),
        ("main", "unsaved", None, None, None, 20),
    ]
    assert {row["project"] for row in rows} == {"app"}


@pytest.mark.parametrize("name", ["export.jsonl", "export.csv"])
def test_version_2_exports(box, name):
    (row,) = box.report(V2 / name, "--by", "repo")["groups"]

    figures = pick(row, "repo", "injected", "runs", "cost_usd", "main_cost_usd", "repriced_usd", "turns_ended")
    assert figures == ("example.com/team/app", 1, 1, 20, 100, 20, 1)


def test_the_saving_in_a_version_1_export_is_read_as_repriced(box):
    run = json.loads((V1 / "export.jsonl").read_text().splitlines()[-1])
    box.write("old.jsonl", json.dumps(run | {"unaided_model": "opus", "saved_usd": 0.25}))

    assert pick(box.report("old.jsonl")["total"], "repriced_usd", "saved_usd") == (0.25, None)


@pytest.mark.parametrize("name", ["export.jsonl", "export.csv"])
def test_version_3_exports(box, name):
    (machine,) = box.run("audit", "machines", V3 / name, "--json").json["machines"]
    causes = {each["cause"]: each["cost_usd"] for each in box.run("audit", "why", V3 / name, "--json").json["causes"]}

    assert pick(machine, "guarded", "client_version", "limits") == (True, "2.1.358", ["day_usd=20"])
    assert pick(causes, "output", "startup", "tool_results", "extras") == (1.5, 0.77, 0.09, 0)
