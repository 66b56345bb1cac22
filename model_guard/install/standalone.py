"""Manage the standalone plugin, from a marketplace or the managed folder.

It carries the hooks, the mod and our source.
"""

import json
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from claude_code.plugin_records import installed_for, marketplace_folder
from claude_code.project import Project
from claude_code.settings import ClientSettings, settings_path
from common.files import read_object
from common.version import VERSION
from delegate.plugin_options import USER_CONFIG
from model_guard.install import plugin, wiring
from model_guard.install.hook_commands import (
    LAUNCHER,
    PROGRAMS,
    by_launcher,
    key_sharing_by_launcher,
    watched_by_launcher,
)
from model_guard.install.plugin import MARKETPLACE, PLUGIN

COMMANDS = ("model-guard", "audit", "delegate")
SOURCE = Path(__file__).parents[2]

HOOKS_FILE = "hooks/mod/hooks/standalone.json"
_PREPARE_SECONDS = 20  # the search for a Python is slow in PowerShell
_WAIT_SECONDS = 150
_DESCRIPTION = "Holds subagents to your model policy and your limits, and reports what they cost."
_POWERSHELL_COMMAND = """\
$piped = if ($MyInvocation.ExpectingInput) { , @($input) }
& "$PSScriptRoot/../launch.ps1" NAME @args
exit $LASTEXITCODE
"""


class Standalone(NamedTuple):
    origin: Literal["managed", "marketplace"]
    folder: str

    @property
    def version(self) -> str:
        try:
            return Path(self.folder, "common", "version.py").read_text(encoding="utf-8").split('"')[1]
        except (OSError, ValueError, IndexError):
            return ""


def active_standalone(project: Project) -> Standalone | None:
    """Return the standalone plugin, if it runs in this project."""
    settings = ClientSettings(project)
    managed = [settings.files[path] for path in settings.managed_paths]
    is_managed = any(map(plugin.is_enabled_in, managed))
    if is_managed and (folder := next(filter(None, map(plugin.declared_source, managed)), "")):
        return Standalone("managed", folder)
    folder = plugin.loaded_folder(project)
    if folder and Path(folder, LAUNCHER).exists():
        return Standalone("managed" if is_managed else "marketplace", folder)
    return None


def has_standalone(project: Project) -> bool:
    """Return whether this project or any other relies on the standalone plugin.

    The client keeps one source for a marketplace's name, so `init`'s copy would then take their hooks away.
    """
    folder = marketplace_folder(MARKETPLACE)
    is_used_elsewhere = folder and not plugin.is_copy(folder) and installed_for(PLUGIN)
    return bool(is_used_elsewhere or users_marketplace(project) or active_standalone(project))


def users_marketplace(project: Project) -> str:
    """Return where the user installed the standalone plugin from for all projects, or ""."""
    settings = read_object(settings_path("user", project))
    source = plugin.declared_source(settings)
    return source if plugin.is_enabled_in(settings) and not plugin.is_copy(source) else ""


def generated_files(*, waits_for_build: bool = False) -> dict[str, str]:
    """Return the files that make a folder with our source a marketplace and its plugin. The repository has them too."""
    author = {"name": MARKETPLACE}
    identity = {"name": MARKETPLACE, "description": _DESCRIPTION}
    marketplace = identity | {"owner": author, "plugins": [identity | {"source": "./"}]}
    manifest = identity | {"author": author, "license": "MIT"}
    hooks = read_object(str(SOURCE / "hooks/mod/hooks/hooks.json"))
    for program in PROGRAMS:
        wiring.wire(hooks, program, partial(by_launcher, start_option="--wait" if waits_for_build else "--prepare"))
    hooks["hooks"]["SessionStart"][0]["hooks"][0]["timeout"] = _WAIT_SECONDS if waits_for_build else _PREPARE_SECONDS
    wiring.add_watch(hooks, watched_by_launcher())
    wiring.add_key_sharing(hooks, key_sharing_by_launcher())
    contents = {"hooks": f"./{HOOKS_FILE}", "skills": "./hooks/mod/skills", "userConfig": USER_CONFIG}
    documents = {
        ".claude-plugin/marketplace.json": marketplace,
        # With no version, the client takes each commit of a git marketplace for an update.
        ".claude-plugin/plugin.json": manifest | contents,
        "hooks/mod/.claude-plugin/marketplace.json": marketplace,
        "hooks/mod/.claude-plugin/plugin.json": manifest | {"version": VERSION},
        HOOKS_FILE: hooks,
    }
    scripts = {}
    for name in COMMANDS:
        scripts[f"hooks/mod/commands/{name}"] = f'#!/bin/sh\nexec "${{0%/*}}/../launch" {name} "$@"\n'
        scripts[f"hooks/mod/commands/{name}.ps1"] = _POWERSHELL_COMMAND.replace("NAME", name)
    return scripts | {
        path: json.dumps(document, indent=2, ensure_ascii=False) + "\n" for path, document in documents.items()
    }
