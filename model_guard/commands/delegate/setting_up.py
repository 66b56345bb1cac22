"""Provide the steps that set delegation up. None asks or prints, so any front end can use them."""

from decimal import Decimal
from typing import NamedTuple

from claude_code.project import Project
from claude_code.settings import SCOPES
from common.errors import UserError
from common.i18n import N_, localize, tr
from delegate import messages
from delegate.account import Account
from delegate.errors import NotSent
from delegate.plugin_options import CONFIGURE
from delegate.vault.keys import create_key_file
from delegate.vault.layout import prepare_folder


class Invitation(NamedTuple):
    monthly_limit_krw: Decimal
    how: str  # how to turn delegation on


def invitation(project: Project) -> Invitation | None:
    """Return how to turn delegation on, or None if it is already on or the config disables it."""
    from model_guard.install.standalone import active_standalone

    try:
        account = Account(project)
        has_key = any(map(account.keys.find, account.providers))
    except NotSent:  # `doctor` names the error
        return None
    if not account.config["enabled"] or (has_key and _is_wired(project)):
        return None
    without_plugin = N_("Delegation is off. To turn it on, run `model-guard init` and `delegate init` in a terminal.")
    how = tr(messages.OFF if active_standalone(project) else without_plugin, configure=CONFIGURE)
    return Invitation(Decimal(account.config["monthly_limit_krw"]), how)


def save_settings(project: Project, **settings: object) -> Account:
    """Save each setting that is not None in the user's config, and return the resulting account."""
    from resolver.config.edits import ConfigEdits

    try:
        edits = ConfigEdits(project, "user")
        for key, value in settings.items():
            if value is not None:
                edits.set(("delegate", key), value)
        edits.save()
    except UserError as error:
        raise NotSent(localize(error)) from None
    return Account(project)


def open_vault(account: Account) -> None:
    """Create the vault's folders and its key file, where they are missing."""
    create_key_file(account.vault.keys)
    prepare_folder(account.vault.ledger.parent)


def wake_plugin(project: Project) -> str:
    """Give the plugin delegation's hooks, skill and permission rules. Return their scope, or "" if none were added."""
    from model_guard.install.install import Installation
    from model_guard.install.standalone import active_standalone, users_marketplace

    plugin = active_standalone(project)
    if not plugin or _is_wired(project):
        return ""
    is_for_all_projects = plugin.origin == "managed" or users_marketplace(project)
    installation = Installation(project, "user" if is_for_all_projects else "local")
    try:
        installation.check_place(with_skill=True)
        installation.install(with_delegation=True)
    except UserError as error:
        raise NotSent(tr("Could not turn delegation on: {reason}", reason=error)) from None
    return installation.scope


def _is_wired(project: Project) -> bool:
    from model_guard.install.hook_commands import DELEGATE_HOOK
    from model_guard.install.install import Installation

    return any(DELEGATE_HOOK in Installation(project, scope).programs() for scope in SCOPES)
