"""Judging a spawn and putting it into a row, however it was started."""

from __future__ import annotations

import os
from functools import cached_property

from claude_code.names import MAX_NAME_LENGTH, family, running_family
from claude_code.permissions import rule_forbids
from common.jsonl import timestamp
from resolver.resolution import resolve
from resolver.verdicts import decide, names_a_model

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from hooks.events.context import Context
    from hooks.session import SpawnRow
    from resolver.policy_data import Policy
    from resolver.resolution import Resolution
    from resolver.verdicts import Call, Changes, Decision, Setting

_MODEL_LISTS = ("availableModels", "deniedModels")


class Spawn:
    """A spawn in its circumstances. The hook and the mod each add what only they know."""

    def __init__(self, context: Context, call: Call, parent_model: str) -> None:
        self.context = context
        self.call = call
        self.parent_model = parent_model
        self.policy = context.policy

    @cached_property
    def resolution(self) -> Resolution:
        return self.resolve_under(self.policy)

    def resolve_under(self, policy: Policy) -> Resolution:
        return resolve(policy, self.call.agent, self.context.agents.pins_model)

    def decide(self) -> Decision:
        return decide(self.call, self.resolution, self.policy, self)

    def model_without_us(self) -> str:
        if names_a_model(self.call.model):
            return running_family(self.call.model, os.environ)
        return self.context.agents.unaided_model(self.call.agent, self.parent_model)

    def forbids(self, setting: Setting, value: str) -> bool:
        refused_models = self.context.state.refused_models(self.call.agent)
        if value in refused_models or (refused_models and setting == "effort"):  # the effort may have been the cause
            return True
        settings = self.client_settings
        if rule_forbids(setting, value, settings):
            return True
        if setting == "effort" or not any(key in settings for key in _MODEL_LISTS):
            return False
        from claude_code.model_lists import forbids

        return forbids(value, settings, os.environ)

    def can_correct(self) -> bool:
        return True

    def is_third_mismatch(self) -> bool:
        return False

    @cached_property
    def client_settings(self) -> Mapping[str, object]:
        """Those of Claude Code's settings that can forbid a model or an effort."""
        from claude_code.settings import ClientSettings

        merged = ClientSettings(self.context.project).merged()
        return {key: merged[key] for key in ("permissions", *_MODEL_LISTS) if key in merged}

    def row(self, decision: Decision) -> SpawnRow:
        """MoAI-ADK's six fields come first, in its order."""
        row: SpawnRow = {
            "timestamp": timestamp(),
            "session_id": self.context.session_id,
            "agent": self.call.agent[:MAX_NAME_LENGTH],
            "declared_model": self.call.model[:MAX_NAME_LENGTH],
            "resolved_model": self.resolution.model,
            "verdict": decision.verdict,
            "action": decision.action,
            "declared_effort": self.call.effort[:MAX_NAME_LENGTH],
            "resolved_effort": self.resolution.effort,
            "profile": "" if self.policy["fault"] else self.policy["profile"],
            "source": self.resolution.source,
            "parent_model": self.parent_model,
        }
        if self.policy["ceiling"]:
            row["ceiling"] = self.policy["ceiling"]
        if self.resolution.fault:
            row["error"] = "config"
        return row

    def unaided_model(self) -> str:
        """The model that the agent gets if we change nothing: its full ID where that is known, else its alias."""
        alias = self.model_without_us()
        inherits = not names_a_model(self.call.model) and family(self.parent_model) == alias
        return self.parent_model if alias and inherits else alias


def with_changes(row: SpawnRow, changes: Changes, unaided_model: str) -> SpawnRow:
    """The row of a spawn to which these changes were really made."""
    changed = row.copy()
    if changes:
        changed["action"] = "injected"
    if "model" in changes:
        changed["injected_model"] = changes["model"]
    if "model" in changes and unaided_model:
        changed["unaided_model"] = unaided_model
    if "effort" in changes:
        changed["injected_effort"] = changes["effort"]
    return changed


def changes_in(row: SpawnRow) -> Changes:
    changes: Changes = {"model": row.get("injected_model", ""), "effort": row.get("injected_effort", "")}
    return {setting: value for setting, value in changes.items() if value}
