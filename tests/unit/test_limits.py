import pytest

from resolver.limits import (
    Used,
    blocking,
    calls_for_economy,
    exhausted,
    nearest,
    nearly_spent,
    requests_to_spare,
    run_limit,
)


def limit(key, value, agent="", layer="user"):
    return {"key": key, "agent": agent, "value": value, "place": "", "layer": layer}


LIMITS = [
    limit("run_usd", 5),
    limit("run_usd", 1, "Explore"),
    limit("run_usd", 9, "kit:*"),
    limit("session_usd", 40),
    limit("day_usd", 100, layer="managed"),
    limit("session_agents", 60),
    limit("economy_at", 70),
    limit("ask_at", 90),
]


@pytest.mark.parametrize(("agent", "value"), [("explore", 1), ("Plan", 5), ("kit:reviewer", 5)])
def test_the_lowest_run_limit_applies(agent, value):
    assert run_limit(LIMITS, agent)["value"] == value


@pytest.mark.parametrize(
    ("limits", "used", "spare"),
    [
        ([limit("session_agents", 1), limit("run_usd", 1, "Explore")], Used(), None),
        ([limit("run_usd", 100)], Used(run_usd=0), 4),
        ([limit("run_usd", 100)], Used(run_usd=0.01), 3),
        ([limit("run_usd", 100), limit("day_usd", 500)], Used(run_usd=1, day_usd=470), 1),
        ([limit("session_usd", 40)], Used(session_usd=90), 0),
        ([limit("wind_down_at", 95)], Used(plan_percent=50), 2),
    ],
)
def test_how_many_requests_of_25_dollars_or_a_fifth_of_the_plan_are_left(limits, used, spare):
    assert requests_to_spare(limits, "Plan", used, running=1) == spare


@pytest.mark.parametrize(("running", "spare"), [(0, 4), (2, 4), (3, 2), (9, 0)])
def test_running_agents_share_what_the_session_has_left_but_not_a_runs(running, spare):
    assert requests_to_spare([limit("run_usd", 100), limit("session_usd", 200)], "Plan", Used(), running) == spare


@pytest.mark.parametrize(
    ("used", "bars", "winds_down"),
    [
        (Used(), [], None),
        (Used(4.99, 39.99, 99.99, 59, 89.9), [], None),
        (Used(run_usd=5), ["run_usd"], "run_usd"),
        (Used(session_agents=60), ["session_agents"], None),
        (Used(plan_percent=90), ["ask_at"], None),
        (Used(session_usd=41, day_usd=100), ["day_usd", "session_usd"], "day_usd"),
    ],
)
def test_what_bars_a_spawn_and_what_winds_an_agent_down(used, bars, winds_down):
    assert [found["key"] for found in blocking(LIMITS, "Plan", used)] == bars
    assert (exhausted(LIMITS, "Plan", used) or {}).get("key") == winds_down


def test_an_agent_is_warned_from_four_fifths():
    assert [bool(nearly_spent(LIMITS, "Plan", Used(run_usd=cost))) for cost in (None, 3.99, 4)] == [False, False, True]


def test_economy_needs_a_figure():
    assert [calls_for_economy(LIMITS, percent) for percent in (None, 69.9, 70)] == [False, False, True]


def test_the_nearest_limit_is_the_one_with_the_largest_share_used():
    assert nearest(LIMITS, "Explore", Used(0.5, 30, 30, 6, 45)) == (0.75, limit("session_usd", 40))
    assert nearest([limit("session_agents", 0)], "", Used(session_agents=0))[0] == 1
    assert nearest(LIMITS, "Explore", Used()) is None
