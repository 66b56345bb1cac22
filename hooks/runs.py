"""Record what an agent actually ran on."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple
from zlib import crc32

from audit import guard_logs
from audit.usage import Request, Run, Terms, is_helper, runs_in
from claude_code.names import MAX_NAME_LENGTH, remapped_aliases
from claude_code.sidecars import read_origin
from claude_code.workflows import first_attempt
from common.files import size_of
from hooks.spawns.record import SpawnRecord, record_of_agent, spawn_row

if TYPE_CHECKING:
    from hooks.session import Session
    from hooks.spawns.shapes import SpawnRow


_FROM_THE_SPAWN = ("via", "resolved_model", "resolved_effort", "profile", "source", "ceiling", "unaided_model")
_WHERE_THERE_ARE_ANY = ("unaided_effort", "trial", "arm", "turn_id", "control_model")


class _Recorded(NamedTuple):
    """A summary of the last row that the session wrote for an agent."""

    agent: str = ""
    tool_use_id: str = ""
    size: int = -1  # the transcript's size
    digest: int = 0  # the row's digest


def is_recorded(session: Session, agent_id: str, transcript: str) -> bool:
    return _recorded(session, agent_id).size == size_of(transcript)


def is_recorded_with_its_call(session: Session, agent_id: str) -> bool:
    return bool(_recorded(session, agent_id).tool_use_id)


def record_run(
    session: Session, agent_id: str, transcript: str, agent_type: str = "", *, has_ended: bool = False
) -> bool:
    """Write a row, unless the last one says the same. Return whether it is of an agent that we never saw spawning."""
    size = size_of(transcript)
    run = _read_run(agent_id, transcript)
    recorded = _recorded(session, agent_id)
    record = record_of_agent(session, agent_id) or SpawnRecord(session, run.origin.tool_use_id)
    if has_ended and record.is_drawn:
        record.add({"has_ended": True})
    spawn = spawn_row(record.facts)
    agent = (run.origin.agent or agent_type or recorded.agent or (spawn["agent"] if spawn else ""))[:MAX_NAME_LENGTH]
    if not agent_id or not (agent or run.requests) or is_helper(agent_id, agent):
        return False
    if not run.requests and "refused_at" in record.facts:  # a forked skill exists before a limit can refuse it
        return False
    tool_use_id = run.origin.tool_use_id or (spawn.get("tool_use_id", "") if spawn else "")
    row = {
        "agent_id": agent_id,
        "tool_use_id": tool_use_id,
        "agent": agent,
        **(_under_the_spawns_policy(spawn) if spawn else _under_todays_policy(session, agent)),
        **({"retry_of": first_id} if (first_id := first_attempt(transcript)) else {}),
        **({"unfinished": True} if record.is_drawn and "has_ended" not in record.facts else {}),
        "stopped": record.facts.get("stopped_at", ""),
        "started": run.started,
        "aliases": remapped_aliases(os.environ),
        "failed": run.failed,
        "served": _served(run.requests),
        "advisors": _served(_consultations(run.requests)),
    }
    digest = crc32(ascii(row).encode())
    if digest == recorded.digest or session.log(guard_logs.RUNS, row):
        session.journal.append("recorded", agent_id, _Recorded(agent, tool_use_id, size, digest)._asdict())
    return not spawn


def _recorded(session: Session, agent_id: str) -> _Recorded:
    row = session.journal.last("recorded", agent_id)
    return _Recorded(**{name: row[name] for name in _Recorded._fields if name in row})


def _read_run(agent_id: str, path: str) -> Run:
    """Read a run from its transcript. Transcripts can be switched off, and the run then has no requests."""
    if os.path.isfile(path):
        from claude_code.transcripts import read_transcript

        if found := next(runs_in(read_transcript(path)), None):
            return found
    return Run("agent", agent_id, "", "", read_origin(path), failed=False, requests=())


def _under_the_spawns_policy(spawn: SpawnRow) -> dict[str, object]:
    usual = {name: spawn.get(name, "") for name in _FROM_THE_SPAWN}
    return usual | {name: spawn.get(name) for name in _WHERE_THERE_ARE_ANY if name in spawn}


def _under_todays_policy(session: Session, agent: str) -> dict[str, object]:
    policy = session.policy
    resolution = session.resolve(agent)
    return {
        **dict.fromkeys(_FROM_THE_SPAWN, ""),
        "resolved_model": resolution.model,
        "resolved_effort": resolution.effort,
        "profile": "" if policy["error"] else policy["profile"],
        "source": resolution.source,
        "ceiling": policy["ceiling"],
    }


def _consultations(requests: Iterable[Request]) -> Iterable[Request]:
    for request in requests:
        for model, tokens in request.consultations:
            yield Request(request.id, request.time, model, "", tokens, us_only=request.us_only)


def _served(requests: Iterable[Request]) -> list[dict[str, object]]:
    """Return what the run used, by model.

    Each request's tokens stay apart, since a long prompt changes the rate of its own request alone.
    """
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
