"""The price list of this person on this machine. Light enough for hooks."""

from __future__ import annotations

import os
from contextlib import suppress

from audit.pricing.price_list import PriceList, load_prices
from common.cache import cached
from common.errors import UserError
from resolver.config.locations import user_config

TYPE_CHECKING = False
if TYPE_CHECKING:
    from common.cache import Sources

DEFAULT_VAULT = "~/.delegate"


def own_prices(*, with_users: bool = True) -> PriceList:
    """A faulty file of the user's is a UserError, and an unreadable one an OSError."""
    return load_prices(os.path.join(vault_folder(), "_logs", "llm_pricing.json")) if with_users else PriceList()


def vault_folder() -> str:
    """Where the user's prices are kept. Only the user's own config can move it."""
    vault = os.environ.get("DELEGATE_VAULT") or cached("vault", [user_config()], _configured_vault)
    return os.path.expanduser(vault)


def _configured_vault(sources: Sources) -> str:
    """A fault in the setting leaves the default. `model-guard check` names it."""
    for path, content in sources.items():
        from resolver.config.yaml_file import parse

        with suppress(UserError):
            vault = parse(path, content).get("delegate", "vault").value
            if isinstance(vault, str) and os.path.isabs(os.path.expanduser(vault.strip())):
                return vault.strip()
    return DEFAULT_VAULT
