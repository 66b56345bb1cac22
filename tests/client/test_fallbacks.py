"""The client's `fallbackModel` takes over from a model that is overloaded."""

from tests.support.client import api_error, spawn, tool
from tests.support.messages_api import model_and_effort
from tests.support.sandbox import LLM

OVERLOADED = api_error(529, "overloaded_error", "Overloaded")
WORK = tool("Bash", command="echo worked")
RETRIES = {"CLAUDE_CODE_MAX_RETRIES": "3"}


def run_with_a_fallback(box, claude, script):
    box.run("model-guard", "init", "--inject", "--no-delegate")
    box.change_settings(fallbackModel=["opus"])
    session = claude.run(spawn("Explore", "scout"), scout=script, env=RETRIES)
    return session, [model_and_effort(request)[0] for request in session.requests["scout"]]


def overloaded(times):
    replies = [OVERLOADED] * times
    return lambda _request: replies.pop() if replies else WORK


def test_under_a_plain_rule_the_fallback_is_left_alone(box, claude):
    session, models = run_with_a_fallback(box, claude, [WORK, overloaded(3), WORK, "found it"])

    assert models == ["sonnet"] * 4 + ["opus"] * 3
    assert "found it" in session.told_model()


def test_a_fallback_stays_under_the_ceiling(box, claude):
    box.write(LLM, "llm: {ceiling: sonnet}")

    session, models = run_with_a_fallback(box, claude, [WORK, overloaded(3), WORK, "found it"])

    assert models == ["sonnet"] * 7
    assert "found it" in session.told_model()


def test_an_agent_fails_where_all_that_the_ceiling_allows_stays_overloaded(box, claude):
    box.write(LLM, "llm: {ceiling: sonnet}")

    session, models = run_with_a_fallback(box, claude, [WORK, overloaded(30), "found it"])

    assert set(models) == {"sonnet"}
    assert len(models) <= 1 + 3 + 4  # its first, three before the fallback, and one with its retries after it
    assert "529" in session.told_model()
