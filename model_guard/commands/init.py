"""`model-guard init` and `uninstall`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from claude_code.agents import Agents
from claude_code.project import Project, current_project
from claude_code.settings import SCOPES
from common.errors import UserError
from model_guard.commands.arguments import PROFILE
from model_guard.install.install import Installation
from model_guard.install.wiring import wired_hooks
from model_guard.terminal import is_interactive, say
from model_guard.views.policy import show_policy
from resolver.config.edits import ConfigEdits
from resolver.policy import sound

if TYPE_CHECKING:
    from resolver.policy import Policy

_scope_option = click.option(
    "--scope",
    type=click.Choice(SCOPES, case_sensitive=False),
    default="local",
    show_default=True,
    help="local: you, in this project. project: everyone in it. user: you, in every project.",
)


@click.command()
@click.option("--model-policy", "profile", type=PROFILE, help="The profile to use.")
@click.option("--block/--no-block", default=None, help="Refuse a spawn that names the wrong model.")
@click.option("--inject/--no-inject", default=None, help="Fill in a missing model and effort.")
@click.option("--no-delegate", is_flag=True, help="Leave out the GPT and Gemini hook and its skill.")
@_scope_option
@click.option("--dry-run", is_flag=True, help="Show what would be written, and write nothing.")
def init(
    profile: str | None, block: bool | None, inject: bool | None, no_delegate: bool, scope: str, dry_run: bool
) -> None:
    """Wire the hooks into Claude Code."""
    project = current_project()
    installation, edits = Installation(project, scope), ConfigEdits(project, scope)
    installation.check_place()
    settings = installation.wired_settings(with_delegation=not no_delegate)
    if is_interactive() and (profile, block, inject) == (None, None, None) and not installation.programs():
        profile, inject = _ask(sound(edits.policy()))
    if profile:
        edits.set_profile(profile)
    for key, is_on in (("enabled", block), ("inject", inject)):
        if is_on is not None:
            edits.set_switch(key, is_on)
    policy = sound(edits.policy())
    if dry_run:
        say(f"Would wire {installation.settings_path}, and register the plugin:")
        for hook in filter(lambda hook: hook.program, wired_hooks(settings)):
            say(f"  {hook.event:18} {hook.matcher:10} {hook.command}")
        say("".join(f"Would edit {path}\n" for path in edits.changed))
    else:
        left_to_do = installation.install(with_delegation=not no_delegate)
        edits.save()
        say("".join(f"Saved {path}\n" for path in edits.changed) + f"Wired {installation.settings_path}")
        say(f"A session that is already open may need a restart.\n{left_to_do}".strip() + "\n")
    _notice_other_scopes(project, scope, "the hooks may run twice (a spawn still counts once)")
    show_policy(policy, Agents(project))


@click.command()
@_scope_option
def uninstall(scope: str) -> None:
    """Remove what init wired. The policy and the logs stay."""
    project = current_project()
    installation = Installation(project, scope)
    installation.check_place()
    say(
        f"Removed our entries from {installation.settings_path}"
        if installation.uninstall()
        else f"Nothing is wired in the {scope} scope."
    )
    _notice_other_scopes(project, scope, "the hooks still run")


def _ask(policy: Policy) -> tuple[str | None, bool | None]:
    """An answer that keeps today's value is not saved, so that it hides no other layer."""
    profile = click.prompt("Profile (high, medium or low)", default=policy["profile"], type=PROFILE)
    inject = click.confirm("Fill in the model when a spawn names none?", default=policy["inject"])
    return profile if profile != policy["profile"] else None, inject if inject != policy["inject"] else None


def _notice_other_scopes(project: Project, scope: str, effect: str) -> None:
    for other in (Installation(project, name) for name in SCOPES):
        try:
            if other.settings_path != Installation(project, scope).settings_path and other.programs():
                say(f"Also wired in the {other.scope} scope, so {effect}.")
                say(f"To undo that: model-guard uninstall --scope {other.scope}\n")
        except UserError as error:
            say(f"Warning: {error}", err=True)
