"""Work out who chose a workflow agent's effort, which the client does not report."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping

from claude_code.names import bare_model
from claude_code.settings import ClientSettings
from common.files import read_bytes

_MODELS_DEFAULT = "medium"
_SCRIPT_BYTES = 1024 * 1024


def is_forced(environment: Mapping[str, str]) -> bool:
    return environment.get("CLAUDE_CODE_EFFORT_LEVEL", "").lower() not in ("", "auto", "unset")


def is_scripted(effort: str, script: str, usual_efforts: set[str]) -> bool:
    """Return whether a workflow may have asked for this effort. `script` is "" where it cannot be read."""
    runs_another_script = "workflow(" in script
    if script and "effort" not in script and not runs_another_script:
        return False
    is_named = re.search(rf"""effort["']?\s*[:=]\s*["'`]{re.escape(effort)}\b""", script)
    return bool(is_named) or effort not in usual_efforts


def usual_efforts(settings: ClientSettings, model: str) -> set[str]:
    """Return each effort that an agent on this model may get by default. The default varies by release."""
    efforts = {_MODELS_DEFAULT, os.environ.get("CLAUDE_CODE_SUBAGENT_EFFORT", "").lower()}
    for key in ("effortLevel", "maxEffortLevel"):
        efforts.update(settings.values(key, str).values())
    for by_model in settings.values("modelSettings", dict).values():
        for name, saved in by_model.items():
            if bare_model(name) in bare_model(model) and isinstance(saved, dict):
                efforts.add(str(saved.get("effortLevel")))
    return efforts


def workflow_script(session_transcript: str, run_id: str) -> str:
    """Return the copy that the client keeps of a run's script, or ""."""
    folder = os.path.join(session_transcript.removesuffix(".jsonl"), "workflows", "scripts")
    try:
        names = [name for name in os.listdir(folder) if run_id and name.endswith(f"{run_id}.js")]
        return read_bytes(os.path.join(folder, names[0]), _SCRIPT_BYTES).decode(errors="replace") if names else ""
    except OSError:
        return ""
