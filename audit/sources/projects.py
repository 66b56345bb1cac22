"""Which of today's projects a stored place belongs to, although its folder may have been renamed or removed."""

import os
from collections.abc import Hashable, Iterable
from functools import cache, cached_property

from audit.sources.kept_logs import first_rows_of
from audit.store.places import Place, as_on_disk, display_name, place_of, project_at
from audit.store.records import LogRecord
from claude_code.project import Project


class Projects:
    """Gives one object for each project. `wanted` are those that a command is about, or None for all."""

    def __init__(
        self, here: Project, wanted: list[Project] | None, places: Iterable[Place], logs: list[LogRecord]
    ) -> None:
        self.here = here
        self.at = cache(self._at)
        self._named = [here, *(wanted or ())]
        self._known: dict[str, Project] = {_spelling(project): project for project in reversed(self._named)}
        self._wanted = None if wanted is None else {self._known[_spelling(project)] for project in wanted}
        self._signs: dict[str, set[Hashable]] = {}  # by project folder: what it would keep through a renaming
        for place in {*places, *(Place("", log.project, log.repository, log.subfolder) for log in logs)}:
            if place.repository:
                self._signs.setdefault(place.project, set()).add((place.repository, place.subfolder))
        for log in logs:
            if log.first_row:
                self._signs.setdefault(log.project, set()).add(log.first_row)

    def is_wanted(self, project: Project) -> bool:
        return self._wanted is None or project in self._wanted

    def _at(self, folder: str) -> Project:
        """The project around a folder, or the one that a project which is gone has become."""
        project = project_at(folder)
        if (signs := self._signs.get(folder)) and not _exists(folder):
            project = next((heir for heir, its_signs in self._heirs if signs & its_signs), project)
        return self._known.setdefault(_spelling(project), project)

    @cached_property
    def _heirs(self) -> list[tuple[Project, set[Hashable]]]:
        heirs: list[tuple[Project, set[Hashable]]] = []
        for project in self._named:
            place = place_of(project)
            signs = {(place.repository, place.subfolder), *first_rows_of(project), *self._signs.get(place.project, ())}
            heirs.append((project, signs))
        return heirs + [(project_at(folder), self._signs[folder]) for folder in sorted(self._signs) if _exists(folder)]


def _exists(folder: str) -> bool:
    return os.path.isdir(as_on_disk(folder))


def _spelling(project: Project) -> str:
    return display_name(project.main)
