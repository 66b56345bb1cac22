"""A spawn as the mod sees it: when it is about to start, and at its first step."""

from __future__ import annotations

import os
import time
from functools import cached_property

from claude_code import effort
from claude_code.names import MODELS, bare_model, is_above, running_family
from claude_code.project import claude_folder
from claude_code.transcripts import named_model
from hooks.spawns.decision import Spawn
from resolver.limits import calls_for_economy
from resolver.policy import load_policy
from resolver.resolution import resolve
from resolver.verdicts import Call, Decision, judge, names_a_model

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from claude_code.agents import Agent
    from claude_code.events import Event
    from hooks.events.context import Context
    from hooks.session import SpawnRow, Via
    from resolver.policy_data import Policy
    from resolver.resolution import Resolution
    from resolver.verdicts import Setting

_TEAMMATE = "teammate"  # the client's type for one whose call names none
_ECONOMY_PROFILE = "low"


def plan_percent(event: Event) -> float | None:
    """How full the fullest of a subscription's windows is, of those that have not reset since they were read."""
    now = time.time() * 1000
    windows = [window for window in event.fields.get("plan", ()) if (window.get("resets_at") or now) >= now]
    return max((float(window["percent"]) for window in windows), default=None)


class ModSpawn(Spawn):
    """A spawn that is about to start. `called` is the hook's row for it, where an Agent call made it."""

    def __init__(self, context: Context) -> None:
        event = context.event
        self.tool_use_id = event.text("tool_use_id")
        self.called = context.state.spawn(self.tool_use_id) if self.tool_use_id else None
        is_overruled = bool(self.called) and context.state.is_overruled(self.tool_use_id)
        agent = event.text("agent_type")
        if agent == _TEAMMATE and self.called:
            agent = self.called["agent"]
        declared_effort = self.called["declared_effort"] if self.called else ""
        # The hook has had its chance to block. Only a mismatch that it let through after two denials is overruled.
        call = Call(agent, event.text("declared_model"), declared_effort, blockable=is_overruled)
        super().__init__(context, call, event.text("parent_model"))

    @cached_property
    def definition(self) -> Agent | None:
        """The agent as we find it, unless the client took its definition from somewhere else."""
        agent = self.context.agents.find(self.call.agent)
        source = self.context.event.detail("source")
        if agent is None or not source:
            return agent
        is_the_users = agent.path.startswith(os.path.join(claude_folder(), "agents", ""))
        agrees = (source == "built-in") == (not agent.path) and (source == "userSettings") == is_the_users
        return agent if agrees and source != "flagSettings" else None

    @cached_property
    def economy(self) -> Resolution | None:
        """The low profile's rule, where the plan is full enough for it. It never makes a spawn dearer, or drift."""
        is_due = self.policy["inject"] and calls_for_economy(self.policy["limits"], plan_percent(self.context.event))
        if not is_due or self.policy["profile"] == _ECONOMY_PROFILE:
            return None
        low = self.resolve_under(load_policy(self.context.project, profile=_ECONOMY_PROFILE))
        is_dearer = is_above(low.model, self.resolve_under(self.policy).model)
        return None if is_dearer or judge(self.call.model, low.model) not in ("ok", "missing") else low

    @cached_property
    def resolution(self) -> Resolution:
        return self.economy or self.resolve_under(self.policy)

    def is_foreseeable(self) -> bool:
        """Whether we know, before its first step, what the agent would get."""
        event = self.context.event
        has_no_definition = not event.detail("source")
        is_bare_teammate = bool(event.fields.get("is_teammate")) and has_no_definition
        return bool(self.definition) or names_a_model(self.call.model) or is_bare_teammate

    def model_without_us(self) -> str:
        if self.definition or names_a_model(self.call.model):
            return super().model_without_us()
        return self.inherited_family() if self.is_foreseeable() else ""

    def inherited_family(self) -> str:
        """What an agent that pins no model runs on."""
        default = os.environ.get("CLAUDE_CODE_SUBAGENT_MODEL", "")
        return running_family(default if names_a_model(default) else self.parent_model, os.environ)

    def forbids(self, setting: Setting, value: str) -> bool:
        """The mod adds what the client's own permission check refused, which covers the rules of flags too."""
        is_refused = f"{setting}:{value}" in self.context.event.fields.get("forbidden", ())
        return is_refused or super().forbids(setting, value)

    def is_third_mismatch(self) -> bool:
        """The hook lets no other mismatch through as blockable."""
        return True

    @cached_property
    def client_settings(self) -> Mapping[str, object]:
        return {**super().client_settings, **self.context.event.fields.get("model_lists", {})}

    def row(self, decision: Decision) -> SpawnRow:
        """Only the hook can advise, and it knows the call as the model typed it."""
        row = super().row(Decision(decision.verdict, "none"))
        if self.called:
            row["timestamp"] = self.called["timestamp"]
            row["agent"] = self.called["agent"]
            row["action"] = "advised" if self.called["action"] == "advised" else "none"
        if self.economy:
            row["profile"] = _ECONOMY_PROFILE
            row["reason"] = "economy"
        if self.tool_use_id:
            row["tool_use_id"] = self.tool_use_id
        else:
            row["agent_id"] = self.context.event.text("agent_id") or self.context.event.text("spawn_key")
        if via := self.via():
            row["via"] = via
        return row

    def via(self) -> Via | None:
        return "workflow" if self.context.event.text("via") == "workflow" else None


class SteppingSpawn(ModSpawn):
    """A spawn at its first step, which shows the model and effort that it is headed for."""

    def __init__(self, context: Context, sidecar: dict[str, Any]) -> None:
        super().__init__(context)
        event = context.event
        self._sidecar = sidecar
        self.step_model = event.text("model")
        self.step_family = running_family(self.step_model, os.environ)
        self._has_given_model = self.step_family in MODELS and self.step_family == event.text("given_model")
        self._was_seen_spawning = bool(event.text("spawn_key"))  # a forked skill is not
        self.parent_model = self.parent_model or self.step_model
        if not self._was_seen_spawning:
            self.call.model = self._skills_model()
        if not self.called:
            self.call.effort = self._chosen_effort()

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
        return super().model_without_us() if self._has_given_model else self.step_family

    def unaided_model(self) -> str:
        return super().unaided_model() if self._has_given_model else self.step_model

    def forbids(self, setting: Setting, value: str) -> bool:
        """A step could beat the variables that outrank the policy. Only the ceiling may."""
        if setting == "effort" and effort.is_forced(os.environ):
            return True
        if setting == "model" and self._is_model_forced() and not self._lowers_to_the_ceiling(value):
            return True
        return super().forbids(setting, value)

    def via(self) -> Via | None:
        if self._was_seen_spawning:
            return super().via()
        return "workflow" if "inWorkflowRun" in self._sidecar else "skill"

    def _is_model_forced(self) -> bool:
        was_overruled = self.context.event.text("given_model") in MODELS and not self._has_given_model
        return was_overruled or os.environ.get("CLAUDE_CODE_SUBAGENT_MODEL_FORCE", "").lower() in ("1", "true")

    def _lowers_to_the_ceiling(self, model: str) -> bool:
        return model == self.policy["enforced_ceiling"] and is_above(self.step_family, model)

    def _skills_model(self) -> str:
        """With transcripts switched off there is no sidecar, and all we have is a step on an unexpected model."""
        if self._sidecar:
            return named_model(self._sidecar)
        is_expected = self.step_family == self.context.agents.unaided_model(self.call.agent, self.parent_model)
        return "" if is_expected else self.step_model

    def _chosen_effort(self) -> str:
        """The effort that a skill or a script asked for, or "" where the step has one that it would get anyway."""
        event = self.context.event
        defined = self.definition.effort.lower() if self.definition else ""
        step_effort = event.detail("effort")
        if self.via() != "workflow" and "own_effort" in event.fields:
            return "" if event.detail("own_effort") == defined else event.detail("own_effort")
        script = effort.workflow_script(event.text("transcript_path"), event.text("workflow_run"))
        usual = effort.usual_efforts(self.context.project, self.step_model) | {defined}
        if bare_model(self.step_model) == bare_model(self.parent_model):  # the parent's carries over to no other model
            usual.add(event.detail("parent_effort"))
        return step_effort if effort.is_scripted(step_effort, script, usual) else ""
