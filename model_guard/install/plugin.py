"""The plugin whose mod reaches workflow agents and forked skills: its installed copy, and its registration."""

import json
import shlex
import shutil
import subprocess
from pathlib import Path

from claude_code.definitions import installed_plugins
from claude_code.project import Project, claude_folder
from claude_code.settings import ClientSettings, settings_path
from common import files
from common.executables import executable
from model_guard.install.settings import SettingsFile
from model_guard.install.wiring import GUARD, Settings

MARKETPLACE = "agent-model-guard"
PLUGIN = f"agent-model-guard@{MARKETPLACE}"
SETTINGS = {"enabledPlugins": PLUGIN, "extraKnownMarketplaces": MARKETPLACE}  # what registering adds
SHIPPED = Path(__file__).parents[2] / "hooks" / "plugin"


def installed_folder() -> Path:
    """Outside our own environment, whose path changes with the Python version."""
    return Path(claude_folder(), "agent-model-guard", "plugin")


def stale_files() -> dict[Path, bytes]:
    """The files of the installed copy that are missing or differ, each with what it should hold."""
    wanted = {path.relative_to(SHIPPED): path.read_bytes() for path in SHIPPED.rglob("*") if path.is_file()}
    command = Path("hooks", "command.js")
    wanted[command] = wanted[command].replace(json.dumps(GUARD).encode(), json.dumps(executable(GUARD)).encode())
    copies = {installed_folder() / name: content for name, content in wanted.items()}
    return {path: content for path, content in copies.items() if not path.is_file() or path.read_bytes() != content}


def is_named_in(settings: Settings) -> bool:
    plugins = settings.get("enabledPlugins")
    return isinstance(plugins, dict) and PLUGIN in plugins


def is_active(project: Project) -> bool:
    """Removing the marketplace in another project uninstalls the plugin here too, whatever our settings say."""
    switches = ClientSettings(project).values("enabledPlugins", dict).values()
    is_enabled = next((plugins[PLUGIN] for plugins in switches if PLUGIN in plugins), False)
    return bool(is_enabled) and any(name == MARKETPLACE for name, _ in installed_plugins(project))


def register(scope: str, project: Project) -> str:
    """Returns what the person has to do by hand, or "" when all is done."""
    for path, content in stale_files().items():
        files.replace(str(path), content)
    file = SettingsFile.read(settings_path(scope, project))
    if is_named_in(file.data()) and is_active(project):
        return ""
    commands = [
        ["plugin", "marketplace", "add", str(installed_folder()), "--scope", scope],
        ["plugin", "install", PLUGIN, "--scope", scope],
    ]
    is_done = all(run_claude(command, project) is not None for command in commands)
    if (changed := SettingsFile.read(file.path)) != file:  # the client has also reordered and reformatted it
        file.save(file.data() | {key: value for key, value in changed.data().items() if key in SETTINGS})
    if is_done:
        return ""
    cause = "Claude Code did not accept the plugin" if shutil.which("claude") else "`claude` is not on the PATH"
    by_hand = "".join(f"\n  {shlex.join(['claude', *command])}" for command in commands)
    return f"{cause}. To guard workflow agents and forked skills too, run:{by_hand}"


def unregister(settings: Settings) -> None:
    """`claude plugin marketplace remove` would also disable the plugin in every other project."""
    for section, key in SETTINGS.items():
        if isinstance(settings.get(section), dict):
            settings[section].pop(key, None)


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
