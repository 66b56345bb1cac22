"""Manage our plugin in the client's settings and records.

It is either `init`'s copy, which needs the package, or the standalone one.
"""

from pathlib import Path, PureWindowsPath

from claude_code.plugin_records import marketplace_folder
from claude_code.plugins import enabled_plugins
from claude_code.project import Project, claude_folder
from model_guard.install.wiring import Settings

MARKETPLACE = "agent-model-guard"
PLUGIN = f"agent-model-guard@{MARKETPLACE}"
SETTINGS = {"enabledPlugins": PLUGIN, "extraKnownMarketplaces": MARKETPLACE}  # what registering adds

_COPY = ("agent-model-guard", "plugin")


def installed_folder() -> Path:
    """Return the folder of the plugin's copy.

    It is outside our environment, whose path changes with the Python version.
    """
    return Path(claude_folder(), *_COPY)


def is_copy(folder: str) -> bool:
    """Return whether a marketplace's folder is one that `init` wrote, perhaps before the home folder moved."""
    return PureWindowsPath(folder).parts[-len(_COPY) :] == _COPY


def client_uses_copy() -> bool:
    return is_copy(marketplace_folder(MARKETPLACE))


def declared_source(settings: Settings) -> str:
    """Return our marketplace's folder or repository in the settings, as `marketplace add` takes it, or ""."""
    try:
        source = settings["extraKnownMarketplaces"][MARKETPLACE]["source"]
        place = str(source.get("repo") or source.get("url") or source["path"])
    except (LookupError, TypeError, AttributeError):
        return ""
    return f"{place}#{source['ref']}" if source.get("ref") else place


def is_enabled_in(settings: Settings) -> bool:
    plugins = settings.get("enabledPlugins")
    return isinstance(plugins, dict) and bool(plugins.get(PLUGIN))


def is_registered_in(settings: Settings) -> bool:
    """Return whether the settings name `init`'s copy. A plugin from another marketplace is the user's own."""
    if source := declared_source(settings):
        return is_copy(source)
    folder = marketplace_folder(MARKETPLACE)
    return is_enabled_in(settings) and (not folder or is_copy(folder))


def loaded_folder(project: Project) -> str:
    """Return where a session here loads our plugin from, or "" if it loads none."""
    return next((loaded.folder for loaded in enabled_plugins(project) if loaded.key == PLUGIN), "")


def unregister(settings: Settings) -> None:
    if is_registered_in(settings):
        for section, key in SETTINGS.items():
            if isinstance(settings.get(section), dict):
                settings[section].pop(key, None)
