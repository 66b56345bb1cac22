"""Load the price list of this user on this machine. Hooks can afford to import this."""

from __future__ import annotations

import os
from contextlib import suppress

from audit.pricing.price_list import ClientPricing, PriceList, load_prices
from claude_code.model_pricing import negotiated_rates
from claude_code.names import bare_model, overridden_model
from claude_code.project import Project, current_project
from claude_code.settings import ClientSettings
from common.cache import Sources, cached
from common.errors import UserError
from resolver.config.locations import user_config

DEFAULT_VAULT = "~/.delegate"


def own_prices(project: Project | None = None, *, with_users: bool = True) -> PriceList:
    """Return the price list, with the user's own file and a project's client settings applied.

    An invalid file is a UserError, and an unreadable one an OSError.
    """
    client = client_pricing(ClientSettings(project or current_project()))
    if not with_users:
        return PriceList(client=client)
    return load_prices(os.path.join(vault_folder(), "_logs", "llm_pricing.json"), client)


def client_pricing(settings: ClientSettings) -> ClientPricing:
    merged = settings.merged()
    overrides = merged.get("modelOverrides")
    names = map(str, overrides.values()) if isinstance(overrides, dict) else ()
    deployments = {bare_model(name): overridden_model(name, merged) for name in names}
    return ClientPricing(*negotiated_rates(settings), deployments)


def vault_folder() -> str:
    """Return the folder of the user's prices. Only the user's own config can move it."""
    vault = os.environ.get("DELEGATE_VAULT") or cached("vault", [user_config()], _configured_vault)
    return os.path.expanduser(vault)


def _configured_vault(sources: Sources) -> str:
    """Return the configured vault. An invalid setting gives the default, and `model-guard check` reports it."""
    for path, content in sources.items():
        from resolver.config.yaml_file import parse

        with suppress(UserError):
            vault = parse(path, content).get("delegate", "vault").value
            if isinstance(vault, str) and os.path.isabs(os.path.expanduser(vault.strip())):
                return vault.strip()
    return DEFAULT_VAULT
