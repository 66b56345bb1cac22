"""Implement `model-guard init` and `uninstall`."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from claude_code.agents import Agents
from claude_code.policy_sources import outranking_source
from claude_code.project import current_project
from claude_code.settings import SCOPES
from common.errors import UserError
from model_guard.commands.arguments import PROFILE
from model_guard.install.hook_commands import GUARD
from model_guard.install.install import Installation
from model_guard.install.managed import Deployment, PolicyChoices, enabling_settings
from model_guard.install.plugin import PLUGIN
from model_guard.install.standalone import active_standalone, has_standalone
from model_guard.install.wiring import wired_hooks
from model_guard.terminal import is_interactive, say
from model_guard.views.policy import show_policy
from resolver.config.edits import ConfigEdits
from resolver.problems import require_valid

if TYPE_CHECKING:
    from resolver.policy_data import Policy

_DELEGATION_IS_INSTALLED = (
    "Delegation to GPT and Gemini is installed too; --no-delegate leaves it out.\n"
    "It sends nothing until you save a key with `delegate init`."
)
_OTHER_SOURCES = (
    "Claude Code discards the first file wherever managed settings also come from the admin console, a macOS\n"
    "configuration profile or the Windows registry. If yours do, add these keys to the first of those that you use:"
)
_STILL_RUNNING = {
    "marketplace": f"The plugin still runs the guard. To remove it: claude plugin uninstall {PLUGIN}",
    "managed": "Managed settings still run the guard. Only an administrator can remove it.",
}
_scope_option = click.option(
    "--scope",
    type=click.Choice((*SCOPES, "managed"), case_sensitive=False),
    default="local",
    show_default=True,
    help="local: you, in this project. project: everyone in it. user: you, in every project. "
    "managed: everyone on a machine.",
)
_root_option = click.option(
    "--root",
    type=click.Path(file_okay=False, path_type=Path),
    help="With --scope managed: the folder that stands for the target machine's root. / is this machine.",
)


@click.command()
@click.option("--model-policy", "profile", type=PROFILE, help="The profile to use.")
@click.option("--block/--no-block", default=None, help="Block an agent that is called with the wrong model.")
@click.option("--inject/--no-inject", default=None, help="Set an agent's model and effort if its call has none.")
@click.option("--no-delegate", is_flag=True, help="Leave out the GPT and Gemini hook, its skill and its rules.")
@_scope_option
@_root_option
@click.option("--dry-run", is_flag=True, help="Show what would be written, and write nothing.")
def init(
    profile: str | None,
    block: bool | None,
    inject: bool | None,
    no_delegate: bool,
    scope: str,
    root: Path | None,
    dry_run: bool,
) -> None:
    """Install the hooks and the plugin in Claude Code."""
    choices = PolicyChoices(profile, block, inject)
    if deployment := _deployment(scope, root):
        _init_managed(deployment, choices, dry_run=dry_run)
    else:
        _init_scope(Installation(current_project(), scope), choices, with_delegation=not no_delegate, dry_run=dry_run)


@click.command()
@_scope_option
@_root_option
def uninstall(scope: str, root: Path | None) -> None:
    """Remove what init installed. The config and the logs stay."""
    if deployment := _deployment(scope, root):
        removed = f"Removed {deployment.drop_in} and {deployment.plugin}"
        say(removed if deployment.remove() else f"Nothing of ours is under {root}.")
        return
    installation = Installation(current_project(), scope)
    installation.check_place(with_skill=False)
    removed = f"Removed our entries from {installation.settings_path}"
    say(removed if installation.uninstall() else f"Nothing is installed in the {scope} scope.")
    _notice_other_scopes(installation, "the hooks still run")
    if standalone := active_standalone(installation.project):
        say(_STILL_RUNNING[standalone.origin])


def _deployment(scope: str, root: Path | None) -> Deployment | None:
    if scope == "managed" and root is None:
        raise click.UsageError("--scope managed needs --root: a folder to deploy from, or / for this machine.")
    if scope != "managed" and root is not None:
        raise click.UsageError("--root goes with --scope managed.")
    return Deployment(root.expanduser()) if root else None


def _init_managed(deployment: Deployment, choices: PolicyChoices, *, dry_run: bool) -> None:
    planned = deployment.planned_files(choices)
    if not dry_run:
        deployment.write(planned)
    verb = "Would write" if dry_run else "Wrote"
    say(f"{verb} {deployment.drop_in}\n{verb} {deployment.plugin}")
    say(f"{verb if deployment.policy in planned else 'Kept'} {deployment.policy}")
    say("\nSet the ceiling and the limits in that last file. Each machine needs all three, and Python 3.11 or newer.")
    say("Delegation to GPT and Gemini stays off, until each user sets it up.")
    say(f"\n{_OTHER_SOURCES}\n{json.dumps(enabling_settings(), indent=2)}")
    if source := outranking_source(os.environ):
        say(f"\nThis machine has such a source: {source.name}.")


def _init_scope(installation: Installation, choices: PolicyChoices, *, with_delegation: bool, dry_run: bool) -> None:
    installation.check_place(with_skill=with_delegation)
    settings = installation.wired_settings(with_delegation=with_delegation)
    edits = ConfigEdits(installation.project, installation.scope)
    if is_interactive() and choices == PolicyChoices() and not installation.programs():
        choices = _ask(require_valid(edits.policy()))
    if choices.profile:
        edits.set_profile(choices.profile)
    for key, is_on in (("enabled", choices.block), ("inject", choices.inject)):
        if is_on is not None:
            edits.set_switch(key, is_on)
    policy = require_valid(edits.policy())
    if dry_run:
        say(f"Would add these hooks to {installation.settings_path}, and register the plugin:")
        for hook in filter(lambda hook: hook.program, wired_hooks(settings)):
            say(f"  {hook.event:18} {hook.matcher:10} {hook.command}")
        say("".join(f"Would edit {path}\n" for path in edits.changed))
    else:
        edits.save()
        left_to_do = installation.install(with_delegation=with_delegation)
        say("".join(f"Saved {path}\n" for path in edits.changed) + f"Installed in {installation.settings_path}")
        if has_standalone(installation.project):
            say("The plugin that you already have runs the hooks.")
        if with_delegation:
            say(_DELEGATION_IS_INSTALLED)
        say(f"A session that is already open may need a restart.\n{left_to_do}".strip() + "\n")
    _notice_other_scopes(installation, "the hooks may run twice (an agent still counts once)")
    show_policy(policy, Agents(installation.project), only_present=True)


def _ask(policy: Policy) -> PolicyChoices:
    """Ask for the profile and for inject.

    An answer that keeps today's value is not saved, so that it hides no other layer.
    """
    profile = click.prompt("Profile (high, medium or low)", default=policy["profile"], type=PROFILE)
    inject = click.confirm("Set an agent's model when Claude names none?", default=policy["inject"])
    return PolicyChoices(
        profile=profile if profile != policy["profile"] else None,
        inject=inject if inject != policy["inject"] else None,
    )


def _notice_other_scopes(installation: Installation, effect: str) -> None:
    for other in (Installation(installation.project, scope) for scope in SCOPES):
        try:
            if other.settings_path != installation.settings_path and GUARD in other.programs():
                say(f"Also installed in the {other.scope} scope, so {effect}.")
                say(f"To undo that: model-guard uninstall --scope {other.scope}\n")
        except UserError as error:
            say(f"Warning: {error}", err=True)
