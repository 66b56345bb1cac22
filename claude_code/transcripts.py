"""Reading one of Claude Code's transcripts: who was called, and what served each reply. Light enough for hooks."""

from __future__ import annotations

import json

from claude_code.billing import MAX_COUNT, Bill, Request, fuller, read_bill, read_request
from claude_code.names import AGENT_TOOLS, DEFAULT_AGENT, MAX_NAME_LENGTH
from claude_code.transcript_paths import agent_id_of, sidecar_path
from common.files import read_object, reading
from common.lines import lines
from common.named_tuple import NamedTuple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Row = dict[str, Any]

SHAPE_ERRORS = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)
MAIN = ""  # in place of an agent's ID

_BUFFER_BYTES = 1 << 16
_NO_MODEL = "<synthetic>"
_REPLY_OF_A_MOD = "msg_hook_"
_TEAM_LEAD = "team-lead"


class Conversation(NamedTuple):
    """What one agent, or the main conversation, was served."""

    session_id: str
    started: str
    requests: dict[str, Request]  # by ID
    failed: bool = False
    is_teammate: bool = False  # in a pane of its own, where it is the main conversation of another process
    was_ended_by_a_mod: bool = False  # which wrote a reply in the model's place


class AgentCall(NamedTuple):
    """A call of the Agent tool, as the model wrote it."""

    time: str
    session_id: str
    agent: str
    model: str


class Origin(NamedTuple):
    """How an agent was started. What is not known is ""."""

    agent: str = ""
    tool_use_id: str = ""
    named_model: str = ""
    has_no_call: bool = False  # a workflow, a skill or the person started it


class Transcript(NamedTuple):
    """One file. Conversations and origins are keyed by agent ID, or MAIN, and calls by their tool_use_id."""

    conversations: dict[str, Conversation]
    origins: dict[str, Origin]
    calls: dict[str, AgentCall]
    bill: Bill | None = None
    skipped_lines: int = 0
    end: int = 0  # the number of bytes read
    can_continue: bool = True  # whether lines that are added later can be read without those before them


def read_transcript(
    path: str, loads: Callable[[bytes], Any] = json.loads, *, earlier: Transcript | None = None
) -> Transcript:
    """Given an `earlier` reading of a file that has only grown since, it adds the new lines to that one."""
    if earlier is None or not earlier.can_continue:
        earlier = Transcript({}, {}, {})
    reader = _Reader(agent_id_of(path), earlier)
    line = b"\n"
    with reading(path, _BUFFER_BYTES) as file:
        file.seek(earlier.end)
        for line in lines(file):
            try:
                if reader.may_matter(line):
                    reader.add(loads(line.removeprefix(b"\xef\xbb\xbf")))
            except SHAPE_ERRORS:
                reader.skipped_lines += bool(line.strip())
        end = file.tell()
    if reader.chains and earlier.end:  # a chain's call may be among the earlier lines
        return read_transcript(path, loads)
    reader.close_reply()
    if reader.agent_id:
        reader.origins[reader.agent_id] = read_origin(path)
    can_continue = line.endswith(b"\n") and not reader.chains and not reader.repeats_its_parent
    return Transcript(
        reader.conversations, reader.origins, reader.calls, reader.bill, reader.skipped_lines, end, can_continue
    )


def read_origin(transcript_path: str) -> Origin:
    """What the metadata file beside an agent's transcript says. Older clients write none."""
    sidecar = read_sidecar(transcript_path)
    is_teammate = "teamName" in sidecar
    agent = _name(sidecar, "spawnedAgentType") or _name(sidecar, "customAgentType") or _name(sidecar, "agentType")
    if is_teammate and agent == sidecar.get("name") and "spawnedAgentType" not in sidecar:  # only its nickname
        agent = _name(sidecar, "customAgentType") or DEFAULT_AGENT
    return Origin(
        agent=agent,
        tool_use_id=_name(sidecar, "toolUseId"),
        named_model=named_model(sidecar),
        # A client that writes `requestShape` also names the call, if there was one, except for a teammate.
        has_no_call="requestShape" in sidecar and "toolUseId" not in sidecar and not is_teammate,
    )


def read_sidecar(transcript_path: str) -> Row:
    """The agent's metadata file, or {}: older clients write none."""
    return read_object(sidecar_path(transcript_path))


def named_model(sidecar: Row) -> str:
    """The model that a call, script or skill chose, or "" if none did."""
    return "" if sidecar.get("modelNotNamed") else _name(sidecar, "model")


def text(fields: Row, key: str) -> str:
    value = fields.get(key)
    return value if isinstance(value, str) else ""


def _name(fields: Row, key: str) -> str:
    """JSON allows half a surrogate pair, which nothing could store."""
    return text(fields, key).strip()[:MAX_NAME_LENGTH].encode(errors="replace").decode()


class _Reply:
    """The reply whose rows are being read. It becomes a request when they end."""

    __slots__ = ("conversation", "fullest_row", "fullness", "id", "model")

    def __init__(self, reply_id: str, model: str, conversation: Conversation) -> None:
        self.id = reply_id
        self.model = model
        self.conversation = conversation
        self.fullest_row: Row | None = None
        self.fullness = (-MAX_COUNT, False)  # its output tokens, and whether they are final


class _Reader:
    def __init__(self, agent_id: str, earlier: Transcript) -> None:
        self.agent_id = agent_id
        self.conversations = earlier.conversations
        self.origins = earlier.origins
        self.calls = earlier.calls
        self.bill = earlier.bill
        self.skipped_lines = earlier.skipped_lines
        self.repeats_its_parent = False
        self.chains: dict[str, str] = {}  # a row's UUID to that of its agent's first row
        self._reply: _Reply | None = None
        self._calls_by_prompt: dict[int, list[str]] = {}

    def may_matter(self, line: bytes) -> bool:
        """Most bytes are tool results, so a line is parsed only if it has a word that we look for.

        On bytes, `find` is quicker than `in`.
        """
        if not (line.startswith(b'{"') and line.endswith((b"}\n", b"}\r\n"))):
            return True  # so that the parser judges it
        if self.repeats_its_parent or not self.conversations:
            return True
        is_from_the_user = line.find(b'"role":"user"', 0, 400) > 0  # spares a search of the whole line
        if not is_from_the_user and line.find(b'"assistant"') > 0:
            return True
        head = line[:100]
        if self.agent_id:
            return head.find(b'"fork-context-ref"') > 0
        may_be_a_sidechain = head.find(b"true") > 0
        if may_be_a_sidechain or line.find(b'"agentId"') > 0:
            return True
        return not is_from_the_user and (b'"cost-state"' in head or b'"agent-setting"' in head)

    def add(self, row: Row) -> None:
        kind = row["type"]
        if kind == "assistant":
            self._add_reply(row, row["message"])
        elif kind == "user":
            self.repeats_its_parent = False
            self._owner(row)
            self._add_origin(row)
        elif kind == "fork-context-ref":  # up to its own task, a fork may repeat the reply that spawned it
            self.repeats_its_parent = True
        elif kind == "agent-setting":
            self.origins[MAIN] = Origin(_name(row, "agentSetting"))
        elif kind == "cost-state":
            self.bill = read_bill(row)
        elif row.get("isSidechain") and "uuid" in row:
            self._owner(row)

    def close_reply(self) -> None:
        reply, self._reply = self._reply, None
        if reply is None or (row := reply.fullest_row) is None:
            return
        time = text(row, "timestamp") or reply.conversation.started
        _, is_final = reply.fullness
        try:
            request = read_request(reply.model, row["message"]["usage"], time, reply.id, text(row, "effort"), is_final)
        except SHAPE_ERRORS:
            self.skipped_lines += 1
            return
        requests = reply.conversation.requests
        requests[reply.id] = fuller(requests[reply.id], request) if reply.id in requests else request

    def _owner(self, row: Row) -> str:
        """The key of the row's conversation, which it starts if it is the first."""
        owner = self.agent_id
        if not owner and row.get("isSidechain"):
            owner = text(row, "agentId") or self._chain(row)
        if owner not in self.conversations:
            is_teammate = owner == MAIN and "teamName" in row and row.get("agentName", _TEAM_LEAD) != _TEAM_LEAD
            started = text(row, "timestamp")
            self.conversations[owner] = Conversation(text(row, "sessionId"), started, {}, is_teammate=is_teammate)
        return owner

    def _chain(self, row: Row) -> str:
        """Claude Code 1.0 has no agent IDs: an agent is a chain of rows, which starts with its call's prompt."""
        uuid = str(row["uuid"])
        chain = self.chains[uuid] = self.chains.get(text(row, "parentUuid"), uuid)
        if chain == uuid and row["type"] == "user":
            content = row["message"]["content"]
            prompt = content if isinstance(content, str) else content[0].get("text")
            if calls := self._calls_by_prompt.get(hash(prompt)):
                self.origins[chain] = Origin(tool_use_id=calls.pop(0))
        return chain

    def _add_reply(self, row: Row, message: Row) -> None:
        """A scan spends its time here, so a reply's further rows meet no call."""
        reply_id = message.get("id") or row["uuid"]
        reply = self._reply
        if reply is None or reply.id != reply_id or self.chains or self.repeats_its_parent:
            self.close_reply()
            reply = self._reply = self._open_reply(reply_id, message["model"], row)
            if reply is None:
                return
        if usage := message.get("usage"):
            fullness = (int(usage.get("output_tokens") or 0), message.get("stop_reason", "") is not None)
            if fullness >= reply.fullness:
                reply.fullness = fullness
                reply.fullest_row = row
        for block in message.get("content") or ():
            if type(block) is dict and block.get("name") in AGENT_TOOLS and block["type"] == "tool_use":
                self._add_call(row, str(block["id"]), block["input"])

    def _open_reply(self, reply_id: object, model: object, row: Row) -> _Reply | None:
        """None if no model wrote it for this conversation."""
        if not (isinstance(model, str) and isinstance(reply_id, str)):
            raise TypeError
        owner = self._owner(row)
        conversation = self.conversations[owner]
        if self.repeats_its_parent:
            return None
        if reply_id.startswith(_REPLY_OF_A_MOD):
            self.conversations[owner] = conversation._replace(was_ended_by_a_mod=True)
            return None
        failed = model == _NO_MODEL and bool(row.get("isApiErrorMessage"))
        if failed != conversation.failed:
            self.conversations[owner] = conversation._replace(failed=failed)
        return None if model == _NO_MODEL else _Reply(reply_id, model, conversation)

    def _add_call(self, row: Row, tool_use_id: str, arguments: Row) -> None:
        agent = _name(arguments, "subagent_type") or DEFAULT_AGENT
        call = AgentCall(text(row, "timestamp"), text(row, "sessionId"), agent, _name(arguments, "model"))
        self.calls[tool_use_id] = call
        self._calls_by_prompt.setdefault(hash(text(arguments, "prompt")), []).append(tool_use_id)

    def _add_origin(self, row: Row) -> None:
        result = row.get("toolUseResult")
        if isinstance(result, dict) and (agent_id := text(result, "agentId")):
            tool_use_id = text(row["message"]["content"][0], "tool_use_id")
            self.origins.setdefault(agent_id, Origin(_name(result, "agentType"), tool_use_id))
