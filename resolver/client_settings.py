"""What Claude Code's own settings and environment say, where that bears on the policy."""

import json
import os
import re
import sys
from dataclasses import dataclass
from typing import Any

from resolver.files import read_bytes
from resolver.names import MODELS, family, remapped_aliases
from resolver.places import Project, claude_folder

SCOPES = ("local", "project", "user")  # the one that wins first

_MANAGED_FOLDERS = {"darwin": "/Library/Application Support/ClaudeCode", "win32": r"C:\Program Files\ClaudeCode"}
_ENVIRONMENT = "the environment"


def scope_folder(scope: str, project: Project) -> str:
    return claude_folder() if scope == "user" else os.path.join(project.root, ".claude")


def settings_path(scope: str, project: Project) -> str:
    return os.path.join(scope_folder(scope, project), "settings.local.json" if scope == "local" else "settings.json")


@dataclass(frozen=True)
class Overrule:
    """Something that outranks the policy, or changes what it means."""

    finding: str
    fix: str
    models: tuple[str, ...] = MODELS  # the resolved models that it touches
    is_fault: bool = True


class ClientSettings:
    """Forgiving: a file that does not parse says nothing, as it does to the client."""

    def __init__(self, project: Project) -> None:
        managed = os.path.join(_MANAGED_FOLDERS.get(sys.platform, "/etc/claude-code"), "managed-settings.json")
        self.files = {path: _read(path) for path in (managed, *(settings_path(scope, project) for scope in SCOPES))}
        self._variables = {name: (value, _ENVIRONMENT) for name, value in os.environ.items()}
        for path, settings in reversed(self.files.items()):
            self._variables |= {name: (str(value), path) for name, value in _section(settings, "env").items()}
        self.environment = {name: value for name, (value, _) in self._variables.items()}
        self.remaps = remapped_aliases(self.environment)

    def overrules(self) -> list[Overrule]:
        found = self._variable_overrules()
        for path, settings in self.files.items():
            found += _permission_overrules(path, _section(settings, "permissions"))
        lists = {
            path: s["availableModels"] for path, s in self.files.items() if isinstance(s.get("availableModels"), list)
        }
        available = {family(str(model)) for models in lists.values() for model in models}
        if lists and (missing := tuple(model for model in MODELS if model not in available)):
            finding = f"availableModels in {', '.join(lists)} lacks {', '.join(missing)}, so the client picks another."
            found.append(
                Overrule(finding, "Add the model to availableModels, or map the agent to a listed one.", missing)
            )
        return found

    def _variable_overrules(self) -> list[Overrule]:
        found = []
        if self.environment.get("CLAUDE_CODE_SUBAGENT_MODEL", "") not in ("", "inherit"):
            is_forced = self._is_on("CLAUDE_CODE_SUBAGENT_MODEL_FORCE")
            effect = (
                "is forced on every subagent" if is_forced else "is what an unpinned agent gets if no model is passed"
            )
            fix = (
                "Unset CLAUDE_CODE_SUBAGENT_MODEL_FORCE."
                if is_forced
                else "Unset it on clients up to 2.1.239, where it beats the call."
            )
            found.append(Overrule(f"{self._quote('CLAUDE_CODE_SUBAGENT_MODEL')} {effect}.", fix, is_fault=is_forced))
        elif self._is_on("CLAUDE_CODE_SUBAGENT_MODEL_FORCE"):
            finding = f"{self._quote('CLAUDE_CODE_SUBAGENT_MODEL_FORCE')} strips the model from every call."
            found.append(Overrule(finding, "Unset CLAUDE_CODE_SUBAGENT_MODEL_FORCE."))
        if self.environment.get("CLAUDE_CODE_EFFORT_LEVEL", "") not in ("", "auto"):
            finding = f"{self._quote('CLAUDE_CODE_EFFORT_LEVEL')} beats every effort in the policy."
            found.append(
                Overrule(finding, "Unset CLAUDE_CODE_EFFORT_LEVEL, and use /effort for the main conversation.")
            )
        for alias in self.remaps:
            finding = f"{self._quote(f'ANTHROPIC_DEFAULT_{alias.upper()}_MODEL')} is what {alias} means here."
            found.append(
                Overrule(finding, "Nothing, if that is meant: it counts as on policy.", (alias,), is_fault=False)
            )
        if self._is_on("CLAUDE_CODE_USE_BEDROCK") and (unmapped := tuple(m for m in MODELS if m not in self.remaps)):
            finding = f"On Bedrock an alias may fail unless it is mapped, and these are not: {', '.join(unmapped)}."
            found.append(Overrule(finding, "Set ANTHROPIC_DEFAULT_SONNET_MODEL and its kin.", unmapped, is_fault=False))
        return found

    def _is_on(self, name: str) -> bool:
        return self.environment.get(name, "").lower() in ("1", "true", "yes", "on")

    def _quote(self, name: str) -> str:
        value, origin = self._variables[name]
        return f"{name}={value} (from {origin})"


def _permission_overrules(path: str, permissions: dict[str, Any]) -> list[Overrule]:
    found = []
    for kind, effect in (("deny", "refuses"), ("ask", "stops to ask about")):
        for rule in rules if isinstance(rules := permissions.get(kind), list) else ():
            if match := re.fullmatch(r"(?:Agent|Task)\(\s*(model|effort)\s*:\s*(.*?)\s*\)", str(rule)):
                models = (family(match[2]),) if match[1] == "model" and family(match[2]) else MODELS
                finding = f"The {kind} rule {rule} in {path} {effect} such calls, rewritten ones too."
                found.append(Overrule(finding, f"Remove the rule, or give the agents another {match[1]}.", models))
    return found


def _read(path: str) -> dict[str, Any]:
    try:
        return dict(json.loads(read_bytes(path)))
    except (OSError, ValueError, TypeError, RecursionError):
        return {}


def _section(settings: dict[str, Any], name: str) -> dict[str, Any]:
    section = settings.get(name)
    return section if isinstance(section, dict) else {}
