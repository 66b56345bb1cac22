"""The history in Claude Code's own transcripts, under today's policy or one on trial."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from msgspec import structs

from audit.analysis.assessment import assess
from audit.history import UNKNOWN, Gaps, History, PricedRun, RunFacts, SpawnGroup, SpawnKey, parse_time
from audit.pricing.price_list import PriceList
from audit.sources.reconciling import Found, counted_once, unsaved_usage
from audit.sources.sessions import display_name, find_transcripts
from audit.sources.transcript_reading import Progress, RunSummary, TranscriptReader
from audit.store.database import Store
from audit.usage import Kind, Run, Subtotal
from claude_code.agents import Agents
from claude_code.billing import Bill
from claude_code.names import DEFAULT_AGENT, remapped_aliases
from claude_code.project import Project
from claude_code.settings import ClientSettings
from claude_code.transcripts import AgentCall, Origin
from resolver.limits import run_limit
from resolver.policy import load_policy
from resolver.resolution import Resolution, resolve
from resolver.verdicts import Verdict, judge

if TYPE_CHECKING:
    from resolver.policy_data import Policy


class Scan:
    """What the transcripts of some projects, or of all, say. No price or policy is in it yet."""

    def __init__(self, here: Project, wanted: list[Project] | None, store: Store, progress: Progress) -> None:
        self.gaps = Gaps()
        reader = TranscriptReader(store, self.gaps)
        self.projects = dict(find_transcripts(here, wanted, reader.stored_paths(), reader.starting_folder, self.gaps))
        self.calls: dict[str, tuple[str, AgentCall]] = {}  # by tool_use_id, with the transcript's path
        self.origins: dict[str, Origin] = {}
        self.bills: dict[str, dict[str, Bill]] = defaultdict(dict)  # by when they were opened, then by session
        found: list[Found] = []
        for path, summary in reader.summaries(list(self.projects), progress):
            self.gaps.skipped_lines += summary.skipped_lines
            found += (Found(path, run) for run in summary.runs)
            for tool_use_id, call in summary.calls.items():
                self.calls.setdefault(tool_use_id, (path, call))
            for agent_id, origin in summary.origins.items():
                self.origins[agent_id] = _combined(origin, self.origins.get(agent_id))
            if summary.bill and summary.runs:
                self.bills[summary.bill.opened][summary.runs[0].run.session_id] = summary.bill
        self.runs, self.relatives = counted_once(found, reader.whole_runs)

    def origin_of(self, run: Run) -> Origin:
        """Older clients tell of an agent's origin only in its parent's transcript."""
        return self.origins.get(run.key, run.origin)

    def agent_called_by(self, tool_use_id: str) -> str:
        _, call = self.calls.get(tool_use_id, ("", None))
        return call.agent if call else UNKNOWN


def replay(scan: Scan, prices: PriceList, policy_of: Callable[[Project], Policy] = load_policy) -> History:
    history = History(prices, knows_the_guard=False, paths=list(scan.projects), gaps=scan.gaps)
    rules_of = cache(lambda project: _Rules(project, policy_of(project), history.gaps))
    calls = dict(scan.calls)
    for path, summary in scan.runs:
        run, project = summary.run, scan.projects[path]
        if run.kind != "agent":
            history.main += _main_costs(run.kind, run.key, run.session_id, project, summary.usage, history)
            continue
        origin = scan.origin_of(run)
        if origin.has_no_call:
            call = AgentCall(run.started, run.session_id, origin.agent or DEFAULT_AGENT, origin.named_model)
            calls[run.key] = (path, call)
        if not origin.agent:
            origin = origin._replace(agent=scan.agent_called_by(origin.tool_use_id))
        try:
            history.runs.append(rules_of(project).priced(summary, origin, prices))
        except ValueError:
            history.gaps.skipped_lines += 1
    history.scanned_runs = history.baseline = history.runs
    history.main += _costs_in_no_transcript(scan, history)
    history.spawns += _spawn_groups(calls, lambda path: rules_of(scan.projects[path]), history.gaps)
    return history


class _Rules:
    """One project's policy."""

    def __init__(self, project: Project, policy: Policy, gaps: Gaps) -> None:
        self.project_name = display_name(project.name)
        self.resolution = cache(self._resolution)
        self._folder = project.main
        self._remaps = remapped_aliases(ClientSettings(project).environment)
        self._policy = policy
        self._agents = Agents(project)
        self._run_limit = cache(lambda agent: run_limit(policy["limits"], agent))
        if fault := policy["fault"]:
            gaps.unreadable[fault["place"]] = f"{fault['message']} Its agents count as unmapped."

    def priced(self, summary: RunSummary, origin: Origin, prices: PriceList) -> PricedRun:
        resolution = self.resolution(origin.agent)
        facts = RunFacts(
            timestamp=parse_time(summary.run.started),
            project=self.project_name,
            project_folder=self._folder,
            session_id=summary.run.session_id,
            agent_id=summary.run.key,
            agent=origin.agent,
            tool_use_id=origin.tool_use_id,
            failed=summary.run.failed,
            profile="" if self._policy["fault"] else self._policy["profile"],
            source=resolution.source,
            resolved_model=resolution.model,
            resolved_effort=resolution.effort,
            ceiling=self._policy["ceiling"],
            aliases=self._remaps,
        )
        run = assess(facts, summary.usage, prices)
        limit = self._run_limit(run.agent)
        if limit and (run.cost_usd or 0) > limit["value"]:
            return structs.replace(run, stopped=limit["key"])
        return run

    def _resolution(self, agent: str) -> Resolution:
        return resolve(self._policy, agent, self._agents.pins_model) if agent != UNKNOWN else Resolution()


def _spawn_groups(
    calls: dict[str, tuple[str, AgentCall]], rules_at: Callable[[str], _Rules], gaps: Gaps
) -> Iterator[SpawnGroup]:
    alike: dict[tuple[str, str, Verdict], list[SpawnKey]] = defaultdict(list)
    for spawn_id, (path, call) in calls.items():
        rules = rules_at(path)
        verdict = judge(call.model, rules.resolution(call.agent).model)
        try:
            spawn = SpawnKey(parse_time(call.time), call.session_id, spawn_id)
        except ValueError:
            gaps.skipped_lines += 1
        else:
            alike[rules.project_name, call.agent, verdict].append(spawn)
    for (project_name, agent, verdict), spawns in alike.items():
        yield SpawnGroup(agent, verdict, "none", is_corrected=False, project=project_name).holding(spawns)


def _combined(origin: Origin, known: Origin | None) -> Origin:
    return Origin._make(new or old for new, old in zip(origin, known, strict=True)) if known else origin


def _main_costs(
    kind: Kind, key: str, session_id: str, project: Project, usage: Iterable[Subtotal], history: History
) -> Iterator[PricedRun]:
    name = display_name(project.name)
    for part, subtotal in enumerate(usage):
        try:
            time = parse_time(subtotal.time)
        except ValueError:
            history.gaps.skipped_lines += 1
            continue
        yield assess(RunFacts(time, name, session_id, key, "", kind, part=part), [subtotal], history.prices)


def _costs_in_no_transcript(scan: Scan, history: History) -> Iterator[PricedRun]:
    by_session: dict[str, list[Found]] = defaultdict(list)
    for item in scan.runs:
        by_session[item.summary.run.session_id].append(item)
    for bills in scan.bills.values():
        sessions = set(bills).union(*(scan.relatives.get(session_id, ()) for session_id in bills))
        if items := [item for session_id in sorted(sessions) for item in by_session[session_id]]:
            path, first = items[0]
            usage = unsaved_usage(bills.values(), [item.summary for item in items])
            session_id = first.run.session_id
            yield from _main_costs("unsaved", session_id, session_id, scan.projects[path], usage, history)
