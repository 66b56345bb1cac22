"""Replay the history in Claude Code's own transcripts, under today's policy or a what-if one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from msgspec import structs

from audit.analysis.assessment import assess
from audit.history import UNKNOWN, Gaps, History, PricedRun, RunFacts, SpawnGroup, SpawnKey, parse_time
from audit.pricing.price_list import PriceList, releases_of
from audit.sources.parts import priced_parts
from audit.sources.reconciling import FoundRun
from audit.sources.scan import Scan
from audit.sources.unsaved import add_unsaved_usage
from audit.store.places import display_name
from claude_code.agents import Agents
from claude_code.conversations import AgentCall
from claude_code.model_lists import stepped_down
from claude_code.names import DEFAULT_AGENT, MODELS, remapped_aliases
from claude_code.project import Project
from claude_code.settings import ClientSettings
from resolver.limits import run_limit
from resolver.resolution import Resolution, resolve
from resolver.verdicts import Verdict, judge

if TYPE_CHECKING:
    from resolver.policy_data import Policy

_NO_CALL = ("", AgentCall("", "", UNKNOWN, ""))


def replay(scan: Scan, prices: PriceList, policy_of: Callable[[Project], Policy], forgotten: set[str]) -> History:
    """Return a scan's runs, priced and judged. `forgotten` are the sessions that `audit forget` has taken from."""
    models = {subtotal.terms.model for found in scan.runs for subtotal in found.usage}
    prices = prices.with_estimates(models, (bill for bills in scan.bills.values() for bill in bills.values()))
    history = History(prices, knows_the_guard=False, paths=list(scan.project_of), gaps=Gaps(scan.skipped_lines))
    rules_of = cache(lambda project: _Rules(project, policy_of(project), history.gaps))
    calls = dict(scan.calls)
    for found in scan.runs:
        record, origin = found.record, found.origin
        if record.kind != "agent":
            history.main += priced_parts(
                "main" if record.kind == "main" else "helper", found, found.usage, scan, history
            )
            continue
        if origin.has_no_call:
            agent = origin.agent or DEFAULT_AGENT
            call = AgentCall(record.started, record.session_id, agent, origin.named_model, branch=record.branch)
            calls[record.key] = (found.path, call)
        elif (relatives := scan.relatives.get(record.session_id)) and origin.tool_use_id in calls:
            path, call = calls[origin.tool_use_id]
            if call.session_id in relatives:  # a fork repeats the call, which belongs where its agent ran
                calls[origin.tool_use_id] = (path, call._replace(session_id=record.session_id))
        try:
            history.runs.append(_agent_run(found, scan, rules_of(scan.project_of[found.path]), prices))
        except ValueError:
            history.gaps.skipped_lines += 1
    add_unsaved_usage(scan, history, forgotten)
    history.spawns += _spawn_groups(calls, scan, rules_of, history.gaps)
    return history


class _Rules:
    """One project's policy."""

    def __init__(self, project: Project, policy: Policy, gaps: Gaps) -> None:
        self.project = project
        self.project_name = display_name(project.name)
        self.profile = "" if policy["error"] else policy["profile"]
        self.ceiling = policy["ceiling"]
        self.aliases = _aliases(ClientSettings(project))
        self.resolution = cache(self._resolution)
        self.run_limit = cache(lambda agent: run_limit(policy["limits"], agent))
        self._policy = policy
        self._agents = Agents(project)
        if error := policy["error"]:
            gaps.unreadable[error["place"]] = f"{error['message']} Its agents count as not in the policy."

    def _resolution(self, agent: str) -> Resolution:
        return resolve(self._policy, agent, self._agents.pins_model) if agent != UNKNOWN else Resolution()


def _aliases(settings: ClientSettings) -> dict[str, str]:
    """Return the aliases that do not mean the newest model of their family."""
    merged = settings.merged()
    older = {alias: stepped_down(alias, releases_of(alias), merged, settings.environment) for alias in MODELS}
    return {alias: model for alias, model in older.items() if model} | remapped_aliases(settings.environment)


def _agent_run(found: FoundRun, scan: Scan, rules: _Rules, prices: PriceList) -> PricedRun:
    record, origin = found.record, found.origin
    _, call = scan.calls.get(origin.tool_use_id, _NO_CALL)
    is_in_own_pane = record.key == record.session_id
    agent = origin.agent or (DEFAULT_AGENT if is_in_own_pane else call.agent)
    resolution = rules.resolution(agent)
    started = parse_time(record.started)
    facts = RunFacts(
        timestamp=started,
        project=rules.project_name,
        session_id=record.session_id,
        agent_id=record.key,
        agent=agent,
        project_folder=rules.project.main,
        repository=scan.repository_of(found.path),
        branch=call.branch or record.branch,  # an agent in a worktree of its own works for its caller's branch
        transcript=found.path,
        seconds=(parse_time(record.ended or record.started) - started).total_seconds(),
        tool_use_id=origin.tool_use_id,
        parent=call.caller,
        is_fork=origin.is_fork,
        failed=bool(record.failed),
        interrupted=bool(record.interrupted),
        redone_by=call.redone_by,
        profile=rules.profile,
        source=resolution.source,
        resolved_model=resolution.model,
        resolved_effort=resolution.effort,
        ceiling=rules.ceiling,
        aliases=rules.aliases,
    )
    run = assess(facts, found.usage, prices)
    limit = rules.run_limit(agent)
    return structs.replace(run, stopped=limit["key"]) if limit and (run.cost_usd or 0) > limit["value"] else run


def _spawn_groups(
    calls: dict[str, tuple[str, AgentCall]], scan: Scan, rules_of: Callable[[Project], _Rules], gaps: Gaps
) -> Iterator[SpawnGroup]:
    alike: dict[tuple[_Rules, str, str], list[SpawnKey]] = defaultdict(list)
    for spawn_id, (path, call) in calls.items():
        try:
            spawn = SpawnKey(parse_time(call.time), call.session_id, spawn_id)
        except ValueError:
            gaps.skipped_lines += 1
        else:
            alike[rules_of(scan.project_of[path]), call.agent, call.model].append(spawn)
    for (rules, agent, model), spawns in alike.items():
        verdict: Verdict = judge(model, rules.resolution(agent).model)
        yield SpawnGroup(agent, verdict, "none", is_corrected=False, project=rules.project_name).with_spawns(spawns)
