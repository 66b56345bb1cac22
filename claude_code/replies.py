"""Group the rows of one conversation into requests."""

from __future__ import annotations

from claude_code.api_usage import ApiUsage
from claude_code.billing import NEW_CONVERSATION, Addition, Request, ToolResult
from claude_code.conversations import MAIN, Conversation
from claude_code.sidecars import as_name
from claude_code.transcript_rows import Row, RowMessage, cache_miss_reason

_NO_MODEL = "<synthetic>"
_REPLY_OF_A_MOD = "msg_hook_"
_TEAM_LEAD = "team-lead"
_END_OF_TURN = "end_turn"
UNTAGGED = "~"  # begins a serial that is only the UUID of a reply's first row


class ModelReply:
    """A model's reply. It is written as several rows, and the one with the most output tokens has the final usage.

    Each row changes it, which takes several times as long in a `Struct`.
    """

    def __init__(
        self, reply_id: str, serial: str, model: str, sent: str, branch: str, follows_compaction: bool
    ) -> None:
        self.id = reply_id
        self.serial = serial
        self.model = model
        self.sent = sent
        self.branch = branch
        self.follows_compaction = follows_compaction
        self.tool_results: tuple[ToolResult, ...] = ()
        self.is_answered = False  # a prompt or a tool result has come since its last row
        self.output = -1  # tokens, in the fullest row so far
        self.usage: ApiUsage | None = None
        self.stop_reason: str | None = None
        self.time = self.effort = self.parent = self.cache_miss = self.entrypoint = ""
        self.excess_output = 0
        self.additions: tuple[Addition, ...] = ()
        self.request: Request | None = None  # once it has been worked out

    def as_request(self, usage: ApiUsage) -> Request:
        tools = usage.server_tool_use
        self.request = Request(
            self.id,
            self.time,
            self.model,
            self.effort,
            usage.tokens(),
            self.stop_reason is not None,
            usage.speed == "fast",
            usage.is_regional(self.id),
            (tools.web_search_requests or 0) if tools else 0,
            usage.consultations() if usage.iterations else (),
            self.serial,
            self.sent,
            self.branch,
            self.follows_compaction,
            self.tool_results,
            self.excess_output,
            self.additions,
            self.parent,
            usage.reread() if usage.iterations else 0,
            self.cache_miss,
            self.entrypoint,
        )
        return self.request


class ReplyCollector:
    """One conversation, as far as its rows have been read."""

    def __init__(self, owner: str, first_row: Row, opened: str) -> None:
        self.owner = owner
        self.session_id = first_row.session_id or ""
        self.ended = first_row.timestamp or ""
        self.started = opened or self.ended
        self.branch = as_name(first_row.git_branch)
        is_in_a_team = owner == MAIN and first_row.team_name is not None
        self.is_teammate = is_in_a_team and first_row.agent_name not in (None, _TEAM_LEAD)
        self.failed = self.interrupted = self.was_ended_by_a_mod = self.awaits_reply_after_compaction = False
        self._replies: list[ModelReply] = []
        self._by_identity: dict[tuple[str, str], ModelReply] = {}
        self._by_row: dict[str, ModelReply] = {}  # by UUID, where rows name no request
        self._last: ModelReply | None = None
        self._sent = self._entrypoint = ""
        self._additions: list[Addition] = []  # since the last reply began
        self._reply_above: dict[str | None, str] = {}  # a row's UUID to the ID of the last reply in its conversation
        self._has_links = False

    def follow(self, row: Row) -> bool:
        """Link a row that is not a reply to its parent. Return False if the row has been read before.

        The client can write rows a second time after a compaction.
        """
        if row.uuid in self._reply_above:
            return False
        if row.uuid:
            above = self._reply_above.get(row.parent_uuid)
            if above is not None:
                self._has_links = True
            elif self._has_links and row.parent_uuid is None and row.type != "system":
                above = NEW_CONVERSATION
            self._reply_above[row.uuid] = above or ""
        return True

    def add_text(self, kind: str, size: int, row: Row, name: str = "") -> None:
        """Record text that the next request is the first to include."""
        if size:
            self._additions.append((kind, name, size))
        self._entrypoint = row.entrypoint or self._entrypoint

    def add_question(self, row: Row) -> None:
        """Add a prompt or a tool result."""
        self._sent = self.ended = row.timestamp or self.ended
        if self._last:
            self._last.is_answered = True

    def add_reply(self, row: Row, message: RowMessage) -> ModelReply | None:
        """Add a row of a reply. Return None if no model wrote it."""
        reply_id, model = message.id or row.uuid, message.model
        if reply_id is None or model is None:
            raise TypeError
        self.ended = row.timestamp or self.ended
        if reply_id.startswith(_REPLY_OF_A_MOD):
            self.was_ended_by_a_mod = True
            return None
        if model == _NO_MODEL:
            self.failed = bool(row.is_api_error_message)
            return None
        self.failed = self.interrupted = False
        tag = row.request_id or row.request_ref or ""
        reply = self._by_identity.get((reply_id, tag)) if tag else self._untagged(reply_id, row, message)
        if reply is None:
            reply = self._by_identity[reply_id, tag] = self._open(reply_id, tag, model, row)
        if row.uuid:
            self._reply_above[row.uuid] = reply_id
            if not tag:
                self._by_row[row.uuid] = reply
        if message.diagnostics:
            reply.cache_miss = cache_miss_reason(message.diagnostics) or reply.cache_miss
        self._last, reply.is_answered = reply, False
        if usage := message.usage:
            output, stop_reason = usage.output_tokens or 0, message.stop_reason
            is_as_final = stop_reason is not None or reply.stop_reason is None
            if output > reply.output or (output == reply.output and is_as_final):
                reply.output, reply.usage, reply.stop_reason = output, usage, stop_reason
                reply.time = row.timestamp or self.started
                reply.effort = row.effort if isinstance(row.effort, str) else ""
                reply.request = None
        return reply

    def conversation(self) -> Conversation:
        requests = [reply.request or reply.as_request(reply.usage) for reply in self._replies if reply.usage]
        return Conversation(
            session_id=self.session_id,
            started=self.started,
            ended=self.ended,
            branch=self.branch,
            requests=tuple(requests),
            failed=self.failed,
            interrupted=self.interrupted,
            is_teammate=self.is_teammate,
            was_ended_by_a_mod=self.was_ended_by_a_mod,
        )

    def _open(self, reply_id: str, tag: str, model: str, row: Row) -> ModelReply:
        branch = self.branch if row.git_branch == self.branch else as_name(row.git_branch)
        serial = tag or f"{UNTAGGED}{row.uuid}"
        reply = ModelReply(reply_id, serial, model, self._sent, branch, self.awaits_reply_after_compaction)
        self.awaits_reply_after_compaction = False
        if self._additions:
            reply.additions, reply.entrypoint, self._additions = tuple(self._additions), as_name(self._entrypoint), []
        parent = self._reply_above.get(row.parent_uuid)
        if parent and self._replies and parent != self._replies[-1].id:
            reply.parent = parent
        self._replies.append(reply)
        return reply

    def _untagged(self, reply_id: str, row: Row, message: RowMessage) -> ModelReply | None:
        """Return the reply that a row continues. Some relays give every reply the same ID, so the ID is not enough.

        Neither does a tool result in between, since a tool can end before the reply that called it.
        """
        reply = self._by_row.get(row.uuid or "")
        if reply and reply.id == reply_id:
            return reply
        reply = self._by_identity.get((reply_id, ""))
        if reply is None or not (reply.is_answered and reply.usage and message.usage):
            return reply
        has_another_prompt = reply.usage.tokens().prompt not in (0, message.usage.tokens().prompt)
        is_in_another_turn = reply.stop_reason == _END_OF_TURN and row.timestamp != reply.time
        return None if has_another_prompt or is_in_another_turn else reply
