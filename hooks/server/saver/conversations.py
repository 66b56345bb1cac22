"""Give the saver one view of a conversation, whether it is the main one or an agent's."""

from typing import NamedTuple

from msgspec.structs import replace

from audit.guard_logs import MAIN_AGENT
from claude_code.billing import Tokens
from claude_code.first_request import first_request
from claude_code.transcript_paths import find_agent_transcripts, find_main_transcripts
from hooks.server.context import BatchContext
from hooks.server.limits.spending import AgentSpend
from hooks.server.limits.tracker import SpendTracker
from hooks.server.pauses import Pause


class LiveConversation(NamedTuple):
    tracker: SpendTracker
    session_id: str
    agent_id: str  # the client's, or "" for the main conversation
    tally_id: str  # an agent keeps this ID across its retries

    @property
    def is_main(self) -> bool:
        return not self.agent_id

    @property
    def tally(self) -> AgentSpend:
        spending = self.tracker.spending
        return spending.main if self.is_main else spending.tallies[self.tally_id]

    @property
    def pause(self) -> Pause:
        return self.tally.pause

    def set_pause(self, pause: Pause) -> None:
        self.tracker.spending.update(replace(self.tally, pause=pause))

    def update_pause(self, **changes: int) -> None:
        self.set_pause(replace(self.pause, **changes))

    def first_request(self) -> Tokens | None:
        if self.is_main:
            return first_request(find_main_transcripts(self.session_id))
        return first_request(find_agent_transcripts(self.session_id, self.agent_id))


def conversation_of(context: BatchContext, agent_id: str, session_id: str = "") -> LiveConversation | None:
    """Return None for an agent that the guard does not count, such as one of the client's own."""
    session_id = session_id or context.session_id
    if not agent_id:
        return LiveConversation(context.tracker_of(session_id), session_id, "", MAIN_AGENT)
    record = context.record_of(agent_id)
    tracker = context.tracker(record)
    if not record or record.facts["agent_id"] not in tracker.spending.tallies:
        return None
    return LiveConversation(tracker, session_id, agent_id, record.facts["agent_id"])
