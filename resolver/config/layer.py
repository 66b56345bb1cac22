"""Read one config file as a layer of the policy."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

from pydantic import BaseModel

from claude_code.names import FORK, agent_key, is_glob
from common.i18n import Translatable, message_of
from resolver.config import schema
from resolver.config.locations import is_shared, layer_kind
from resolver.config.misplaced import misplaced_keys
from resolver.config.sections import SectionReader, Setting
from resolver.config.yaml_file import ConfigError, Entry, entries_with_anchors, parse
from resolver.policy_data import LayerKind, Limit, LimitKey, Trial
from resolver.profiles import EVERY_PROFILE, PROFILES

if TYPE_CHECKING:
    from common.cache import Sources


@dataclass(frozen=True)
class WrittenCell:
    """What one file gives an agent, a group or a glob."""

    name: str
    place: str
    layer: LayerKind
    settings: dict[str, Setting]

    def text(self, key: str) -> str:
        """Return a key's value, or "" where it is absent or invalid."""
        setting = self.settings.get(key)
        return setting.value if setting and not setting.error else ""

    def has_expired(self, today: str) -> bool:
        last_day = self.text("until")
        return bool(last_day) and last_day < today


class Layer:
    """A file's settings and problems. An error in one section leaves the others readable."""

    def __init__(self, path: str, content: bytes | OSError, kind: LayerKind | None = None) -> None:
        self.path = path
        self.kind = kind or layer_kind(path)
        self.root = Entry(path, None)  # stays empty where the file does not parse
        self.settings: dict[str, Setting] = {}  # the plain keys of `llm`, and the switches
        self.overrides: list[WrittenCell] = []
        self.overrides_off_at = ""  # the place of MoAI-ADK's `agent_overrides_consume: false`
        self.columns: dict[str, list[WrittenCell]] = {}  # by profile, or EVERY_PROFILE
        self.limits: list[Limit] = []
        self.trials: list[Trial] = []
        self.saver: dict[str, Setting] = {}
        self.export: dict[str, Setting] = {}
        self.errors: list[ConfigError] = []  # the problems that leave every agent's rule unknown
        self.column_errors: dict[str, ConfigError] = {}  # these do so only while that profile is active
        self.fallback_cause: ConfigError | None = None  # the problem for which the file's last valid copy was used
        self._reader = SectionReader()
        self._is_shared = is_shared(path)
        with self._section():
            self._read_root(content)
        for read in (self._read_llm, self._read_workflow):
            with self._section():
                read()
        with self._section(is_vital=False):
            self._read_limits(self.root.get("limits"))
        with self._section(is_vital=False):
            self._read_trials(self.root.get("trials"))
        with self._section(is_vital=False):
            self._read_saver(self.root.get("saver"))
        with self._section(is_vital=False):
            self._read_export(self.root.get("export"))
        with self._section(is_vital=False):
            self._report_misplaced()

    @property
    def problems(self) -> list[ConfigError]:
        return self._reader.problems

    def value(self, name: str) -> Any:
        """Return a setting's value, or None where it is absent or invalid."""
        return self.settings[name].value if name in self.settings else None

    def cells(self) -> list[WrittenCell]:
        return [*self.overrides, *(cell for column in self.columns.values() for cell in column)]

    @contextmanager
    def _section(self, *, is_vital: bool = True) -> Iterator[None]:
        """Stop reading a section that has the wrong shape, and record why."""
        try:
            yield
        except ConfigError as error:
            self.problems.append(error)
            if is_vital:
                self.errors.append(error)

    def _read_root(self, content: bytes | OSError) -> None:
        root = parse(self.path, content)
        self._reader.mapping(root)
        # A key of the user's own choosing may be there to hold anchors.
        self._report_unknown_keys(
            root,
            ("llm", "workflow", "limits", "trials", "saver", "export", "delegate"),
            entries_with_anchors(root, content),
        )
        self.root = root

    def _report_unknown_keys(self, section: Entry, known: Collection[str], spared: Collection[Entry] = ()) -> None:
        """Report unknown keys. In a file that other tools also write, report only likely typos."""
        if self._is_shared:
            self._reader.misspelt_keys(section, known)
        else:
            self._reader.unknown_keys(section, known, spared)

    def _report_misplaced(self) -> None:
        """Report keys at the wrong depth, replacing their "unknown key" messages."""
        for entry, next_step in misplaced_keys(self.root).items():
            self._reader.withdraw_unknown(entry)
            self._reader.report(
                entry.place,
                Translatable("{name} has no effect here. {next_step}", name=entry.name, next_step=next_step),
            )

    def _read_workflow(self) -> None:
        workflow = self.root.get("workflow")
        self._reader.mapping(workflow)
        self._report_unknown_keys(workflow, ("agent_model_guard",))
        switches = workflow.get("agent_model_guard")
        self.settings |= self._reader.settings(switches, schema.Switches)
        self._reader.unknown_keys(switches, schema.Switches.model_fields)

    def _read_llm(self) -> None:
        llm = self.root.get("llm")
        self.settings |= self._reader.settings(llm, schema.LlmKeys)
        keys = ["profile", "performance_tier", "ceiling", "profiles", "agent_overrides"]
        if self._is_shared:
            keys += schema.MoaiOverrides.model_fields
            consume = self._reader.settings(llm, schema.MoaiOverrides).get("agent_overrides_consume")
            self.overrides_off_at = consume.place if consume and consume.value is False else ""
        self._report_unknown_keys(llm, keys, spared=(llm.get("mode"), llm.get("team_mode")))
        self.overrides = self._read_cells(llm.get("agent_overrides"))
        for profile, column in self._columns(llm.get("profiles")).items():
            if column.is_mapping:
                self.columns[profile] = self._read_cells(column)
            else:
                message = Translatable(
                    "{name} must contain a line for each agent, such as `Plan: sonnet`.", name=column.name
                )
                self.column_errors[profile] = self._reader.report(column.place, message)

    def _columns(self, profiles: Entry) -> dict[str, Entry]:
        """Return each profile's column.

        A `max` column stands in for `high` only in a file that has no `high` column.
        """
        columns = {}
        for column in sorted(self._reader.mapping(profiles), key=lambda column: column.name.lower() in PROFILES):
            try:
                is_shared = column.name.lower() == EVERY_PROFILE
                columns[EVERY_PROFILE if is_shared else schema.parse_profile(column.name)] = column
            except ValueError as error:
                self._reader.report(column.place, message_of(error))
        return columns

    def _read_cells(self, section: Entry) -> list[WrittenCell]:
        entries = self._reader.mapping(section)
        cells = [WrittenCell(entry.name, entry.place, self.kind, self._read_cell(entry)) for entry in entries]
        return [cell for cell in cells if cell.settings]

    def _read_cell(self, entry: Entry) -> dict[str, Setting]:
        if not entry.is_mapping:
            return self._reader.validate({"model": entry}, schema.Cell)
        settings = self._reader.settings(entry, schema.Cell)
        for typo in self._reader.misspelt_keys(entry, schema.Cell.model_fields):
            settings["misspelt"] = Setting(None, typo.place, typo)
        if "misspelt" not in settings:
            self._report_unknown_keys(entry, schema.Cell.model_fields)
        return settings

    def _read_limits(self, limits: Entry) -> None:
        self._add_limits(limits, schema.LimitKeys, subsections=("agents", "plan"))
        with self._section(is_vital=False):
            self._add_limits(limits.get("plan"), schema.PlanLimits)
        for agent in self._reader.mapping(limits.get("agents")):
            with self._section(is_vital=False):
                self._add_limits(agent, schema.AgentLimits, agent=agent.name)

    def _add_limits(
        self, section: Entry, keys: type[BaseModel], *, agent: str = "", subsections: tuple[str, ...] = ()
    ) -> None:
        for name, setting in self._reader.settings(section, keys).items():
            if not setting.error:
                key = cast(LimitKey, name)
                self.limits.append(
                    Limit(key=key, agent=agent, value=setting.value, place=setting.place, layer=self.kind)
                )
        self._reader.unknown_keys(section, (*keys.model_fields, *subsections))

    def _read_saver(self, saver: Entry) -> None:
        """Read the saver's keys. It spends the user's money, so a project may only turn a key off."""
        for name, setting in self._reader.settings(saver, schema.Saver).items():
            if setting.value and self.kind == "project":
                message = Translatable(
                    "a project cannot turn on saver.{name}. Remove it here, and run `model-guard saver on`.", name=name
                )
                self._reader.report(setting.place, message)
            elif not setting.error:
                self.saver[name] = setting
        self._reader.unknown_keys(saver, schema.Saver.model_fields)

    def _read_export(self, export: Entry) -> None:
        """Read where usage goes. With any problem nothing is sent, since half of it could name another person."""
        if self.kind == "project" and not export.is_empty:
            message = Translatable(
                "a project cannot choose where your usage goes. Move `export` to the user's or the managed file."
            )
            raise ConfigError(export.place, message)
        earlier_problems = len(self.problems)
        settings = self._reader.settings(export, schema.Export)
        self._reader.unknown_keys(export, schema.Export.model_fields)
        self.export = settings if len(self.problems) == earlier_problems else {"to": Setting("", export.place)}

    def _read_trials(self, trials: Entry) -> None:
        for entry in self._reader.mapping(trials):
            with self._section(is_vital=False):
                self._add_trial(entry)

    def _add_trial(self, entry: Entry) -> None:
        """Add a trial, unless it has any problem, since half of it would be a different trial."""
        earlier_problems = len(self.problems)
        settings = self._reader.settings(entry, schema.TrialKeys)
        self._reader.unknown_keys(entry, schema.TrialKeys.model_fields)
        if len(self.problems) > earlier_problems:
            return
        tried = schema.TrialKeys.model_construct(**{name: setting.value for name, setting in settings.items()})
        if self.kind == "managed":
            raise ConfigError(
                entry.place,
                Translatable("a trial in the managed file could not stop automatically. Move it to a project's file."),
            )
        if agent_key(entry.name) == FORK:
            raise ConfigError(entry.place, Translatable("a fork always runs on its parent's model. Remove its trial."))
        if is_glob(entry.name):
            raise ConfigError(
                entry.place,
                Translatable("{name!r} is a glob, but a trial is for one agent. Name the agent.", name=entry.name),
            )
        if not tried.model and not tried.effort:
            raise ConfigError(
                entry.place,
                Translatable("the trial of {name} tries nothing. Give it a model or an effort.", name=entry.name),
            )
        trial = Trial(
            id=f"{tried.model}/{tried.effort}@{tried.started}",
            agent=entry.name,
            model=tried.model,
            effort=tried.effort,
            share=tried.share,
            started=tried.started,
            ended=tried.ended,
            place=entry.place,
            layer=self.kind,
        )
        self.trials.append(trial)


def read_layers(sources: Sources) -> list[Layer]:
    """Return a layer for each file, in the order of the sources: lowest first."""
    return [Layer(path, content) for path, content in sources.items()]
