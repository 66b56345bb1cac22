"""Build the delegation settings from the config files. Spending fails closed, so any typo is an error."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import asdict, replace
from importlib.resources import files
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import urlsplit

import yaml
from pydantic import BaseModel

from common.errors import TYPO_LIKENESS, nearest, unknown
from common.i18n import N_, Translatable, localize, use_language
from delegate.providers import BUILT_IN, MediaKind, Provider, guess_vendor
from delegate.schema import DelegateSettings, Endpoints, Model, OwnProvider, ProjectSection, Section
from resolver.config.locations import user_config
from resolver.config.sections import SectionReader
from resolver.config.yaml_file import ConfigError, Entry, Loader, parse

if TYPE_CHECKING:
    from common.cache import Sources

Keys = TypeVar("Keys", bound=BaseModel)

_ROUTES = yaml.load((files("delegate.routing") / "routes.yaml").read_bytes(), Loader)
_BUDGET_KEYS = ("monthly_limit_krw", "usd_krw", "vault")  # a default in place of one of these is another budget
_MISPLACED = N_("{name} has no effect here. Indent it under `delegate:`.")


def build_config(sources: Sources) -> dict[str, Any]:
    """Return a `config.Config` built from the files."""
    own, projects, warnings = SectionReader(), SectionReader(), SectionReader()
    content = sources.get(user_config(), b"")
    try:
        root = parse(user_config(), content)
        _report_misplaced(root, own)
        values = _read_section(root.get("delegate"), own)
    except ConfigError as error:
        own.problems.append(error)
        values = _read_section(Entry(user_config(), None), own)
    # The error that hides the section is still to be explained in the section's language.
    if own.problems and isinstance(content, bytes) and re.search(rb"(?im)^[^#\n]*\blanguage\W+en\b", content):
        values["language"] = "en"
    for path in filter(user_config().__ne__, sources):
        try:
            root = parse(path, sources[path])
            _report_dotted_keys(root, projects)
            values["enabled"] &= _project_allows(root.get("delegate"), projects, warnings)
        except ConfigError as error:
            projects.problems.append(error)
    stopping = own.problems or projects.problems
    with use_language(values["language"]):
        values["refusal"] = "\n".join(dict.fromkeys(map(localize, stopping)))
    readers = {"errors": own, "project_errors": projects, "warnings": warnings}
    return values | {name: list(dict.fromkeys(map(str, reader.problems))) for name, reader in readers.items()}


def _project_allows(entry: Entry, errors: SectionReader, warnings: SectionReader) -> bool:
    """Return whether a project allows delegation.

    It may set nothing else, so a cloned repository cannot spend money.
    """
    for child in warnings.mapping(entry):
        if child.name.lower() != "enabled":
            _report(
                warnings,
                child,
                N_("a project may set only delegate.enabled. Move {name} to {path}."),
                path=user_config(),
            )
    return ProjectSection(**_valid_values(entry, ProjectSection, errors)).enabled


def _report(reader: SectionReader, entry: Entry, template: str, **values: object) -> None:
    reader.report(entry.place, Translatable(template, **{"name": entry.name, **values}))


def _report_misplaced(root: Entry, reader: SectionReader) -> None:
    """Report settings that are valid YAML, but are written in a way that would silently leave the default in place."""
    section = root.get("delegate")
    if not root.is_mapping:
        reader.mapping(root)
    reader.misspelt_keys(root, ["delegate"])
    _report_dotted_keys(root, reader)
    sections = [child for child in root.children if child.name.lower() == "delegate"]
    for repeated in sections[1:] + _case_duplicates(section.children):
        reader.report_repeated(repeated)
    for child in section.children:
        if child.is_empty and child.name.lower() in _BUDGET_KEYS:
            _report(reader, child, N_("{name} has no value. Give it one, or remove the line."))
    in_place = {id(child.key) for own in sections for child in own.children}  # an alias may bring a key into place
    others = [child for child in root.children if child not in sections]
    strays = [child for child in others if child.name.lower() in Section.model_fields.keys() - {"enabled"}]
    strays += [entry for entry in _descendants(others) if _is_budget_key(entry.name)]
    for stray in strays:
        if id(stray.key) not in in_place:
            _report(reader, stray, _MISPLACED)


def _report_dotted_keys(root: Entry, reader: SectionReader) -> None:
    """Report a key such as `delegate.enabled`, which YAML reads as one key outside the section."""
    for child in root.children:
        section, _, name = child.name.partition(".")
        if section.lower() == "delegate" and name:
            _report(reader, child, _MISPLACED, name=name)


def _case_duplicates(entries: list[Entry]) -> list[Entry]:
    """Return the entries that repeat an earlier name in another letter case. The reader finds exact repeats."""
    spellings: dict[str, str] = {}
    return [entry for entry in entries if spellings.setdefault(entry.name.lower(), entry.name) != entry.name]


def _descendants(entries: list[Entry]) -> Iterator[Entry]:
    for entry in entries:
        yield entry
        yield from _descendants(entry.children)


def _is_budget_key(name: str) -> bool:
    """Return whether a name resembles a budget key. `vault` is left out, since an agent may have that name."""
    return bool(nearest(name, ("monthly_limit_krw", "usd_krw"), TYPO_LIKENESS))


def _read_section(section: Entry, reader: SectionReader) -> dict[str, Any]:
    reader.unknown_keys(section, Section.model_fields)
    settings = DelegateSettings(**_valid_values(section, DelegateSettings, reader))
    endpoints = _read_keys(section.get("endpoints"), Endpoints(), reader)
    providers = {name: replace(BUILT_IN[name], url=str(url)) for name, url in endpoints}
    vendors = dict(_ROUTES["vendors"])
    models = {name: Model(vendor=guess_vendor(name), **fields) for name, fields in _ROUTES["models"].items()}
    for entry in reader.mapping(section.get("providers")):
        own = _read_keys(entry, OwnProvider(), reader)
        provider = _provider(entry.name.lower(), own)
        if problem := _provider_problem(provider, own.default, providers):
            reader.report(entry.place, problem)
            continue
        providers[provider.name] = provider
        vendors[provider.name] = {"default": own.default, "names": [provider.name, *own.names]}
        models.setdefault(own.default, Model(vendor=provider.name))
    for entry in reader.mapping(section.get("models")):
        name = next((known for known in models if known.lower() == entry.name.lower()), entry.name)
        model = _read_keys(entry, models.get(name, Model(vendor=guess_vendor(name.lower()))), reader)
        if not model.vendor:
            _report(reader, entry, N_("{name} needs a `vendor`. Use one of: {vendors}."), vendors=", ".join(providers))
        elif model.vendor not in providers:
            message = unknown("vendor", model.vendor, providers)
            reader.report(entry.place, message)
        else:  # other providers' IDs can have capitals
            models[name.lower() if model.vendor in BUILT_IN else name] = model
    routes = {"vendors": vendors, "models": {name: model.model_dump(mode="json") for name, model in models.items()}}
    return {
        **settings.model_dump(mode="json"),
        "providers": {name: asdict(provider) for name, provider in providers.items()},
        "routes": _ROUTES | routes,
    }


def _provider(name: str, own: OwnProvider) -> Provider:
    usual: list[MediaKind] = ["image"] if own.protocol == "chat" else ["image", "pdf"]
    takes = usual if own.takes is None else own.takes
    return Provider(name, own.protocol, str(own.url or ""), [own.key] if own.key else [], takes, own.free)


def _provider_problem(provider: Provider, default_model: str, others: dict[str, Provider]) -> str | None:
    name = provider.name
    if name in (*others, "both") or not re.fullmatch(r"\w[\w.-]{0,39}", name):
        return Translatable(
            "{name} cannot name a provider. Use one word that is not taken. "
            "To change the address of gpt or gemini, use `endpoints:`.",
            name=name,
        )
    if not provider.url or not default_model:
        return Translatable("{name} needs a `url` and a `default` model.", name=name)
    for other in others.values():
        is_elsewhere = urlsplit(other.url)[:2] != urlsplit(provider.url)[:2]
        if is_elsewhere and set(other.key_variables) & set(provider.key_variables):
            return Translatable(
                "{name} would be sent the key of {other}. Give it its own `key` variable.", name=name, other=other.name
            )
    return None


def _read_keys(entry: Entry, defaults: Keys, reader: SectionReader) -> Keys:
    reader.unknown_keys(entry, type(defaults).model_fields)
    return defaults.model_copy(update=_valid_values(entry, type(defaults), reader))


def _valid_values(entry: Entry, keys: type[BaseModel], reader: SectionReader) -> dict[str, Any]:
    return {name: setting.value for name, setting in reader.settings(entry, keys).items() if not setting.error}
