"""The agents that exist here: Claude Code's own, and those in files of the project, the user and plugins."""

from __future__ import annotations

import json
import os
from os.path import join

from resolver.files import read_bytes
from resolver.names import INHERIT, agent_key, family, is_above
from resolver.places import Project, claude_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_FRONTMATTER_BYTES = 32 * 1024


class Agent:
    """An agent, with the model and effort that its definition pins."""

    def __init__(self, name: str, model: str = "", effort: str = "", path: str = "") -> None:
        self.name = name
        self.model = "" if model.lower() == INHERIT else model
        self.insists_on_inheriting = model.lower() == INHERIT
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


class Agents:
    """Reads agent files only when it is first asked."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._by_key: dict[str, Agent] = {}

    def all(self) -> list[Agent]:
        if not self._by_key:
            for agent in (*_defined_agents(self._project), *BUILT_IN):
                self._by_key.setdefault(agent_key(agent.name), agent)
        return list(self._by_key.values())

    def find(self, name: str) -> Agent | None:
        self.all()
        return self._by_key.get(agent_key(name))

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
            return family(chosen)
        inherited = family(parent_model)
        return "opus" if agent is EXPLORE and is_above(inherited, "opus") else inherited  # it inherits up to opus


def _defined_agents(project: Project) -> Iterator[Agent]:
    """In order of precedence."""
    folders = [join(folder, ".claude") for folder in dict.fromkeys((project.start, project.root, project.main))]
    for folder in (*folders, claude_folder()):
        yield from _agents_in(join(folder, "agents"))
    for plugin, folder in installed_plugins(project):
        yield from _agents_in(join(folder, "agents"), plugin)


def installed_plugins(project: Project) -> list[tuple[str, str]]:
    """The name and folder of each plugin that applies to the project."""
    try:
        registry = json.loads(read_bytes(join(claude_folder(), "plugins", "installed_plugins.json")))
        return [
            (plugin.partition("@")[0], install["installPath"])
            for plugin, installs in registry["plugins"].items()
            for install in installs
            if install.get("projectPath") in (None, project.start, project.root, project.main)
        ]
    except (OSError, ValueError, LookupError, TypeError, AttributeError):  # the client's file, in a shape of its own
        return []


def _agents_in(top: str, plugin: str = "") -> Iterator[Agent]:
    visited = set()
    for folder, subfolders, names in os.walk(top, followlinks=True):
        visited.add(os.path.realpath(folder))
        subfolders[:] = sorted(name for name in subfolders if os.path.realpath(join(folder, name)) not in visited)
        prefix = [plugin, *folder.removeprefix(top).split(os.sep)[1:]] if plugin else []
        for file_name in sorted(name for name in names if name.endswith(".md")):
            path = join(folder, file_name)
            fields = _frontmatter(path)
            if name := fields.get("name", file_name.removesuffix(".md") if plugin else ""):
                yield Agent(":".join([*prefix, name]), fields.get("model", ""), fields.get("effort", ""), path)


def _frontmatter(path: str) -> dict[str, str]:
    """Top-level fields, line by line: the client accepts frontmatter that is not valid YAML."""
    try:
        first, *lines = read_bytes(path, _FRONTMATTER_BYTES).decode("utf-8-sig", "replace").split("\n")
    except OSError:
        return {}
    fields = {}
    for line in lines if first.strip() == "---" else ():
        if line.rstrip() == "---":
            break
        key, _, value = line.partition(":")
        fields[key.rstrip()] = value.partition(" #")[0].strip().strip("\"'")
    return fields
