"""Route each event to its handler. Every event also announces any calls that have not been announced yet."""

from __future__ import annotations

from claude_code.events import Event, Reply, reply
from delegate.plugin_options import share_keys, stop_sharing_keys
from delegate.session import take_announcements

_OUR_NAMES = ("delegate", "model-guard.yaml", "_logs", "llm_usage", "llm_pricing")
_REMOVERS = ("rm ", "mv ", "remove-item", "move-item", "rename-item")  # a vault can have any name


def handle(event: Event) -> Reply:
    name = event.text("hook_event_name")
    if name in ("SessionStart", "UserPromptSubmit"):
        share_keys(event.text("session_id"))
    elif name == "SessionEnd":
        stop_sharing_keys(event.text("session_id"))
    if name not in ("UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop"):
        return {}
    question: dict[str, str] = {}
    news = hint = ""
    if name == "PreToolUse" and _may_concern_us(event.text("tool_input", "command").lower()):
        from hooks.delegation.consent import consent_question

        question = consent_question(event)
    elif name == "UserPromptSubmit":
        from hooks.delegation.hints import prompt_notes

        news, hint = prompt_notes(event)
    calls = take_announcements(event.text("session_id"), "delegation")
    to_user = "\n".join(filter(None, (news, *(line for call in calls for line in call["lines"]))))
    to_model = [hint]
    if name == "Stop":
        return reply(event, to_user=to_user) | _send_back_if_unevaluated(event)
    if answers := [call for call in calls if call["is_answered"]]:
        from hooks.delegation.evaluation import reminder

        to_model += [" ".join((*call["lines"], reminder(call))) for call in answers]
    return reply(event, to_user=to_user, to_model="\n".join(filter(None, to_model)), **question)


def _may_concern_us(command: str) -> bool:
    """Return whether a command needs a closer look. Most commands cost only this check."""
    return any(sign in command for sign in (*_OUR_NAMES, *_REMOVERS))


def _send_back_if_unevaluated(event: Event) -> Reply:
    answers = take_announcements(event.text("session_id"), "evaluation")
    if not answers:
        return {}
    from hooks.delegation.evaluation import has_evaluation, reminder

    if has_evaluation(event.text("last_assistant_message")):
        return {}
    return {"decision": "block", "reason": " ".join(("Your reply has no evaluation.", *map(reminder, answers)))}
