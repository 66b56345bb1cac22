"""Spawns and runs from Claude Code's own transcripts, under today's policy."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

import orjson

from audit import rows
from audit.assessment import assess
from audit.records import UNKNOWN, Gaps, Run, Spawn, parse_time
from audit.sessions import find_transcripts
from claude_code.agents import Agents
from claude_code.billing import Request, fuller
from claude_code.names import DEFAULT_AGENT, remapped_aliases
from claude_code.settings import ClientSettings
from claude_code.transcripts import SHAPE_ERRORS, AgentCall, Conversation, Origin, Transcript, read_transcript
from resolver.policy import load_policy
from resolver.resolution import Resolution, resolve
from resolver.verdicts import judge

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from audit.prices import PriceList
    from claude_code.project import Project

    Progress = Callable[[int, int], None]  # bytes read, of so many

_PARALLEL_ABOVE_BYTES = 32 * 1024 * 1024
_MAX_WORKERS = 8


class _Rules:
    """One project's policy, as it stands today."""

    def __init__(self, project: Project, gaps: Gaps) -> None:
        self.project = project.name
        self.remaps = remapped_aliases(ClientSettings(project).environment)
        self._policy = load_policy(project)
        self._agents = Agents(project)
        self.expectation = cache(self._expectation)
        if fault := self._policy["fault"]:
            gaps.unreadable[fault["place"]] = f"{fault['message']} Its agents count as unmapped."

    def _expectation(self, agent: str) -> dict[str, str]:
        resolution = resolve(self._policy, agent, self._agents.pins_model) if agent != UNKNOWN else Resolution()
        return rows.expectation(self._policy, resolution)


@dataclass
class _Agent:
    conversation: Conversation
    rules: _Rules
    replies: list[Request] = field(default_factory=list)


class ScanRecords:
    knows_the_guard = False

    def __init__(self, here: Project, prices: PriceList, progress: Progress, *, all_projects: bool) -> None:
        self.gaps = Gaps()
        self._prices = prices
        self._calls: dict[str, tuple[AgentCall, _Rules]] = {}
        self._origins: dict[str, Origin] = {}
        self._agents: dict[str, _Agent] = {}
        self._replies: dict[str, tuple[tuple[bool, str, str], Request]] = {}  # to its first owner and its fullest row
        rules_for = cache(lambda project: _Rules(project, self.gaps))
        files = list(find_transcripts(here, self.gaps, all_projects=all_projects))
        self.paths = [file.path for file in files]
        done, total = 0, sum(file.size for file in files)
        for file, transcript in zip(files, _read_all(self.paths, total), strict=True):
            if isinstance(transcript, OSError):
                self.gaps.unreadable[file.path] = transcript.strerror or "cannot be read"
            else:
                self._merge(transcript, rules_for(file.project))
            progress(done := done + file.size, total)
        while self._replies:
            (_, _, owner), reply = self._replies.popitem()[1]
            if owner:
                self._agents[owner].replies.append(reply)

    def _merge(self, transcript: Transcript, rules: _Rules) -> None:
        self.gaps.skipped_lines += transcript.skipped_lines
        for tool_use_id, call in transcript.calls.items():
            self._calls.setdefault(tool_use_id, (call, rules))
        for agent_id, origin in transcript.origins.items():
            known_fields = {name: value for name, value in origin._asdict().items() if value}
            self._origins[agent_id] = self._origins.get(agent_id, origin)._replace(**known_fields)
        for owner, conversation in transcript.conversations.items():
            if owner:
                self._agents.setdefault(owner, _Agent(conversation, rules))
            claim = (bool(owner), conversation.started, owner)  # the main conversation first, then the oldest agent
            for reply_id, reply in conversation.requests.items():
                known = self._replies.get(reply_id)
                self._replies[reply_id] = (min(known[0], claim), fuller(known[1], reply)) if known else (claim, reply)
            conversation.requests.clear()

    def spawns(self) -> Iterator[list[Spawn]]:
        calls = dict(self._calls)
        for agent_id, agent in self._agents.items():
            origin = self._origins.get(agent_id, Origin())
            if origin.has_no_call:
                started, session_id = agent.conversation.started, agent.conversation.session_id
                call = AgentCall(started, session_id, origin.agent or DEFAULT_AGENT, origin.named_model)
                calls[agent_id] = (call, agent.rules)
        batch = []
        for spawn_id, (call, rules) in calls.items():
            try:
                batch.append(_spawn(spawn_id, call, rules))
            except SHAPE_ERRORS:
                self.gaps.skipped_lines += 1
        yield batch

    def runs(self) -> Iterator[Run]:
        for agent_id, agent in self._agents.items():
            origin = self._origins.get(agent_id, Origin())
            tool_use_id = origin.tool_use_id
            called = self._calls[tool_use_id][0].agent if tool_use_id in self._calls else UNKNOWN
            name = origin.agent or called
            row = {
                "timestamp": agent.conversation.started,
                "session_id": agent.conversation.session_id,
                "agent_id": agent_id,
                "tool_use_id": tool_use_id,
                "agent": name,
                "aliases": agent.rules.remaps,
                "failed": agent.conversation.failed,
                "served": rows.served(agent.replies),
                **agent.rules.expectation(name),
            }
            try:
                yield assess(row, self._prices, agent.rules.project)
            except SHAPE_ERRORS:
                self.gaps.skipped_lines += 1


def _spawn(spawn_id: str, call: AgentCall, rules: _Rules) -> Spawn:
    return Spawn(
        timestamp=parse_time(call.time),
        project=rules.project,
        session_id=call.session_id,
        spawn_id=spawn_id,
        agent=call.agent,
        verdict=judge(call.model, rules.expectation(call.agent)["resolved_model"]),
    )


def _read_all(paths: list[str], total_bytes: int) -> Iterator[Transcript | OSError]:
    workers = min(os.cpu_count() or 1, _MAX_WORKERS)
    if total_bytes < _PARALLEL_ABOVE_BYTES or workers == 1:
        yield from map(_read, paths)
        return
    from concurrent.futures import ProcessPoolExecutor

    with ProcessPoolExecutor(workers) as pool:
        transcripts = pool.map(_read, paths, chunksize=min(16, len(paths) // (8 * workers) + 1))
        yield from transcripts


def _read(path: str) -> Transcript | OSError:
    try:
        return read_transcript(path, orjson.loads)
    except OSError as error:
        return error
