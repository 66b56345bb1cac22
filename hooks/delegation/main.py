"""Which events get what. Every event also announces the calls that none has announced yet."""

from __future__ import annotations

from claude_code.events import reply
from delegate.announcements import take_new

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from claude_code.events import Event, Reply

_EVALUATION_HEADINGS = {"ko": "💡 Claude 메타평가", "en": "💡 Claude meta-evaluation"}
_EVALUATION_SIGNS = ("메타평가", "metaevaluation")


def handle(event: Event) -> Reply:
    name, session_id = event.text("hook_event_name"), event.text("session_id")
    if name not in ("UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop"):
        return {}
    question, hint = {}, ""
    if name == "PreToolUse":
        from hooks.delegation.consent import consent_question

        question = consent_question(event)
    elif name == "UserPromptSubmit":
        from hooks.delegation.hints import route_hint

        hint = route_hint(event)
    calls = take_new(session_id, "announced")
    to_person = "\n".join(line for call in calls for line in call["lines"])
    if name == "Stop":
        return reply(event, to_person=to_person) | _send_back_if_unevaluated(event, session_id)
    reminders = [" ".join((*call["lines"], _reminder(call))) for call in calls if call["is_answered"]]
    return reply(event, to_person=to_person, to_model="\n".join(filter(None, (hint, *reminders))), **question)


def _send_back_if_unevaluated(event: Event, session_id: str) -> Reply:
    answers = [call for call in take_new(session_id, "checked") if call["is_answered"]]
    message = "".join(event.text("last_assistant_message").lower().replace("-", " ").split()) if answers else ""
    if not answers or any(sign in message for sign in _EVALUATION_SIGNS):
        return {}
    return {"decision": "block", "reason": " ".join(("Your reply has no evaluation.", *map(_reminder, answers)))}


def _reminder(call: dict[str, Any]) -> str:
    return (
        f"Report this outside answer as the delegate-llm skill says, with your own critique under "
        f'"{_EVALUATION_HEADINGS[call["language"]]}" and the cost line. `delegate show {call["id"]}` prints it again '
        "for free; do not send the mission again."
    )
