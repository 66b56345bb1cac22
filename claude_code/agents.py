"""The agents that exist here: Claude Code's own, and those in files of the project, the user and plugins."""

from __future__ import annotations

import os

from claude_code.definitions import definition_files, frontmatter
from claude_code.names import INHERIT, agent_key, family, is_above
from claude_code.project import Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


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
    for prefix, path in definition_files(project, "agents"):
        fields = frontmatter(path)
        if name := fields.get("name", os.path.basename(path).removesuffix(".md") if prefix else ""):
            yield Agent(prefix + name, fields.get("model", ""), fields.get("effort", ""), path)
