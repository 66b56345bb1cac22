"""Find the permission rules that deny a model or an effort."""

from __future__ import annotations

import re
from collections.abc import Mapping

from claude_code.names import family


def rule_forbids(setting: str, value: str, settings: Mapping[str, object]) -> bool:
    """Return whether a rule such as `Agent(model:sonnet)` denies, or asks about, a call with that model or effort."""
    permissions = settings.get("permissions")
    if not isinstance(permissions, dict):
        return False
    lists = (permissions.get(kind) for kind in ("deny", "ask"))
    rules = (str(rule) for rules in lists if isinstance(rules, list) for rule in rules)
    return any(_covers(rule, setting, value) for rule in rules)


def _covers(rule: str, setting: str, value: str) -> bool:
    tool, _, condition = rule.strip().removesuffix(")").partition("(")
    key, _, pattern = condition.partition(":")
    if tool not in ("Agent", "Task") or key.strip() != setting:
        return False
    pattern = pattern.strip().lower()
    return family(pattern) == value or bool(re.fullmatch(re.escape(pattern).replace(r"\*", ".*"), value))
