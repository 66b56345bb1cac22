"""Load the delegation settings as plain data. The hook can afford to import this."""

import os
from typing import Any, TypedDict

from claude_code.project import Project
from common.cache import Sources, cached, read_sources
from resolver.config.locations import config_files


class Vendor(TypedDict):
    default: str
    names: list[str]


class ModelRoute(TypedDict):
    vendor: str
    variants: list[str]
    names: list[str]
    retires: str | None
    successor: str


class Routes(TypedDict):
    """The vendors, models and phrases in routing/routes.yaml."""

    vendors: dict[str, Vendor]
    models: dict[str, ModelRoute]
    words: dict[str, str]
    outsiders: list[str]
    second_opinions: list[str]
    outsourcing: list[str]
    both: list[str]


class DelegateConfig(TypedDict):
    """The delegation settings. Each amount is the text of a Decimal."""

    enabled: bool
    language: str
    vault: str
    keys_from_environment: bool
    monthly_limit_krw: str
    usd_krw: str
    alert_krw: str
    max_output_tokens: int
    retry_wait_seconds: float
    keep_missions: bool
    providers: dict[str, dict[str, Any]]  # the fields of each `Provider`
    routes: Routes
    errors: list[str]  # in the user's file, so that the vault and the limit are unknown
    project_errors: list[str]  # a project may have switched delegation off, so these stop a call too
    warnings: list[str]
    refusal: str  # the errors that stop a call, in the configured language


def load_config(project: Project) -> DelegateConfig:
    config: DelegateConfig = cached("delegate", config_files(project), _build)
    return config


def read_config(project: Project) -> DelegateConfig:
    """Read the config without the cache. A variable can move the cache folder, so spending never relies on it."""
    config: DelegateConfig = _build(read_sources(config_files(project)))  # type: ignore[assignment]
    return config


def vault_file(config: DelegateConfig, *names: str) -> str:
    """Return a path in `Vault.of(config)`. Hooks use this, since they cannot afford to import pathlib."""
    return os.path.join(os.path.expanduser(os.environ.get("DELEGATE_VAULT") or config["vault"]), *names)


def price_file(config: DelegateConfig) -> str:
    return vault_file(config, "_logs", "llm_pricing.json")


def _build(sources: Sources) -> dict[str, Any]:
    from delegate.config_reader import build_config

    return build_config(sources)
