"""Check whether the mod works here. Only observing it counts as proof; a file can only explain why it was not seen."""

import os
from typing import NamedTuple

from audit.journal import journal_folder
from claude_code.project import Project
from claude_code.settings import ClientSettings
from claude_code.versions import MOD_FLOOR, dotted, parse_version, runs_the_mod
from common.i18n import Translatable
from hooks import evidence
from hooks.mod_variables import current_outage, is_served
from hooks.server.limits.day import spending_folder
from model_guard.doctor.trying import try_the_mod
from model_guard.install import plugin
from model_guard.install.registration import has_the_current_mod, run_claude
from model_guard.install.standalone import active_standalone

_INIT = Translatable("Run `model-guard init`, and restart Claude Code.")
_DEPLOY = Translatable("Ask your administrator to deploy what `model-guard init --scope managed` writes.")
_REINSTALL = Translatable(
    "Install agent-model-guard again, and run `model-guard init`. The error log may name the cause."
)


class ModStatus(NamedTuple):
    """The mod's status. `seen` says where it was seen to be active, or else `cause` says why it was not."""

    seen: str = ""
    cause: str = ""
    fix: str = ""


def mod_status(project: Project) -> ModStatus:
    session_id = os.environ.get("CLAUDE_CODE_SESSION_ID", "")
    if session_id and is_served(session_id) and (seen := evidence.observations(project, session_id)):
        return _on_client(seen[-1].client, Translatable("in this session"))
    if current_outage(session_id):
        return ModStatus(cause=Translatable("Model Guard is not answering in this session."), fix=_REINSTALL)
    status = _obstacle_in_the_files(project) or _by_a_try(project) or _by_the_last_session(project)
    if status.seen and session_id:
        return ModStatus(
            cause=Translatable("This session began without the plugin."), fix=Translatable("Restart Claude Code.")
        )
    return status


def limits_status(mod: ModStatus) -> ModStatus:
    for folder in (spending_folder(), journal_folder()):
        if mod.seen and not _can_be_written(folder):
            cause = Translatable("Spending cannot be recorded in {folder}.", folder=folder)
            return ModStatus(cause=cause, fix=Translatable("Make it a folder that you can write to."))
    return mod


def _obstacle_in_the_files(project: Project) -> ModStatus | None:
    """Return what in the settings keeps the mod from loading.

    A try loads the plugin whatever the project's settings say, so those are read.
    """
    settings = ClientSettings(project)
    standalone = active_standalone(project)
    is_managed = standalone is not None and standalone.origin == "managed"
    disabled_in = settings.switched_on_in("disableAllHooks")
    if disabled_in and (not is_managed or disabled_in in settings.managed_paths):
        return ModStatus(
            cause=Translatable("disableAllHooks in {path} switches the plugin off.", path=disabled_in),
            fix=Translatable("Remove disableAllHooks."),
        )
    if not standalone and not plugin.loaded_folder(project):
        return ModStatus(cause=Translatable("The plugin is not enabled for this project."), fix=_INIT)
    if not standalone and not has_the_current_mod():
        return ModStatus(cause=Translatable("The plugin's copy is missing, or is from another release."), fix=_INIT)
    return None


def _by_a_try(project: Project) -> ModStatus | None:
    client = dotted(parse_version(run_claude(["--version"], project) or "") or ())
    if not runs_the_mod(client):
        return _on_client(client, "")
    outcome = try_the_mod(project)
    if outcome is None:
        return None
    if outcome.is_served:
        return _on_client(client, Translatable("in a test just now"))
    if outcome.is_loaded:
        return ModStatus(cause=Translatable("The plugin loads, but Model Guard does not answer it."), fix=_REINSTALL)
    if path := _ban_on_users_mods(project):
        return ModStatus(
            cause=Translatable("allowManagedModsOnly in {path} blocks the plugin.", path=path), fix=_DEPLOY
        )
    return ModStatus(
        cause=Translatable("The plugin did not load in a test on Claude Code {client}.", client=client),
        fix=Translatable(
            "A new plugin sets itself up in its first session. Otherwise your organization may block plugins like it. "
            "{deploy}",
            deploy=_DEPLOY,
        ),
    )


def _by_the_last_session(project: Project) -> ModStatus:
    seen = evidence.last_observations(project)
    if seen and seen[-1].state == "served":
        return _on_client(seen[-1].client, Translatable("in the last session"))
    cause = (
        Translatable("The plugin was not active in the last session")
        if seen
        else Translatable("The plugin has not run yet")
    )
    return ModStatus(
        cause=Translatable("{cause}, and there is no `claude` to test it on.", cause=cause),
        fix=Translatable("Put `claude` on the PATH."),
    )


def _on_client(client: str, occasion: str) -> ModStatus:
    if runs_the_mod(client):
        return ModStatus(seen=Translatable("{occasion}, on Claude Code {client}", occasion=occasion, client=client))
    return ModStatus(
        cause=Translatable("Claude Code {client} is older than {needed}.", client=client, needed=dotted(MOD_FLOOR)),
        fix=Translatable("Run `claude update`."),
    )


def _ban_on_users_mods(project: Project) -> str:
    """Return the managed file that has it, or ""."""
    settings = ClientSettings(project)
    for path, configs in settings.values("pluginConfigs", dict).items():
        config = configs.get("cc-plugin-sec-default@builtin")
        options = config.get("options") if isinstance(config, dict) else None
        if path in settings.managed_paths and isinstance(options, dict) and options.get("allowManagedModsOnly"):
            return path
    return ""


def _can_be_written(folder: str) -> bool:
    while not os.path.lexists(folder):
        folder = os.path.dirname(folder)
    return os.path.isdir(folder) and os.access(folder, os.W_OK)
