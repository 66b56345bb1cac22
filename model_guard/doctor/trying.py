"""Test the mod by running it on the installed client.

The session gets no prompt, so it calls no model. It loads no settings of the user's or the project's, so none of their
hooks, plugins or MCP servers start. Managed settings apply, as they always do.
"""

import json
import os
import shutil
import subprocess
import uuid
from contextlib import suppress
from typing import NamedTuple

from audit.journal import journal_path
from claude_code.project import Project
from hooks import evidence
from hooks.mod_variables import OUTAGE_VARIABLE, SERVED_VARIABLE
from model_guard.install.plugin import PLUGIN

_SECONDS = 60
_GREETING = {"type": "control_request", "request_id": "1", "request": {"subtype": "initialize"}}
_OF_THE_CALLERS_SESSION = (SERVED_VARIABLE, OUTAGE_VARIABLE, "CLAUDECODE", "CLAUDE_CODE_SESSION_ID")


class Try(NamedTuple):
    is_served: bool
    is_loaded: bool


def try_the_mod(project: Project) -> Try | None:
    """Run an empty session to test the mod. Return None if there is no `claude`."""
    client = shutil.which("claude")
    if not client:
        return None
    session_id = str(uuid.uuid4())
    output = _run_an_empty_session(client, project, session_id)
    is_served = any(seen.state == "served" for seen in evidence.observations(project, session_id))
    with suppress(OSError):
        os.unlink(journal_path(session_id))
    return Try(is_served, is_loaded=is_served or b"Model Guard did not answer" in output)


def _run_an_empty_session(client: str, project: Project, session_id: str) -> bytes:
    command = [client, "--print", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json"]
    command += ["--session-id", session_id, "--no-session-persistence", "--strict-mcp-config", "--setting-sources", ""]
    command += ["--settings", json.dumps({"enabledPlugins": {PLUGIN: True}})]
    environment = {name: value for name, value in os.environ.items() if name not in _OF_THE_CALLERS_SESSION}
    try:
        done = subprocess.run(
            command,
            input=json.dumps(_GREETING).encode() + b"\n",
            cwd=project.start,
            env=environment | {"AGENT_MODEL_GUARD_TRY": "1"},
            capture_output=True,
            timeout=_SECONDS,
            check=False,
        )
    except (OSError, subprocess.SubprocessError):
        return b""
    return done.stdout
