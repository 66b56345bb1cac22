"""Route each of the mod's messages to the function that answers it."""

import os
from functools import cache
from typing import assert_never

import msgspec

from claude_code.project import Project
from common.i18n import Translatable
from hooks.server import agents, greeting, main_conversation, overview, reconciling, spawning, stepping
from hooks.server import messages as m
from hooks.server.context import BatchContext, Memory
from hooks.server.limits import enforcement
from hooks.server.limits.day import use_the_users_zone
from hooks.server.saver import notices, orders, outcomes

_decode_message = msgspec.json.Decoder(m.Message).decode


class Server:
    def __init__(self) -> None:
        self._memory = Memory()

    def answer(self, batch: m.Batch) -> m.Replies:
        folder = batch.info.folder if os.path.isdir(batch.info.folder) else os.getcwd()  # a worktree may be gone
        context = BatchContext(_project_at(folder), batch.info, self._memory)
        context.note_plan_readings()
        context.tracker().note_client_total(batch.info)
        answers = [_answer_or_none(context, message) for message in batch.messages]
        context.save_spending()
        context.tell_of_broken_config()
        status = overview.status(context) if context.policy["status_line"] else ""
        return m.Replies(answers, context.notices(), status, orders.next_check_in(context), context.translations)


@cache
def _project_at(folder: str) -> Project:
    project = Project(folder)
    use_the_users_zone(project)
    return project


def _answer_or_none(context: BatchContext, text: msgspec.Raw) -> m.Answer:
    """Return the answer to a message, or None. Where a message fails, the mod leaves its agent alone."""
    try:
        message = _decode_message(text)
        context.occasion = type(message).__name__
        return _answer(context, message)
    except Exception as error:
        context.record_exception(error)
        context.tell_once(
            "error", Translatable("An internal error let an agent run unchecked. Run `model-guard doctor` for details.")
        )
        return None


def _answer(context: BatchContext, message: m.Message) -> m.Answer:  # noqa: C901 (a case for each message)
    match message:
        case m.Hello():
            greeting.greet(context, message)
            notices.tell_at_start(context)
            return reconciling.reconcile(context)
        case m.Spawning():
            return spawning.rule_on_spawn(context, message)
        case m.Resuming():
            return spawning.rule_on_resume(context, message)
        case m.Started():
            spawning.note_start(context, message)
        case m.Stepping():
            return stepping.rule_on_step(context, message)
        case m.Answered():
            answer = agents.note_request(context, message)
            outcomes.note_request(context, message)
            return answer
        case m.Ended():
            agents.note_end(context, message)
        case m.MainStepping():
            return main_conversation.rule_on_step(context, message)
        case m.MainAnswered():
            answer = main_conversation.note_request(context, message)
            outcomes.note_request(context, message)
            return answer
        case m.SideRequest():
            outcomes.note_side_request(context, message)
        case m.OrderFailed():
            outcomes.note_failure(context, message)
        case m.Check():
            return orders.answer_check(context, message)
        case m.Compacted():
            outcomes.note_compaction(context, message)
        case m.Measured():
            pass
        case m.Reconcile():
            return reconciling.reconcile(context)
        case m.Chosen():
            enforcement.take_answer(context.tracker(), message)
        case m.Look():
            return overview.picture(context, message.columns)
        case m.Allow():
            return m.Words(enforcement.lift_all(context, context.tracker()))
        case _:
            assert_never(message)
    return None
