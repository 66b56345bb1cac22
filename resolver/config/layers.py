"""Merging the config layers into one validated policy. Hooks get the result from the cache."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from importlib.resources import files
from typing import TYPE_CHECKING

import yaml

from claude_code.names import MODELS, agent_key, is_glob
from resolver.config.schema import Cell, Llm, Switches, parse_profile
from resolver.config.sections import SectionReader, Setting
from resolver.config.yaml_file import ConfigError, Entry, parse
from resolver.profiles import PROFILES

if TYPE_CHECKING:
    from common.cache import Sources
    from resolver.policy import Policy, Problem, Rule

MATRIX: dict[str, dict[str, str]] = yaml.safe_load((files("resolver") / "matrix.yaml").read_bytes())
GROUPS = frozenset(row["group"] for row in MATRIX.values())


def build_policy(sources: Sources) -> Policy:
    layers = _Layers()
    for path, content in sources.items():
        layers.add(path, content)
    return layers.policy()


@dataclass
class _Cell:
    name: str = ""
    place: str = ""
    settings: dict[str, Setting] = field(default_factory=dict)

    def rule(self) -> Rule:
        values = {name: setting.value or "" for name, setting in self.settings.items()}
        faults = [setting.fault for setting in self.settings.values() if setting.fault]
        return {
            "name": self.name,
            "model": values.get("model", ""),
            "effort": values.get("effort", ""),
            "place": self.place,
            "fault": _problem(faults[0]) if faults else None,
        }


class _Layers:
    def __init__(self) -> None:
        self.reader = SectionReader()
        self.unreadable: list[ConfigError] = []
        self.bad_columns: dict[str, ConfigError] = {}
        self.settings: dict[str, Setting] = {}
        self.ceilings: list[Setting] = []
        self.overrides: dict[str, _Cell] = {}
        self.agent_cells: dict[str, dict[str, _Cell]] = defaultdict(dict)
        self.group_cells: dict[str, dict[str, _Cell]] = defaultdict(dict)

    def add(self, path: str, content: bytes | OSError) -> None:
        try:
            root = parse(path, content)
            self.reader.mapping(root)
            self.reader.misspelt_keys(root, ("llm", "workflow", "delegate"))
            self._add_llm(root.get("llm"))
            self._add_workflow(root.get("workflow"))
            self._report_misplaced(root)
        except ConfigError as error:
            self.reader.problems.append(error)
            self.unreadable.append(error)

    def _add_llm(self, llm: Entry) -> None:
        settings = self.reader.settings(llm, Llm)
        self.reader.misspelt_keys(llm, ("profile", "performance_tier", "ceiling", "profiles", "agent_overrides"))
        if "ceiling" in settings:
            self.ceilings.append(settings.pop("ceiling"))
        self.settings |= settings
        for entry in self.reader.mapping(llm.get("agent_overrides")):
            self._add_cell(self.overrides, entry)
        for profile, column in self._columns(llm.get("profiles")).items():
            if not column.is_mapping:
                message = f"{column.name} must hold a line for each agent, such as `Plan: sonnet`."
                self.bad_columns[profile] = self.reader.report(column.place, message)
                continue
            for entry in self.reader.mapping(column):
                self._add_cell((self.group_cells if entry.name in GROUPS else self.agent_cells)[profile], entry)

    def _add_workflow(self, workflow: Entry) -> None:
        self.reader.mapping(workflow)
        self.reader.misspelt_keys(workflow, ("agent_model_guard",))
        switches = workflow.get("agent_model_guard")
        self.settings |= self.reader.settings(switches, Switches)
        self.reader.unknown_keys(switches, Switches.model_fields)

    def _report_misplaced(self, root: Entry) -> None:
        """A lost indent moves a key to the top of the file, where it would pass for another tool's."""
        homes = dict.fromkeys(("profile", "profiles", "agent_overrides", "ceiling"), "llm")
        for name, section in {**homes, "agent_model_guard": "workflow"}.items():
            if not (entry := root.get(name)).is_empty:
                self.reader.report(entry.place, f"{name} has no effect here. Indent it under `{section}:`.")

    def _columns(self, profiles: Entry) -> dict[str, Entry]:
        """A `max` column stands in for `high` only in a file that has no `high` column."""
        columns = {}
        for column in sorted(self.reader.mapping(profiles), key=lambda column: column.name.lower() in PROFILES):
            try:
                columns[parse_profile(column.name)] = column
            except ValueError as error:
                self.reader.report(column.place, str(error))
        return columns

    def _add_cell(self, cells: dict[str, _Cell], entry: Entry) -> None:
        if entry.is_mapping:
            settings = self.reader.settings(entry, Cell)
            for typo in self.reader.misspelt_keys(entry, Cell.model_fields):
                settings["misspelt"] = Setting(None, typo.place, typo)
        else:
            settings = self.reader.validate({"model": entry}, Cell)
        if settings:
            cell = cells.setdefault(agent_key(entry.name), _Cell())
            cell.name, cell.place = entry.name, entry.place
            cell.settings |= settings

    def policy(self) -> Policy:
        in_force = dict(self.settings)
        if tier := in_force.pop("performance_tier", None):
            in_force.setdefault("profile", tier)
        faults = self.unreadable + [item.fault for item in (*in_force.values(), *self.ceilings) if item.fault]
        if ceilings := [ceiling for ceiling in self.ceilings if not ceiling.fault]:
            in_force["ceiling"] = min(ceilings, key=lambda ceiling: MODELS.index(ceiling.value))
        values = {name: setting.value for name, setting in in_force.items() if not setting.fault}
        llm, switches = Llm.model_validate(values), Switches.model_validate(values)
        if llm.profile in self.bad_columns:
            faults.append(self.bad_columns[llm.profile])
        cells = _rules(self.agent_cells[llm.profile])
        globs = [cells.pop(key) for key in list(cells) if is_glob(key)]
        return {
            "profile": llm.profile,
            "backend": "glm" if llm.team_mode in ("glm", "cg") or llm.mode == "glm" else "claude",
            "ceiling": llm.ceiling,
            "block": switches.enabled,
            "inject": switches.inject,
            "advise": switches.advise,
            "places": {name: setting.place for name, setting in in_force.items()},
            "overrides": _rules(self.overrides),
            "cells": cells,
            "group_cells": _rules(self.group_cells[llm.profile]),
            "globs": sorted(globs, key=lambda rule: _wildness(rule["name"])),
            "matrix": {agent_key(agent): _default_rule(agent, llm.profile) for agent in MATRIX},
            "groups": {agent_key(agent): row["group"] for agent, row in MATRIX.items()},
            "named_agents": [
                cell.name for column in self.agent_cells.values() for cell in column.values() if not is_glob(cell.name)
            ],
            "problems": [_problem(problem) for problem in self.reader.problems],
            "fault": _problem(faults[0]) if faults else None,
        }


def _wildness(glob: str) -> tuple[int, int]:
    """Sorts the glob with the most literal characters first."""
    return -len(glob.replace("*", "").replace("?", "")), glob.count("*")


def _rules(cells: dict[str, _Cell]) -> dict[str, Rule]:
    return {key: cell.rule() for key, cell in cells.items()}


def _default_rule(agent: str, profile: str) -> Rule:
    model, effort = MATRIX[agent][profile].split("/")
    return {"name": agent, "model": model, "effort": effort, "place": "", "fault": None}


def _problem(error: ConfigError) -> Problem:
    return {"place": error.place, "message": error.message}
