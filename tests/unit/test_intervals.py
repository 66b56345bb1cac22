"""The intervals, against another implementation, against sums done by hand, and on generated runs."""

import math
import random
from statistics import fmean, median

import pytest

from audit.analysis.intervals import (
    Costs,
    Interval,
    cost_ratio,
    more_runs_needed,
    narrowed,
    rate_gap,
    reach,
    runs_to_show,
    total,
)
from audit.analysis.trials.evidence import Outcome
from benchmarks.trials import simulate


@pytest.mark.parametrize(("runs", "errors"), [(60, 3.19964896734), (600, 3.09663977703), (6000, 3.39358970709)])
def test_the_reach_is_that_of_gbstats(runs, errors):
    """Frozen from SequentialTwoSidedTTest of gbstats 0.8.0, tuned to 200: its half width over its standard error."""
    assert reach(runs) == pytest.approx(errors)


def test_a_cost_ratio_by_hand():
    # Each side's spread squared is 30/29/4 = 0.25862. Its mean's variance is 0.25862 * (1 + 6 * 0.50855 / 30) / 30.
    factor = math.exp(3.199649 * math.sqrt(2 * 0.0094975))

    found = cost_ratio(Costs.of([1, 3] * 15), Costs.of([2, 6] * 15))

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
    assert cost_ratio(Costs(), Costs.of([1])) is cost_ratio(Costs.of([1]), Costs.of([0, 0])) is None
    assert rate_gap(0, 0, 1, 5) is more_runs_needed(Costs(), Costs.of([1])) is None


def test_a_few_runs_that_happen_to_be_alike_prove_nothing():
    assert cost_ratio(Costs.of([1] * 6), Costs.of([2] * 6)).high > 1


def test_the_runs_needed_are_about_those_that_settle_it():
    needed = more_runs_needed(Costs.of([0.8, 2.4] * 10), Costs.of([1, 3] * 10))

    def ratio_after(more):
        pairs = 10 + math.ceil(more / 4)
        return cost_ratio(Costs.of([0.8, 2.4] * pairs), Costs.of([1, 3] * pairs))

    assert ratio_after(needed).high < 1 < ratio_after(0.75 * needed).high


def test_no_number_of_runs_makes_up_for_a_short_history():
    assert more_runs_needed(Costs.of([0.8, 2.4] * 10), Costs.of([1, 3] * 2), is_before_over=True) is None


def lognormal(sigma, scale=1, trouble=0):
    return lambda rng: Outcome(scale * rng.lognormvariate(0, sigma), rng.random() < trouble)


def pareto(scale=1):
    return lambda rng: Outcome(scale * rng.paretovariate(2))  # its variance is infinite


def courses(control, candidate, ratio, trials=120, runs=150):
    rng = random.Random(1)
    return [simulate(control, candidate, ratio, rng, runs) for _ in range(trials)]


@pytest.mark.parametrize("draw", [lognormal(0.9, trouble=0.2), lognormal(1.5), pareto()], ids=["usual", "long", "wild"])
def test_one_model_in_both_arms_seldom_gets_a_verdict_however_often_we_look(draw):
    found = courses(draw, draw, 1)

    assert fmean(course.said_cheaper or course.said_dearer for course in found) <= 0.05
    assert fmean(course.said_worse for course in found) <= 0.05


def test_two_models_get_the_right_verdict_in_about_the_runs_foretold():
    found = courses(lognormal(0.83), lognormal(0.83, scale=0.5), 0.5)  # a spread of 1

    assert not any(course.said_dearer for course in found)
    assert fmean(course.lost_the_truth for course in found) <= 0.05
    decided_at = median(course.runs_to_decide or math.inf for course in found)
    assert decided_at == pytest.approx(runs_to_show(0.5, spread=1), rel=0.3)
