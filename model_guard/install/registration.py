"""Register the plugin with the client, through its own `claude plugin` commands."""

import json
import shlex
import shutil
import subprocess
from pathlib import Path

from claude_code.plugin_records import installed_for, marketplace_folder
from claude_code.project import Project
from claude_code.settings import settings_path
from common import files
from common.executables import START
from model_guard.install import python_record
from model_guard.install.hook_commands import watched_by_launcher
from model_guard.install.plugin import MARKETPLACE, PLUGIN, SETTINGS, client_uses_copy, installed_folder, is_enabled_in
from model_guard.install.settings import SettingsFile
from model_guard.install.wiring import add_watch

_SHIPPED = Path(__file__).parents[2] / "hooks" / "mod"
_COPIED = (".claude-plugin/*.json", "hooks/*.js", "hooks/hooks.json", "skills/*/SKILL.md", "launch*", "commands/*")
_RECORD = Path("installed.path")
_HOOKS = Path("hooks", "hooks.json")


def stale_files() -> dict[Path, bytes]:
    """Return the files of the installed copy that are missing or differ, each with its right content."""
    wanted = {path.relative_to(_SHIPPED): path.read_bytes() for pattern in _COPIED for path in _SHIPPED.glob(pattern)}
    wanted[_RECORD] = python_record.of_this_python(START)
    hooks = json.loads(wanted[_HOOKS])
    add_watch(hooks, watched_by_launcher("launch"))
    wanted[_HOOKS] = json.dumps(hooks, indent=2).encode()
    copies = {installed_folder() / name: content for name, content in wanted.items()}
    return {path: content for path, content in copies.items() if not path.is_file() or path.read_bytes() != content}


def has_the_current_mod() -> bool:
    """Return whether the installed copy is this release's.

    Another installation of this release may have written the copy, which then differs only where it names that.
    """
    return all(path == installed_folder() / _RECORD and path.is_file() for path in stale_files())


def register(scope: str, project: Project) -> str:
    """Write the copy, and have the client load it. Returns what the user has to do by hand, or ""."""
    stale = stale_files()
    for path in installed_folder().glob("hooks/*.js"):
        if not (_SHIPPED / "hooks" / path.name).exists():
            path.unlink()
    for path, content in stale.items():
        files.replace(str(path), content)
        path.chmod(0o755 if content.startswith(b"#!") else 0o644)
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
    return _run_commands([["marketplace", "add", source]], "user", project) if client_uses_copy() else ""


def release(scope: str, project: Project) -> None:
    """Have the client forget this scope's use of the copy. The copy goes with the last scope that uses it."""
    if not client_uses_copy():
        return
    others = installed_for(PLUGIN) - {settings_path(scope, project)}
    if any(is_enabled_in(files.read_object(path)) for path in others):  # removing the marketplace would disable theirs
        run_claude(["plugin", "uninstall", PLUGIN, "--scope", scope], project)
    else:
        run_claude(["plugin", "marketplace", "remove", MARKETPLACE], project)


def remove_copy_if_unused() -> None:
    if not client_uses_copy():
        shutil.rmtree(installed_folder(), ignore_errors=True)


def run_claude(arguments: list[str], project: Project) -> str | None:
    """Return what the client printed, or None if it is absent or failed."""
    try:
        command = [shutil.which("claude") or "claude", *arguments]
        done = subprocess.run(
            command, cwd=project.root, stdin=subprocess.DEVNULL, capture_output=True, timeout=60, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.decode(errors="replace")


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
