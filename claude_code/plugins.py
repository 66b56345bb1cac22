"""Find the plugins that Claude Code loads in a project, and their files."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from os.path import basename, expanduser, isdir, join, normpath
from typing import Any

from claude_code.project import Project, claude_folder
from claude_code.settings import ClientSettings, drop_in_folder, settings_path
from common.files import read_object

Watch = Callable[[str], object]  # is told of each path that a result rests on, before that is read

_MANIFEST_FOLDER = ".claude-plugin"


class Plugin:
    """A plugin. `key` is its name in `enabledPlugins`, and `name` is the manifest's name, which prefixes its agents."""

    def __init__(self, key: str, folder: str, manifest: dict[str, Any], entry: dict[str, Any]) -> None:
        self.key = key
        self.name = _field(manifest, "name", str) or key.partition("@")[0]
        self.folder = normpath(folder)
        self._manifest = manifest
        self._entry = entry

    def places(self, kind: str) -> list[str]:
        """Return the files and folders of its `agents`, `commands`, `skills` or `hooks`, which must lie inside it."""
        replaces_default = kind in self._manifest and kind in ("agents", "commands")
        default = join("hooks", "hooks.json") if kind == "hooks" else kind
        names: list[object] = [] if replaces_default else [default]
        for listed in (self._manifest.get(kind), self._entry.get(kind)):
            names += listed if isinstance(listed, list) else [listed]
        paths = (normpath(join(self.folder, name)) for name in names if isinstance(name, str) and "\0" not in name)
        return [path for path in dict.fromkeys(paths) if join(path, "").startswith(join(self.folder, ""))]


def plugins_folder(environment: Mapping[str, str] = os.environ) -> str:
    """Return where the client keeps its lists of plugins and marketplaces, and its copies of them."""
    return expanduser(environment.get("CLAUDE_CODE_PLUGIN_CACHE_DIR") or join(claude_folder(), "plugins"))


def unwatched(_path: str) -> None:
    """Do nothing. This is the `Watch` for a caller that has no index."""


def enabled_plugins(project: Project, watch: Watch = unwatched) -> list[Plugin]:
    """Return the plugins that a session loads, except those passed with `--plugin-dir`."""
    settings = ClientSettings(project)
    for path in (drop_in_folder(), *settings.files):
        watch(path)
    switches = _field(settings.merged(), "enabledPlugins", dict)
    registry = _Registry(project, settings, watch)
    plugins = []
    for folder, origin in _loose_folders(settings.environment, watch):
        manifest = _read_manifest(folder, watch)
        key = f"{_field(manifest, 'name', str) or basename(folder)}@{origin}"
        if (manifest or origin == "inline") and switches.get(key) is not False:
            plugins.append(Plugin(key, folder, manifest, {}))
    for key in filter(switches.get, switches):
        if folder := registry.folder_of(key):
            plugins.append(Plugin(key, folder, _read_manifest(folder, watch), registry.entry_of(key)))
    return plugins


def _installed_folders(project: Project, folder: str) -> dict[str, str]:
    """Return the client's copy of each plugin that was installed for this project, by its key.

    `folder` has the lists.
    """
    here = (None, project.start, project.root, project.main, project.repository())
    installs = _field(read_object(join(folder, "installed_plugins.json")), "plugins", dict)
    return {
        key: _field(install, "installPath", str)
        for key in installs
        for install in _field(installs, key, list)
        if isinstance(install, dict) and install.get("projectPath") in here
    }


class _Registry:
    """The marketplaces that the client knows, and what it has installed from them."""

    def __init__(self, project: Project, settings: ClientSettings, watch: Watch) -> None:
        folder = plugins_folder(settings.environment)
        for name in ("installed_plugins.json", "known_marketplaces.json"):
            watch(join(folder, name))
        self._watch = watch
        self._installed = _installed_folders(project, folder)
        self._marketplaces = read_object(join(folder, "known_marketplaces.json"))
        self._catalogs: dict[str, dict[str, Any]] = {}
        declared = settings.values("extraKnownMarketplaces", dict)
        for path in (*settings.managed_paths, settings_path("user", project)):  # a project's must be added first
            self._marketplaces = declared.get(path, {}) | self._marketplaces

    def entry_of(self, key: str) -> dict[str, Any]:
        name, _, marketplace = key.partition("@")
        entries = _field(self._catalog(marketplace), "plugins", list)
        return next((entry for entry in entries if _field(entry, "name", str) == name), {})

    def folder_of(self, key: str) -> str:
        """Return a plugin's folder. A plugin from a local marketplace loads from there, whether installed or not."""
        marketplace = key.partition("@")[2]
        source = _field(self.entry_of(key), "source", str)
        if not source or not (top := self._local_folder(marketplace)):
            return self._installed.get(key, "")
        metadata = _field(self._catalog(marketplace), "metadata", dict)
        return normpath(join(top, "" if source.startswith(".") else _field(metadata, "pluginRoot", str), source))

    def _local_folder(self, marketplace: str) -> str:
        source = _field(self._marketplaces.get(marketplace), "source", dict)
        return str(_field(source, "path", str)) if source.get("source") == "directory" else ""

    def _catalog(self, marketplace: str) -> dict[str, Any]:
        if marketplace not in self._catalogs:
            top = self._local_folder(marketplace) or _field(self._marketplaces.get(marketplace), "installLocation", str)
            self._catalogs[marketplace] = _read_manifest(top, self._watch, "marketplace.json") if top else {}
        return self._catalogs[marketplace]


def _loose_folders(environment: Mapping[str, str], watch: Watch) -> Iterator[tuple[str, str]]:
    """Yield the folders that load as plugins without a marketplace, each with the suffix used in its key."""
    for folder in filter(None, environment.get("CLAUDE_CODE_PLUGIN_DIRS", "").split(os.pathsep)):
        yield normpath(expanduser(folder)), "inline"
    skills = join(claude_folder(), "skills")
    watch(skills)
    if isdir(skills) and os.access(skills, os.R_OK):
        yield from ((join(skills, name), "skills-dir") for name in sorted(os.listdir(skills)))


def _read_manifest(folder: str, watch: Watch, name: str = "plugin.json") -> dict[str, Any]:
    path = join(folder, _MANIFEST_FOLDER, name)
    watch(path)
    return read_object(path)


def _field(data: object, key: str, shape: type) -> Any:
    """Return a field of the client's JSON, or an empty value of the right type if it is absent or has another type."""
    value = data.get(key) if isinstance(data, dict) else None
    return value if isinstance(value, shape) else shape()
