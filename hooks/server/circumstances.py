"""Describe a spawn as the mod sees it, both before it starts and at its first step."""

from __future__ import annotations

import os
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from claude_code import effort
from claude_code.agents import Agent
from claude_code.definitions import skill_efforts
from claude_code.names import MODELS, bare_model, is_above, running_family
from claude_code.project import claude_folder
from claude_code.transcript_paths import find_agent_transcripts, find_main_transcripts, session_of
from claude_code.turns import current_turn
from hooks.server.context import BatchContext
from hooks.server.limits.plan import fullest_percent
from hooks.server.messages import Restrictions, Spawning, Stepping
from hooks.spawns.decision import Spawn
from hooks.spawns.record import SpawnRecord
from resolver.limits import calls_for_economy
from resolver.policy import load_policy
from resolver.policy_data import Policy, Trial
from resolver.resolution import Resolution, resolve
from resolver.verdicts import Call, best_alias_within_ceiling, judge, names_a_model

if TYPE_CHECKING:
    from hooks.spawns.shapes import SpawnRow
    from resolver.verdicts import SpawnSetting

_TEAMMATE = "teammate"  # the client's type for one whose call names none
_ECONOMY_PROFILE = "low"


class AnnouncedSpawn(Spawn):
    """A spawn that is about to start."""

    def __init__(self, context: BatchContext, spawning: Spawning, record: SpawnRecord) -> None:
        self.spawning = spawning
        self.record = record
        self.plan = context.info.plan
        self.restrictions = spawning.restrictions or Restrictions()
        called = record.facts.get("called")
        agent = called["agent"] if called and spawning.agent_type == _TEAMMATE else spawning.agent_type
        declared_effort = called["declared_effort"] if called else record.facts.get("chosen_effort", "")
        super().__init__(context, Call(agent, spawning.declared_model, declared_effort), spawning.parent_model)

    @cached_property
    def definition(self) -> Agent | None:
        """Return the agent as we find it, unless the client took its definition from somewhere else."""
        agent = self.session.agents.find(self.call.agent)
        source = self.spawning.source
        if agent is None or not source:
            return agent
        is_the_users = agent.path.startswith(os.path.join(claude_folder(), "agents", ""))
        agrees = (source == "built-in") == (not agent.path) and (source == "userSettings") == is_the_users
        return agent if agrees and source != "flagSettings" else None

    @cached_property
    def economy(self) -> Resolution | None:
        """Return the low profile's rule, where the plan is full enough for it.

        It never makes a spawn more expensive, or drift.
        """
        is_due = self.policy["inject"] and calls_for_economy(self.policy["limits"], fullest_percent(self.plan))
        if not is_due or self.policy["profile"] == _ECONOMY_PROFILE:
            return None
        low = self.resolve_under(self.in_force(load_policy(self.session.project, profile=_ECONOMY_PROFILE)))
        costs_more = is_above(low.model, self.resolve_under(self.policy).model)
        return None if costs_more or judge(self.call.model, low.model) not in ("ok", "missing") else low

    @cached_property
    def resolution(self) -> Resolution:
        return self.economy or self.resolve_under(self.policy)

    def trial(self) -> Trial | None:
        return None if self.economy else super().trial()

    def turn_id(self) -> str:
        """Return the user's turn. A workflow stays in the turn of its first draw, whatever the user types meanwhile."""
        run, journal = self.spawning.workflow_run, self.session.journal
        if run and (known := journal.last("workflow", run)):
            return str(known.get("turn_id", ""))
        turn_id = next(filter(None, map(current_turn, find_main_transcripts(self.session.session_id))), "")
        if run:
            journal.append("workflow", run, {"turn_id": turn_id})
        return turn_id

    def is_foreseeable(self) -> bool:
        """Return whether we know, before its first step, what the agent would get."""
        is_bare_teammate = self.spawning.is_teammate and not self.spawning.source
        return bool(self.definition) or names_a_model(self.call.model) or is_bare_teammate

    def model_without_us(self) -> str:
        if self.definition or names_a_model(self.call.model):
            return super().model_without_us()
        return self.inherited_family()

    def inherited_family(self) -> str:
        """Return what an agent that pins no model runs on."""
        default = os.environ.get("CLAUDE_CODE_SUBAGENT_MODEL", "")
        return self.family_of(default if names_a_model(default) else self.parent_model)

    def forbids(self, setting: SpawnSetting, value: str) -> bool:
        return f"{setting}:{value}" in self.restrictions.forbidden or super().forbids(setting, value)

    @cached_property
    def client_settings(self) -> Mapping[str, object]:
        return {**super().client_settings, **self.restrictions.settings}

    def judgement(self, resolution: Resolution) -> SpawnRow:
        row = super().judgement(resolution)
        if self.economy:
            row["profile"] = _ECONOMY_PROFILE
            row["reason"] = "economy"
        if self.spawning.tool_use_id:
            row["tool_use_id"] = self.spawning.tool_use_id
        if self.spawning.workflow_run:
            row["via"] = "workflow"
        return row


class SteppingSpawn(AnnouncedSpawn):
    """A spawn at one of its steps, which shows the model and effort that it is about to use."""

    def __init__(self, context: BatchContext, spawning: Spawning, record: SpawnRecord, step: Stepping) -> None:
        super().__init__(context, spawning, record)
        self.step = step
        self.step_model = self.claude_id(step.model)
        self.step_family = running_family(self.step_model, os.environ)

    def resolve_under(self, policy: Policy) -> Resolution:
        if self.is_foreseeable():
            return super().resolve_under(policy)
        unpinned = resolve(policy, self.call.agent, lambda _: False)
        is_the_parents = bare_model(self.step_model) == bare_model(self.parent_model)
        inherits = is_the_parents or (self.step_family in MODELS and self.step_family == self.inherited_family())
        # An agent on its parent's model may pin that very model, so a glob may lower it but not raise it.
        if inherits and not is_above(unpinned.model, self.step_family):
            return unpinned
        return resolve(policy, self.call.agent, lambda _: True)

    def model_without_us(self) -> str:
        return self.step_family

    def unaided_model(self) -> str:
        return self.step_model

    def forbids(self, setting: SpawnSetting, value: str) -> bool:
        """Return whether the setting may not take this value.

        A step could beat the variables that outrank the policy. Only the ceiling may.
        """
        if setting == "effort" and effort.is_forced(os.environ):
            return True
        if setting == "model" and self.is_model_forced():
            is_too_high = is_above(self.step_family, self.policy["enforced_ceiling"])
            if not is_too_high or value != best_alias_within_ceiling(self.policy, self):
                return True
        return super().forbids(setting, value)

    def judgement(self, resolution: Resolution) -> SpawnRow:
        row = super().judgement(resolution)
        if "announced" not in self.record.facts and "via" not in row and "tool_use_id" not in row:
            row["via"] = "skill"
        return row

    def chosen_effort(self) -> str:
        """Return the effort that a skill or a script asked for, or "" if the step would get it anyway."""
        step = self.step
        defined = self.definition.effort.lower() if self.definition else ""
        if self.spawning.workflow_run:
            return step.effort if self._is_effort_scripted(defined) else ""
        if step.listing and step.listing.effort is not None:
            return "" if step.listing.effort == defined else step.listing.effort
        return step.effort if step.effort in skill_efforts(self.session.project, self.call.agent) else ""

    def _is_effort_scripted(self, defined: str) -> bool:
        transcripts = find_agent_transcripts(self.session.session_id, self.step.agent_id)
        script = effort.workflow_script(session_of(transcripts[0]), self.spawning.workflow_run) if transcripts else ""
        usual = effort.usual_efforts(self.session.settings, self.step_model) | {defined}
        # The parent's effort does not carry over to another model.
        if bare_model(self.step_model) == bare_model(self.parent_model):
            usual.add(self.step.parent_effort)
        return effort.is_scripted(self.step.effort, script, usual)
