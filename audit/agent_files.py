"""Where Claude Code keeps the transcripts of a session's agents."""

import os


def agent_id_of(path: str) -> str:
    """The ID in the name of an agent's transcript, or "" for any other file."""
    name = os.path.basename(path)
    return name[len("agent-") : -len(".jsonl")] if name.startswith("agent-") and name.endswith(".jsonl") else ""


def agent_transcripts(session_transcript: str) -> dict[str, str]:
    """Agent ID to path. A workflow's agents are in folders further down."""
    top = os.path.join(session_transcript.removesuffix(".jsonl"), "subagents")
    paths = (os.path.join(folder, name) for folder, _, names in os.walk(top) for name in names)
    return {agent_id_of(path): path for path in paths if agent_id_of(path)} if session_transcript else {}
