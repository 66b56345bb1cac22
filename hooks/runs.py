"""PostToolUse, SubagentStop and SessionEnd: put on record what each agent was really served."""

from __future__ import annotations

import os
from zlib import crc32

from audit import guard_logs
from audit.usage import Request, Run, Terms, is_helper, runs_in
from claude_code.names import MAX_NAME_LENGTH, remapped_aliases
from claude_code.transcript_paths import agent_transcript, agent_transcripts
from claude_code.transcripts import read_origin, read_transcript
from common.named_tuple import NamedTuple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from claude_code.events import Reply
    from hooks.events.context import Context
    from hooks.session import RunFields


class _Recorded(NamedTuple):
    """What the session remembers of the last row that it wrote for an agent."""

    agent: str = ""
    tool_use_id: str = ""
    size: int = -1  # of the transcript
    digest: int = 0  # of the row


def after_call(context: Context) -> Reply:
    """SubagentStop has come first, or never will. On a client with no sidecars it could not name the call."""
    event = context.event
    agent_id = event.detail("tool_response", "agentId")
    if event.detail("tool_response", "status") == "completed" and not _recorded(context, agent_id).tool_use_id:
        _record_run(context, agent_id, agent_transcript(event.text("transcript_path"), agent_id))
    return {}


def agent_stopped(context: Context) -> Reply:
    event = context.event
    _record_run(context, event.text("agent_id"), event.text("agent_transcript_path"), event.text("agent_type"))
    return {}


def session_ended(context: Context) -> Reply:
    """SubagentStop never comes for an agent that failed, hit its turn limit or was stopped."""
    paths = agent_transcripts(context.event.text("transcript_path"))
    sizes = {agent_id: _recorded(context, agent_id).size for agent_id in paths}
    for agent_id in sorted(paths, key=sizes.__getitem__):  # the unrecorded first, in case time runs out
        if _size(paths[agent_id]) != sizes[agent_id]:
            _record_run(context, agent_id, paths[agent_id])
    context.notes.forget_old_sessions()
    return {}


def _recorded(context: Context, agent_id: str) -> _Recorded:
    note = context.notes.read(f"run {agent_id}")
    return _Recorded(**note) if note.keys() == set(_Recorded._fields) else _Recorded()


def _size(path: str) -> int:
    return os.path.getsize(path) if os.path.isfile(path) else 0


def _record_run(context: Context, agent_id: str, path: str, agent_type: str = "") -> None:
    size = _size(path)
    run = _read_run(agent_id, path)
    recorded = _recorded(context, agent_id)
    tool_use_id = run.origin.tool_use_id or context.state.call_of(agent_id)
    spawn = context.state.run_fields(agent_id, tool_use_id)
    agent = (run.origin.agent or agent_type or recorded.agent or (spawn["agent"] if spawn else ""))[:MAX_NAME_LENGTH]
    if not agent_id or not (agent or run.requests) or is_helper(agent_id, agent):
        return
    if not run.requests and context.state.was_refused(agent_id):
        return
    row = {
        "agent_id": agent_id,
        "tool_use_id": tool_use_id,
        **(spawn or _under_todays_policy(context, agent)),
        "agent": agent,
        "started": run.started,
        "aliases": remapped_aliases(os.environ),
        "failed": run.failed,
        "served": _served(run.requests),
        "advisors": _served(_consultations(run.requests)),
    }
    digest = crc32(ascii(row).encode())
    if digest == recorded.digest or context.log(guard_logs.RUNS, row):
        context.notes.write(f"run {agent_id}", _Recorded(agent, tool_use_id, size, digest)._asdict())


def _read_run(agent_id: str, path: str) -> Run:
    """One with no requests where there is no transcript: they can be switched off."""
    found = next(runs_in(read_transcript(path)), None) if os.path.isfile(path) else None
    return found or Run("agent", agent_id, "", "", read_origin(path), failed=False, requests=())


def _under_todays_policy(context: Context, agent: str) -> RunFields:
    """For an agent whose spawn the guard never saw."""
    policy = context.policy
    resolution = context.resolve(agent)
    return {
        "agent": agent,
        "via": "",
        "resolved_model": resolution.model,
        "resolved_effort": resolution.effort,
        "profile": "" if policy["fault"] else policy["profile"],
        "source": resolution.source,
        "ceiling": policy["ceiling"],
        "unaided_model": "",
        "stopped": "",
    }


def _consultations(requests: Iterable[Request]) -> Iterable[Request]:
    for request in requests:
        for model, tokens in request.consultations:
            yield Request(request.id, request.time, model, "", tokens, us_only=request.us_only)


def _served(requests: Iterable[Request]) -> list[dict[str, object]]:
    """Each request's tokens stay apart, since a long prompt changes the rate of its own request alone."""
    alike: dict[Terms, list[Request]] = {}
    for request in requests:
        alike.setdefault(Terms(request.model, request.effort, request.fast, request.us_only), []).append(request)
    entries = []
    for terms, group in alike.items():
        unusual = {
            "fast": terms.fast,
            "us_only": terms.us_only,
            "web_searches": sum(request.web_searches for request in group),
            "incomplete_requests": sum(not request.is_final for request in group),
        }
        entry: dict[str, object] = {"model": terms.model, "effort": terms.effort}
        entry["requests"] = [request.tokens for request in group]
        entries.append(entry | {name: value for name, value in unusual.items() if value})
    return entries
