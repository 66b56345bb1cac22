"""The replay and the proposal, against bills that are worked out by hand.

On Opus a million tokens cost $0.20 to read, $5 or $8 to write, and $20 as output. After a compaction of a conversation
that began with 20,000 tokens, the context is 44,000, of which a warm cache serves 10,000. The summary costs $0.12.
"""

from datetime import UTC, datetime, timedelta
from math import inf

import pytest
from hypothesis import given
from hypothesis import strategies as st

from audit.analysis.causes.baseline import Baseline, typical_compaction
from audit.analysis.causes.explanation import MAIN
from audit.analysis.causes.proposal import propose
from audit.analysis.causes.replay import ReplaySettings, conversations_of, replay
from audit.pricing.price_list import PriceList, usd
from claude_code.billing import Request, Tokens

PRICES = PriceList()
START = datetime(2026, 12, 25, tzinfo=UTC)


def request(at, read=0, write=0, *, prompt=True, output=0, **fields):
    time = (START + timedelta(seconds=at)).isoformat()
    additions = (("prompt" if prompt else "reminders", "", 1),)
    return Request("", time, "claude-opus-5-6", "", Tokens(0, output, read, write), additions=additions, **fields)


def conversations(requests, **facts):
    return [each._replace(**{"left_open": 0, **facts}) for each in conversations_of(requests, PRICES)]


def replayed(requests, facts=(), **settings):
    outcome = replay(conversations(requests, **dict(facts)), ReplaySettings(**settings))
    return usd(outcome.cost), outcome.pings, outcome.compactions, outcome.mid_task_compactions


BREAK = [request(0, write=100_000), request(600, write=100_000)]
LONG = [request(0, write=20_000), request(10, 20_000, 180_000)]  # $1.004


@pytest.mark.parametrize(
    ("facts", "settings", "cost", "pings"),
    [
        ({}, {}, 1, 0),
        ({}, {"keep_warm": 1}, 1.02002, 1),  # it expires at 570 seconds
        ({}, {"keep_warm": 2}, 0.56004, 2),
        ({}, {"keep_warm": 8}, 0.56004, 2),
        ({"left_open": inf}, {"keep_warm": 8}, 0.56004 + 8 * 0.02002, 10),
        ({}, {"lifetime": "1h", "keep_warm": 8}, 0.82, 0),
        ({"is_interactive": False, "left_open": inf}, {"keep_warm": 8}, 1, 0),  # a finished agent
    ],
)
def test_pings(facts, settings, cost, pings):
    assert replayed(BREAK, facts, **settings) == (pytest.approx(cost), pings, 0, 0)


def test_an_agent_that_waits_for_a_tool_is_kept_warm_unless_most_of_its_prompt_is_new():
    agent, tool_result = {"is_interactive": False}, request(600, write=100_000, prompt=False)
    assert replayed([BREAK[0], request(10, 100_000, prompt=False), tool_result], agent, keep_warm=2) == (
        0.58004,
        2,
        0,
        0,
    )
    assert replayed([BREAK[0], tool_result], agent, keep_warm=2) == (1, 0, 0, 0)


@pytest.mark.parametrize(("pings", "cost"), [(2, 0.7 + 2 * 0.02202 + 0.07), (1, 0.7 + 0.07002 + 0.55)])
def test_a_ping_writes_the_last_reply_in_the_next_requests_place(pings, cost):
    talkative = [request(0, write=100_000, output=10_000), request(600, write=110_000)]
    assert replayed(talkative, keep_warm=pings) == (pytest.approx(cost), pings, 0, 0)


def test_no_ping_is_sent_while_a_request_runs():
    slow = request(400, write=100_000, sent=START.isoformat())
    assert replayed([slow, request(410, write=100_000)], keep_warm=2) == (1, 0, 0, 0)


def test_pings_do_not_help_where_the_prompt_changed():
    changed = [BREAK[0], request(600, write=100_000, cache_miss="tools_changed")]
    assert replayed(changed, keep_warm=2) == (1.04004, 2, 0, 0)


@pytest.mark.parametrize(
    ("then", "compact_at", "cost", "compactions"),
    [
        (request(210, 200_000, 1_000), 150_000, 1.004 + 0.04 + 0.12 + 0.002 + 0.175, 1),
        (request(7200, 0, 201_000), 150_000, 1.004 + 0.04 + 0.12 + 0.225, 1),
        (request(210, 200_000, 1_000), 250_000, 1.049, 0),
        (request(110, 200_000, 1_000), 150_000, 1.049, 0),
        (request(210, 200_000, 1_000, prompt=False), 150_000, 1.049, 0),
    ],
    ids=["warm", "expired", "too small", "too soon", "in mid-task"],
)
def test_compacting_after_two_idle_minutes(then, compact_at, cost, compactions):
    assert replayed([*LONG, then], compact_at=compact_at) == (pytest.approx(cost), 0, compactions, 0)


def test_nothing_is_compacted_that_would_free_less_than_half():
    heavy = [request(0, write=90_000), request(10, 90_000, 110_000), request(210, 200_000)]
    assert replayed(heavy, compact_at=100_000)[2] == 0


def test_compacting_when_the_pings_are_used_up():
    settings = {"keep_warm": 1, "compact_idle_at": 100_000}
    assert replayed([*LONG, request(7200, 0, 201_000)], **settings) == (1.42902, 1, 1, 0)
    assert replayed([*LONG, request(510, 0, 201_000)], **settings) == (1.08902, 1, 0, 0)


@pytest.mark.parametrize(("in_a_terminal", "cost"), [(True, 1.604 + 0.16 + 0.36), (False, 1.604 + 1.608)])
def test_the_client_compacts_by_itself_under_the_one_hour_cache(in_a_terminal, cost):
    facts = {"lifetime": "1h", "has_idle_compaction": in_a_terminal}
    assert replayed([*LONG, request(7200, 0, 201_000)], facts) == (pytest.approx(cost), 0, in_a_terminal, 0)


def test_the_baseline_has_todays_window():
    huge = [request(0, write=20_000), request(10, 20_000, 380_000), *(request(20 + n, 400_000) for n in range(100))]
    assert replayed(huge) == (pytest.approx(2.004 + 0.292 + 0.88), 0, 0, 1)


def test_a_real_compaction_is_repeated_unless_the_saver_made_it_needless():
    full = [*LONG, request(210, 200_000), request(220, 10_000, 30_000, prompt=False, follows_compaction=True)]
    assert replayed(full) == (pytest.approx(1.044 + 0.16 + 0.152), 0, 0, 1)
    assert replayed(full, compact_at=150_000) == (pytest.approx(1.004 + 0.16 + 0.172 + 0.0088), 0, 1, 0)


@pytest.mark.parametrize(("count", "kept"), [(4, 12_000), (5, 30_000)])
def test_the_users_own_compactions_are_used_where_there_are_enough(count, kept):
    compacted = conversations([*LONG, request(20, 0, 50_400, follows_compaction=True)])  # rounded to a thousand
    assert typical_compaction(compacted * count).kept == kept


@given(
    st.lists(st.tuples(st.sampled_from([5, 130, 290, 310, 4000]), st.integers(0, 50_000), st.booleans()), max_size=12)
)
def test_a_replay_under_the_same_settings_gives_the_real_bill(turns):
    requests, at, context = [request(0, write=20_000)], 0, 20_000
    for pause, added, prompt in turns:
        at, read = at + pause, context if pause <= 300 else 5_000
        context += added
        requests.append(request(at, read, context - read, prompt=prompt, output=added // 10))
    assert replay(conversations(requests), ReplaySettings(window=inf)).cost == PRICES.cost(*requests)


def proposal_for(requests, lifetime="5m", is_subscription=False, **settings):
    theirs = conversations(requests, lifetime=lifetime, left_open=inf)
    return propose(Baseline({MAIN: theirs}, ReplaySettings(**settings), is_subscription))


def test_the_proposal_stops_pinging_when_this_user_no_longer_returns():
    proposal = proposal_for([request(600 * n, write=100_000) for n in range(10)])
    # Each of nine returns saves $0.48, and each of ten pauses has two pings.
    assert proposal.best.settings == {"keep_warm": 2, "compact_at": 0, "compact_idle_at": 0}
    assert (usd(proposal.best.saving), usd(proposal.bill)) == (pytest.approx(4.32 - 0.4004), 5)
    assert usd(proposal.one_hour_saving) == 4.02
    assert proposal_for([request(86_400 * n, write=100_000) for n in range(10)]) is None


def test_a_saving_that_is_applied_is_not_proposed_again():
    assert proposal_for([request(600 * n, write=100_000) for n in range(10)], keep_warm=2) is None


def test_on_a_subscription_a_saving_of_reads_alone_is_not_proposed():
    busy = [request(0, write=20_000), request(10, 20_000, 170_000), *(request(200 + n, 190_000) for n in range(100))]
    assert proposal_for(busy, "1h").best.compactions == 1
    assert proposal_for(busy, "1h", is_subscription=True) is None
