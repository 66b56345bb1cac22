"""Whether delegation is ready: the skill, the deny rule, the keys and the ledger."""

import os
from collections.abc import Iterator

from claude_code.project import Project
from common.errors import UserError
from delegate.budget import this_month
from delegate.desk import Desk
from delegate.keys import VARIABLES
from model_guard.doctor.finding import Finding
from model_guard.install.install import Installation
from model_guard.install.wiring import SECRETS_RULE, Settings, denies_secrets


def check_delegation(scopes: dict[str, Settings], project: Project) -> Iterator[Finding]:
    if not any(Installation(project, scope).skill_is_current() for scope in scopes):
        yield Finding("warn", "The delegate-llm skill is missing, edited or out of date.", "Run `model-guard init`.")
    if not any(map(denies_secrets, scopes.values())):
        yield Finding(
            "fail", f"No deny rule {SECRETS_RULE} keeps Claude from reading the keys.", "Run `model-guard init`."
        )
    try:
        yield from _check_vault(Desk(project), project)
    except UserError as error:
        yield Finding("fail", str(error), "`delegate` makes no call until this is mended.")


def _check_vault(desk: Desk, project: Project) -> Iterator[Finding]:
    keys = desk.vault.keys
    for vendor, (variable, *_) in VARIABLES.items():
        if desk.keys.find(vendor):
            desk.keys.require(vendor)
            yield Finding("ok", f"{variable} is present.")
        else:
            yield Finding("warn", f"{variable} is not in {keys}.", "Run `delegate init`.")
    if os.name == "posix" and keys.is_file() and keys.stat().st_mode & 0o077:
        yield Finding("warn", f"Other users can read {keys}.", "Run `chmod 600` on it.")
    if keys.is_file() and keys.resolve().is_relative_to(project.root):
        yield Finding(
            "warn",
            "The vault is inside the project, where a recursive grep shows the keys.",
            "Move it, and run `delegate init --vault DIR`.",
        )
    spending = desk.ledger.spending(this_month())
    yield Finding("ok", f"The ledger has {spending.calls} calls this month, at {desk.costs.usd_krw} won to the dollar.")
