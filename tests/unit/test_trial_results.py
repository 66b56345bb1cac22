"""A trial's runs, its verdict and the words for it."""

import re

import pytest

from audit.analysis.trials.pace import Pace, pace_of
from audit.analysis.trials.results import trial_results
from audit.analysis.trials.words import forecast_lines, trouble_line, verdict_line
from tests.support.priced_runs import candidate, control, policy_of, run, runs

INJECT = "workflow: {agent_model_guard: {inject: true}}\n"


def result_of(history, entry="{model: sonnet}", switches=INJECT):
    return trial_results(history, policy_of(f"{switches}trials: {{reviewer: {entry}}}"))[0]


@pytest.mark.parametrize(
    ("history", "verdict", "line"),
    [
        (
            control(40, 2, 6) + candidate(40, 1, 3),
            "cheaper",
            "sonnet is cheaper. A run costs 50% less than on opus.",
        ),
        (control(20, 0.8) + candidate(20, 1), "dearer", "sonnet is dearer. A run costs 25% more than on opus."),
        (control(20, 1) + candidate(20, 4), "dearer", "sonnet is dearer. A run costs 4 times as much as on opus."),
        (
            control(20, 1) + candidate(16, 0.1, rating="bad") + candidate(4, 0.1),
            "worse",
            "sonnet does worse. 16 of 20 runs had trouble, against 0 of 20 on opus.",
        ),
        (control(30, 1) + candidate(30, 1), "undecided", "sonnet costs about the same as opus."),
        (control(6, 1, 3) + candidate(6, 0.5, 1.5), "undecided", r"too early .* about \d\d more runs \(\d+ \w+\)."),
        ([], "undecided", r"too early to tell about sonnet. It needs about \d\d0 more runs."),
    ],
)
def test_the_verdict_is_one_plain_line(history, verdict, line):
    result = result_of(history)

    assert result.verdict == verdict
    assert (result.runs_needed is None) == (verdict != "undecided")
    assert re.fullmatch(f"reviewer: {line}", verdict_line(result))


def test_quality_is_a_gap_that_is_ruled_out():
    line = trouble_line(result_of(control(30, 2) + candidate(30, 1)))

    assert "At worst, 26 more runs in 100" in line  # Wilson's bound for none of 30 is 0.254


@pytest.mark.parametrize(
    "trouble", [{"failed": True}, {"stopped": "run_usd"}, {"interrupted": True}, {"rating": "bad"}, {"redone_by": "t"}]
)
def test_each_kind_of_trouble_counts(trouble):
    arm = result_of(candidate(1, 1, **trouble) + candidate(1, 1, rating="good")).evidence.candidate

    assert (arm.runs, arm.troubled, arm.cost_per_run_usd) == (2, 1, 1)


def test_a_runs_cost_has_its_own_agents_and_every_redo():
    history = [
        *candidate(1, 1, agent_id="first", redone_by="second call"),
        run(2, agent="Explore", agent_id="child", parent="first"),
        run(4, agent="Explore", parent="child"),
        run(8, agent="Plan", tool_use_id="second call", redone_by="third call"),
        run(16, agent="Plan", tool_use_id="third call", redone_by="second call"),
        run(32, agent="Explore", parent="first", session_id="another"),
    ]

    assert result_of(history).evidence.candidate.cost_per_run_usd == 31


def test_a_run_that_got_no_reply_is_free_and_one_without_a_price_has_no_cost():
    history = candidate(1, 3) + candidate(1, None, requests=0, failed=True) + candidate(1, None)

    arm = result_of(history).evidence.candidate

    assert (arm.runs, arm.troubled, arm.cost_per_run_usd) == (3, 1, 1.5)


def test_only_the_runs_drawn_for_this_trial_count():
    history = runs(3, 1) + control(2, 1, agent="Reviewer") + control(5, 1, trial="haiku/@") + control(7, 1, agent="x")

    found = trial_results(history, policy_of("trials: {reviewer: {model: sonnet}}"))

    assert [(each.agent, each.candidate.model, each.state, each.evidence.runs) for each in found] == [
        ("reviewer", "sonnet", "paused", 2),
        ("x", "sonnet", "unlisted", 7),
        ("reviewer", "haiku", "unlisted", 5),
    ]


def test_runs_that_are_not_drawn_make_the_wait_longer():
    entry = "{model: sonnet, started: 2020-01-01T00:00:00Z}"
    drawn = control(4, 1, 3, trial=(trial := "sonnet/@2020-01-01T00:00:00Z")) + candidate(5, 0.5, 1.5, trial=trial)

    result = result_of(drawn + runs(30, 2), entry)

    assert result.left_out == 30
    assert result.days_needed == pytest.approx(4 * result.runs_needed / result.pace.runs_per_day)


def test_the_verdict_that_ended_a_trial_stands():
    result = result_of(control(2, 1) + candidate(2, 2), "{model: sonnet, ended: dearer}")

    assert (result.state, result.verdict) == ("ended", "dearer")


def test_a_trial_of_an_effort_is_told_in_efforts():
    history = control(20, 2, trial="/low@", served_effort="high") + candidate(20, 1, trial="/low@", model="opus")

    line = verdict_line(result_of(history, "{effort: low}"))

    assert line == "reviewer: low effort is cheaper. A run costs 50% less than on high effort."


def test_the_forecast_goes_by_the_persons_pace():
    assert pace_of(runs(50, 1, 3)) == pytest.approx((5, 0.505), rel=0.02)
    assert pace_of([]) == (0, 1)
    heading, half, quarter = forecast_lines(Pace(10, 1), share=50)
    assert heading == "At your pace of 10 runs a day, a verdict takes about:"
    assert half == "  10 days (91 runs) if it costs half as much"
    assert quarter == "  7 weeks (470 runs) if it costs a quarter less"
