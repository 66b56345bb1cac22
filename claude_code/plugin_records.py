"""Read the client's records of a plugin across all projects. A damaged record is treated as empty."""

from os.path import join

from claude_code.plugins import plugins_folder
from claude_code.project import Project
from claude_code.settings import settings_path
from common.files import read_object

_SHAPE_ERRORS = (LookupError, TypeError, AttributeError)


def data_folder(plugin: str) -> str:
    """Return what the hooks of `name@marketplace` get as CLAUDE_PLUGIN_DATA."""
    return join(plugins_folder(), "data", plugin.replace("@", "-"))


def marketplace_folder(name: str) -> str:
    """Return where a marketplace is read from, or "" if the client does not know it.

    A name has one source at a time.
    """
    try:
        return str(read_object(join(plugins_folder(), "known_marketplaces.json"))[name]["installLocation"])
    except _SHAPE_ERRORS:
        return ""


def installed_for(plugin: str) -> set[str]:
    """Return the settings file of each scope, in any project, that the plugin was installed for."""
    try:
        records = read_object(join(plugins_folder(), "installed_plugins.json"))["plugins"][plugin]
        return {settings_path(record["scope"], Project(record.get("projectPath", "/"))) for record in records}
    except _SHAPE_ERRORS:
        return set()
