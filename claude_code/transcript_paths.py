"""Where Claude Code keeps the transcripts of a session's agents."""

import os


def agent_id_of(path: str) -> str:
    """The ID in the name of an agent's transcript, or "" for any other file."""
    name = os.path.basename(path)
    return name[len("agent-") : -len(".jsonl")] if name.startswith("agent-") and name.endswith(".jsonl") else ""


def sidecar_path(transcript: str) -> str:
    """The metadata file beside an agent's transcript."""
    return transcript.removesuffix(".jsonl") + ".meta.json"


def agent_transcripts(session_transcript: str) -> dict[str, str]:
    """Agent ID to path. A workflow's agents are in folders further down."""
    paths = (os.path.join(folder, name) for folder, _, names in os.walk(_top(session_transcript)) for name in names)
    return {agent_id_of(path): path for path in paths if agent_id_of(path)} if session_transcript else {}


def agent_transcript(session_transcript: str, agent_id: str) -> str:
    """Where it is, or else where it will be: the client writes an agent's sidecar before its transcript."""
    usual = os.path.join(_top(session_transcript), f"agent-{agent_id}.jsonl")
    return usual if os.path.exists(usual) else agent_transcripts(session_transcript).get(agent_id, usual)


def _top(session_transcript: str) -> str:
    return os.path.join(session_transcript.removesuffix(".jsonl"), "subagents")
