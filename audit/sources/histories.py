"""Gathering the history that an audit command's options ask for."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from audit.history import History, Selection
from audit.pricing.own_prices import own_prices
from audit.sources.log_paths import files_at, logs_of, project_folder
from audit.sources.logs import logged_history
from audit.sources.scan import Scan, replay
from audit.sources.transcript_reading import Progress
from audit.store.database import Store, store_path
from claude_code.project import Project
from claude_code.transcript_paths import known_project_folders
from resolver.policy import what_if_policy

_EVERYTHING = Selection()


def _unseen(_done: int, _total: int) -> None:
    pass


def scanned_history(
    project: Project,
    selection: Selection = _EVERYTHING,
    *,
    all_projects: bool = False,
    use_store: bool = True,
    profile: str = "",
    policy_file: str = "",
    progress: Progress = _unseen,
) -> History:
    """From transcripts, under each project's policy, or under another profile or policy file."""
    if profile or policy_file:
        what_if_policy(project, profile, policy_file)  # a fault is named before the long read
    prices, notes = own_prices(), list[str]()
    with _store(use_store, notes) as store:
        scan = Scan(project, None if all_projects else [project], store, progress)
    history = replay(scan, prices, lambda scanned: what_if_policy(scanned, profile, policy_file))
    history.gaps.notes += notes
    return selection.of(history)


def reported_history(
    project: Project,
    paths: tuple[str, ...] = (),
    selection: Selection = _EVERYTHING,
    *,
    all_projects: bool = False,
    use_store: bool = True,
    progress: Progress = _unseen,
) -> History:
    """From the logs and exports at `paths`, or else from the logs of this project or of all."""
    files = [file for path in paths for file in files_at(path)] if paths else logs_of(project)
    scan: Scan | None
    prices, notes = own_prices(), list[str]()
    with _store(use_store, notes) as store:
        if all_projects:
            scan = Scan(project, None, store, progress)
            projects = (*scan.projects.values(), *map(Project, known_project_folders()))
            files += (file for each in dict.fromkeys(projects) for file in logs_of(each))
        else:
            owners = [Project(folder) for folder in set(map(project_folder, files)) if folder] if paths else [project]
            scan = Scan(project, owners, store, progress) if owners else None
        history = logged_history(files, store, prices, replay(scan, prices) if scan else None)
    history.gaps.notes += notes
    return selection.of(history)


@contextmanager
def _store(use_store: bool, notes: list[str]) -> Iterator[Store]:
    with closing(Store(store_path() if use_store else "")) as store:
        yield store
    if store.problem:
        notes.append(store.problem)
