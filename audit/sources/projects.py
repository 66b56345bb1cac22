"""Match a stored project to a current one, first by its repository and then by its folder."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property

from audit.sources.log_paths import logs_of
from audit.store.places import as_on_disk, checkout_of, describe, display_name, is_in_git, project_at, subfolder_of
from audit.store.records import ProjectRecord, digest
from claude_code.project import Project
from claude_code.repositories import FIRST_COMMIT, first_commit_name
from claude_code.transcript_paths import projects_folder
from common.files import reading
from common.lines import lines


class Projects:
    """A registry with one object for each project. `wanted` lists those that a command covers, or is None for all."""

    def __init__(
        self, here: Project, wanted: list[Project] | None, stored: Iterable[ProjectRecord], *, is_strict: bool = False
    ) -> None:
        """Set up the matching.

        With `is_strict`, as for forgetting, history that may be another project's is left out.
        """
        self.here = here
        self.stored = {record.id: record for record in stored}
        self.describe = cache(describe)
        self.of: Callable[[ProjectRecord], Project] = cache(self._of)
        self._is_strict = is_strict
        self._named = [here, *(wanted or ())]
        self._known: dict[str, Project] = {display_name(project.main): project for project in reversed(self._named)}
        self._wanted = None if wanted is None else set(map(self._canonical, wanted))
        self._first_rows = cache(lambda project: set(map(first_row_of, logs_of(project))) - {0})

    def is_wanted(self, project: Project) -> bool:
        return self._wanted is None or project in self._wanted

    def at(self, folder: str) -> Project:
        """Return the project around a folder, or the one that it has become if the folder is gone."""
        return self.of(ProjectRecord(0, folder))

    def of_transcript(self, project_id: int, path: str) -> Project:
        """Return a transcript's project. Where none of its rows names a working folder, its own folder must do."""
        if project_id in self.stored:
            return self.of(self.stored[project_id])
        folder = os.path.join(projects_folder(), os.path.relpath(path, projects_folder()).split(os.sep)[0])
        is_here = os.path.basename(folder) == re.sub(r"[^A-Za-z0-9]", "-", display_name(self.here.main))
        return self.here if is_here else self.at(folder)

    def _of(self, record: ProjectRecord) -> Project:
        there, exists = self._canonical(project_at(record.folder)), _exists(record.folder)
        if record.repository or record.checkout:
            records = [record]
        elif exists:
            return there
        else:
            records = [each for each in self.stored.values() if each.folder == record.folder]
        for each in records:
            for is_same in self._tests(each, there):
                if project := next(filter(is_same, self._candidates(there, exists=exists)), None):
                    return project
        is_replaced = exists and is_in_git(there) and (record.checkout or self._is_strict)
        return self._canonical(Project(f"{there.main} (earlier)")) if is_replaced else there

    def _tests(self, record: ProjectRecord, there: Project) -> Iterator[Callable[[Project], bool]]:
        """Yield the ways to recognise a project, the surest first."""

        def has_its_subfolder(project: Project) -> bool:
            return project is there or subfolder_of(project) == record.subfolder

        def has_its_first_commit(project: Project) -> bool:
            """Return whether the first commit identifies the project.

            Copies of a template share it, so it is weak evidence.
            """
            supported = (all if self._is_strict else any)((project is there, not record.checkout))
            return supported and (
                record.repository in self._names(project)
                or (project is there and record.repository == first_commit_name(project.repository()))
            )

        if record.checkout:
            yield lambda project: checkout_of(project) == record.checkout and has_its_subfolder(project)
        if record.first_row:
            yield lambda project: record.first_row in self._first_rows(project)
        if record.repository.startswith(FIRST_COMMIT):
            yield lambda project: has_its_subfolder(project) and has_its_first_commit(project)
        elif record.repository:
            yield lambda project: has_its_subfolder(project) and record.repository in self._names(project)

    def _names(self, project: Project) -> set[str]:
        """Return the names of a project's repository. Only one that a command names is worth starting git for."""
        if project in self._named:
            return {self.describe(project).repository}
        return {record.repository for record in self.stored.values() if record.folder == display_name(project.main)}

    def _candidates(self, there: Project, *, exists: bool) -> Iterator[Project]:
        if exists:
            yield there
        yield from map(self._canonical, self._named)
        yield from self._existing

    @cached_property
    def _existing(self) -> list[Project]:
        folders = sorted({record.folder for record in self.stored.values()})
        return [self._canonical(project_at(folder)) for folder in folders if _exists(folder)]

    def _canonical(self, project: Project) -> Project:
        return self._known.setdefault(display_name(project.main), project)


def first_row_of(log: str) -> int:
    """Return the digest of a log's first row, by which a project outside git is known after a renaming, or 0."""
    with suppress(OSError), reading(log) as file:
        if line := next(lines(file), b"").strip():
            return digest(line)
    return 0


def _exists(folder: str) -> bool:
    return os.path.isdir(as_on_disk(folder))
