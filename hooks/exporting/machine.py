"""Describe this machine for an export, without any path or any text from a config file."""

import os
import re
from contextlib import suppress
from datetime import timedelta

import msgspec

from audit.history import History, Machine
from audit.journal import journal_path
from claude_code.project import Project
from claude_code.transcript_paths import session_of
from claude_code.versions import dotted, parse_version
from common.files import reading
from common.version import VERSION
from hooks import evidence
from resolver.config.locations import layer_kind, managed_config
from resolver.policy import load_policy
from resolver.policy_data import Limit, Problem

_TAIL_BYTES = 1 << 18


def machine_of(history: History) -> list[Machine]:
    """Return the row for the latest session that ran here, or none if nothing is left to tell how that was guarded."""
    own = [run for run in (*history.runs, *history.main) if run.transcript]
    if not own:
        return []
    last = max(own, key=lambda run: run.timestamp + timedelta(seconds=run.seconds))
    transcript = session_of(last.transcript)
    if not any(map(os.path.exists, (last.transcript, journal_path(last.session_id)))):
        return []
    project = Project(last.project_folder)
    policy, seen = load_policy(project), evidence.observations(project, last.session_id)
    client = parse_version(next((each.client for each in reversed(seen) if each.client), "") or _client_in(transcript))
    machine = Machine(
        timestamp=last.timestamp + timedelta(seconds=last.seconds),
        project=last.project,
        session_id=last.session_id,
        version=VERSION,
        client_version=dotted(client) if client else "",
        mod=seen[-1].state if seen else "no mod",
        managed=os.path.exists(managed_config()),
        ceiling=policy["enforced_ceiling"],
        limits=", ".join(map(_limit, policy["limits"])),
        config_errors=", ".join(dict.fromkeys(map(_place, policy["problems"]))),
    )
    return [machine]


def _limit(limit: Limit) -> str:
    return f"{limit['agent']} {limit['key']}={limit['value']:g}".lstrip()


def _place(problem: Problem) -> str:
    """Return a problem's layer, file name and line. Its message can quote the file."""
    path = re.sub(r":\d+$", "", problem["place"])
    return f"{layer_kind(path)} {os.path.basename(problem['place'])}"


def _client_in(transcript: str) -> str:
    """Return the version on a transcript's last rows, for a session in which the mod could not report it."""
    with suppress(OSError), reading(transcript) as file:
        file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
        for line in reversed(file.readlines()):
            with suppress(ValueError, LookupError, TypeError):
                return str(msgspec.json.decode(line)["version"])
    return ""
