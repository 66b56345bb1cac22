"""Locate the transcripts of sessions and their agents."""

import os

from claude_code.project import claude_folder
from common.files import read_object

_AGENTS_FOLDER = "subagents"


def projects_folder() -> str:
    return os.path.join(claude_folder(), "projects")


def known_project_folders() -> list[str]:
    """Return the folders that the client has been started in, which it remembers for longer than their transcripts."""
    top = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~")
    projects = read_object(os.path.join(top, ".claude.json")).get("projects")
    return list(filter(os.path.isdir, projects)) if isinstance(projects, dict) else []


def agent_id_of(path: str) -> str:
    """Return the ID in the name of an agent's transcript, or "" for any other file."""
    if not path.endswith(".jsonl"):
        return ""
    name = path.rpartition(os.sep)[2].rpartition("/")[2]
    return name[len("agent-") : -len(".jsonl")] if name.startswith("agent-") else ""


def session_of(transcript: str) -> str:
    """Return the transcript of the session that an agent's transcript belongs to. Any other path is unchanged."""
    folder, is_inside, _ = transcript.rpartition(f"{os.sep}{_AGENTS_FOLDER}{os.sep}")
    return f"{folder}.jsonl" if is_inside and agent_id_of(transcript) else transcript


def sidecar_path(transcript: str) -> str:
    """Return the metadata file beside an agent's transcript."""
    return transcript.removesuffix(".jsonl") + ".meta.json"


def agent_transcripts(session_transcript: str) -> dict[str, str]:
    """Map each agent's ID to its transcript. A workflow's agents are in subfolders."""
    found = {}
    for folder, _, names in os.walk(_top(session_transcript)) if session_transcript else ():
        for name in names:
            if agent_id := agent_id_of(name):
                found[agent_id] = f"{folder}{os.sep}{name}"
    return found


def agent_transcript(session_transcript: str, agent_id: str) -> str:
    """Return the path of an agent's transcript, even if only its sidecar has been written so far."""
    name = f"agent-{agent_id}.jsonl"
    usual = os.path.join(_top(session_transcript), name)
    workflows = os.path.join(_top(session_transcript), "workflows")
    if _is_begun(usual) or not os.path.isdir(workflows):
        return usual
    return next(filter(_is_begun, (os.path.join(workflows, run, name) for run in os.listdir(workflows))), usual)


def find_session_transcripts(session_id: str) -> list[str]:
    """Return the transcripts of a session with agents, in any project. Entering a worktree moves a session."""
    return [f"{stem}.jsonl" for stem in _possible_stems(session_id) if os.path.isdir(stem)]


def find_main_transcripts(session_id: str) -> list[str]:
    return [path for stem in _possible_stems(session_id) if os.path.isfile(path := f"{stem}.jsonl")]


def find_agent_transcripts(session_id: str, agent_id: str) -> list[str]:
    """Return the agent's transcripts that exist, or whose sidecar does."""
    paths = (agent_transcript(session, agent_id) for session in find_session_transcripts(session_id))
    return list(filter(_is_begun, paths))


def _possible_stems(session_id: str) -> list[str]:
    top = projects_folder()
    projects = os.listdir(top) if session_id and os.path.isdir(top) else []
    return [os.path.join(top, project, session_id) for project in projects]


def _is_begun(transcript: str) -> bool:
    return os.path.exists(transcript) or os.path.exists(sidecar_path(transcript))


def _top(session_transcript: str) -> str:
    return os.path.join(session_transcript.removesuffix(".jsonl"), _AGENTS_FOLDER)
