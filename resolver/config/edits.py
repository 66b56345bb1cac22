"""Which file an edit of the config goes to. Nothing is saved until every edit is known to work."""

from __future__ import annotations

from typing import TYPE_CHECKING

from claude_code.project import Project
from common import files
from common.cache import read_sources
from resolver.config.locations import LLM_FILE, WORKFLOW_FILE, config_file, config_files, own_config_files, user_config
from resolver.config.merge import build_policy
from resolver.config.yaml_edit import AgentName, Key, holds, with_value

if TYPE_CHECKING:
    from resolver.policy_data import Policy


class ConfigEdits:
    def __init__(self, project: Project, scope: str) -> None:
        self._project = project
        self._paths = [user_config()] if scope == "user" else own_config_files(project)
        self._is_for_user = scope == "user"
        self._sources = read_sources(config_files(project))
        self.changed: dict[str, bytes] = {}

    def set_profile(self, profile: str) -> str:
        return self.set(("llm", "profile"), profile)

    def set_switch(self, name: str, is_on: bool) -> str:
        return self.set(("workflow", "agent_model_guard", name), is_on)

    def set_override(self, agent: str, model: str, effort: str | None) -> str:
        key = _override(agent)
        path = self._file_for(key)
        self._change(path, (*key, "model"), model)
        self._change(path, (*key, "effort"), effort)
        return path

    def unset_override(self, agent: str) -> list[str]:
        """From each file of the scope, or a lower one's override would take over."""
        paths = self._holders(_override(agent))
        for path in paths:
            self._change(path, _override(agent), None)
        return paths

    def set(self, key: Key, value: object) -> str:
        """Returns the file that gets it."""
        path = self._file_for(key)
        self._change(path, key, value)
        return path

    def policy(self) -> Policy:
        """As it will be once these edits are saved."""
        sources = self._sources | self.changed
        return build_policy({path: sources[path] for path in config_files(self._project) if path in sources})

    def save(self) -> None:
        for path, content in self.changed.items():
            files.replace(path, content)

    def _holders(self, key: Key) -> list[str]:
        return [path for path in self._paths if holds(path, self._sources.get(path, b""), key)]

    def _file_for(self, key: Key) -> str:
        """The highest file that holds the key, else the one in which MoAI-ADK would keep it."""
        usual = config_file(self._project, LLM_FILE if key[0] == "llm" else WORKFLOW_FILE)
        return user_config() if self._is_for_user else [usual, *self._holders(key)][-1]

    def _change(self, path: str, key: Key, value: object) -> None:
        before = (self._sources | self.changed).get(path, b"")
        if (after := with_value(path, before, key, value)) != before:
            self.changed[path] = after


def _override(agent: str) -> Key:
    return "llm", "agent_overrides", AgentName(agent)
