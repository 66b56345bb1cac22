"""Read the client's records of a workflow run, which are beside its agents' transcripts."""

import json
import os

from claude_code.transcript_paths import agent_id_of
from common.files import read_bytes

_JOURNAL = "journal.jsonl"


def workflow_run(agent_transcript: str) -> str:
    """Return the ID of the run that an agent belongs to, or "" if no workflow started it."""
    above, run = os.path.split(os.path.dirname(agent_transcript))
    return run if os.path.basename(above) == "workflows" else ""


def first_attempt(agent_transcript: str) -> str:
    """Return the ID of the agent that this one is a retry of, or "".

    The client restarts a stalled one under a new ID.
    """
    if not workflow_run(agent_transcript):
        return ""
    agent_id = agent_id_of(agent_transcript)
    first_by_task: dict[str, str] = {}
    for task, started_id in _starts(os.path.join(os.path.dirname(agent_transcript), _JOURNAL)):
        first = first_by_task.setdefault(task, started_id)
        if started_id == agent_id:
            return "" if first == agent_id else first
    return ""


def _starts(journal: str) -> list[tuple[str, str]]:
    """Return the task's key and the agent's ID, for each agent that was started."""
    try:
        lines = read_bytes(journal).splitlines()
    except OSError:
        return []
    starts = []
    for line in lines:
        if line.startswith(b'{"type":"started"'):
            try:
                row = json.loads(line)
                starts.append((str(row["key"]), str(row["agentId"])))
            except (ValueError, LookupError):
                continue
    return starts
