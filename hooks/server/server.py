"""Which function answers each of the mod's messages."""

import os
from functools import cache
from typing import assert_never

import msgspec

from claude_code.project import Project
from hooks.server import agents, greeting, main_conversation, overview, settling, spawning, stepping
from hooks.server import messages as m
from hooks.server.limits import enforcement
from hooks.server.limits.day import keep_the_persons_zone
from hooks.server.visit import Memory, Visit

_decode_message = msgspec.json.Decoder(m.Message).decode


class Server:
    def __init__(self) -> None:
        self._memory = Memory()

    def answer(self, batch: m.Batch) -> m.Replies:
        folder = batch.scene.folder if os.path.isdir(batch.scene.folder) else os.getcwd()  # a worktree may be gone
        visit = Visit(_project_at(folder), batch.scene, self._memory)
        visit.keep_plan_readings()
        answers = [_answer_or_none(visit, message) for message in batch.messages]
        visit.tell_of_broken_config()
        status = overview.status(visit) if visit.policy["status_line"] else ""
        return m.Replies(answers, visit.messages, status)


@cache
def _project_at(folder: str) -> Project:
    project = Project(folder)
    keep_the_persons_zone(project)
    return project


def _answer_or_none(visit: Visit, text: msgspec.Raw) -> m.Answer:
    """Where a message fails, the mod leaves its agent alone."""
    try:
        message = _decode_message(text)
        visit.occasion = type(message).__name__
        return _answer(visit, message)
    except Exception as fault:
        visit.record_exception(fault)
        visit.tell_once("fault", "A fault of ours left an agent unguarded. `model-guard doctor` has its place.")
        return None


def _answer(visit: Visit, message: m.Message) -> m.Answer:  # noqa: C901 (a case for each message)
    match message:
        case m.Hello():
            greeting.greet(visit, message)
            return settling.settle(visit)
        case m.Spawning():
            return spawning.rule_on_spawn(visit, message)
        case m.Resuming():
            return spawning.rule_on_resume(visit, message)
        case m.Started():
            spawning.note_start(visit, message)
        case m.Stepping():
            return stepping.rule_on_step(visit, message)
        case m.Answered():
            return agents.note_request(visit, message)
        case m.Ended():
            agents.note_end(visit, message)
        case m.MainStepping():
            return main_conversation.rule_on_step(visit, message)
        case m.MainAnswered():
            return main_conversation.note_request(visit, message)
        case m.Settle():
            return settling.settle(visit)
        case m.Chosen():
            enforcement.take_answer(visit.books(), message)
        case m.Look():
            return overview.picture(visit)
        case m.Allow():
            return m.Words(enforcement.lift_all(visit, visit.books()))
        case _:
            assert_never(message)
    return None
