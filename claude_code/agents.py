"""The agents that exist here: Claude Code's own, and those in files of the administrator, project, user and plugins.

A hook cannot afford to read those files, so it reads an index of them in the cache.
"""

from __future__ import annotations

import os
from zlib import crc32

from claude_code.names import INHERIT, agent_key, is_above, running_family
from claude_code.project import Project, claude_folder
from common.cache import cached

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal, TypedDict

    Origin = Literal["own", "plugin"]  # only a plugin's agents have a colon in their names

    class Index(TypedDict):
        agents: dict[str, list[str]]  # by key: name, model, effort, file and the file's stamp
        others: dict[str, str]  # the stamp of every other file and folder that was consulted, or would be


_INDEX_CODE = tuple(f"claude_code/{name}.py" for name in ("agents", "definitions", "frontmatter", "plugins"))
_PLUGIN_VARIABLES = ("CLAUDE_CODE_PLUGIN_CACHE_DIR", "CLAUDE_CODE_PLUGIN_DIRS")


class Agent:
    """An agent, with the model and effort that its definition pins."""

    def __init__(self, name: str, model: str = "", effort: str = "", path: str = "") -> None:
        self.name = name
        self.insists_on_inheriting = model.lower() == INHERIT
        self.model = "" if self.insists_on_inheriting else model
        self.effort = effort
        self.path = path


EXPLORE = Agent("Explore")
WORKFLOW_AGENT = Agent("workflow-subagent")
BUILT_IN = (
    EXPLORE,
    Agent("Plan"),
    Agent("general-purpose"),
    Agent("claude"),
    Agent("statusline-setup", "sonnet"),
    Agent("claude-code-guide", "haiku"),
    WORKFLOW_AGENT,
)
_BUILT_IN_BY_KEY = {agent_key(agent.name): agent for agent in BUILT_IN}


class Agents:
    """The agents of a project. Nothing is read until it is asked."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._found: dict[str, Agent | None] = {}
        self._checked: dict[Origin, Index] = {}

    def all(self) -> list[Agent]:
        """Checks every file against the index, and so leaves that fresh for `find`."""
        entries = self._whole_index("own")["agents"] | self._whole_index("plugin")["agents"]
        built_in = [agent for key, agent in _BUILT_IN_BY_KEY.items() if key not in entries]
        return [*(_agent_from(entries[key]) for key in sorted(entries)), *built_in]

    def find(self, name: str) -> Agent | None:
        key = agent_key(name)
        if key not in self._found:
            origin: Origin = "plugin" if ":" in key else "own"
            # A hook asks about one agent. A caller with a second question has many, and checks all files once.
            index = self._whole_index(origin) if self._found else _load_index(self._project, origin, key)
            entry = index["agents"].get(key)
            self._found[key] = _agent_from(entry) if entry else _BUILT_IN_BY_KEY.get(key)
        return self._found[key]

    def pins_model(self, name: str) -> bool:
        agent = self.find(name)
        return bool(agent and agent.model)

    def unaided_model(self, name: str, parent_model: str) -> str:
        """The family that an agent runs on when its call names none, or "" where we cannot know."""
        agent = self.find(name)
        if agent is None:  # defined by a flag or an SDK, where it may pin anything
            return ""
        fallback = "" if agent.insists_on_inheriting else os.environ.get("CLAUDE_CODE_SUBAGENT_MODEL", "")
        if chosen := agent.model or fallback.replace(INHERIT, ""):
            return running_family(chosen, os.environ)
        inherited = running_family(parent_model, os.environ)
        return "opus" if agent is EXPLORE and is_above(inherited, "opus") else inherited  # it inherits up to opus

    def _whole_index(self, origin: Origin) -> Index:
        if origin not in self._checked:
            self._checked[origin] = _load_index(self._project, origin)
        return self._checked[origin]


def _load_index(project: Project, origin: Origin, key: str = "") -> Index:
    """An index that is current for the agent with this key, or without one for all of them."""
    folders = (project.start, project.checkout(), project.main, claude_folder())
    setting = (*folders, *map(os.environ.get, _PLUGIN_VARIABLES))
    index: Index = cached(
        f"agents-{origin}-{crc32(ascii(setting).encode()):08x}",
        [],
        lambda _sources: _build_index(project, origin),
        code=_INDEX_CODE,
        is_current=lambda stored: _is_current(stored, key),
    )
    return index


def _agent_from(entry: list[str]) -> Agent:
    *fields, _file_stamp = entry
    return Agent(*fields)


def _is_current(index: Index, key: str) -> bool:
    """For an agent that exists, the other agents' files go unchecked, since 500 of them take 2 ms.

    An added or removed file shows in its folder's stamp. What is missed, until the next `all`, is another agent's
    `name` edited in place to be this one's.
    """
    entries = list(index["agents"].values())
    if key in index["agents"]:
        entries = [index["agents"][key]]
    elif key in _BUILT_IN_BY_KEY:
        entries = []
    stamps = index["others"] | {path: stamp for *_, path, stamp in entries}
    return all(_stamp(path) == stamp for path, stamp in stamps.items())


def _build_index(project: Project, origin: Origin) -> Index:
    from claude_code.definitions import own_agents, plugin_agents

    stamps: dict[str, str] = {}
    agents: dict[str, list[str]] = {}
    find_agents = own_agents if origin == "own" else plugin_agents
    for name, fields, path in find_agents(project, lambda path: stamps.setdefault(path, _stamp(path))):
        entry = [name, fields.get("model", ""), fields.get("effort", "").lower(), path, stamps[path]]
        agents.setdefault(agent_key(name), entry)
    for *_, path, _ in agents.values():
        stamps.pop(path, None)
    return {"agents": agents, "others": stamps}


def _stamp(path: str) -> str:
    """Changes whenever the file or folder does. "" where there is none."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
