"""Whether the mod works here. Only having seen it at work counts; a file can only explain why it was not."""

import os
from typing import NamedTuple

from audit.journal import journal_folder
from claude_code.project import Project
from claude_code.settings import ClientSettings
from claude_code.versions import MOD_FLOOR, dotted, parse_version, runs_the_mod
from hooks import evidence
from hooks.mod_variables import current_outage, is_served
from hooks.server.limits.day import spending_folder
from model_guard.doctor.trying import try_the_mod
from model_guard.install import plugin
from model_guard.install.registration import has_the_current_mod, run_claude
from model_guard.install.standalone import active_standalone

_INIT = "Run `model-guard init`, and restart Claude Code."
_DEPLOY = "Ask your administrator to deploy what `model-guard init --scope managed` writes."
_REINSTALL = "Install agent-model-guard again, and run `model-guard init`. The error log may name the fault."


class Standing(NamedTuple):
    """`seen` says where the mod was seen at work, or else `cause` says why it was not."""

    seen: str = ""
    cause: str = ""
    fix: str = ""


def mod_standing(project: Project) -> Standing:
    session_id = os.environ.get("CLAUDE_CODE_SESSION_ID", "")
    if session_id and is_served(session_id) and (seen := evidence.observations(project, session_id)):
        return _on_client(seen[-1].client, "in this session")
    if current_outage(session_id):
        return Standing(cause="The guard is not answering in this session.", fix=_REINSTALL)
    standing = _obstacle_in_the_files(project) or _by_a_try(project) or _by_the_last_session(project)
    if standing.seen and session_id:
        return Standing(cause="This session began without the mod.", fix="Restart Claude Code.")
    return standing


def limits_standing(mod: Standing) -> Standing:
    for folder in (spending_folder(), journal_folder()):
        if mod.seen and not _can_be_written(folder):
            cause = f"Spending cannot be recorded in {folder}."
            return Standing(cause=cause, fix="Make it a folder that you can write to.")
    return mod


def _obstacle_in_the_files(project: Project) -> Standing | None:
    """A try loads the plugin whatever the project's settings say, so those are read."""
    settings = ClientSettings(project)
    standalone = active_standalone(project)
    is_managed = standalone is not None and standalone.origin == "managed"
    disabled_in = settings.switched_on_in("disableAllHooks")
    if disabled_in and (not is_managed or disabled_in in settings.managed_paths):
        return Standing(cause=f"disableAllHooks in {disabled_in} switches the mod off.", fix="Remove disableAllHooks.")
    if not standalone and not plugin.loaded_folder(project):
        return Standing(cause="The plugin is not enabled for this project.", fix=_INIT)
    if not standalone and not has_the_current_mod():
        return Standing(cause="The plugin's copy is missing, or is from another release.", fix=_INIT)
    return None


def _by_a_try(project: Project) -> Standing | None:
    client = dotted(parse_version(run_claude(["--version"], project) or "") or ())
    if not runs_the_mod(client):
        return _on_client(client, "")
    outcome = try_the_mod(project)
    if outcome is None:
        return None
    if outcome.is_served:
        return _on_client(client, "in a try just now")
    if outcome.is_loaded:
        return Standing(cause="The mod loads, but the guard does not answer it.", fix=_REINSTALL)
    if path := _ban_on_users_mods(project):
        return Standing(cause=f"allowManagedModsOnly in {path} refuses the mod.", fix=_DEPLOY)
    return Standing(
        cause=f"The mod did not come up in a try on Claude Code {client}.",
        fix=f"A new plugin sets itself up in its first session. Otherwise your organisation may refuse mods. {_DEPLOY}",
    )


def _by_the_last_session(project: Project) -> Standing:
    seen = evidence.last_observations(project)
    if seen and seen[-1].state == "served":
        return _on_client(seen[-1].client, "in the last session")
    cause = "The mod was not at work in the last session" if seen else "The mod has not been seen at work yet"
    return Standing(cause=f"{cause}, and there is no `claude` to try it on.", fix="Put `claude` on the PATH.")


def _on_client(client: str, occasion: str) -> Standing:
    if runs_the_mod(client):
        return Standing(seen=f"{occasion}, on Claude Code {client}")
    return Standing(cause=f"Claude Code {client} is older than {dotted(MOD_FLOOR)}.", fix="Run `claude update`.")


def _ban_on_users_mods(project: Project) -> str:
    """The managed file that has it, or ""."""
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
