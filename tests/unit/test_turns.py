"""Which of the user's prompts a session is on."""

import pytest

from audit.sources.histories import reported_history
from claude_code.project import Project
from claude_code.turns import current_turn
from tests.support.records import lines
from tests.unit.machine import write


def user(uuid, content="go", **fields):
    return {"type": "user", "uuid": uuid, "message": {"content": content}, **fields}


@pytest.mark.parametrize(
    ("later", "turn"),
    [
        (user("later", [{"type": "text", "text": "이어서 " * 100_000}]), "later"),
        (user("later", "<command-name>/review</command-name>"), "later"),
        (user("later", [{"type": "tool_result", "content": "x" * 900_000}]), "first"),
        (user("later", "<task-notification>done"), "first"),
        (user("later", isMeta=True), "first"),
        (user("later", isCompactSummary=True), "first"),
        (user("later", isSidechain=True), "first"),
        (b'{"type":"user","uuid":"torn', "first"),
    ],
    ids=["long", "command", "result", "notification", "meta", "summary", "agent", "torn"],
)
def test_only_the_users_own_prompt_begins_a_turn(tmp_path, later, turn):
    path = tmp_path / "session.jsonl"
    path.write_bytes(lines(user("earlier"), user("first"), later))

    assert current_turn(str(path)) == turn


def test_a_session_without_a_transcript_has_no_turn(tmp_path):
    assert current_turn(str(tmp_path / "none.jsonl")) == ""


def put_on_trial(mod):
    config = {"trials": {"Plan": {"model": "sonnet"}}, "workflow": {"agent_model_guard": {"inject": True}}}
    write(mod.home / ".claude/model-guard.yaml", config)


def test_a_workflow_stays_in_its_turn_when_the_user_goes_on(mod):
    put_on_trial(mod)
    mod.transcripts.mkdir(parents=True)

    for prompt, workflow in [("first", "w"), ("second", "w"), ("third", "")]:
        mod.transcripts.parent.with_suffix(".jsonl").write_bytes(lines(user(prompt)))
        mod.spawn(prompt, "Plan", workflow_run=workflow)
        mod.end(prompt)

    assert [row["turn_id"] for row in mod.rows()] == ["first", "first", "third"]


def test_a_drawn_spawn_counts_from_before_its_first_reply_and_once(mod):
    put_on_trial(mod)
    mod.spawn("a", "Plan")
    mod.step("a")

    def history():
        return reported_history(Project(str(mod.project)))

    assert [(turn.first.unfinished, len(turn.runs)) for turn in history().turns] == [(True, 1)]
    mod.request("a", changes={"effort": "low"})
    mod.end("a")
    assert [(turn.first.unfinished, len(turn.runs)) for turn in history().turns] == [(False, 1)]
    assert [(group.action, group.count) for group in history().spawns] == [("injected", 1)]
