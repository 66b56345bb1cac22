"""Choose the file for each config edit. Nothing is saved until every edit is known to work."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import date
from pathlib import Path
from typing import NamedTuple

from claude_code.names import INHERIT, is_glob
from claude_code.project import Project
from common import files
from common.cache import cache_folder, read_sources
from common.errors import UserError
from common.i18n import Translatable
from resolver.config.last_valid import layers_in_effect
from resolver.config.layer import Layer
from resolver.config.locations import (
    LLM_FILE,
    PROJECT_FILE,
    WORKFLOW_FILE,
    config_file,
    config_files,
    layer_kind,
    own_config_files,
    user_config,
)
from resolver.config.merge import build_policy
from resolver.config.yaml_edit import AgentName, Key, contains, with_value
from resolver.config.yaml_file import parse
from resolver.policy_data import Policy
from resolver.profiles import EVERY_PROFILE, PROFILES

CEILING: Key = ("llm", "ceiling")
_PROFILE: Key = ("llm", "profile")
_LOCK_SECONDS = 60


class _Change(NamedTuple):
    path: str
    key: Key
    value: object  # None removes the key


class ConfigEdits:
    """Edits to the user's file, or to the project's. Each `set` method returns the file that gets the value.

    What MoAI-ADK understands goes where MoAI-ADK would keep it, and the rest goes to model-guard.yaml.
    """

    def __init__(self, project: Project, scope: str) -> None:
        self.project = project
        self._is_for_user = scope == "user"
        self._own_file = self._in_scope(PROJECT_FILE)  # in the home folder, this is the user's
        of_scope = [self._own_file] if self._is_for_user else [self._own_file, *own_config_files(project)]
        self._paths = [path for path in config_files(project) if path in of_scope]
        self._sources = read_sources(config_files(project))
        self._changes: list[_Change] = []
        self.changed: dict[str, bytes] = {}

    def set(self, key: Key, value: object) -> str:
        """Set a key in the highest file that contains it, or else in model-guard.yaml."""
        return self._change(self._file_for(key, PROJECT_FILE), key, value)

    def unset(self, key: Key) -> list[str]:
        """Remove a key from every file of the scope, so that no lower file takes over. Return those files."""
        return [self._change(path, key, None) for path in self._files_with_key(key)]

    def set_profile(self, profile: str) -> str:
        return self._change(self._file_for(_PROFILE, self._file_for_new_rules()), _PROFILE, profile)

    def set_switch(self, name: str, is_on: bool) -> str:
        key = ("workflow", "agent_model_guard", name)
        if not self._has_moai():
            return self._change(self._file_for(key, WORKFLOW_FILE), key, is_on)
        # `moai update` strips the switches from its own file. Its older guard may be blocking on the one there.
        if name == "enabled" and not is_on and self._in_scope(WORKFLOW_FILE) in self._files_with_key(key):
            self._change(self._in_scope(WORKFLOW_FILE), key, is_on)
        return self._change(self._own_file, key, is_on)

    def set_override(
        self, agent: str, model: str, effort: str | None, until: date | None = None, reason: str | None = None
    ) -> str:
        """Set the override for an agent or a glob."""
        key = _override_key(agent)
        path = self._file_for(key, PROJECT_FILE if is_glob(agent) else self._file_for_new_rules())
        is_switched_off = Layer(path, self._content(path)).overrides_off_at
        if until or reason or is_switched_off or (not effort and self._is_set_below(path, (*key, "effort"))):
            path = self._own_file
        return self._write_cell(path, key, model=model, effort=effort, until=until, reason=reason)

    def unset_override(self, agent: str) -> list[str]:
        return self.unset(_override_key(agent))

    def set_cell(self, profile: str, agent: str, model: str, effort: str | None) -> str:
        """Give an agent a cell in one profile's column."""
        # A new `high` column would put a `max` column of the same file out of use.
        has_max, has_high = (self._contains(self._own_file, ("llm", "profiles", name)) for name in ("max", "high"))
        column = "max" if profile == "high" and has_max and not has_high else profile
        key = _cell_key(column, agent)
        if effort and not self._contains(self._own_file, key):
            return self._change(self._own_file, key, {"model": model, "effort": effort})
        return self._write_cell(self._own_file, key, model=model, effort=effort)

    def unset_cells(self, agent: str) -> list[str]:
        """Remove an agent's or a glob's cell from every column."""
        columns = (*PROFILES, "max", EVERY_PROFILE)
        return list(dict.fromkeys(path for column in columns for path in self.unset(_cell_key(column, agent))))

    def set_limit(self, key: Key, value: float) -> str:
        return self._change(self._own_file, ("limits", *key), value)

    def unset_limit(self, key: Key) -> list[str]:
        is_set = self._contains(self._own_file, ("limits", *key))
        return [self._change(self._own_file, ("limits", *key), None)] if is_set else []

    def start_trial(self, agent: str, model: str, effort: str, share: float, started: str) -> str:
        """Replace any earlier trial of the agent in this scope. `model` or `effort` may be ""."""
        figure = int(share) if share == int(share) else share
        settings = {"model": model, "effort": effort, "share": figure, "started": started, "ended": ""}
        for name, value in settings.items():
            self._change(self._own_file, (*_trial_key(agent), name), value or None)
        return self._own_file

    def end_trial(self, agent: str, why: str) -> list[str]:
        """Mark a trial as ended, which keeps its results visible. Return the files that contain it."""
        key = _trial_key(agent)
        return [self._change(path, (*key, "ended"), why) for path in self._files_with_key(key)]

    def policy(self, profile: str = "") -> Policy:
        """Return the policy as it will be once these edits are saved."""
        sources = self._sources | self.changed
        return build_policy({path: sources[path] for path in config_files(self.project) if path in sources}, profile)

    def starts_project_policy(self) -> bool:
        """Return whether these edits give the project its first policy file."""
        is_first = not any(path in self._sources for path in self._paths)
        return is_first and any(layer_kind(path) == "project" for path in self.changed)

    def save(self) -> None:
        """Apply the edits again to the current files and save them, since another command may have saved meanwhile."""
        if not self.changed:
            return
        with _one_at_a_time():
            self._sources = read_sources(config_files(self.project))
            self.changed = {}
            for change in self._changes:
                self._apply(change)
            for path, content in self.changed.items():
                files.replace(path, content)
            layers_in_effect(list(self.changed), dict(self.changed))  # so that the very next typo loses none of it

    def _write_cell(
        self,
        path: str,
        key: Key,
        *,
        model: str,
        effort: str | None,
        until: date | None = None,
        reason: str | None = None,
    ) -> str:
        """Replace a whole cell: nothing is left of the old one, and no lower layer's effort shows through."""
        if not effort and self._is_set_below(path, (*key, "effort")):
            effort = INHERIT
        for name, value in {"model": model, "effort": effort, "until": until, "reason": reason}.items():
            self._change(path, (*key, name), value)
        return path

    def _in_scope(self, name: str) -> str:
        return user_config() if self._is_for_user else config_file(self.project, name)

    def _file_for(self, key: Key, usual: str) -> str:
        """Return the highest file that contains the key, or else the usual one."""
        files_with_key = self._files_with_key(key)
        return files_with_key[-1] if files_with_key else self._in_scope(usual)

    def _file_for_new_rules(self) -> str:
        """Return llm.yaml, unless MoAI-ADK stores no profile there.

        Such versions delete profiles and overrides from it.
        """
        is_unsafe = self._has_moai() and not self._contains(self._in_scope(LLM_FILE), _PROFILE)
        return PROJECT_FILE if is_unsafe else LLM_FILE

    def _files_with_key(self, key: Key) -> list[str]:
        return [path for path in self._paths if self._contains(path, key)]

    def _contains(self, path: str, key: Key) -> bool:
        return contains(path, self._content(path), key)

    def _is_set_below(self, path: str, key: Key) -> bool:
        layers = config_files(self.project)
        return any(self._contains(lower, key) for lower in layers[: layers.index(path)])

    def _has_moai(self) -> bool:
        """Return whether MoAI-ADK manages this project's `.moai`. We write only two files and our own keys there."""
        if self._is_for_user:
            return False
        workflow_file = Path(self._in_scope(WORKFLOW_FILE))
        sections = {path.name for path in workflow_file.parent.glob("*.yaml")}
        workflow = parse(str(workflow_file), self._content(str(workflow_file))).get("workflow")
        keys = {entry.name.lower() for entry in workflow.children}
        return bool(sections - {"llm.yaml", "workflow.yaml"} or keys - {"agent_model_guard"})

    def _content(self, path: str) -> bytes | OSError:
        return self.changed.get(path, self._sources.get(path, b""))

    def _change(self, path: str, key: Key, value: object) -> str:
        if layer_kind(path) == "project":
            is_inherited = not Path(path).is_relative_to(self.project.root)
            files.refuse_link_outside(path, self.project.main if is_inherited else self.project.root)
        self._changes.append(_Change(path, key, value))
        self._apply(self._changes[-1])
        return path

    def _apply(self, change: _Change) -> None:
        before = self._content(change.path)
        after = with_value(change.path, before, change.key, change.value)
        if after != before:
            self.changed[change.path] = after


def _override_key(agent: str) -> Key:
    return _cell_key(EVERY_PROFILE, agent) if is_glob(agent) else ("llm", "agent_overrides", AgentName(agent))


def _trial_key(agent: str) -> Key:
    return "trials", AgentName(agent)


def _cell_key(column: str, agent: str) -> Key:
    return "llm", "profiles", column, AgentName(agent)


@contextmanager
def _one_at_a_time() -> Iterator[None]:
    """Take the lock that all of this user's editing commands share. It is in the cache, to keep projects clean."""
    from filelock import FileLock, Timeout

    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(os.path.join(cache_folder(), "edits.lock"), timeout=_LOCK_SECONDS))
        except Timeout as error:
            raise UserError(
                Translatable("Another command is still editing the config, so nothing was saved. Try again.")
            ) from error
        except OSError:  # a cache that cannot be written must not stop an edit
            pass
        yield
