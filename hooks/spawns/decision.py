"""Decide on a spawn from its circumstances. The hook and the server each add what only they know."""

from __future__ import annotations

import os
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from claude_code.names import (
    MAX_NAME_LENGTH,
    alias_family,
    family,
    is_above,
    is_foreign_session,
    overridden_model,
    plain_name,
    running_family,
)
from claude_code.permissions import rule_forbids
from common.i18n import Translatable
from common.jsonl import timestamp
from resolver.resolution import Resolution, resolve, without_matrix
from resolver.verdicts import Call, SpawnSetting, decide, evades_ceiling, judge, names_a_model

if TYPE_CHECKING:
    from hooks.session import Session
    from hooks.spawns.shapes import Facts, SpawnRow
    from resolver.policy_data import Policy, Trial


_MODEL_LISTS = ("availableModels", "deniedModels")


class Spawn:
    def __init__(self, session: Session, call: Call, parent_model: str) -> None:
        self.session = session
        self.call = call
        self.parent_model = self.claude_id(parent_model)
        self.policy = self.in_force(session.policy)

    def claude_id(self, model: str) -> str:
        """Return the ID behind a deployment's name. The settings are read only for a model of no known family."""
        return overridden_model(model, self.client_settings) if model and not family(model) else model

    def family_of(self, model: str) -> str:
        return running_family(self.claude_id(model), os.environ)

    def runs_on(self, alias: str) -> str:
        return alias_family(alias, os.environ, self.client_settings)

    def ceiling_denial(self) -> str:
        """Return why the spawn cannot be brought down to the ceiling, or "" if it can. Tell the user of any remap."""
        ceiling = self.policy["enforced_ceiling"]
        if not ceiling or not is_above(remapped := self.runs_on(ceiling), ceiling):
            return ""
        is_denied = evades_ceiling(self.call, self.policy, self)
        finding = Translatable(
            "Claude Code's settings map {ceiling} to {remapped}, which is above the ceiling",
            ceiling=ceiling,
            remapped=remapped,
        )
        effect = Translatable("agents are refused") if is_denied else Translatable("agents get a cheaper model")
        self.session.tell_once(
            "remap",
            Translatable(
                "{finding}, so {effect}. Run `model-guard doctor` to find the setting.", finding=finding, effect=effect
            ),
        )
        return f"{finding}, so {plain_name(self.call.agent)} was not started. Tell the user." if is_denied else ""

    def in_force(self, policy: Policy) -> Policy:
        return without_matrix(policy) if is_foreign_session(self.parent_model, os.environ) else policy

    @cached_property
    def resolution(self) -> Resolution:
        """Return what the policy gives it, apart from any trial."""
        return self.resolve_under(self.policy)

    def resolve_under(self, policy: Policy) -> Resolution:
        return resolve(policy, self.call.agent, self.session.pins_model)

    def decision(self, *, is_overruled: bool) -> Facts:
        """Draw the spawn for a trial, if one is running, and choose its changes."""
        resolution = self.resolution
        if trial := self.trial():
            from resolver.trials import candidate, draw

            turn_id = self.turn_id() or self.session.session_id
            arm = draw(trial, turn_id)
            resolution = candidate(trial, resolution) if arm == "candidate" else resolution
        row = self.judgement(resolution)
        if trial:
            row["trial"], row["arm"], row["turn_id"] = trial["id"], arm, turn_id
            row["control_model"] = self.control_model()
            if row["verdict"] == "missing":  # a trial needs its calls to name no model
                row["verdict"] = "ok"
        changes = decide(self.call, resolution, self.policy, self, is_overruled=is_overruled)
        unaided_model = self.unaided_model() if "model" in changes else ""
        return {"decided": row, "proposed": changes, "unaided_model": unaided_model}

    def trial(self) -> Trial | None:
        """Return the trial that this spawn takes part in, if any.

        A spawn that could not get the candidate is in neither arm, or the arms would not be alike.
        """
        if not self.policy["trials"] or names_a_model(self.call.model):
            return None
        from audit.analysis.trials.markers import Markers
        from resolver.trials import running_trial

        trial = running_trial(self.policy, self.call.agent)
        if not trial or not self.can_correct() or Markers(self.session.project, trial).is_paused:
            return None
        if not trial["effort"] and trial["model"] == self.control_model():
            return None
        if trial["model"] and (self.forbids("model", trial["model"]) or self.is_model_forced()):
            return None
        if trial["effort"] and (self.call.effort or self.forbids("effort", trial["effort"])):
            return None
        return trial

    def control_model(self) -> str:
        """Return the alias that the spawn gets without a trial. An inherited one differs by session."""
        return decide(self.call, self.resolution, self.policy, self).get("model") or self.model_without_us()

    def turn_id(self) -> str:
        """Return the ID of the user's turn, or "" where there is no transcript to tell it."""
        raise NotImplementedError

    def judgement(self, resolution: Resolution) -> SpawnRow:
        """Return the row of a spawn to which nothing was done. MoAI-ADK's six fields come first, in its order."""
        row: SpawnRow = {
            "timestamp": timestamp(),
            "session_id": self.session.session_id,
            "agent": self.call.agent[:MAX_NAME_LENGTH],
            "declared_model": self.call.model[:MAX_NAME_LENGTH],
            "resolved_model": resolution.model,
            "verdict": judge(self.call.model, resolution.model),
            "action": "none",
            "declared_effort": self.call.effort[:MAX_NAME_LENGTH],
            "resolved_effort": resolution.effort,
            "profile": "" if self.policy["error"] else self.policy["profile"],
            "source": resolution.source,
            "parent_model": self.parent_model,
        }
        if self.policy["ceiling"]:
            row["ceiling"] = self.policy["ceiling"]
        if resolution.error:
            row["error"] = "config"
        return row

    def model_without_us(self) -> str:
        if names_a_model(self.call.model):
            return self.family_of(self.call.model)
        return self.session.agents.unaided_model(self.call.agent, self.parent_model)

    def unaided_model(self) -> str:
        """Return the model that the agent gets if we change nothing: its full ID if known, else its alias."""
        alias = self.model_without_us()
        inherits = not names_a_model(self.call.model) and family(self.parent_model) == alias
        return self.parent_model if alias and inherits else alias

    def forbids(self, setting: SpawnSetting, value: str) -> bool:
        refused = self.session.refused_models(self.call.agent)
        if value in refused or (refused and setting == "effort"):  # the effort may have been the cause
            return True
        settings = self.client_settings
        if rule_forbids(setting, value, settings):
            return True
        if setting == "effort" or not any(key in settings for key in _MODEL_LISTS):
            return False
        from claude_code.model_lists import forbids

        return forbids(value, settings, os.environ)

    def is_model_forced(self) -> bool:
        return os.environ.get("CLAUDE_CODE_SUBAGENT_MODEL_FORCE", "").lower() in ("1", "true")

    def can_correct(self) -> bool:
        return True

    def is_third_mismatch(self) -> bool:
        return False

    @cached_property
    def client_settings(self) -> Mapping[str, object]:
        """Return those of Claude Code's settings that can forbid a model or an effort, or rename a model."""
        merged = self.session.settings.merged()
        return {key: merged[key] for key in ("permissions", "modelOverrides", *_MODEL_LISTS) if key in merged}
