"""Describe the conversations in a transcript. Hooks can afford to import this."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from claude_code.billing import Request


MAIN = ""  # in place of an agent's ID


class Conversation(NamedTuple):
    """The requests of one agent, or of the main conversation."""

    session_id: str
    started: str
    ended: str
    branch: str  # the one that it started on
    requests: tuple[Request, ...]
    failed: bool
    interrupted: bool  # the user interrupted it, and it has not continued since
    is_teammate: bool  # in a pane of its own, where it is the main conversation of another process
    was_ended_by_a_mod: bool  # the mod wrote a reply in the model's place


class AgentCall(NamedTuple):
    """A call of the Agent tool, as the model wrote it."""

    time: str
    session_id: str
    agent: str
    model: str
    caller: str = MAIN  # the ID of the agent that made it
    branch: str = ""
    redone_by: str = ""  # the tool_use_id of a later call for the same task


class Origin(NamedTuple):
    """How an agent was started. Unknown fields are ""."""

    agent: str = ""
    tool_use_id: str = ""
    named_model: str = ""
    has_no_call: bool = False  # a workflow, a skill or the user started it
    is_fork: bool = False  # it began with its parent's context
    retry_of: str = ""  # the ID of the first attempt, where a workflow started a stalled agent again

    def completed_by(self, other: Origin) -> Origin:
        return Origin._make([own or theirs for own, theirs in zip(self, other, strict=True)])
