"""The copy of the plugin that `init` registers. It holds the mod alone: the hooks are in the settings."""

import json
import shlex
import shutil
import subprocess
from pathlib import Path, PureWindowsPath

from claude_code.plugin_records import installed_for, marketplace_folder
from claude_code.plugins import enabled_plugins
from claude_code.project import Project, claude_folder
from claude_code.settings import settings_path
from common import files
from common.executables import executable
from model_guard.install.hook_commands import GUARD
from model_guard.install.settings import SettingsFile
from model_guard.install.wiring import Settings

MARKETPLACE = "agent-model-guard"
PLUGIN = f"agent-model-guard@{MARKETPLACE}"
SETTINGS = {"enabledPlugins": PLUGIN, "extraKnownMarketplaces": MARKETPLACE}  # what registering adds

_SHIPPED = Path(__file__).parents[2] / "hooks" / "plugin"
_COPIED = (".claude-plugin/*.json", "hooks/*.js", "hooks/hooks.json")
_COPY = ("agent-model-guard", "plugin")


def installed_folder() -> Path:
    """Outside our own environment, whose path changes with the Python version."""
    return Path(claude_folder(), *_COPY)


def stale_files() -> dict[Path, bytes]:
    """The files of the installed copy that are missing or differ, each with what it should hold."""
    wanted = {path.relative_to(_SHIPPED): path.read_bytes() for pattern in _COPIED for path in _SHIPPED.glob(pattern)}
    command = Path("hooks", "command.js")
    wanted[command] = wanted[command].replace(json.dumps(GUARD).encode(), json.dumps(executable(GUARD)).encode())
    copies = {installed_folder() / name: content for name, content in wanted.items()}
    return {path: content for path, content in copies.items() if not path.is_file() or path.read_bytes() != content}


def is_copy(folder: str) -> bool:
    """Whether a marketplace's folder is one that `init` wrote, perhaps before the home folder moved."""
    return PureWindowsPath(folder).parts[-len(_COPY) :] == _COPY


def declared_source(settings: Settings) -> str:
    """The folder or repository that the settings give for our marketplace, as `marketplace add` takes it, or ""."""
    try:
        source = settings["extraKnownMarketplaces"][MARKETPLACE]["source"]
        place = str(source.get("repo") or source.get("url") or source["path"])
    except (LookupError, TypeError, AttributeError):
        return ""
    return f"{place}#{source['ref']}" if source.get("ref") else place


def is_registered_in(settings: Settings) -> bool:
    """Whether the settings name `init`'s copy. A plugin from another marketplace is the person's own."""
    if source := declared_source(settings):
        return is_copy(source)
    folder = marketplace_folder(MARKETPLACE)
    return is_enabled_in(settings) and (not folder or is_copy(folder))


def is_enabled_in(settings: Settings) -> bool:
    plugins = settings.get("enabledPlugins")
    return isinstance(plugins, dict) and bool(plugins.get(PLUGIN))


def loaded_folder(project: Project) -> str:
    """Where a session here loads our plugin from, or "" if it loads none."""
    return next((loaded.folder for loaded in enabled_plugins(project) if loaded.key == PLUGIN), "")


def register(scope: str, project: Project) -> str:
    """Write the copy, and have the client load it. Returns what the person has to do by hand, or ""."""
    stale = stale_files()
    for path, content in stale.items():
        files.replace(str(path), content)
    path_of_scope = settings_path(scope, project)
    is_installed = path_of_scope in installed_for(PLUGIN) and is_enabled_in(SettingsFile.read(path_of_scope).data())
    if is_installed and Path(marketplace_folder(MARKETPLACE)) == installed_folder():
        return _run_commands([["update", PLUGIN]] if stale else [], scope, project)
    return _run_commands([["marketplace", "add", str(installed_folder())], ["install", PLUGIN]], scope, project)


def enable(scope: str, project: Project) -> str:
    """Install the plugin from the marketplace that the client already knows. Returns what is left to do, or ""."""
    return _run_commands([["install", PLUGIN]], scope, project)


def return_to(source: str, project: Project) -> str:
    """Have the client use the user's own marketplace, if it has gone over to the copy. Returns what is left to do."""
    return _run_commands([["marketplace", "add", source]], "user", project) if _client_uses_copy() else ""


def unregister(settings: Settings) -> None:
    if is_registered_in(settings):
        for section, key in SETTINGS.items():
            if isinstance(settings.get(section), dict):
                settings[section].pop(key, None)


def release(scope: str, project: Project) -> None:
    """Have the client forget this scope's use of the copy. The copy goes with the last scope that uses it."""
    if not _client_uses_copy():
        return
    others = installed_for(PLUGIN) - {settings_path(scope, project)}
    if any(is_enabled_in(files.read_object(path)) for path in others):  # removing the marketplace would disable theirs
        run_claude(["plugin", "uninstall", PLUGIN, "--scope", scope], project)
    else:
        run_claude(["plugin", "marketplace", "remove", MARKETPLACE], project)


def remove_copy_if_unused() -> None:
    if not _client_uses_copy():
        shutil.rmtree(installed_folder(), ignore_errors=True)


def run_claude(arguments: list[str], project: Project) -> str | None:
    """What the client printed, or None if it is absent or failed."""
    try:
        command = [shutil.which("claude") or "claude", *arguments]
        done = subprocess.run(
            command, cwd=project.root, stdin=subprocess.DEVNULL, capture_output=True, timeout=60, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.decode(errors="replace")


def _client_uses_copy() -> bool:
    return is_copy(marketplace_folder(MARKETPLACE))


def _run_commands(plugin_commands: list[list[str]], scope: str, project: Project) -> str:
    """Run `claude plugin` commands for a scope. Returns them with the cause if they fail, else ""."""
    commands = [["plugin", *words, "--scope", scope] for words in plugin_commands]
    file = SettingsFile.read(settings_path(scope, project))
    is_done = all(run_claude(command, project) is not None for command in commands)
    if (changed := SettingsFile.read(file.path)) != file:  # the client has also reordered and reformatted it
        file.save(file.data() | {key: value for key, value in changed.data().items() if key in SETTINGS})
    if is_done:
        return ""
    cause = "Claude Code did not accept the plugin" if shutil.which("claude") else "`claude` is not on the PATH"
    by_hand = "".join(f"\n  {shlex.join(['claude', *command])}" for command in commands)
    return f"{cause}. Inject in auto mode, limits and workflow agents need the plugin, so run:{by_hand}"
