"""The next command, what is still to save, and cost over time, from histories built in memory."""

from datetime import UTC, datetime, timedelta

import pytest

from audit.analysis.advice.decision import Suggestion
from audit.analysis.advice.outlook import outlook_of
from audit.analysis.advice.review import Advice
from audit.analysis.advice.run_limit import RunLimit
from audit.analysis.next_steps import Setting, next_step
from audit.analysis.report import build_report
from audit.history import History, PricedRun, SpawnGroup
from audit.pricing.price_list import PER_USD, PriceList
from model_guard.views.report_periods import timeline
from resolver.config.merge import build_policy

NOON = datetime(2026, 12, 7, 12, tzinfo=UTC)  # a Monday
NO_ADVICE = Advice([], [], RunLimit(6, 100, 1))
ADVICE = NO_ADVICE._replace(suggestions=[Suggestion("reader", "sonnet", {}, 6, 12, 5, "repriced", "")])


def run(day=0, agent="Explore", project="p", excess=0, saved=0, **fields):
    money = {"cost": PER_USD, "excess": excess * PER_USD, "repriced": saved * PER_USD}
    return PricedRun(NOON + timedelta(day), project, "s", "a", agent, off_policy=bool(excess), **money, **fields)


def scan(*runs):
    return History(PriceList(), knows_the_guard=False, runs=list(runs))


def logs(*runs, verdict="missing"):
    spawns = [SpawnGroup("Explore", verdict, "advised", False, "p", count=1)]
    return History(PriceList(), knows_the_guard=True, runs=list(runs), spawns=spawns)


def setting(*scopes, all_projects=False, since=None, **policy):
    return Setting(build_policy({}) | policy, list(scopes), all_projects, since)


ENFORCED = setting("local", inject=True)


@pytest.mark.parametrize(
    ("history", "advice", "today", "command"),
    [
        (scan(), NO_ADVICE, setting(), None),
        (scan(run()), ADVICE, setting(fault={"place": "f:1"}), "model-guard check"),
        (scan(run()), ADVICE, setting(since=NOON), "model-guard suggest --since 2026-12-07"),
        (logs(run()), ADVICE, ENFORCED, "model-guard suggest"),
        (scan(run()), NO_ADVICE, setting(inject=True), "model-guard init --inject"),
        (scan(run()), NO_ADVICE, setting("local", all_projects=True), "model-guard init --inject --scope user"),
        (scan(run()), NO_ADVICE, setting("managed", all_projects=True), "model-guard mode --inject --scope user"),
        (scan(run(excess=1)), NO_ADVICE, ENFORCED, "audit report"),
        (logs(run(excess=1), verdict="mismatch"), NO_ADVICE, ENFORCED, "model-guard mode --block"),
        (logs(run(saved=1), run(1, excess=1)), NO_ADVICE, ENFORCED, "model-guard doctor"),
        (logs(run(unguarded=True)), NO_ADVICE, ENFORCED, "model-guard doctor"),
        (logs(run(excess=1), run(1, saved=1)), NO_ADVICE, ENFORCED, "model-guard limits set run_usd 6"),
        (logs(run(saved=1)), NO_ADVICE, setting("user", inject=True, limits=[{"key": "day_usd"}]), None),
    ],
)
def test_the_next_command(history, advice, today, command):
    outlook = outlook_of(history, advice, is_enforced=today.is_enforced)

    step = next_step(build_report(history), outlook, today)

    assert (step and step.command) == command


@pytest.mark.parametrize(
    ("history", "is_enforced", "still_to_save", "past"),
    [
        (scan(run(excess=3), run(excess=-1)), False, 5 + 2, 0),
        (scan(run(excess=3)), True, 5, 3),
        (scan(run(agent="Reader", excess=3)), False, 5, 0),
        (logs(run(excess=3), run(1, saved=1), run(2, excess=4)), True, 5 + 4, 3),
        (logs(run(excess=3), run(1, project="other", saved=1)), True, 5 + 3, 0),
    ],
)
def test_what_is_still_to_save_counts_nothing_twice_and_nothing_mended(history, is_enforced, still_to_save, past):
    outlook = outlook_of(history, ADVICE, is_enforced=is_enforced)

    assert (outlook.saving_usd, outlook.past_excess_usd) == (still_to_save, past)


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
