"""What a team's lead reads from a shared folder."""

import json
import re
import shutil
from contextlib import chdir
from datetime import UTC, datetime, timedelta
from pathlib import Path

import duckdb
import pytest

from audit.analysis.causes.explanation import explain
from audit.analysis.comparison import CostChange, PeriodComparison
from audit.analysis.report import build_report
from audit.history import History, PricedRun
from audit.pricing.price_list import PER_USD, PriceList
from audit.sources.exports import COLUMNS
from common.version import VERSION
from model_guard.views.comparison import with_comparison
from model_guard.views.report_headline import Headline, headline_of
from tests.support.planting import Talk, days_ago
from tests.support.records import RUNS, SPAWNS, Transcripts, lines, run_row, spawn_row
from tests.support.sandbox import pick
from tests.support.teams import Machine, bill

DOCS = Path(__file__).parents[3] / "docs"
INJECT = {"agent_model_guard": {"inject": True}}


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    top = tmp_path_factory.mktemp("team")
    team = {name: Machine(top, name) for name in ("managed", "older", "blocked", "typo", "silent")}
    managed, older, blocked, typo, silent = team.values()
    managed.user_config.unlink()
    managed.configure(managed.managed_config, llm={"ceiling": "opus"}, limits={"run_usd": 5})
    managed.work("m1", days=10)
    managed.work("m2", days=2, output=550_000)
    blocked.configure(llm={"ceiling": "sonnet"}, workflow=INJECT)
    blocked.work("b1", days=9)
    blocked.work("b2", mod=False)
    typo.configure(limits={"run_usd": "five", "day_usd": 20})
    typo.work("t1")
    silent.work("s1", days=9)
    older.work("o1", days=3, ends=False)
    older.write(SPAWNS, lines(spawn_row("Plan", session_id="o1", tool_use_id="t-ao1", timestamp=days_ago(3))))
    rows = map(json.loads, older.run("export", "--label", "older").stdout.splitlines())
    columns = COLUMNS[: COLUMNS.index("redone_by") + 1]
    format_2 = ({name: row[name] for name in columns} | {"v": 2} for row in rows if row["kind"] != "machine")
    older.write(older.folder / "older.jsonl", lines(*format_2))
    return team


@pytest.fixture(scope="module")
def lead(team):
    return Machine(team["managed"].top.parent, "lead")


def test_machines_tells_them_apart(lead):
    machines = {each["label"]: each for each in lead.json("machines", lead.folder)["machines"]}

    fields = ("guarded", "version", "client_version", "managed", "ceiling", "limits", "config_errors")
    assert {label: pick(each, *fields) for label, each in machines.items()} == {
        "managed": (True, VERSION, "2.1.358", True, "opus", ["run_usd=5"], []),
        "older": (None,) * 7,
        "blocked": (False, VERSION, "2.1.340", False, "sonnet", [], []),
        "typo": (True, VERSION, "2.1.358", False, "", ["day_usd=20"], ["user model-guard.yaml:1"]),
        "silent": (True, VERSION, "2.1.358", False, "", [], []),
    }
    assert machines["silent"]["last_seen"][:10] == days_ago(9)[:10]
    screen = lead.run("machines", lead.folder).stdout
    assert screen.startswith("Guarded: 3 of 5 machines")
    for note in ("blocked: the plugin did not run", "typo: config errors in", "silent: no exports for"):
        assert note in screen


def test_the_pool_compares_weeks_with_each_machines_own_figures(team, lead):
    pool = lead.json("report", lead.folder, "--since", "7d", "--compare", "--by", "label")

    now, before = ({row["label"]: bill(row) for row in period["groups"]} for period in (pool, pool["previous"]))
    assert now == {"managed": 12.36, "older": 2.36, "blocked": 2.36, "typo": 2.36}
    assert before == {"managed": 2.36, "blocked": 2.36, "silent": 2.36}
    for label, machine in team.items():
        own = machine.json("scan", "--since", "7d", "--compare")
        assert (bill(own["total"]), bill(own["previous"]["total"])) == (now.get(label, 0), before.get(label, 0))
    assert pool["changes"][0] == {"by": "label", "name": "managed", "cost_usd": 12.36, "previous_usd": 2.36}


@pytest.mark.parametrize("form", ["table", "markdown", "html"])
def test_a_comparison_names_what_changed_most(lead, form):
    screen = lead.run("report", lead.folder, "--since", "7d", "--compare", "--by", "label", "--format", form).stdout

    assert "175% more than $7.08, led by managed +$10.00" in screen.replace("\\", "")
    assert "Cause: output" in screen


def test_the_pool_has_each_machines_own_causes(team, lead):
    def causes(answer):
        return {each["cause"]: (each["cost_usd"], each["parts"]) for each in answer["causes"] if each["cost_usd"]}

    pool = lead.json("why", lead.folder)

    by_label = {each["label"]: causes(each) for each in pool["labels"]}
    assert by_label.pop("older") == {"extras": (2.36, [{"name": "unexplained", "cost_usd": 2.36}])}
    assert by_label == {label: causes(team[label].json("why")) for label in ("managed", "blocked", "typo", "silent")}
    assert by_label["typo"]["tool_results"] == (0.09, [{"name": "Read", "cost_usd": 0.09}])
    assert causes(lead.json("why", lead.folder, "--label", "TYPO")) == by_label["typo"]
    assert pick(lead.json("why", "am2", lead.folder)["runs"][0], "cost_usd", "requests") == (0.75, 1)
    assert pool["cost_usd"] == 26.52
    assert "worth changing" not in lead.run("why", lead.folder).stdout
    assert "Leave out the paths" in lead.run("why", lead.folder, "--apply", code=2).stderr


def test_a_csv_export_keeps_causes_and_machines(lead):
    lead.run("export", lead.folder, "--output", "all.csv")

    for command in ("why", "machines"):
        assert lead.json(command, "all.csv") == lead.json(command, lead.folder)


def test_the_manuals_query_gives_cost_by_person_repository_week_and_cause(lead):
    shutil.copytree(lead.folder, usage := lead.project / "usage")
    shutil.copy(next(usage.glob("typo*")), usage / "again.jsonl")
    (query,) = re.findall(r"```sql\n(.*?)```", (DOCS / "reference/teams.md").read_text(encoding="utf-8"), re.DOTALL)

    with chdir(lead.project):
        result = duckdb.connect(config={"autoinstall_known_extensions": False}).sql(query)
        rows = result.fetchall()

    assert result.columns == ["label", "repository", "week", "cause", "cost_usd"]
    for each in lead.json("why", lead.folder)["labels"]:
        for cause in each["causes"]:
            cost = sum(row[4] for row in rows if (row[0], row[3]) == (each["label"], cause["cause"]))
            assert cost == pytest.approx(cause["cost_usd"])
    for week in lead.json("report", lead.folder, "--by", "week")["groups"]:
        assert sum(row[4] for row in rows if str(row[2]) == week["week"]) == pytest.approx(bill(week))


def test_the_headline_names_an_unguarded_machine_above_the_ceiling(tmp_path):
    guarded, unguarded = Machine(tmp_path, "alice"), Machine(tmp_path, "bob")
    spawn = spawn_row(action="injected")
    guarded.write(SPAWNS, lines(spawn))
    guarded.write(RUNS, lines(run_row(spawn, "claude-sonnet-5-6")))
    unguarded.write(".claude/model-guard.yaml", {"llm": {"ceiling": "sonnet"}})
    Talk(Transcripts(unguarded, "s2")).request(output=520_000).as_agent("a1", "Plan")
    for machine in (guarded, unguarded):
        machine.run("export", "--label", machine.name, "--output", machine.folder / f"{machine.name}.jsonl")

    headline = guarded.run("report", guarded.folder).stdout

    assert re.search(r"Off policy +\$10.40 +bob, unguarded, ran opus above the ceiling", headline)
    assert "no agent started on the wrong model" not in headline
    assert "Unguarded" not in headline  # it would say the same
    assert "Next," not in headline
    notes = " ".join(guarded.run("machines", guarded.folder).stdout.split())
    assert "bob: $10.40 was spent on agents that ran on a different model than the config sets or allows." in notes


def test_larger_spenders_do_not_hide_an_unguarded_machine_above_the_ceiling():
    def run(label, dollars, **fields):
        fields |= {"label": label, "cost": dollars * PER_USD, "served_model": "claude-opus-5-6"}
        return PricedRun(datetime.now(UTC), "app", label, label, "Plan", **fields)

    runs = [
        run("alice", 50, off_policy=True),
        run("bob", 10, off_policy=True, unguarded=True, ceiling="sonnet"),
        run("carol", 30, unguarded=True),
    ]
    history = History(PriceList(), True, runs=runs)

    facts = headline_of(build_report(history), explain(History(PriceList(), True)), None).facts

    assert [fact[:3] for fact in facts[-2:]] == [
        ("Off policy", "$60.00", "alice ran opus, and 1 more"),
        ("Unguarded", "$40.00", "bob ran opus above the ceiling, and 1 more"),
    ]


@pytest.mark.parametrize(
    ("now", "detail"),
    [
        (12, "20% more than $10.00, led by bob +$4.00"),
        (9, "10% less than $10.00, led by alice -$5.00"),
        (10, "the same as $10.00"),
    ],
)
def test_a_change_is_led_by_one_in_the_same_direction(now, detail):
    changes = [CostChange("label", "alice", 5 * PER_USD, 0), CostChange("label", "bob", 0, 4 * PER_USD)]
    today = datetime.now(UTC)
    comparison = PeriodComparison(today, today, None, CostChange("", "", 10 * PER_USD, now * PER_USD), changes)

    assert with_comparison(Headline("", [], None), comparison).facts[0].detail == detail


def test_a_pull_request_is_gated_over_three_jobs(tmp_path):
    jobs = [("GITHUB_HEAD_REF", "fix/cart"), ("CI_COMMIT_REF_NAME", "fix/cart"), ("GITHUB_HEAD_REF", "other")]
    jobs.append(("SYSTEM_PULLREQUEST_SOURCEBRANCH", "refs/heads/fix/cart"))
    for number, (variable, branch) in enumerate(jobs):
        job = Machine(tmp_path, f"job{number}")
        job.write(".git/HEAD", b"0" * 40)
        job.write(".git/config", b'[remote "origin"]\nurl = git@example.com:acme/app.git')
        for folder in ("objects", "refs"):
            (job.project / ".git" / folder).mkdir()
        job.env[variable] = branch
        if number:
            job.told(f"s{number}")
        job.work(f"s{number}", branch="HEAD", ends=False, mod=False)
        if number:  # a later job on the same runner sends it
            job.env[variable] = "later"
        job.run("export", "--send")

    gate = ("report", job.folder, "--repo", "acme/app", "--branch", "fix/cart", "--max-cost")
    assert "The total cost is $7.08" in job.run(*gate, "7", code=1).stderr
    assert job.json(*gate, "7.10")["total"]["runs"] == 3
    assert bill(job.json("report", job.folder, "--repo", "https://example.com/Acme/app.git")["total"]) == 9.44
    assert "nothing to measure" in job.run("report", job.folder, "--repo", "pp", "--max-cost", "9", code=1).stderr


def test_the_guides_gate_counts_a_job_that_runs_past_midnight(box):
    midnight = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    before, after = (midnight + timedelta(minutes=minutes) for minutes in (-10, 0))
    Talk(Transcripts(box, "earlier job"), days_ago(2)).request(output=5_000_000).as_main()
    Talk(Transcripts(box), before.isoformat()).request(output=900_500).request(output=300_500, after=600).as_main()
    for name, body in {"claude": "", "date": f"echo {before:%Y-%m-%dT%H:%M:%SZ}"}.items():
        box.write(box.bin / name, f"#!/bin/sh\n{body}\n").chmod(0o755)
    guide = (DOCS / "guide.md").read_text(encoding="utf-8")
    recipe = re.search(r"### To CI\n.*?```sh\n(.*?)```", guide, re.DOTALL)[1]
    without_set_up = re.sub(r"(?m)^model-guard .*\n", "", recipe)

    assert bill(box.report("--since", after.isoformat(), command="scan")["total"]) == 6.01
    assert "The total cost is $24.02" in box.run("sh", "-ec", without_set_up, code=1).err


def test_grouping_by_month_and_by_five_hour_block(tmp_path):
    machine = Machine(tmp_path, "alice")
    talk = Talk(Transcripts(machine), "2026-11-30T20:40:00Z")
    for hours in (0, 4, 0.5, 9):
        talk.request(output=50_000, after=hours * 3600)
    talk.as_main()

    def bills(by):
        return [(row[by], bill(row)) for row in machine.json("scan", "--by", by)["groups"]]

    assert bills("month") == [("2026-11", 1), ("2026-12", 3)]
    assert bills("block") == [("2026-11-30 20:00", 2), ("2026-12-01 01:00", 1), ("2026-12-01 10:00", 1)]


def test_a_comparison_needs_a_period(lead):
    assert "--since 7d" in lead.run("report", "--compare", code=2).stderr
    assert "--json" in lead.run("report", "--compare", "--since", "7d", "--format", "csv", code=2).stderr


@pytest.mark.parametrize(
    ("path", "content", "code", "expected"),
    [
        ("policy.yaml", "export: {to: /shared/usage, label: 민지}", 0, "as a user file"),
        ("rollout/ClaudeCode/model-guard.yaml", r"export: {to: 'Z:\usage'}", 0, "as a managed file"),
        (
            "rollout/claude-code/model-guard.yaml",
            "trials: {Plan: {model: haiku}}",
            1,
            ":1: a trial in the managed file",
        ),
        (".claude/next.yaml", "\nexport: {to: /shared/usage}", 1, ":2: a project cannot choose"),
        ("policy.yaml", "export: {to: usage}", 1, "not a folder's full path"),
        ("policy.yaml", "limits: {run_usd: five}", 1, "policy.yaml:1: run_usd"),
        ("policy.yaml", "delegate: {monthly_limit_krw: much}", 1, "policy.yaml:1"),
    ],
)
def test_a_policy_is_checked_before_it_is_deployed(tmp_path, path, content, code, expected):
    machine = Machine(tmp_path, "admin")
    machine.write(path, content.encode())

    assert expected in machine.run("model-guard", "check", path, code=code).stdout
