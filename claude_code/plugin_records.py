"""The client's records of its marketplaces, and of where each plugin is installed. Damaged ones say nothing."""

import os
from typing import NamedTuple

from claude_code.project import Project, claude_folder
from claude_code.settings import settings_path
from common.files import read_object

_SHAPE_ERRORS = (LookupError, TypeError, AttributeError)


class Marketplace(NamedTuple):
    folder: str
    is_directory: bool  # the client loads such a marketplace's plugins in place, and not from their installed copies


class Install(NamedTuple):
    folder: str
    settings_path: str  # of the scope that it was installed for


def plugins_folder() -> str:
    return os.environ.get("CLAUDE_CODE_PLUGIN_CACHE_DIR") or os.path.join(claude_folder(), "plugins")


def data_folder(plugin: str) -> str:
    """What the hooks of `name@marketplace` get as CLAUDE_PLUGIN_DATA."""
    return os.path.join(plugins_folder(), "data", plugin.replace("@", "-"))


def known_marketplace(name: str) -> Marketplace | None:
    try:
        record = read_object(os.path.join(plugins_folder(), "known_marketplaces.json"))[name]
        return Marketplace(str(record["installLocation"]), record["source"]["source"] == "directory")
    except _SHAPE_ERRORS:
        return None


def installs_of(plugin: str) -> list[Install]:
    """In every project."""
    try:
        records = read_object(os.path.join(plugins_folder(), "installed_plugins.json"))["plugins"][plugin]
        return [
            Install(str(record["installPath"]), settings_path(record["scope"], Project(record.get("projectPath", "/"))))
            for record in records
        ]
    except _SHAPE_ERRORS:
        return []
