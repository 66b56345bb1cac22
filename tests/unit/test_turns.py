"""Which of the user's prompts a session is on."""

import pytest

from claude_code.turns import current_turn
from tests.support.records import lines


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
