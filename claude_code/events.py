"""Read a hook's event from stdin, and write the replies that Claude Code understands."""

from __future__ import annotations

import json
import os
import sys
from typing import Any

Reply = dict[str, Any]

MAX_EVENT_BYTES = 16 * 1024 * 1024
# How an agent reports, where plain text will not do: in auto mode, for a script that wants a shape, and in a team.
HAND_BACK_TOOLS = ("SubagentHandback", "StructuredOutput")
TEAMMATE_HAND_BACK_TOOL = "SendMessage"
# Auto and plan mode refuse a call that a hook rewrote, and the other calls of its reply with it. A mode that we do not
# know may do the same. Clients that name no mode are older than auto mode.
_MODES_THAT_TAKE_A_REWRITE = ("default", "acceptEdits", "dontAsk", "bypassPermissions", "")


class UnreadableEvent(Exception):
    pass


class EventTooLarge(Exception):
    pass


class NoUsableFolder(Exception):
    pass


class Event:
    def __init__(self, fields: dict[str, Any]) -> None:
        self.fields = fields

    def text(self, *path: str) -> str:
        """Return a field that a decision depends on, or "" if it is absent. Raise UnreadableEvent if it is not text."""
        value: Any = self.fields
        for key in path:
            if not isinstance(value, dict):
                raise UnreadableEvent
            value = value.get(key)
        if not isinstance(value, str | None):
            raise UnreadableEvent
        return value or ""

    def detail(self, *path: str) -> str:
        """Return an optional field, or "" if another version of the client has changed its shape."""
        try:
            return self.text(*path)
        except UnreadableEvent:
            return ""

    def folder(self) -> str:
        folder = os.environ.get("CLAUDE_PROJECT_DIR") or self.text("cwd")
        if not os.path.isdir(folder):
            raise NoUsableFolder
        return folder


def read_event() -> Event:
    """Read the event as bytes, so that the locale's encoding cannot corrupt a prompt."""
    data = sys.stdin.buffer.read(MAX_EVENT_BYTES + 1)
    if len(data) > MAX_EVENT_BYTES:
        raise EventTooLarge
    try:
        fields = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise UnreadableEvent from error
    if not isinstance(fields, dict):
        raise UnreadableEvent
    return Event(fields)


def write_reply(reply: Reply) -> None:
    if reply:
        sys.stdout.buffer.write(json.dumps(reply, allow_nan=False).encode())
        sys.stdout.buffer.flush()


def reply(event: Event, *, to_user: str = "", to_model: str = "", **specific: object) -> Reply:
    """Build a hook's reply. It never says `allow`, which would widen the user's permissions."""
    if to_model:
        specific["additionalContext"] = to_model
    answer: Reply = {"systemMessage": to_user} if to_user else {}
    if specific:
        answer["hookSpecificOutput"] = {"hookEventName": event.text("hook_event_name"), **specific}
    return answer


def takes_rewrite(permission_mode: str) -> bool:
    return permission_mode in _MODES_THAT_TAKE_A_REWRITE
