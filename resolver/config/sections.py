"""Validate a section of a config file against its schema, so that each error has a file and a line."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, ValidationError

from common.errors import TYPO_LIKENESS, located, nearest, unknown
from common.i18n import Translatable
from resolver.config.validation import explain_error
from resolver.config.yaml_file import ConfigError, Entry


@dataclass(frozen=True)
class Setting:
    value: Any
    place: str
    error: ConfigError | None = None


@dataclass
class SectionReader:
    """A reader that collects every problem, instead of stopping at the first."""

    problems: list[ConfigError] = field(default_factory=list)
    _unknown: dict[Entry, ConfigError] = field(default_factory=dict)

    def mapping(self, entry: Entry) -> list[Entry]:
        """Return the entries of a section that have a value."""
        if not entry.is_mapping and not entry.is_empty:
            name = entry.name or Translatable("the file")
            raise ConfigError(entry.place, Translatable("{name} must contain indented `key: value` lines.", name=name))
        written: set[str] = set()
        for child in entry.children:
            if child.name in written:
                self.report_repeated(child)
            if entry.node and child.key and child.key.start_mark.index >= entry.node.start_mark.index:
                written.add(child.name)  # keys merged in with `<<` stand earlier, and are there to be replaced
        return [child for child in entry.children if not child.is_empty]

    def settings(self, entry: Entry, schema: type[BaseModel]) -> dict[str, Setting]:
        """Return the schema's keys that this section sets. Updating one such dict with the next merges two layers."""
        children = {child.name.lower(): child for child in self.mapping(entry)}
        return self.validate({name: children[name] for name in schema.model_fields if name in children}, schema)

    def validate(self, entries: dict[str, Entry], schema: type[BaseModel]) -> dict[str, Setting]:
        settings = {}
        for name, entry in entries.items():
            try:
                settings[name] = Setting(getattr(schema.model_validate({name: entry.value}), name), entry.place)
            except ValidationError as error:
                problem = self.report(entry.place, located(entry.name, explain_error(error)))
                settings[name] = Setting(None, entry.place, problem)
            except ConfigError as error:
                settings[name] = Setting(None, entry.place, self.report(error.place, error.message))
        return settings

    def unknown_keys(self, entry: Entry, known: Iterable[str], spared: Collection[Entry] = ()) -> None:
        """Report every unknown key, in a section that only we use."""
        for child in entry.children:
            if child.name.lower() not in known and child not in spared:
                self._report_unknown(child, known)

    def misspelt_keys(self, entry: Entry, known: Iterable[str]) -> list[ConfigError]:
        """Report likely typos, in a section that is shared with other tools."""
        return [
            self._report_unknown(child, known)
            for child in entry.children
            if child.name.lower() not in known and nearest(child.name, known, TYPO_LIKENESS)
        ]

    def withdraw_unknown(self, entry: Entry) -> None:
        """Withdraw the report that a key is unknown, if there was one."""
        if entry in self._unknown:
            self.problems.remove(self._unknown.pop(entry))

    def _report_unknown(self, entry: Entry, known: Iterable[str]) -> ConfigError:
        message = unknown("key", entry.name, known)
        self._unknown[entry] = self.report(entry.place, message)
        return self._unknown[entry]

    def report_repeated(self, entry: Entry) -> None:
        message = Translatable("{name!r} appears twice, and only this one is used. Merge them.", name=entry.name)
        self.report(entry.place, message)

    def report(self, place: str, message: str) -> ConfigError:
        self.problems.append(ConfigError(place, message))
        return self.problems[-1]
