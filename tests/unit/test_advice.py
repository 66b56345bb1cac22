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
    "short on opus": (runs(10, "opus", SHORT), "sonnet/low", 5, "repriced"),
    "short on fable": (runs(10, "fable", SHORT), "sonnet/low", 7.5, "repriced"),
    "long on fable": (runs(10, "fable", LONG), "opus/medium", 5, "repriced"),
    "just enough runs, just short": (runs(6, "opus", 12), "sonnet/low", 3, "repriced"),
    "just long": (runs(6, "fable", 13), "opus/medium", 3, "repriced"),
    "one runaway among short runs": (runs(9, "opus", SHORT) + runs(1, "opus", 400), "sonnet/low", 5, "repriced"),
    "a third of the runs are long": (runs(8, "fable", SHORT) + runs(4, "fable", LONG), "opus/medium", 6, "repriced"),
    "long on opus claims nothing for effort": (runs(10, "opus", LONG), "opus/medium", 0, "repriced"),
    "long on opus at an unknown effort": (runs(10, "opus", LONG, effort=""), "opus/medium", 0, "repriced"),
    "long on opus, at both efforts": (
        runs(20, "opus", LONG, 3) + runs(15, "opus", LONG, 2, "medium"),
        "opus/medium",
        20,
        "measured",
    ),
    "measured beats the list price": (
        runs(20, "opus", SHORT) + runs(15, "sonnet", 9, 0.9),
        "sonnet/low",
        2,
        "measured",
    ),
    "long, yet measured cheaper on sonnet": (
        runs(20, "opus", LONG, 3) + runs(15, "sonnet", LONG, 2),
        "sonnet/medium",
        20,
        "measured",
    ),
    "a handful on sonnet measures nothing": (
        runs(10, "opus", SHORT) + runs(5, "sonnet", LONG, 2),
        "sonnet/low",
        5,
        "repriced",
    ),
    "six a side measure nothing": (
        runs(6, "opus", SHORT) + runs(6, "sonnet", SHORT, 0.7),
        "sonnet/low",
        3,
        "repriced",
    ),
    "short, under two dear parents": (
        runs(10, "fable", SHORT, 2) + runs(10, "opus", SHORT),
        "sonnet/low",
        20,
        "repriced",
    ),
    "sonnet measured dearer, opus cheaper": (
        runs(20, "fable", SHORT, 2) + runs(15, "opus", SHORT, 1) + runs(15, "sonnet", LONG, 3),
        "opus/low",
        50,
        "measured",
    ),
    "raising a few runs counts against it": (
        runs(10, "opus", SHORT) + runs(2, "haiku", SHORT, 0.25),
        "sonnet/low",
        3.5,
        "repriced",
    ),
}


@pytest.mark.parametrize(("history", "cell", "saving", "basis"), SUGGESTED.values(), ids=SUGGESTED)
def test_a_history_earns_its_row(history, cell, saving, basis):
    found = decide("a", history, "medium")

    assert f"{found.model}/{found.efforts['medium']}" == cell
    assert (found.saving_usd, found.basis, found.runs) == (pytest.approx(saving), basis, len(history))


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
    "short, and dearer on sonnet": (
        runs(15, "opus", SHORT) + runs(15, "sonnet", LONG, 1.5),
        "measured $1.50 on sonnet, against $1.00 on opus",
    ),
    "dearer on sonnet so far": (runs(6, "opus", SHORT) + runs(6, "sonnet", LONG, 1.25), "too early to tell"),
    "short on fable, and dearer on sonnet": (runs(15, "fable", SHORT) + runs(15, "sonnet", LONG, 2), "stays put"),
    "long, and dearer on sonnet": (runs(15, "opus", LONG) + runs(15, "sonnet", 90, 2), "stays put"),
    "mostly on sonnet, where it is dearer": (runs(15, "opus", SHORT) + runs(30, "sonnet", LONG, 2), "stays put"),
    "dearer on opus than on fable": (runs(15, "fable", LONG) + runs(15, "opus", 90, 2), "stays put"),
    "dearer at less effort": (runs(15, "opus", LONG) + runs(15, "opus", 90, 2, "medium"), "$2.00 at medium"),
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


def test_no_history_earns_haiku_a_dearer_model_or_a_loss():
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
