"""Reading one of Claude Code's transcripts: who was called, and what served each reply. Light enough for hooks."""

from __future__ import annotations

import json

from claude_code.names import AGENT_TOOLS
from common.files import read_object, reading

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Row = dict[str, Any]
    Tokens = tuple[int, int, int, int, int]  # in the order of TOKEN_KINDS
    Reply = tuple[str, str, Tokens]  # model, effort, tokens

TOKEN_KINDS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_5m_tokens", "cache_write_1h_tokens")
SHAPE_ERRORS = (ValueError, LookupError, TypeError, AttributeError, RecursionError)

_BUFFER_BYTES = 1 << 18


class Conversation:
    """What one agent, or the main conversation, was served."""

    def __init__(self, first_row: Row) -> None:
        self.started = text(first_row, "timestamp")
        self.session_id = text(first_row, "sessionId")
        self.replies: dict[str, Reply] = {}
        self.failed = False


class Transcript:
    """Conversations are keyed by agent ID, and the main one by ""."""

    def __init__(self, agent_id: str = "") -> None:
        self.agent_id = agent_id
        self.conversations: dict[str, Conversation] = {}
        self.calls: dict[str, dict[str, str]] = {}  # by tool_use_id, as declared
        self.origins: dict[str, Row] = {}  # by agent ID, in the shape of a sidecar
        self.skipped_lines = 0
        self._inherited_reply: str | None = None
        self._chains: dict[str, str] = {}
        self._prompts: dict[int, list[str]] = {}

    def read(self, path: str, loads: Callable[[bytes], Any] = json.loads) -> Transcript:
        """Most bytes are tool results, so a line is parsed only if it has a word that we look for."""
        with reading(path, _BUFFER_BYTES) as file:
            for line in file:
                try:
                    if self._may_matter(line):
                        self._add(loads(line.removeprefix(b"\xef\xbb\xbf")))
                except SHAPE_ERRORS:
                    self.skipped_lines += bool(line.strip())
        return self

    def _may_matter(self, line: bytes) -> bool:
        if not (line.startswith(b'{"') and line.endswith((b"}\n", b"}\r\n"))):
            return True  # so that the parser judges it
        if b'"assistant"' in line:
            return True
        if self.agent_id:
            return not self.conversations or b'"fork-context-ref"' in line[:100]
        return b'"agentId"' in line or b"true" in line[:100]  # the latter for `isSidechain`

    def _add(self, row: Row) -> None:
        kind = row["type"]
        if kind == "fork-context-ref":
            self._inherited_reply = ""
        elif kind == "assistant":
            self._add_reply(self._conversation(row), row, row["message"])
        elif kind == "user":
            self._conversation(row)
            self._add_origin(row)
        elif row.get("isSidechain") and "uuid" in row:
            self._conversation(row)

    def _conversation(self, row: Row) -> Conversation:
        owner = self.agent_id or (row.get("isSidechain") and (text(row, "agentId") or self._chain(row))) or ""
        if owner not in self.conversations:
            self.conversations[owner] = Conversation(row)
        return self.conversations[owner]

    def _chain(self, row: Row) -> str:
        """Claude Code 1.0 has no agent IDs: an agent is a chain of rows, which starts with its call's prompt."""
        chain = self._chains[row["uuid"]] = self._chains.get(row.get("parentUuid") or "", str(row["uuid"]))
        if chain == row["uuid"] and row["type"] == "user":
            content = row["message"]["content"]
            if calls := self._prompts.get(hash(content if isinstance(content, str) else content[0].get("text"))):
                self.origins[chain] = {"toolUseId": calls.pop(0)}
        return chain

    def _add_reply(self, conversation: Conversation, row: Row, message: Row) -> None:
        model, reply_id = message["model"], message.get("id") or row["uuid"]
        if not (isinstance(model, str) and isinstance(reply_id, str)):
            raise TypeError
        if self._inherited_reply in ("", reply_id):  # a fork repeats the reply in which its parent spawned it
            self._inherited_reply = reply_id
            return
        conversation.failed = model == "<synthetic>" and bool(row.get("isApiErrorMessage"))
        if model != "<synthetic>" and (usage := message.get("usage")):
            reply = (model, text(row, "effort"), _tokens(usage))
            conversation.replies[reply_id] = fuller(conversation.replies.get(reply_id), reply)
        for block in message.get("content") or ():
            if isinstance(block, dict) and block.get("name") in AGENT_TOOLS and block["type"] == "tool_use":
                self._add_call(row, block["id"], block["input"])

    def _add_call(self, row: Row, tool_use_id: str, arguments: Row) -> None:
        self.calls[tool_use_id] = {
            **{key: text(row, key) for key in ("timestamp", "sessionId")},
            **{key: text(arguments, key) for key in ("subagent_type", "model")},
        }
        self._prompts.setdefault(hash(text(arguments, "prompt")), []).append(tool_use_id)

    def _add_origin(self, row: Row) -> None:
        result = row.get("toolUseResult")
        if isinstance(result, dict) and text(result, "agentId"):
            origin = {"toolUseId": text(row["message"]["content"][0], "tool_use_id")}
            self.origins.setdefault(result["agentId"], {**origin, "agentType": text(result, "agentType")})


def fuller(known: Reply | None, reply: Reply) -> Reply:
    """A reply is written as several rows, and only the one with the most output tokens has its final usage."""
    return known if known and known[2][1] > reply[2][1] else reply


def text(fields: Row, key: str) -> str:
    value = fields.get(key)
    return value if isinstance(value, str) else ""


def read_sidecar(transcript_path: str) -> Row:
    """Older clients write none."""
    return read_object(transcript_path.removesuffix(".jsonl") + ".meta.json")


def named_model(sidecar: Row) -> str:
    """The model that a call, script or skill chose, or "" if none did."""
    return "" if sidecar.get("modelNotNamed") else text(sidecar, "model")


def _tokens(usage: Row) -> Tokens:
    writes = usage.get("cache_creation") or {}
    hour = writes.get("ephemeral_1h_input_tokens") or 0
    five_minutes = (usage.get("cache_creation_input_tokens") or 0) - hour
    return (
        int(usage.get("input_tokens") or 0),
        int(usage.get("output_tokens") or 0),
        int(usage.get("cache_read_input_tokens") or 0),
        int(max(five_minutes, writes.get("ephemeral_5m_input_tokens") or 0)),
        int(hour),
    )
