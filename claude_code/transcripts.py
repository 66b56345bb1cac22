"""Read a Claude Code transcript: which agents were called, and which model wrote each reply."""

from __future__ import annotations

import json
import re
from itertools import islice
from typing import NamedTuple

from claude_code.billing import SHAPE_ERRORS, SessionBill, larger_bill, read_bill
from claude_code.conversations import MAIN, AgentCall, Conversation, Origin
from claude_code.cost_settings import SHELL_OUTPUT_CHARACTERS
from claude_code.names import AGENT_TOOLS, DEFAULT_AGENT, SHELL_TOOLS
from claude_code.replies import ModelReply, ReplyCollector
from claude_code.sidecars import as_name, origin_in, read_sidecar
from claude_code.transcript_paths import agent_id_of
from claude_code.transcript_rows import (
    Block,
    Row,
    RowMessage,
    ToolOutcome,
    decode_odd_row,
    decode_row,
    first_text,
    folder_in,
    kind_and_size,
    size_of_prompt,
    size_of_result,
    size_past,
)
from common.files import reading
from common.lines import lines

READER_VERSION = 3  # raise it on learning to read more: the store then reads again each transcript that still exists

_BUFFER_BYTES = 1 << 18
_LINES_TO_A_FOLDER = 200
_INTERRUPTION = "[Request interrupted by user"
_BOUNDARY = "compact_boundary"
_NOTIFICATIONS = ("<task-notification", "<system-reminder", "<teammate-message")
_SKILL_FOLDER = re.compile(r"Base directory for this skill: .*[/\\](.+)")


class Bookmark(NamedTuple):
    """A place from which a main conversation can be read without the lines before it: the start of a turn."""

    offset: int = 0
    skipped_lines: int = 0  # before it


_START = Bookmark()


def read_transcript(path: str, *, earlier: Transcript | None = None) -> Transcript:
    """Read a transcript. Given an `earlier` result for a file that has only grown, add the new lines to it."""
    transcript = earlier or Transcript(path)
    transcript.read_on(path)
    return transcript


def starting_folder(path: str) -> str:
    """Return the working folder that a transcript names first, or ""."""
    try:
        with reading(path) as file:
            return next(filter(None, map(_folder_in, islice(lines(file), _LINES_TO_A_FOLDER))), "")
    except OSError:  # named later, when it is read
        return ""


def _folder_in(line: bytes) -> str:
    try:
        folder = folder_in(line)
    except SHAPE_ERRORS:
        return ""
    return folder if "\0" not in folder else ""


class Transcript:
    """One transcript file. Conversations and origins are keyed by agent ID, or MAIN, and calls by tool_use_id."""

    def __init__(self, path: str, start: Bookmark = _START) -> None:
        self.conversations: dict[str, Conversation] = {}
        self.origins: dict[str, Origin] = {}
        self.calls: dict[str, AgentCall] = {}
        self.bill: SessionBill | None = None
        self.skipped_lines = 0
        self.bookmark = start
        self._agent_id = agent_id_of(path)
        self.end, self._bad_lines = start  # `end` is the place after the last whole line that was read
        self._turn = start  # it becomes the bookmark once it has a reply
        self._replies: dict[str, ReplyCollector] = {}
        self._tool_calls: dict[str, tuple[str, ModelReply]] = {}  # the tool's name and its caller, until the result
        self._skills: dict[str, str] = {}  # the name of each that was called
        self._repeats_its_parent = self._is_fork = False
        self._opened = ""
        self._chains: dict[str, str] = {}  # a row's UUID to that of its agent's first row
        self._calls_by_prompt: dict[int, list[str]] = {}

    def read_on(self, path: str) -> None:
        is_torn = False
        with reading(path, _BUFFER_BYTES) as file:
            file.seek(self.end)
            for line in lines(file):
                try:
                    self._add(line)
                    self.end += len(line)
                except SHAPE_ERRORS:
                    if is_torn := not line.endswith(b"\n"):  # the rest of it may yet come
                        break
                    self._bad_lines += bool(line.strip())
                    self.end = file.tell()
        self.conversations = {owner: replies.conversation() for owner, replies in self._replies.items()}
        self.skipped_lines = self._bad_lines + is_torn
        if self._agent_id:
            self._add_sidecar(path)
        elif self._replies.keys() - {MAIN}:  # an agent's rows may lie on both sides of a turn's start
            self.bookmark = _START

    def _add(self, line: bytes) -> None:
        try:
            row = decode_row(line)
        except SHAPE_ERRORS:
            row = decode_odd_row(line)
        kind, message = row.type, row.message
        if kind == "assistant":
            self._add_reply(row, message)
        elif kind == "user" and message:
            self._add_question(row, message)
        elif kind == "fork-context-ref":  # up to its own task, a fork may repeat the reply that spawned it
            self._repeats_its_parent = self._is_fork = True
        elif kind == "agent-setting":
            self.origins[MAIN] = Origin(as_name(row.agent_setting))
        elif kind == "cost-state":
            self.bill = larger_bill(self.bill, read_bill(str(row.start_time), row.model_usage))
        elif kind == "queue-operation":  # a forked session's own, where the rows that it copies keep their old times
            self._opened = self._opened or row.timestamp or ""
        elif row.attachment or row.subtype == _BOUNDARY or (row.uuid and (row.is_sidechain or MAIN in self._replies)):
            self._add_clients_row(row)

    def _add_clients_row(self, row: Row) -> None:
        replies = self._replies_of(row)
        if not replies.follow(row):
            return
        if row.attachment:
            replies.add_text(*kind_and_size(row.attachment, row.rendered), row)
        elif row.subtype == _BOUNDARY:
            replies.awaits_reply_after_compaction = True

    def _replies_of(self, row: Row) -> ReplyCollector:
        """Return the replies of the conversation that the row belongs to."""
        owner = self._agent_id
        if not owner and row.is_sidechain:
            owner = row.agent_id or self._chain(row)
        if (replies := self._replies.get(owner)) is None:
            replies = self._replies[owner] = ReplyCollector(owner, row, self._opened if owner == MAIN else "")
        return replies

    def _chain(self, row: Row) -> str:
        """Return the UUID of the first row of this row's agent.

        Claude Code 1.0 has no agent IDs: an agent is a chain of rows, which starts with its call's prompt.
        """
        uuid = str(row.uuid)
        chain = self._chains[uuid] = self._chains.get(row.parent_uuid or "", uuid)
        is_its_prompt = chain == uuid and row.type == "user"
        if is_its_prompt and row.message and (calls := self._calls_by_prompt.get(hash(first_text(row.message)))):
            self.origins[chain] = Origin(tool_use_id=calls.pop(0))
        return chain

    def _add_reply(self, row: Row, message: RowMessage | None) -> None:
        if message is None:
            raise TypeError
        replies = self._replies_of(row)
        if self._repeats_its_parent or (reply := replies.add_reply(row, message)) is None:
            return
        self.bookmark = self._turn
        for block in message.content or ():
            if type(block) is Block and block.id and block.name:
                self._tool_calls[block.id] = (block.name, reply)
                if block.name in AGENT_TOOLS and block.type == "tool_use":
                    self.calls[block.id] = self._call(block.id, json.loads(bytes(block.input)), replies.owner, row)
                elif block.name == "Skill" and isinstance(arguments := json.loads(bytes(block.input)), dict):
                    self._skills[block.id] = as_name(arguments.get("skill"))

    def _call(self, tool_use_id: str, arguments: dict[str, object], caller: str, row: Row) -> AgentCall:
        self._calls_by_prompt.setdefault(hash(str(arguments.get("prompt"))), []).append(tool_use_id)
        return AgentCall(
            time=row.timestamp or "",
            session_id=row.session_id or "",
            agent=as_name(arguments.get("subagent_type")) or DEFAULT_AGENT,
            model=as_name(arguments.get("model")),
            caller=caller,
            branch=as_name(row.git_branch),
        )

    def _add_question(self, row: Row, message: RowMessage) -> None:
        self._repeats_its_parent = False
        replies = self._replies_of(row)
        if not replies.follow(row):
            return
        replies.add_question(row)
        tool_use_id = ""
        for block in message.content if type(message.content) is list else ():
            if type(block) is Block and block.tool_use_id:
                tool_use_id = block.tool_use_id
                if call := self._tool_calls.pop(tool_use_id, None):
                    tool, reply = call
                    reply.tool_results += ((tool, size_of_result(block.content)),)
                    if tool in SHELL_TOOLS and not block.is_error:  # the cap leaves a failure's output alone
                        reply.excess_output += size_past(SHELL_OUTPUT_CHARACTERS, block.content)
                    reply.request = None
        if not tool_use_id:
            self._add_prompt(message, row, replies)
        elif type(outcome := row.tool_use_result) is ToolOutcome and (agent_id := as_name(outcome.agent_id)):
            self.origins.setdefault(agent_id, Origin(as_name(outcome.agent_type), tool_use_id))

    def _add_prompt(self, message: RowMessage, row: Row, replies: ReplyCollector) -> None:
        text = first_text(message)
        kind, name = self._kind_of_prompt(text, row)
        replies.add_text(kind, size_of_prompt(message), row, name)
        if text.startswith(_INTERRUPTION):
            replies.interrupted = True
        elif not (self._agent_id or replies.awaits_reply_after_compaction) and _is_the_users(text, row):
            self._turn = Bookmark(self.end, self._bad_lines)

    def _kind_of_prompt(self, text: str, row: Row) -> tuple[str, str]:
        """Return the kind of text in a user row, and its name if it is a skill."""
        if not row.is_meta:
            is_the_clients = text.startswith(_NOTIFICATIONS)
            return "messages" if row.is_compact_summary else "reminders" if is_the_clients else "prompt", ""
        if skill := self._skills.get(str(row.source_tool_use_id)):
            return "skills", skill
        if folder := _SKILL_FOLDER.match(text):
            return "skills", as_name(folder[1].strip())
        return "hooks" if text.startswith("Stop hook feedback") else "reminders", ""

    def _add_sidecar(self, path: str) -> None:
        sidecar = read_sidecar(path)
        self.origins[self._agent_id] = origin_in(sidecar).completed_by(Origin(is_fork=self._is_fork))
        if sidecar.get("stoppedByUser") and (conversation := self.conversations.get(self._agent_id)):
            self.conversations[self._agent_id] = conversation._replace(interrupted=True)


def _is_the_users(prompt: str, row: Row) -> bool:
    """Return whether the user wrote a prompt. The client's own prompts are marked, or begin with a tag."""
    return not (row.is_meta or row.is_compact_summary or prompt.startswith("<"))
