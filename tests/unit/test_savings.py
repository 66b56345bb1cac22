"""What a report may claim of the runs that the guard moved."""

import re

import pytest

from audit.analysis.advice.undoing import doubts, regrets
from audit.analysis.savings import Savings
from audit.analysis.trials.results import trial_results
from model_guard.views.savings import saving_lines
from model_guard.views.trial_chart import charts
from resolver.config.locations import user_config
from tests.support.priced_runs import candidate, control, moved, policy_of, runs

RULE = "llm: {profiles: {medium: {reviewer: sonnet}}}"


def measure(history):
    return Savings(history).of(history)


def headline(history, config=RULE):
    saving = measure(history)
    return [" ".join(line[:3]) for line in saving_lines(saving, regrets(saving, policy_of(config)))]


def test_twenty_dearer_reviews_read_as_a_rule_that_cost_more():
    history = runs(20, 0.7, 0.9) + moved(20, 0.9, 1.1)

    saving = measure(history)

    assert (saving.usd.estimate, saving.finding, saving.basis) == (pytest.approx(-4), "cost more", "history")
    assert re.fullmatch(r"Cost more \$4\.00 \$\S+ to \$\S+: reviewer on sonnet", *headline(history))
    assert headline(history, "{}")[0].endswith("since undone")


def test_six_noisy_reviews_are_too_early_to_tell():
    saving = measure(history := runs(6, 0.4, 1.2) + moved(6, 0.5, 1.5))

    assert saving.usd.low < saving.usd.estimate == pytest.approx(-1.2)
    assert saving.usd.high > 0
    assert headline(history) == ["Saving too early $1.20 more so far; needs a trial of about 230 runs"]
    assert [doubt.undo for doubt in doubts(saving, policy_of(RULE))] == ["model-guard profile unset reviewer"]
    assert doubts(saving, policy_of("{}")) == doubts(measure(runs(6, 1, 3) + moved(6, 1, 2)), policy_of(RULE)) == []


@pytest.mark.parametrize(
    ("history", "words"),
    [
        (runs(5, 1), r"Saving none yet the guard has moved no run"),
        (moved(5, 1), r"Saving unknown no runs to compare 5 moved runs with"),
        (runs(200, 1, 3) + moved(6, 0.5, 1.5), r"Saving too early \$6.00 less so far; needs about \d\d? more runs"),
        (runs(30, 1) + moved(30, 1), r"Saving too early \$0.00 more so far; the costs are within about 10%"),
        (runs(30, 2) + moved(20, 0.5), r"Saved \$30.00 \$30.00 to \$30.00, against past runs"),
        (
            runs(30, 2) + moved(20, 0.5) + runs(1, 1, agent="x") + moved(1, 1, agent="x"),
            r"Saved \$30.00 at least \$29.00, .*",
        ),
        (control(40, 1, 3) + candidate(40, 0.5, 1.5), r"Saved \$40.00 \$1\d\.\d\d to \$\d\d\.\d\d, by trial"),
    ],
)
def test_the_headline_claims_only_what_the_interval_shows(history, words):
    assert re.fullmatch(words, *headline(history))


def test_a_rule_that_cost_more_is_named_beside_a_total_that_saved():
    history = runs(20, 1) + moved(20, 2) + runs(20, 9, agent="scout") + moved(20, 1, agent="scout")

    assert [line.split(" to ")[0] for line in headline(history)] == ["Saved $140.00 $140.00", "Cost more $20.00 $20.00"]


@pytest.mark.parametrize(
    "unlike",
    [
        {"agent": "other"},
        {"model": "fable"},
        {"unaided_model": "fable"},
        {"served_model": "claude-opus-4-1"},
        {"served_model": "claude-opus-5-6 + claude-sonnet-5-6"},
    ],
    ids=str,
)
def test_the_baseline_is_the_same_agent_left_on_what_it_would_have_had(unlike):
    history = runs(20, 50, **unlike) + runs(20, 2, agent="Reviewer") + (ours := moved(10, 1))

    assert Savings(history).of(ours).usd.estimate == pytest.approx(10)


@pytest.mark.parametrize(
    ("unaided", "saved"), [("claude-opus-5-6[1m]", 10), ("claude-opus-4-5", 40), ("opus", 40), ("claude-opus-6", None)]
)
def test_the_baseline_is_of_the_version_that_it_would_have_had(unaided, saved):
    history = runs(20, 2) + runs(20, 5, served_model="claude-opus-4-5-20251101") + moved(10, 1, unaided_model=unaided)

    found = measure(history).usd

    assert (found and found.estimate) == pytest.approx(saved)


def test_a_run_that_got_what_it_would_have_had_was_not_moved():
    assert measure(moved(5, 1, unaided_model="claude-sonnet-5-6") + moved(5, 1, unaided_model="sonnet")).moved_runs == 0


def test_a_report_has_the_same_interval_as_its_trial():
    history = [run for _ in range(40) for run in control(1, 1) + candidate(2, 0.5, 1.5) + control(1, 3)]
    history += candidate(1, 15)  # which alone would widen it

    [comparison], [result] = measure(history).comparisons, trial_results(history, policy_of("{}"))

    assert comparison.ratio == pytest.approx(result.evidence.cost_ratio)
    assert (comparison.finding, result.verdict) == ("saved", "cheaper")


def test_an_effort_counts_as_a_change():
    lowered = runs(20, 1, served_effort="low", unaided_effort="high")

    saving = measure(runs(20, 3, served_effort="high") + runs(20, 50, served_effort="max") + lowered)

    assert (saving.usd.estimate, saving.finding) == (pytest.approx(40), "saved")


@pytest.mark.parametrize(
    ("past", "control_arm", "saved", "basis"),
    [
        (runs(20, 9), control(20, 2), 20, "trial"),
        (runs(20, 9, model="fable"), control(20, 2, unaided_model="fable"), 160, "history"),
        ([], control(20, 2, unaided_model="fable"), 20, "trial"),
    ],
    ids=["its control", "the past, where a rule moved its control", "its moved control, where there is no past"],
)
def test_a_candidate_is_compared_with(past, control_arm, saved, basis):
    tried = candidate(20, 1)

    saving = Savings(past + control_arm + tried).of(tried)

    assert (saving.usd.estimate, saving.basis) == (pytest.approx(saved), basis)


@pytest.mark.parametrize(
    ("config", "agent", "undo"),
    [
        (RULE, "reviewer", "profile unset reviewer"),
        ("llm: {agent_overrides: {reviewer: sonnet}}", "reviewer", "override unset reviewer"),
        ("llm: {profiles: {all: {'*': sonnet}}}", "코드 리뷰", "override set '코드 리뷰' inherit"),
        ("llm: {profiles: {all: {-x: sonnet}}}", "-x", "profile unset -- -x"),
        ("{}", "Explore", "override set Explore inherit"),
        ("llm: {ceiling: sonnet}", "reviewer", "ceiling off"),
    ],
)
def test_the_undo_fits_where_the_rule_is(config, agent, undo):
    saving = measure(runs(20, 1, agent=agent) + moved(20, 2, agent=agent))

    assert [regret.undo for regret in regrets(saving, policy_of(config))] == [f"model-guard {undo}"]


def test_the_undo_of_a_users_rule_or_of_a_trial():
    [of_rule] = regrets(measure(runs(20, 1) + moved(20, 2)), policy_of(RULE, user_config()))
    [of_trial] = regrets(measure(control(20, 1) + candidate(20, 2)), policy_of("trials: {reviewer: {model: sonnet}}"))

    assert of_rule.undo == "model-guard profile unset reviewer --scope user"
    assert of_trial.undo == "model-guard trial stop reviewer"


def test_the_chart_narrows_to_todays_interval():
    saving = measure(runs(200, 1, 3) + moved(500, 0.5, 1.5))
    [comparison], [chart] = saving.comparisons, charts(saving)

    looks = comparison.looks()

    assert chart.caption.startswith("A run costs 50% less, against past runs.")
    assert (looks[-1].runs, looks[-1].ratio) == (700, pytest.approx(comparison.ratio))
    assert looks[0].ratio.low < looks[5].ratio.low < looks[-1].ratio.low
    assert '436.0,128.0" fill="none"' in chart.svg  # the estimate ends on the line for half
