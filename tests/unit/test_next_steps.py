"""The next command, and cost over time, from histories built in memory."""

from datetime import UTC, datetime, timedelta
from itertools import count

import pytest

from audit.analysis.advice.decision import Suggestion
from audit.analysis.advice.outlook import outlook_of
from audit.analysis.advice.review import Advice
from audit.analysis.advice.run_limit import RunLimit
from audit.analysis.causes.fixes import Fix
from audit.analysis.next_steps import StepContext, next_step
from audit.analysis.report import build_report
from audit.history import History, PricedRun, SpawnGroup, SpawnKey
from audit.pricing.price_list import PER_USD, PriceList
from model_guard.views.report_periods import timeline
from resolver.config.merge import build_policy

NOON = datetime(2026, 12, 7, 12, tzinfo=UTC).astimezone()  # a Monday
NO_ADVICE = Advice([], [], RunLimit(6, 100, 0))
RUNAWAY = Advice([], [], RunLimit(6, 100, 1))
ADVICE = NO_ADVICE._replace(suggestions=[Suggestion("reader", "sonnet", {}, 6, 12, 5, "")])

_ids = count()


def run(day=0, agent="Explore", project="p", excess=0, **fields):
    money = {"cost": PER_USD, "excess": excess * PER_USD, "off_policy": bool(excess)}
    return PricedRun(NOON + timedelta(day), project, "s", f"a{next(_ids)}", agent, **money, **fields)


def moved(day=0, **fields):
    return run(day, served_model="claude-sonnet-5-6", unaided_model="opus", **fields)


def history_of(runs, verdict, knows_the_guard):
    keys = [SpawnKey(each.timestamp, "s", each.agent_id) for each in runs or [run()]]
    spawns = [SpawnGroup("Explore", verdict, "advised", False, "p").with_spawns(keys)]
    return History(PriceList(), knows_the_guard, runs=list(runs), spawns=spawns)


def scan(*runs, verdict="missing"):
    return history_of(runs, verdict, knows_the_guard=False)


def logs(*runs, verdict="missing"):
    return history_of(runs, verdict, knows_the_guard=True)


def setting(*scopes, all_projects=False, since=None, **policy):
    return StepContext(build_policy({}) | policy, list(scopes), all_projects, since)


def step_for(history, advice, today, **more):
    outlook = outlook_of(history, advice, injects=today.is_enforced, blocks=today.policy["block"])
    step = next_step(build_report(history), outlook, today, **more)
    return step and (step.command.removeprefix("model-guard "), step.worth_usd)


ENFORCED = setting("local", inject=True)
EVERYWHERE = setting("local", all_projects=True)


@pytest.mark.parametrize(
    ("history", "advice", "today", "step"),
    [
        (scan(run()), ADVICE, setting(error={"place": "f:1"}), ("check", 0)),
        (scan(run(excess=4)), ADVICE, setting(since=NOON), (f"suggest --since {NOON:%Y-%m-%d}", 5)),
        (scan(run(excess=7), run(excess=-1)), ADVICE, setting(inject=True), ("init --inject", 6)),
        (scan(run(agent="Reader", excess=9)), ADVICE, setting(), ("suggest", 5)),
        (scan(run(excess=1)), NO_ADVICE, EVERYWHERE, ("init --inject --scope user", 1)),
        (scan(run(off_effort=True)), NO_ADVICE, setting("managed"), ("mode --inject", 0)),
        (logs(), NO_ADVICE, setting(), ("init --inject", 0)),
        (scan(run(excess=1)), NO_ADVICE, ENFORCED, ("audit report", 0)),
        (scan(run(excess=2), verdict="mismatch"), NO_ADVICE, setting(), ("init --block", 2)),
        (logs(run(excess=2), verdict="mismatch"), NO_ADVICE, ENFORCED, ("mode --block", 2)),
        (logs(run(excess=3), moved(1), run(2, excess=4)), NO_ADVICE, ENFORCED, ("doctor", 4)),
        (logs(run(unguarded=True)), NO_ADVICE, ENFORCED, ("doctor", 0)),
        (logs(run(excess=1), moved(1)), RUNAWAY, ENFORCED, ("limits set run_usd 6", 0)),
    ],
)
def test_the_step_that_is_worth_most(history, advice, today, step):
    assert step_for(history, advice, today) == step


@pytest.mark.parametrize(
    ("history", "advice", "today"),
    [
        (History(PriceList(), knows_the_guard=False), NO_ADVICE, setting()),
        (scan(run()), NO_ADVICE, setting()),
        (logs(run(excess=1), moved(1)), NO_ADVICE, ENFORCED),
        (logs(moved(project="other"), run(1, excess=1)), NO_ADVICE, ENFORCED),
        (logs(run(excess=1), verdict="mismatch"), NO_ADVICE, setting("user", inject=True, block=True)),
        (logs(moved()), RUNAWAY, setting("user", inject=True, limits=[{"key": "day_usd"}])),
    ],
)
def test_no_step_is_offered_that_would_have_changed_nothing(history, advice, today):
    assert step_for(history, advice, today) is None


def test_a_setting_competes_with_the_guards_steps():
    fix = Fix("promptCacheTtl", "1h", 6 * PER_USD, "replayed", "keep it")
    estimate = Fix("autoCompactWindow", 1, 7 * PER_USD, "estimated", "compact")

    assert step_for(scan(), ADVICE, EVERYWHERE, fixes=[fix]) == ("audit why --all-projects --apply", 6)
    assert step_for(scan(), ADVICE, setting(), fixes=[fix, estimate]) == ("audit why", 7)
    assert step_for(logs(run()), ADVICE, setting(), fixes=[estimate]) == (f"audit why --since {NOON:%Y-%m-%d}", 7)
    assert step_for(scan(run(excess=8)), ADVICE, setting(), fixes=[fix]) == ("init --inject", 8)


@pytest.mark.parametrize(
    ("days", "unit", "periods"),
    [
        (["2026-12-07", "2026-12-09"], "Day", {"2026-12-07": 3, "2026-12-08": 0, "2026-12-09": 3}),
        (["2026-12-06", "2026-12-07", "2026-12-13"], "Week", {"2026-11-30": 3, "2026-12-07": 6}),
        (["2026-12-07", "2027-02-01"], "Month", {"2026-12": 3, "2027-01": 0, "2027-02": 3}),
        (["2026-01-01", "2027-12-31"], "Year", {"2026": 3, "2027": 3}),
    ],
)
def test_cost_over_time_takes_the_shortest_unit_that_fits(days, unit, periods):
    found = timeline({day: {"cost_usd": 1, "main_cost_usd": 2} for day in days}, about=4)

    assert (found.unit, {period.label: period.total_usd for period in found.periods}) == (unit, periods)
