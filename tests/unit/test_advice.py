"""Which row an agent's past runs earn it."""

import random

import pytest

from audit.analysis.advice.decision import PastRun, Skipped, Suggestion, decide
from audit.analysis.advice.run_limit import RunLimit, suggest_run_limit
from claude_code.names import EFFORTS, MODELS, is_above
from resolver.matrix import MATRIX
from resolver.profiles import PROFILES

PRICE = {"haiku": 0.25, "sonnet": 1, "opus": 2, "fable": 4}
SHORT, LONG = 3, 40


def runs(count, model, requests, cost=1.0, effort="high"):
    repriced = {other: cost * PRICE[other] / PRICE[model] for other in ("sonnet", "opus")}
    return [PastRun(model, effort, requests, cost, repriced)] * count


SUGGESTED = {
    "short on opus": (runs(10, "opus", SHORT), "sonnet/low", 5),
    "short on fable": (runs(10, "fable", SHORT), "sonnet/low", 7.5),
    "long on fable": (runs(10, "fable", LONG), "opus/medium", 5),
    "just enough runs, just short": (runs(6, "opus", 12), "sonnet/low", 3),
    "just long": (runs(6, "fable", 13), "opus/medium", 3),
    "one runaway among short runs": (runs(9, "opus", SHORT) + runs(1, "opus", 400), "sonnet/low", 5),
    "a third of the runs are long": (runs(8, "fable", SHORT) + runs(4, "fable", LONG), "opus/medium", 6),
    "long on opus claims nothing for effort": (runs(10, "opus", LONG), "opus/medium", 0),
    "long on opus at an unknown effort": (runs(10, "opus", LONG, effort=""), "opus/medium", 0),
    "past runs on sonnet were other tasks": (runs(20, "opus", SHORT) + runs(15, "sonnet", 9, 3), "sonnet/low", 10),
    "short, under two parents": (
        runs(10, "fable", SHORT, 2) + runs(10, "opus", SHORT),
        "sonnet/low",
        20,
    ),
    "raising a few runs counts against it": (
        runs(10, "opus", SHORT) + runs(2, "haiku", SHORT, 0.25),
        "sonnet/low",
        3.5,
    ),
}


@pytest.mark.parametrize(("history", "cell", "saving"), SUGGESTED.values(), ids=SUGGESTED)
def test_a_history_earns_its_row(history, cell, saving):
    found = decide("a", history, "medium")

    assert f"{found.model}/{found.efforts['medium']}" == cell
    assert (found.saving_usd, found.runs) == (pytest.approx(saving), len(history))


SKIPPED = {
    "no runs": ([], "Too few runs"),
    "a handful": (runs(5, "fable", SHORT, 100), "Too few runs to judge: 5"),
    "a handful above sonnet": (runs(1, "opus", SHORT) + runs(20, "sonnet", LONG), "Too few runs above sonnet"),
    "on sonnet": (runs(10, "sonnet", SHORT), "cheap already: it runs on sonnet"),
    "long on haiku": (runs(10, "haiku", LONG), "cheap already: it runs on haiku"),
    "costs next to nothing": (runs(10, "fable", SHORT, 0.001), "cheap already: its runs cost under"),
    "long on opus at low effort": (runs(10, "opus", LONG, effort="low"), "below medium effort"),
    "long, and mostly on haiku": (runs(6, "fable", LONG, 9) + runs(9, "haiku", LONG), "cheaper model than opus"),
    "short, and mostly on haiku": (runs(6, "fable", SHORT, 9) + runs(9, "haiku", SHORT, 0.1), "than sonnet"),
    "costs more on sonnet": ([PastRun("opus", "", SHORT, 1, {"sonnet": 2})] * 6, "would cost more on sonnet"),
}


@pytest.mark.parametrize(("history", "reason"), SKIPPED.values(), ids=SKIPPED)
def test_a_history_is_skipped_with_its_reason(history, reason):
    found = decide("a", history, "medium")

    assert isinstance(found, Skipped)
    assert reason in found.reason


@pytest.mark.parametrize(("requests", "twin"), [(SHORT, "Explore"), (LONG, "manager-spec")])
def test_the_rows_are_the_default_matrixs_own(requests, twin):
    found = decide("a", runs(10, "fable", requests), "medium")

    assert {profile: f"{found.model}/{found.efforts[profile]}" for profile in PROFILES} == {
        profile: MATRIX[twin][profile] for profile in PROFILES
    }


def test_no_history_earns_haiku_a_larger_model_or_a_loss():
    rng, suggested = random.Random(1), 0
    for _ in range(1000):
        history = []
        for model in rng.choices(MODELS, k=rng.randint(1, 3)):
            history += runs(rng.randint(1, 12), model, rng.randint(1, 30), rng.uniform(0, 3), rng.choice(EFFORTS))

        found = decide("a", history, rng.choice(PROFILES))

        if isinstance(found, Suggestion):
            suggested += 1
            assert found.model in ("sonnet", "opus")
            assert 2 * sum(is_above(found.model, run.model) for run in history) < len(history)
            assert 0 <= found.saving_usd <= found.cost_usd
    assert suggested > 200


@pytest.mark.parametrize(
    ("costs", "limit"),
    [
        ([9.0] * 5, None),
        ([0.0] * 6, RunLimit(1, 6, 0)),
        ([2.6] * 6, RunLimit(6, 6, 0)),
        ([1.0] * 90 + [3.0] * 7 + [6.0, 6.5, 600.0], RunLimit(6, 100, 2)),
    ],
)
def test_a_run_limit_spares_all_but_the_runaways(costs, limit):
    assert suggest_run_limit(costs) == limit
