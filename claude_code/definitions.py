"""Finding and reading the Markdown files that define agents and skills, where Claude Code looks for them."""

from __future__ import annotations

import json
import os
from os.path import isdir, join

from claude_code.project import Project, claude_folder
from common.files import read_bytes
from common.folders import upward

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_FRONTMATTER_BYTES = 32 * 1024


def definition_files(project: Project, kind: str) -> Iterator[tuple[str, str]]:
    """Each file under `agents` or `skills`, in order of precedence, after the prefix that a plugin gives its name."""
    folders = [join(folder, ".claude") for folder in dict.fromkeys((*upward(project.start), project.main))]
    for plugin, home in (*(("", folder) for folder in (*folders, claude_folder())), *installed_plugins(project)):
        top, visited = join(home, kind), set()
        for folder, subfolders, names in os.walk(top, followlinks=True):
            visited.add(os.path.realpath(folder))
            subfolders[:] = sorted(name for name in subfolders if os.path.realpath(join(folder, name)) not in visited)
            prefix = f"{plugin}{folder.removeprefix(top).replace(os.sep, ':')}:" if plugin else ""
            yield from ((prefix, join(folder, name)) for name in sorted(names) if name.endswith(".md"))


def installed_plugins(project: Project) -> list[tuple[str, str]]:
    """The name and folder of each plugin that applies to the project. One in the user's `skills` loads by itself."""
    skills = join(claude_folder(), "skills")
    names = os.listdir(skills) if isdir(skills) else []
    plugins = [(name, join(skills, name)) for name in names if isdir(join(skills, name, ".claude-plugin"))]
    try:
        registry = json.loads(read_bytes(join(claude_folder(), "plugins", "installed_plugins.json")))
        here = (None, project.start, project.root, project.main, project.repository())
        return plugins + [
            (plugin.partition("@")[0], install["installPath"])
            for plugin, installs in registry["plugins"].items()
            for install in installs
            if install.get("projectPath") in here
        ]
    except (OSError, ValueError, LookupError, TypeError, AttributeError):  # the client's file, in a shape of its own
        return plugins


def frontmatter(path: str) -> dict[str, str]:
    """Top-level fields, line by line: the client accepts frontmatter that is not valid YAML."""
    try:
        first, *lines = read_bytes(path, _FRONTMATTER_BYTES).decode("utf-8-sig", "replace").split("\n")
    except OSError:
        return {}
    fields = {}
    for line in lines if first.strip() == "---" else ():
        if line.rstrip() == "---":
            break
        key, _, value = line.partition(":")
        fields[key.rstrip()] = value.partition(" #")[0].strip().strip("\"'")
    return fields
