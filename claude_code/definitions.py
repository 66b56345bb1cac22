"""Find the Markdown files that define agents and skills, where Claude Code looks for them."""

from __future__ import annotations

import os
from collections.abc import Iterator
from os.path import basename, isdir, join, realpath

from claude_code.frontmatter import frontmatter_text, parse_fields
from claude_code.names import DEFAULT_AGENT, agent_key
from claude_code.plugins import Watch, enabled_plugins, unwatched
from claude_code.project import Project, claude_folder, upward
from claude_code.settings import ClientSettings, drop_in_folder, managed_folder

Definition = tuple[str, dict[str, str], str]  # an agent's name, its fields and its file


def own_agents(project: Project, watch: Watch) -> Iterator[Definition]:
    """Yield the agents of the administrator, the project and the user. Of two with one name, the first counts."""
    for home in _homes(project, "agents", watch):
        for path in reversed(_markdown_files(join(home, "agents"), watch)):
            fields = parse_fields(frontmatter_text(path))
            name = fields.get("name", "")
            if name and ":" not in name and fields.get("description") and path.endswith(".md"):
                yield name, fields, path


def plugin_agents(project: Project, watch: Watch) -> Iterator[Definition]:
    """Yield the plugins' agents, each named `plugin:subfolder:name`. Unlike other agents, they need no frontmatter."""
    for plugin in enabled_plugins(project, watch):
        for place in plugin.places("agents"):
            for path in _markdown_files(place, watch):
                fields = parse_fields(frontmatter_text(path))
                subfolders = path.removeprefix(place).split(os.sep)[1:-1]
                name = fields.get("name") or basename(path)[: -len(".md")]
                yield ":".join((plugin.name, *subfolders, name)), fields, path


def skill_efforts(project: Project, agent: str) -> set[str]:
    """Return the efforts that skills and commands with `context: fork` set for this agent."""
    return _skill_settings(project, agent, "effort")


def skill_models(project: Project, agent: str) -> set[str]:
    return _skill_settings(project, agent, "model")


def _skill_settings(project: Project, agent: str, field: str) -> set[str]:
    texts = map(frontmatter_text, _skill_files(project))
    skills = (parse_fields(text) for text in texts if "fork" in text)  # spares most hooks the import of YAML
    return {
        skill[field].lower()
        for skill in skills
        if skill.get("context") == "fork" and skill.get(field)
        if agent_key(skill.get("agent", DEFAULT_AGENT)) == agent_key(agent)
    }


def _skill_files(project: Project) -> Iterator[str]:
    """Yield the files that define skills: each command file, and each SKILL.md."""
    plugins = enabled_plugins(project)
    for kind in ("skills", "commands"):
        places = [join(home, kind) for home in _homes(project, kind)]
        places += [place for plugin in plugins for place in plugin.places(kind)]
        for place in places:
            yield from (path for path in _markdown_files(place) if kind == "commands" or basename(path) == "SKILL.md")


def _homes(project: Project, kind: str, watch: Watch = unwatched) -> list[str]:
    """Return the `.claude` folders that may contain this kind of file, highest priority first."""
    settings = ClientSettings(project)
    for path in (drop_in_folder(), *settings.managed_paths):
        watch(path)
    managed = join(managed_folder(), ".claude")
    if settings.locked_to_plugins("agents" if kind == "agents" else "skills"):
        return [managed]
    folders = upward(project.start)
    if checkout := project.checkout():
        del folders[folders.index(checkout) + 1 :]
        if not isdir(join(checkout, ".claude", kind)):  # a linked worktree then takes the main checkout's
            folders.append(project.repository())
    return list(dict.fromkeys([managed, *(join(folder, ".claude") for folder in folders), claude_folder()]))


def _markdown_files(place: str, watch: Watch = unwatched) -> list[str]:
    """Return the file itself, or the Markdown files under a folder. Links are followed, but not in a cycle."""
    watch(place)
    if place.endswith(".md") and not isdir(place):
        return [place] if os.path.exists(place) else []
    paths = []
    visited = set()
    for folder, subfolders, names in os.walk(place, followlinks=True):
        visited.add(realpath(folder))
        subfolders[:] = [name for name in subfolders if realpath(join(folder, name)) not in visited]
        files = [join(folder, name) for name in names if name.lower().endswith(".md")]
        for path in (*files, *(join(folder, name) for name in subfolders)):
            watch(path)
        paths += files
    return sorted(paths)
