"""The intervals, against another implementation, against sums done by hand, and on generated runs."""

import math
import random
from statistics import fmean, median

import pytest

from audit.analysis.intervals import (
    CostSample,
    Interval,
    cost_ratio,
    narrowed,
    rate_gap,
    standard_errors,
    total,
    turns_to_show,
)
from audit.analysis.trials.evidence import Evidence, TurnResult
from benchmarks.trials import Case, generated, simulate


@pytest.mark.parametrize(("runs", "errors"), [(60, 3.19964896734), (600, 3.09663977703), (6000, 3.39358970709)])
def test_the_width_is_that_of_gbstats(runs, errors):
    """Frozen from SequentialTwoSidedTTest of gbstats 0.8.0, tuned to 200: its half width over its standard error."""
    assert standard_errors(runs) == pytest.approx(errors)


def test_a_cost_ratio_by_hand():
    # Each side's spread squared is 30/29/4 = 0.25862. Its mean's variance is
    # 0.25862 * (1 + 12 * 0.50855 / 30) / 30 + (3.75 / 30) ** 2.
    factor = math.exp(3.199649 * math.sqrt(2 * 0.0259993))

    found = cost_ratio(CostSample.of([1, 3] * 15), CostSample.of([2, 6] * 15))

    assert found == pytest.approx((0.5, 0.5 / factor, 0.5 * factor), rel=1e-4)


def test_a_gap_in_rates_by_hand():
    edge = 3.199649**2 / (30 + 3.199649**2)  # Wilson's bound for none of 30

    assert rate_gap(0, 30, 0, 30) == pytest.approx((0, -edge, edge))
    assert rate_gap(30, 30, 0, 30) == pytest.approx((1, 1 - math.sqrt(2) * edge, 1))


def test_an_earlier_bound_stands_until_the_estimate_passes_it():
    earlier = Interval(0.6, 0.4, 0.9)

    assert narrowed(earlier, Interval(0.7, 0.5, 1.1)) == (0.7, 0.5, 0.9)
    assert narrowed(earlier, Interval(0.95, 0.7, 1.3)) == (0.95, 0.7, 1.3)


def test_errors_add_as_the_sides_of_a_right_triangle():
    assert total([Interval(10, 7, 15), Interval(1, -3, 13)]) == (11, 6, 24)


def test_nothing_is_said_of_a_side_with_no_runs_or_no_cost():
    assert cost_ratio(CostSample(), CostSample.of([1])) is cost_ratio(CostSample.of([1]), CostSample.of([0, 0])) is None
    assert rate_gap(0, 0, 1, 5) is None


def test_a_few_runs_that_happen_to_be_alike_prove_nothing():
    assert cost_ratio(CostSample.of([1] * 6), CostSample.of([2] * 6)).high > 1


def test_one_huge_cost_takes_away_the_bounds_that_were_there():
    earlier, latest = (
        cost_ratio(CostSample.of([1] * 40), CostSample.of([2] * 40)),
        cost_ratio(CostSample.of([1] * 40 + [30]), CostSample.of([2] * 40)),
    )

    assert earlier.high < 1
    assert narrowed(earlier, latest) == (pytest.approx(70 / 82), 0, math.inf)


def test_rated_turns_can_show_a_gap_that_the_unrated_hide():
    evidence = Evidence()
    for number in range(200):
        is_rated = number < 20
        evidence.add(TurnResult(True, 1, 2, is_rated, "bad" * is_rated))
        evidence.add(TurnResult(False, 1, 2, number >= 180, "good" * is_rated))

    assert (evidence.trouble_gap.estimate, evidence.quality_gap.estimate, evidence.verdict) == (0, 1, "worse")


def courses(case, turns):
    rng = random.Random(1)
    return [simulate(case, rng, turns) for _ in range(60)]


@pytest.mark.parametrize("draw", [generated(1.0, killed=0.1), generated(1.7)], ids=["killed", "long tail"])
def test_one_model_in_both_arms_seldom_gets_a_verdict_however_often_we_look(draw):
    assert fmean(course.was_wrong for course in courses(Case("", draw, draw, 1), 200)) <= 0.05


def test_two_models_get_the_right_verdict_in_about_the_turns_forecast():
    found = courses(Case("", generated(0.83), generated(0.83, 0.5), 0.5), 200)  # a spread of 1

    assert not any(course.was_wrong for course in found)
    assert fmean(course.lost_the_truth for course in found) <= 0.05
    assert median(course.turns_to_decide for course in found) == pytest.approx(turns_to_show(0.5, spread=1), rel=0.3)
