"""Check whether delegation is ready: the skill, the deny rule, the keys and the ledger."""

import os
from collections.abc import Iterator

from claude_code.project import Project
from claude_code.settings import SCOPES
from common.errors import UserError
from common.i18n import N_, localize, tr
from delegate.account import Account
from delegate.money.budget import this_month
from delegate.plugin_options import has_typed_keys
from model_guard.doctor.finding import Finding
from model_guard.doctor.wired import check_hook
from model_guard.install.hook_commands import DELEGATE_HOOK
from model_guard.install.install import Installation
from model_guard.install.standalone import active_standalone
from model_guard.install.wiring import LEDGER, TYPED_KEYS, VAULT_KEYS, Settings, has_rule, programs_in, wired_hooks

_THEN_A_KEY = N_("Then run `delegate init` in a terminal, to enter an API key.")
_DANGERS = {
    VAULT_KEYS: N_("reading the keys"),
    TYPED_KEYS: N_("reading a key that was typed in `/plugin configure`"),
    LEDGER: N_("editing the ledger"),
}


def check_delegation(scopes: dict[str, Settings], project: Project) -> Iterator[Finding]:
    wiring_scopes = [scope for scope, settings in scopes.items() if DELEGATE_HOOK in programs_in(settings)]
    has_hooks = any(hook.program == DELEGATE_HOOK for scope in wiring_scopes for hook in wired_hooks(scopes[scope]))
    if not wiring_scopes or not (has_hooks or active_standalone(project)):
        text = tr("Delegation to GPT and Gemini (optional) is not installed. `model-guard init` adds it.")
        yield Finding("ok", text if active_standalone(project) else f"{text} {tr(_THEN_A_KEY)}")
        return
    if has_hooks:
        yield from check_hook(DELEGATE_HOOK, scopes, project)
    fix = tr("Run `model-guard init`.")
    if not any(Installation(project, scope).skill_is_current() for scope in SCOPES):
        yield Finding("warn", tr("The delegate-llm skill is missing, edited or out of date."), fix)
    for rule, danger in _DANGERS.items():
        if not any(has_rule(settings, rule) for settings in scopes.values()):
            text = tr(
                "No {kind} rule {rule} keeps Claude from {danger}.", kind=rule.kind, rule=rule.text, danger=tr(danger)
            )
            yield Finding("fail" if rule == VAULT_KEYS else "warn", text, fix)
    try:
        yield from _check_vault(Account(project), project)
    except UserError as error:
        yield Finding("fail", localize(error), tr("`delegate` makes no call until this is fixed."))


def _check_vault(account: Account, project: Project) -> Iterator[Finding]:
    keys = account.vault.keys
    variables = account.key_variables()
    with_key = [vendor for vendor in variables if account.keys.find(vendor)]
    if not with_key and not keys.exists() and not account.vault.ledger.exists():
        yield Finding("ok", tr("Delegation is not set up. If you want it, `delegate init` saves a key."))
        return
    if not with_key and has_typed_keys():
        yield Finding("ok", tr("A key was typed in `/plugin configure`. Only an open session can check or use it."))
    elif not with_key:
        yield Finding("warn", tr("There is no key in {path}.", path=keys), tr("Run `delegate init`."))
    for vendor in with_key:
        account.keys.require(vendor)
        yield Finding("ok", tr("{variable} is present.", variable=variables[vendor]))
    if os.name == "posix" and keys.is_file() and keys.stat().st_mode & 0o077:
        yield Finding("warn", tr("Other users can read {path}.", path=keys), tr("Run `chmod 600` on it."))
    if keys.is_file() and keys.resolve().is_relative_to(project.root):
        yield Finding(
            "warn",
            tr("The vault is inside the project, where a recursive grep shows the keys."),
            tr("Move it, and run `delegate init --vault DIR`."),
        )
    spending = account.ledger.spending(this_month())
    rate = account.costs.usd_krw
    yield Finding(
        "ok",
        tr("The ledger has {calls} calls this month, at {rate} won to the dollar.", calls=spending.calls, rate=rate),
    )
