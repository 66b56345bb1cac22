import csv
from collections import Counter
from pathlib import Path

import pytest

from claude_code.redos import read_redos, repeats, task_of
from tests.support.records import lines

TASK = {"subagent_type": "reviewer", "description": "Review the cart", "prompt": "Review the cart for bugs."}


def call(call_id, reply="", tool="Agent", **changes):
    block = {"type": "tool_use", "id": call_id, "name": tool, "input": TASK | changes}
    return {"type": "assistant", "message": {"id": reply or call_id, "content": [block]}}


def said(content, **fields):
    return {"type": "user", "message": {"role": "user", "content": content}, **fields}


@pytest.mark.parametrize(("cases", "found", "false"), [("tuning", 10, 0), ("held-out", 9, 1)])
def test_the_error_on_model_labelled_pairs_is_what_the_manual_says(cases, found, false):
    def task(row, prefix):
        fields = {key: row[prefix + key] for key in ("description", "prompt")}
        return task_of({"subagent_type": row[prefix + "agent"], **fields})

    with (Path(__file__).parent / "redos" / f"{cases}.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert Counter(row["label"] for row in rows) == {"redo": 12, "other": 13}
    flagged = Counter(row["label"] for row in rows if repeats(task(row, "next_"), task(row, "")))
    assert flagged == Counter(redo=found, other=false)


@pytest.mark.parametrize(
    ("between", "is_a_redo"),
    [
        (said([{"type": "tool_result", "tool_use_id": "a", "content": "nothing"}]), True),
        (said("<task-notification>done</task-notification>"), True),
        (said("The story so far", isCompactSummary=True), True),
        (b'{"type": "user", "torn\n', True),
        (call("read", tool="Read"), True),
        (said("once more, please"), False),
        (said([{"type": "text", "text": "다시 해줘"}]), False),
        (call("edit", tool="Edit"), False),
    ],
)
def test_a_redo_is_within_the_users_turn_and_before_any_edit(tmp_path, between, is_a_redo):
    (tmp_path / "s.jsonl").write_bytes(lines(said("go"), call("a"), between, call("b")))
    assert read_redos(str(tmp_path / "s.jsonl")) == ({"a": "b"} if is_a_redo else {})


def test_calls_of_one_reply_redo_nothing_and_each_call_is_redone_once(tmp_path):
    rows = call("a", "first"), call("b", "first"), call("c"), call("d"), call("e", resume="agent-1")
    (tmp_path / "s.jsonl").write_bytes(lines(*rows))
    assert read_redos(str(tmp_path / "s.jsonl")) == {"b": "c", "c": "d"}
