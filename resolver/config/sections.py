"""Reading a section of a config file against its schema, so that each fault has a file and a line."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, ValidationError

from common.errors import TYPO_LIKENESS, nearest, unknown
from resolver.config.yaml_file import ConfigError, Entry


@dataclass(frozen=True)
class Setting:
    value: Any
    place: str
    fault: ConfigError | None = None


@dataclass
class SectionReader:
    """Collects every problem that it meets, instead of stopping at the first."""

    problems: list[ConfigError] = field(default_factory=list)
    _unknown: dict[Entry, ConfigError] = field(default_factory=dict)

    def mapping(self, entry: Entry) -> list[Entry]:
        """The entries of a section that have a value."""
        if not entry.is_mapping and not entry.is_empty:
            message = f"{entry.name or 'the file'} must hold indented `key: value` lines."
            raise ConfigError(entry.place, message, "not_a_mapping")
        written: set[str] = set()
        for child in entry.children:
            if child.name in written:
                message = f"{child.name!r} is written twice, and only this one counts. Merge them."
                self.report(child.place, message, "repeated", name=child.name)
            if entry.node and child.key and child.key.start_mark.index >= entry.node.start_mark.index:
                written.add(child.name)  # keys merged in with `<<` stand earlier, and are there to be replaced
        return [child for child in entry.children if not child.is_empty]

    def settings(self, entry: Entry, schema: type[BaseModel]) -> dict[str, Setting]:
        """The schema's keys that this section sets. Updating one such dict with the next merges two layers."""
        children = {child.name.lower(): child for child in self.mapping(entry)}
        return self.validate({name: children[name] for name in schema.model_fields if name in children}, schema)

    def validate(self, entries: dict[str, Entry], schema: type[BaseModel]) -> dict[str, Setting]:
        settings = {}
        for name, entry in entries.items():
            try:
                settings[name] = Setting(getattr(schema.model_validate({name: entry.value}), name), entry.place)
            except ValidationError as error:
                detail, message = error.errors()[0], f"{entry.name}: {explain_error(error)}"
                fault = self.report(entry.place, message, detail["type"], **detail.get("ctx", {}), name=entry.name)
                settings[name] = Setting(None, entry.place, fault)
            except ConfigError as error:
                settings[name] = Setting(
                    None, entry.place, self.report(error.place, error.message, error.key, **error.values)
                )
        return settings

    def unknown_keys(self, entry: Entry, known: Iterable[str], spared: Collection[Entry] = ()) -> None:
        """For a section that is ours alone."""
        for child in entry.children:
            if child.name.lower() not in known and child not in spared:
                self._report_unknown(child, known)

    def misspelt_keys(self, entry: Entry, known: Iterable[str]) -> list[ConfigError]:
        """For a section shared with other tools, where only a near miss is a fault."""
        return [
            self._report_unknown(child, known)
            for child in entry.children
            if child.name.lower() not in known and nearest(child.name, known, TYPO_LIKENESS)
        ]

    def withdraw_unknown(self, entry: Entry) -> None:
        """Takes back the report that a key is unknown, if there was one."""
        if entry in self._unknown:
            self.problems.remove(self._unknown.pop(entry))

    def _report_unknown(self, entry: Entry, known: Iterable[str]) -> ConfigError:
        message = unknown("key", entry.name, known)
        self._unknown[entry] = self.report(entry.place, message, "unknown_key", word=entry.name, choices=known)
        return self._unknown[entry]

    def report(self, place: str, message: str, key: str = "", **values: object) -> ConfigError:
        self.problems.append(ConfigError(place, message, key, **values))
        return self.problems[-1]


def explain_error(error: ValidationError) -> str:
    """The first thing that pydantic refused, as a sentence."""
    detail = error.errors()[0]
    return detail["msg"].removeprefix("Value error, ") + ("" if detail["type"] == "value_error" else ".")
