"""Find the available agents: the built-in ones, and those of the administrator, project, user and plugins.

A hook cannot afford to read those files, so it reads an index of them in the cache.
"""

import marshal
import os
import sys
from contextlib import suppress
from typing import Literal, TypedDict
from zlib import crc32

from claude_code.names import INHERIT, agent_key, is_above, overridden_model, running_family
from claude_code.project import Project, claude_folder
from claude_code.settings import ClientSettings
from common.cache import build_stamp, cache_folder
from common.files import read_bytes, replace, stamp_of

AgentSource = Literal["own", "plugin"]  # only a plugin's agents have a colon in their names


class Index(TypedDict):
    agents: dict[str, bytes]  # by key: name, model, effort, file and its stamp, marshalled until they are needed
    others: dict[str, str]  # the stamp of every other file and folder that was consulted, or would be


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
    """The agents of a project. Nothing is read until an agent is looked up."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._found: dict[str, Agent | None] = {}
        self._checked: dict[AgentSource, Index] = {}

    def all(self) -> list[Agent]:
        """Return every agent. This checks every file against the index, which also refreshes it for `find`."""
        entries = self._whole_index("own")["agents"] | self._whole_index("plugin")["agents"]
        built_in = [agent for key, agent in _BUILT_IN_BY_KEY.items() if key not in entries]
        return [*(_agent_from(entries[key]) for key in sorted(entries)), *built_in]

    def find(self, name: str) -> Agent | None:
        key = agent_key(name)
        if key not in self._found:
            origin: AgentSource = "plugin" if ":" in key else "own"
            # A hook asks about one agent. A caller with a second question has many, and checks all files once.
            index = self._whole_index(origin) if self._found else _load_index(self._project, origin, key)
            entry = index["agents"].get(key)
            self._found[key] = _agent_from(entry) if entry else _BUILT_IN_BY_KEY.get(key)
        return self._found[key]

    def pins_model(self, name: str) -> bool:
        agent = self.find(name)
        return bool(agent and agent.model)

    def unaided_model(self, name: str, parent_model: str) -> str:
        """Return the family that an agent runs on when its call names none, or "" where we cannot know."""
        agent = self.find(name)
        if agent is None:  # defined by a flag or an SDK, where it may pin anything
            return ""
        fallback = "" if agent.insists_on_inheriting else os.environ.get("CLAUDE_CODE_SUBAGENT_MODEL", "")
        if chosen := agent.model or fallback.replace(INHERIT, ""):
            return self._family_of(chosen)
        inherited = self._family_of(parent_model)
        return "opus" if agent is EXPLORE and is_above(inherited, "opus") else inherited  # it inherits up to opus

    def _family_of(self, model: str) -> str:
        """Return a model's family. The settings are read only if the name does not show it."""
        if known := running_family(model, os.environ):
            return known
        return running_family(overridden_model(model, ClientSettings(self._project).merged()), os.environ)

    def _whole_index(self, origin: AgentSource) -> Index:
        if origin not in self._checked:
            self._checked[origin] = _load_index(self._project, origin)
        return self._checked[origin]


def _load_index(project: Project, origin: AgentSource, key: str = "") -> Index:
    """Return an index that is up to date for the agent with this key, or for all agents if there is no key.

    It is marshalled, since `common.cache`'s JSON takes 2 ms for 500 agents.
    """
    code_folder = os.path.dirname(__file__)
    folders = (code_folder, project.start, project.checkout(), project.main, claude_folder())
    setting = ascii((sys.version, *folders, *map(os.environ.get, _PLUGIN_VARIABLES)))
    path = os.path.join(cache_folder(), f"agents-{origin}-{crc32(setting.encode()):08x}")
    build = build_stamp().encode()
    index: Index
    try:
        checksum, _, body = read_bytes(path).partition(b"\n")
        if int(checksum) == crc32(body, crc32(build)) and _is_current(index := marshal.loads(body), key):
            return index
    except (OSError, ValueError):
        pass
    index = _build_index(project, origin)
    body = marshal.dumps(index)  # type: ignore[arg-type]  # a TypedDict is a dict
    with suppress(OSError):  # without an index we are only slower
        replace(path, b"%d\n%s" % (crc32(body, crc32(build)), body), 0o600)
    return index


def _agent_from(entry: bytes) -> Agent:
    *fields, _file_stamp = marshal.loads(entry)
    return Agent(*fields)


def _is_current(index: Index, key: str) -> bool:
    """Return whether the index is up to date. For a known agent only its own file is checked, which saves milliseconds.

    An added or removed file shows in its folder's stamp. What is missed, until the next `all`, is another agent's
    `name` edited in place to be this one's.
    """
    if key in index["agents"]:
        entries = [index["agents"][key]]
    elif key in _BUILT_IN_BY_KEY:
        entries = []
    else:
        entries = list(index["agents"].values())
    stamps = index["others"] | {path: stamp for *_, path, stamp in map(marshal.loads, entries)}
    return all(stamp_of(path) == stamp for path, stamp in stamps.items())


def _build_index(project: Project, origin: AgentSource) -> Index:
    from claude_code.definitions import own_agents, plugin_agents

    stamps: dict[str, str] = {}
    agents: dict[str, bytes] = {}
    agent_files = set()
    find_agents = own_agents if origin == "own" else plugin_agents
    for name, fields, path in find_agents(project, lambda path: stamps.setdefault(path, stamp_of(path))):
        if agent_key(name) not in agents:
            entry = (name, fields.get("model", ""), fields.get("effort", "").lower(), path, stamps[path])
            agents[agent_key(name)] = marshal.dumps(entry)
            agent_files.add(path)
    return {"agents": agents, "others": {path: stamp for path, stamp in stamps.items() if path not in agent_files}}
