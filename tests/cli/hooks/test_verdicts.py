"""The guard's table, through its executable."""

import pytest

from tests.support.sandbox import LLM, pick

ALL_ON = {"enabled": True, "inject": True}


@pytest.mark.parametrize(
    ("switches", "agent", "call", "verdict", "action", "changes"),
    [
        ({}, "Explore", {"model": "sonnet", "effort": "max"}, "ok", "none", None),
        ({}, "Explore", {"model": "claude-sonnet-5-6[1m]"}, "ok", "none", None),
        ({}, "Explore", {}, "missing", "advised", None),
        ({}, "Explore", {"model": "opus"}, "mismatch", "advised", None),
        ({}, "Plan", {"model": "opus"}, "unmapped", "none", None),
        ({"advise": False}, "Explore", {}, "missing", "none", None),
        ({"enabled": True}, "Explore", {}, "missing", "advised", None),
        ({"inject": True}, "Explore", {"model": "opus"}, "mismatch", "advised", None),
        (ALL_ON, "Explore", {"model": "opus"}, "mismatch", "blocked", None),
        (ALL_ON, "EXPLORE", {}, "missing", "injected", {"model": "sonnet", "effort": "low"}),
        (ALL_ON, "Explore", {"effort": "max"}, "missing", "injected", {"model": "sonnet"}),
        (ALL_ON, "Explore", {"model": "sonnet"}, "ok", "injected", {"effort": "low"}),
        (ALL_ON, "kit:Explore", {}, "unmapped", "none", None),
    ],
)
def test_the_table(box, switches, agent, call, verdict, action, changes):
    box.switch(**switches)

    reply = box.spawn(agent, **call, future_key=[1, None])

    original = {"description": "d", "prompt": "p", "subagent_type": agent, **call, "future_key": [1, None]}
    assert [pick(row, "verdict", "action") for row in box.rows()] == [(verdict, action)]
    assert reply.get("updatedInput") == (changes and original | changes)
    assert reply.get("permissionDecision") == ("deny" if action == "blocked" else None)
    assert ("additionalContext" in reply) == ("systemMessage" in reply) == (action == "advised")


def test_the_row_and_its_file(box):
    box.write(box.logs / "agent-model-audit.jsonl", "").chmod(0o644)

    box.spawn("manager-git", event={"tool_name": "Task"})

    (row,) = box.rows()
    assert row | {"timestamp": ""} == {
        "timestamp": "",
        "session_id": "s1",
        "agent": "manager-git",
        "declared_model": "",
        "v": 1,
        "resolved_model": "sonnet",
        "verdict": "missing",
        "action": "advised",
        "tool_use_id": "toolu_1",
        "profile": "medium",
        "source": "default",
        "declared_effort": "",
        "resolved_effort": "low",
        "parent_model": "claude-fable-5-2",
    }
    assert list(row)[:6] == ["timestamp", "session_id", "agent", "declared_model", "resolved_model", "verdict"]
    assert (box.logs / "agent-model-audit.jsonl").stat().st_mode & 0o777 == 0o600


def test_a_denial_names_the_model_to_pass(box):
    box.switch(enabled=True)

    reason = box.spawn("Explore", model="opus")["permissionDecisionReason"]

    assert reason.startswith("AGENT_MODEL_VIOLATION")
    assert 'model: "sonnet"' in reason


def test_an_absent_type_is_general_purpose_and_never_blocked(box):
    box.write(LLM, "llm: {agent_overrides: {general-purpose: haiku}}")
    box.switch(enabled=True)

    assert "permissionDecision" not in box.spawn(None, model="opus")
    assert pick(box.rows()[0], "agent", "verdict") == ("general-purpose", "mismatch")


@pytest.mark.parametrize(
    ("agent", "call", "env", "model"),
    [
        ("Explore", {"model": "fable"}, {}, "sonnet"),
        ("Plan", {}, {}, "sonnet"),
        ("Plan", {"model": "haiku"}, {}, None),
        ("Plan", {}, {"CLAUDE_CODE_SUBAGENT_MODEL": "haiku"}, None),
        ("claude-code-guide", {}, {}, None),
        ("defined-by-a-flag", {}, {}, None),
        ("fork", {"model": "fable"}, {}, None),
    ],
)
def test_the_ceiling_lowers_only_what_is_known_to_be_above_it(box, agent, call, env, model):
    box.write(LLM, "llm: {ceiling: sonnet}")
    box.switch(inject=True)

    assert box.spawn(agent, env=env, **call).get("updatedInput", {}).get("model") == model


def test_the_user_hears_once_for_each_agent_and_session(box):
    spawns = [("Explore", "s1"), ("explore", "s1"), ("manager-git", "s1"), ("Explore", "../../s2")]

    heard = ["systemMessage" in box.spawn(agent, event={"session_id": session}) for agent, session in spawns]

    assert heard == [True, False, True, True]


def test_the_briefing_lists_the_agents_that_exist_and_only_while_advising(box):
    box.define_agent("manager-git")

    briefing = box.hook("SessionStart")["hookSpecificOutput"]["additionalContext"]
    box.switch(inject=True)

    assert briefing.splitlines()[1:] == ["- manager-git: sonnet/low", "- Explore: sonnet/low"]
    assert box.hook("SessionStart") == {}


def test_an_error_that_is_not_about_the_rewrite_changes_nothing(box):
    box.switch(inject=True)
    result = '{"message":{"content":[{"tool_use_id":"toolu_1","is_error":true,"content":"API Error: 529 overloaded"}]}}'
    event = {"transcript_path": str(box.write("session.jsonl", result))}

    assert ["updatedInput" in box.spawn("Explore", event=event) for _ in range(2)] == [True, True]
