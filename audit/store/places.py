"""Where a session ran, kept so that its history outlasts the folder."""

import os
from typing import NamedTuple
from unicodedata import normalize

from claude_code.project import Project
from claude_code.repositories import repository_name


class Place(NamedTuple):
    folder: str = ""  # as the transcript names it
    project: str = ""  # the project's folder in the main checkout
    repository: str = ""
    subfolder: str = ""  # the project's, within the repository


def place_of(project: Project, folder: str = "") -> Place:
    top = project.repository()
    repository = repository_name(top) if os.path.exists(os.path.join(top, ".git")) else ""
    return Place(folder, display_name(project.main), repository, display_name(os.path.relpath(project.main, top)))


def project_at(folder: str) -> Project:
    return Project(as_on_disk(folder))


def display_name(name: str) -> str:
    """A folder's name as text that can be stored, and that is the same however the system composes Hangul."""
    return normalize("NFC", name.encode(errors="replace").decode())


def as_on_disk(path: str) -> str:
    """The client records a path with its letters composed, where macOS may have stored them decomposed."""
    parent, name = os.path.split(path)
    if path.isascii() or not name or os.path.exists(path):
        return path
    spellings = [os.path.join(as_on_disk(parent), form) for form in (name, normalize("NFD", name), display_name(name))]
    return next(filter(os.path.exists, spellings), spellings[0])
