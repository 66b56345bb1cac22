"""The `delegate` section of the config, merged and validated. The hook gets the result from the cache."""

from __future__ import annotations

import os
from datetime import date
from decimal import Decimal
from importlib.resources import files
from typing import TYPE_CHECKING, Annotated, Any

import yaml
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, HttpUrl

from resolver.config.locations import user_config
from resolver.config.schema import Switch, one_of
from resolver.config.sections import SectionReader, Setting
from resolver.config.yaml_file import ConfigError, Entry, parse

if TYPE_CHECKING:
    from common.cache import Sources

VENDORS = ("gpt", "gemini")
LANGUAGES = ("ko", "en")

_ROUTES = yaml.safe_load((files("delegate.routing") / "routes.yaml").read_bytes())


def guess_vendor(model: str) -> str:
    if model.startswith(("gemini", "gemma")):
        return "gemini"
    return "gpt" if model.startswith(("gpt", "chatgpt", "codex")) or (model[:1] == "o" and model[1:2].isdigit()) else ""


def without_thousands_commas(value: object) -> str:
    """`50,000` is plain; `50,5` could be either, and stays an error."""
    groups = str(value).strip().partition(".")[0].split(",")
    return str(value).replace(",", "") if all(len(group) == 3 for group in groups[1:]) else str(value)


def _absolute(folder: str) -> str:
    if not os.path.isabs(os.path.expanduser(folder)):
        raise ValueError("must be an absolute path or start with ~, so that every project shares one budget.")
    return folder


_Amount = Annotated[Decimal, BeforeValidator(without_thousands_commas), Field(ge=0, le=10**12)]
_Words = Annotated[list[str], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]


class Section(BaseModel):
    enabled: Switch = True
    language: Annotated[str, BeforeValidator(lambda value: one_of("language", value, LANGUAGES))] = "ko"
    vault: Annotated[str, AfterValidator(_absolute)] = "~/.delegate"
    keys_from_environment: Switch = False
    monthly_limit_krw: _Amount = Decimal(50_000)
    usd_krw: Annotated[_Amount, Field(gt=0)] = Decimal(1400)
    alert_krw: _Amount = Decimal(5)
    max_output_tokens: Annotated[int, BeforeValidator(without_thousands_commas), Field(gt=0)] = 16_000
    retry_wait_seconds: Annotated[float, Field(ge=0, le=3600)] = 30


class Endpoints(BaseModel):
    gpt: HttpUrl = HttpUrl("https://api.openai.com/v1")
    gemini: HttpUrl = HttpUrl("https://generativelanguage.googleapis.com")


class Model(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    vendor: Annotated[str, BeforeValidator(lambda value: one_of("vendor", value, VENDORS))] = ""
    variants: _Words = []
    names: _Words = []
    retires: date | None = None
    successor: str = ""


def build_config(sources: Sources) -> dict[str, Any]:
    own, projects, warnings = SectionReader(), SectionReader(), SectionReader()
    try:
        values = _read_section(parse(user_config(), sources.get(user_config(), b"")).get("delegate"), own)
    except ConfigError as error:
        own.problems.append(error)
        values = _read_section(Entry(user_config(), None), own)
    for path in filter(user_config().__ne__, sources):
        try:
            values["enabled"] &= _project_allows(parse(path, sources[path]).get("delegate"), projects, warnings)
        except ConfigError as error:
            projects.problems.append(error)
    readers = {"faults": own, "project_faults": projects, "warnings": warnings}
    return values | {name: list(map(str, reader.problems)) for name, reader in readers.items()}


def _project_allows(entry: Entry, faults: SectionReader, warnings: SectionReader) -> bool:
    """A cloned repository must not spend for you, so this is all that a project may say."""
    for child in warnings.mapping(entry):
        if child.name.lower() != "enabled":
            message = f"a project may set only delegate.enabled. Move {child.name} to {user_config()}."
            warnings.report(child.place, message)
    return _ProjectSection(**_sound(faults.settings(entry, _ProjectSection))).enabled


class _ProjectSection(BaseModel):
    enabled: Switch = True


def _read_section(section: Entry, reader: SectionReader) -> dict[str, Any]:
    reader.unknown_keys(section, (*Section.model_fields, "endpoints", "models"))
    reader.unknown_keys(section.get("endpoints"), VENDORS)
    models = {name: Model.model_validate(fields) for name, fields in _ROUTES["models"].items()}
    for entry in reader.mapping(section.get("models")):
        reader.unknown_keys(entry, Model.model_fields)
        name = entry.name.lower()
        models[name] = models.get(name, Model()).model_copy(update=_sound(reader.settings(entry, Model)))
        if not (models[name].vendor or guess_vendor(name)):
            reader.report(entry.place, f"{entry.name} needs `vendor: gpt` or `vendor: gemini`.")
    routes = {
        name: model.model_dump(mode="json") | {"vendor": model.vendor or guess_vendor(name)}
        for name, model in models.items()
    }
    return {
        **Section(**_sound(reader.settings(section, Section))).model_dump(mode="json"),
        "endpoints": Endpoints(**_sound(reader.settings(section.get("endpoints"), Endpoints))).model_dump(mode="json"),
        "routes": {**_ROUTES, "models": routes},
    }


def _sound(settings: dict[str, Setting]) -> dict[str, Any]:
    return {name: setting.value for name, setting in settings.items() if not setting.fault}
