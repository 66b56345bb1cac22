"""Describe where a session ran, so that its history outlasts the folder."""

import os
from unicodedata import normalize

from audit.store.records import ProjectRecord, digest
from claude_code.project import Project
from claude_code.repositories import repository_name


def project_record(folder: str, repository: str = "", subfolder: str = "", checkout: int = 0) -> ProjectRecord:
    return ProjectRecord(digest((folder, repository, subfolder, checkout)), folder, repository, subfolder, checkout)


def describe(project: Project) -> ProjectRecord:
    """Return the record of a project as it is today. This starts git."""
    repository = repository_name(project.repository()) if is_in_git(project) else ""
    return project_record(display_name(project.main), repository, subfolder_of(project), checkout_of(project))


def is_in_git(project: Project) -> bool:
    return os.path.exists(os.path.join(project.repository(), ".git"))


def subfolder_of(project: Project) -> str:
    return display_name(os.path.relpath(project.main, project.repository()))


def checkout_of(project: Project) -> int:
    """Return when the checkout was made, or 0. Git writes this file once, and renaming the folder keeps its time."""
    try:
        return os.stat(os.path.join(project.repository(), ".git", "description")).st_mtime_ns
    except OSError:
        return 0


def project_at(folder: str) -> Project:
    return Project(as_on_disk(folder))


def display_name(name: str) -> str:
    """Return a folder's name as text that can be stored, and that is the same however the system composes Hangul."""
    return normalize("NFC", name.encode(errors="replace").decode())


def as_on_disk(path: str) -> str:
    """Return a path as the disk spells it. The client composes its letters, where macOS may store them decomposed."""
    parent, name = os.path.split(path)
    if path.isascii() or not name or os.path.exists(path):
        return path
    spellings = [os.path.join(as_on_disk(parent), form) for form in (name, normalize("NFD", name), display_name(name))]
    return next(filter(os.path.exists, spellings), spellings[0])
