"""The causes of planted bills, against figures worked out by hand, and their sum on any history."""

import json
import tempfile
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from audit.analysis.causes.answer import answer
from audit.history import Archive, Selection
from audit.sources.histories import scanned_history
from claude_code.project import Project
from model_guard.views.why_json import as_json
from model_guard.views.why_words import summary
from tests.support.histories import temporary_home
from tests.support.planting import OPUS, SONNET, Talk, with_a_warm_cache, with_an_expiring_cache
from tests.support.records import NOON, Transcripts

home = pytest.fixture(temporary_home, name="home")


@pytest.fixture
def session(home):
    return Transcripts(home)


def answered(home, run_id="", **filters):
    project = Project(str(home.project))
    return answer(scanned_history(project, use_store=False), project, Selection(**filters), run_id)


def why(home, run_id="", **filters):
    return as_json(answered(home, run_id, **filters))


def causes(found):
    """Each that cost anything, by its parts where it has any."""
    return {
        cause["cause"]: {part["name"]: part["cost_usd"] for part in cause["parts"]} or cause["cost_usd"]
        for cause in found["causes"]
        if cause["cost_usd"]
    }


def fixes(found):
    return [(fix["setting"], fix["value"], fix["saving_usd"], fix["basis"]) for fix in found["fixes"]]


def cache_fixes(found):
    return [fix[:3] for fix in fixes(found) if fix[3] == "replayed"]


def withheld(found):
    return [(each["setting"], each["reason"]) for each in found["withheld"]]


def set_up(home, **settings):
    return home.write(home.claude_folder / "settings.json", settings)


def define(home, agent, extra=""):
    return home.write(f".claude/agents/{agent}.md", f"---\nname: {agent}\ndescription: d\n{extra}---\nWork.".encode())


def test_an_expired_cache(home, session):
    with_an_expiring_cache(session).as_agent("a1b2c3", "tester")
    found = why(home)
    # Nine writes of $0.50 in place of reads of $0.02. For an hour, one write of $0.80 and nine reads come to $0.98.
    assert causes(found) == {"cache_rebuilds": {"expired": 4.32}, "startup": {"tester": 0.68}}
    assert fixes(found) == [("subagentPromptCacheTtl", "1h", 4.02, "replayed")]
    assert [(run["id"], run["cost_usd"], run["cause"]) for run in found["runs"]] == [("a1b2c3", 5, "cache_rebuilds")]
    assert summary(answered(home))[1:] == [
        "  Cache rebuilds      $4.32  context paid for again after a cache miss",
        "  Start-up            $0.68  system prompt, tools, CLAUDE.md, first message",
    ]


def test_one_huge_result_carried_for_fifty_requests(home, session):
    talk = Talk(session).request(write=10_000, output=100, calls=[("Read", 160_000)])
    talk.request(read=10_000, write=40_100)
    for _ in range(49):
        talk.request(read=50_100)
    talk.as_agent("a1", "reader")
    found = why(home, "a1")
    # A token that is written once and read 49 times costs $14.80 a million. The start-up is read 50 times.
    assert causes(found) == {
        "tool_results": {"Read": 0.592},
        "startup": {"reader": 0.15},
        "output": {"default": 0.002},
        "conversation": 0.00148,
    }
    costliest = {"request": 2, "cause": "tool_results", "part": "Read", "skill": None, "tokens": 40_000, "carried": 50}
    assert found["steps"][0] == {"id": "a1", **costliest, "cost_usd": 0.592}
    assert fixes(found) == [("env.CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS", "10000", 0.444, "estimated")]
    assert found["fixes"][0]["risk"]


def test_a_heavy_start_up_in_a_wide_fan_out(home, session):
    path = define(home, "scout")
    home.write("CLAUDE.md", b"rule" * 20_000)
    for number in range(40):
        Talk(session).request(write=60_000).request(read=60_000, output=500).as_agent(f"a{number}", "scout")
    found = why(home)
    # Each pays $0.30 and $0.012 for its start-up, a third of which is CLAUDE.md.
    assert causes(found) == {"startup": {"scout": 12.48}, "output": {"default": 0.4}}
    assert fixes(found) == [("omitClaudeMd", True, 4.16, "estimated")]
    assert (found["fixes"][0]["file"], found["fixes"][0]["line"]) == (str(path), "omitClaudeMd: true")
    define(home, "scout", "omitClaudeMd: true\n")
    assert fixes(why(home)) == []


def test_a_loop(home, session):
    talk = Talk(session)
    for turn in range(20):
        call = ("Bash", 3600, {"command": "make test", "description": f"Try {turn}"})
        read, write = (9_000 + 1_000 * turn, 1_000) if turn else (0, 10_000)
        talk.request(read, write, output=100, calls=[call], effort="high")
    talk.as_agent("a1", "fixer", description="Mend the build")
    found = why(home, "a1")
    # 19 turns of 900 + 100 tokens are written, and read 171 times in all: $129.20 for a million of each turn's.
    assert causes(found) == {
        "tool_results": {"Bash": 0.11628},
        "startup": {"fixer": 0.088},
        "output": {"high": 0.04},
        "conversation": 0.01292,
    }
    assert found["task"] == "Mend the build"
    # All but the first request, which cost $0.052.
    assert found["repeated_calls"] == [
        {"id": "a1", "tool": "Bash", "call": "make test", "times": 20, "cost_usd": 0.2052}
    ]
    assert [moment["tokens"] for moment in found["context"]] == list(range(10_000, 30_000, 1_000))


def test_growth_is_shared_among_results_by_size(home, session):
    talk = Talk(session).request(write=10_000, output=1_000, calls=[("Grep", 30_000), ("Glob", 10_000)])
    talk.request(read=10_000, write=9_000).as_main()
    assert causes(why(home))["tool_results"] == pytest.approx({"Grep": 0.03, "Glob": 0.01}, rel=0.01)


def test_each_reason_for_a_rebuild(home, session):
    talk = Talk(session).request(write=10_000).request(read=10_000, write=90_000)
    talk.request(read=10_000, write=90_000)
    talk.compact().request(read=10_000, write=60_000, after=900)
    talk.request(write=70_000, model=SONNET, after=900).as_main()
    found = why(home)
    assert causes(found)["cache_rebuilds"] == {"other": 0.432, "compaction": 0.288, "model": 0.168}
    assert cache_fixes(found) == []


def test_extras(home, session):
    advice = {"type": "advisor_message", "model": SONNET, "output_tokens": 10_000}
    usage = {"server_tool_use": {"web_search_requests": 3}, "iterations": [advice]}
    Talk(session).request(output=1_000, usage=usage).as_main()
    other = Transcripts(home, "s2")
    other.write_main(*Talk(other).request(output=1, stop_reason=None).rows, other.bill(25_001, OPUS))
    assert causes(why(home))["extras"] == {"outside_transcripts": 0.5, "advisors": 0.1, "searches": 0.03}


def test_a_forked_session_carries_what_it_inherited_and_pays_only_for_its_own_requests(home, session):
    talk = Talk(session).request(write=10_000, calls=[("Grep", 160_000)]).request(read=10_000, write=40_000)
    talk.as_main()
    fork = Transcripts(home, "s2")
    own = Talk(fork, "2026-12-20T12:01:00Z").request(read=50_000)
    fork.write_main(*(row | {"sessionId": "s2"} for row in talk.rows), *own.rows)
    assert causes(why(home, "s2")) == {"tool_results": {"Grep": 0.008}, "startup": {"(main)": 0.002}}


def test_two_runs_with_one_id_stay_apart(home, session):
    Talk(session).request(output=25_000).as_agent("a1", "Explore")
    other = Transcripts(home, "s2")
    other.write_agent("a1", *Talk(other).request(output=50_000).rows, agentType="Plan", toolUseId="another")
    assert [(run["agent"], run["cost_usd"]) for run in why(home)["runs"]] == [("Plan", 1), ("Explore", 0.5)]


def test_a_run_whose_requests_are_not_known_still_counts(home, session):
    with_an_expiring_cache(session).as_agent("a1", "tester")
    project = Project(str(home.project))
    history = scanned_history(project, use_store=False)
    history.archive = Archive()
    found = as_json(answer(history, project, run_id="a1"))
    assert (causes(found), found["fixes"]) == ({"extras": {"unexplained": 5}}, [])


@pytest.mark.parametrize("pause", [240, 4000])
def test_the_longer_cache_is_not_offered_where_it_would_spare_nothing(home, session, pause):
    with_an_expiring_cache(session, pause=pause).as_agent("a1", "tester")
    assert cache_fixes(why(home)) == []


def test_the_longer_cache_is_offered_to_the_one_agent_that_gains(home, session):
    path = define(home, "tester")
    with_an_expiring_cache(session).as_agent("a1", "tester")
    for number in range(14):  # each would pay $0.30 more
        with_a_warm_cache(session).as_agent(f"b{number}", "Explore")
    found = why(home)
    assert cache_fixes(found) == [("experimental.cacheTtl", "1h", 4.02)]
    assert (found["fixes"][0]["file"], found["fixes"][0]["line"]) == (str(path), 'experimental: {cacheTtl: "1h"}')
    narrowed = why(home, "a1")
    assert withheld(narrowed) == [("subagentPromptCacheTtl", "loses_elsewhere")]
    assert narrowed["withheld"][0]["loss_usd"] == 0.18


def test_a_subscriber_is_not_offered_the_shorter_cache(home, session):
    with_a_warm_cache(session, lifetime="1h").as_main()
    found = why(home)
    assert (cache_fixes(found), withheld(found)) == ([], [("promptCacheTtl", "subscription")])


def test_the_shorter_cache_is_offered_where_the_hour_was_never_needed(home, session):
    set_up(home, promptCacheTtl="1h")
    talk = with_a_warm_cache(session, lifetime="1h")
    talk.as_main()
    assert cache_fixes(why(home)) == [("promptCacheTtl", "5m", 0.3)]
    talk.request(read=100_000, after=600).as_main()  # which would cost $0.48 more
    assert cache_fixes(why(home)) == []


def test_a_later_run_would_have_read_the_start_that_its_kin_share(home, session):
    with_an_expiring_cache(session).as_agent("a1", "tester")  # until 13:40
    Talk(session, "2026-12-20T13:41:00Z").request(read=50_000).as_agent("a2", "tester")
    Talk(session, "2026-12-20T14:00:00Z").request(write=50_000).as_agent("a3", "tester")
    assert cache_fixes(why(home)) == [("subagentPromptCacheTtl", "1h", 4.26)]  # $0.25 becomes $0.01


def test_a_setting_that_is_made_already_is_not_offered_again(home, session):
    with_an_expiring_cache(session).as_agent("a1", "tester")
    home.write(home.claude_folder / "settings.json", {"subagentPromptCacheTtl": "1h"})
    found = why(home)
    assert (cache_fixes(found), withheld(found)) == ([], [("subagentPromptCacheTtl", "already_set")])


@pytest.mark.parametrize(
    ("beating", "line"),
    [
        ({"subagentPromptCacheTtl": "5m"}, '"subagentPromptCacheTtl": "1h"'),
        ({"env": {"FORCE_PROMPT_CACHING_5M": "1"}}, '"env": {"FORCE_PROMPT_CACHING_5M": "0"}'),
    ],
)
def test_what_beats_the_users_settings_is_named_in_their_place(home, session, beating, line):
    with_an_expiring_cache(session).as_agent("a1", "tester")
    path = home.write(".claude/settings.json", beating)
    found = answered(home)
    (fix,) = as_json(found)["fixes"]
    assert (fix["file"], fix["line"], found.fixes.applicable) == (str(path), line, [])


def long_conversation(session, startup=20_000, context=300_000, requests=100):
    talk = Talk(session).request(write=startup).request(read=startup, write=context - startup)
    for _ in range(requests):
        talk.request(read=context)
    return talk


def test_a_long_conversation_is_offered_an_earlier_compaction(home, session):
    long_conversation(session).as_main()
    # 100 requests read 44,000 tokens and not 300,000. The summary costs $0.12, and the new prompt $0.002 and $0.17.
    assert fixes(why(home)) == [("autoCompactWindow", 200_000, pytest.approx(5.12 - 0.292), "estimated")]


def test_a_window_that_is_set_is_not_promised_again(home, session):
    talk = long_conversation(session, requests=50).request(read=300_000, write=100_000)
    for _ in range(50):
        talk.request(read=400_000)
    talk.as_main()
    set_up(home, autoCompactWindow=200_000)
    # Under that window the last 50 requests read 144,000 tokens, and under the next 44,000.
    assert fixes(why(home)) == [("autoCompactWindow", 100_000, pytest.approx(1 - 0.292), "estimated")]


@pytest.mark.parametrize(("startup", "windows"), [(20_000, [100_000]), (45_000, [])])
def test_no_window_is_offered_that_would_refill_at_once(home, session, startup, windows):
    long_conversation(session, startup, context=160_000).as_main()
    assert [value for _, value, _, _ in fixes(why(home))] == windows


@pytest.mark.parametrize("off", [{"autoCompactEnabled": False}, {"env": {"DISABLE_AUTO_COMPACT": "1"}}])
def test_no_window_is_offered_where_compaction_is_off(home, session, off):
    long_conversation(session).as_main()
    set_up(home, **off)
    assert fixes(why(home)) == []


def test_the_api_says_why_the_cache_missed(home, session):
    talk = Talk(session).request(write=100_000, effort="low")
    for reason in ("tools_changed", "system_changed", "tools_changed", "messages_changed", "unavailable"):
        talk.request(write=100_000, effort="low")
        talk.rows[-1]["message"]["diagnostics"] = {"cache_miss_reason": {"type": reason}}
    talk.request(write=100_000, effort="high").as_main()
    others = dict.fromkeys(("system", "messages", "other", "effort"), 0.48)
    assert causes(why(home))["cache_rebuilds"] == {"tools": 0.96, **others}


def test_caching_that_is_switched_off_is_named(home, session):
    talk = Talk(session)
    for turn in range(30):
        talk.request(output=100, usage={"input_tokens": 30_000 + 1_000 * turn})
    talk.as_main()
    assert fixes(why(home)) == []
    set_up(home, env={"DISABLE_PROMPT_CACHING": "1"})
    found = why(home)
    # 1,276,000 tokens were sent again at $4 a million and not $0.20. Writing the other 59,000 costs $1 a million more.
    assert (found["cost_usd"], causes(found)["cache_rebuilds"]) == (5.4, {"disabled": 4.8488})
    assert fixes(found) == [("env.DISABLE_PROMPT_CACHING", "0", 4.7898, "replayed")]
    assert found["saver"] is None


_TOKENS = st.sampled_from([0, 1, 7, 3_001, 60_000, 210_000])
_REQUESTS = st.fixed_dictionaries(
    {
        "read": _TOKENS,
        "write": _TOKENS,
        "output": _TOKENS,
        "after": st.sampled_from([1, 301, 3601]),
        "model": st.sampled_from([OPUS, OPUS, SONNET, "claude-sonnet-4-5", "unpriced"]),
        "calls": st.lists(st.tuples(st.sampled_from(["Bash", "Read", "mcp__x"]), st.integers(0, 99)), max_size=2),
        "stop_reason": st.sampled_from(["end_turn", None]),
        "usage": st.sampled_from(
            [
                {},
                {"input_tokens": 5_003},
                {"speed": "fast"},
                {"cache_creation": {"ephemeral_1h_input_tokens": 999}},
                {"server_tool_use": {"web_search_requests": 2}},
                {"iterations": [{"type": "advisor_message", "model": OPUS, "input_tokens": 77}]},
            ]
        ),
    }
)
_TALKS = st.lists(st.tuples(_REQUESTS, st.booleans()), min_size=1, max_size=5)
_MOMENTS = st.none() | st.integers(0, 8000).map(lambda late: datetime.fromisoformat(NOON) + timedelta(seconds=late))
_SELECTIONS = st.builds(
    Selection,
    since=_MOMENTS,
    until=_MOMENTS,
    agents=st.sampled_from([frozenset(), frozenset(), frozenset({"explore"})]),
    sessions=st.sampled_from([(), (), ("s1",), ("s2",)]),
)


def rows_of(session, requests, start=NOON):
    talk = Talk(session, start)
    for request, follows_compaction in requests:
        (talk.compact() if follows_compaction else talk).request(**request)
    return talk.rows


@settings(max_examples=40)
@given(st.tuples(*[_TALKS] * 5), st.lists(_SELECTIONS, max_size=3), st.booleans())
def test_the_causes_sum_to_the_bill(talks, selections, has_a_bill):
    main, agent, resumed, forked_agent, forked_session = talks
    with tempfile.TemporaryDirectory() as folder, contextmanager(temporary_home)(Path(folder)) as home:
        one, two = Transcripts(home, "s1"), Transcripts(home, "s2")
        main_rows, agent_rows = rows_of(one, main), rows_of(one, agent)
        one.write_main(*main_rows, *[one.bill(9_000_000, OPUS)] * has_a_bill)
        one.write_agent("a1", *agent_rows, agentType="Explore", toolUseId="t1")
        one.write_agent("a2", *main_rows[-2:], *rows_of(one, forked_agent), agentType="fork", toolUseId="t2")
        copied = [json.loads(json.dumps(row).replace('"s1"', '"s2"')) for row in main_rows]
        two.write_main(*copied, *rows_of(two, forked_session, "2026-12-20T13:00:00Z"))
        two.write_agent("a1", *rows_of(two, resumed, "2026-12-20T13:00:00Z"), agentType="Explore", toolUseId="t1")

        project = Project(str(home.project))
        whole = scanned_history(project, use_store=False)
        for selection in (Selection(), *selections):
            history = selection.of(whole)
            explanation = answer(whole, project, selection).explanation
            bill = sum(run.cost or 0 for run in (*history.runs, *history.main))
            assert sum(cause.cost for cause in explanation.causes) == bill == sum(run.cost for run in explanation.runs)
            assert all(part.name != "unexplained" for cause in explanation.causes for part in cause.parts)
            for cause in explanation.causes:
                assert cause.cost >= 0
                assert cause.cause == "conversation" or sum(part.cost for part in cause.parts) == cause.cost
        for run in answer(whole, project).explanation.runs:
            assert as_json(answer(whole, project, run_id=run.first.agent_id))["cost_usd"] > 0
