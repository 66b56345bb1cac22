"""Gathering the history that an audit command's options ask for."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager

from audit.history import History, Selection
from audit.pricing.price_list import PriceList, load_prices
from audit.sources.log_paths import files_at, logs_of, project_folder
from audit.sources.logs import logged_history
from audit.sources.scan import Scan, replay
from audit.store.database import Store, store_path
from claude_code.project import Project
from claude_code.transcript_paths import known_project_folders
from delegate.config import load_config, price_file
from delegate.vault.layout import DEFAULT_VAULT
from model_guard.output import progress_bar
from resolver.policy import load_policy


def scanned_history(
    project: Project,
    selection: Selection,
    *,
    all_projects: bool,
    use_store: bool,
    profile: str = "",
    trial_file: str = "",
) -> History:
    """From transcripts, under each project's policy, or under another profile or a file on trial."""
    if profile or trial_file:
        load_policy(project, profile=profile, trial_file=trial_file)  # a fault is named before the long read
    prices, notes = _prices(project)
    with _store(use_store, notes) as store:
        scan = _scan(project, None if all_projects else [project], store)
    history = replay(scan, prices, lambda scanned: load_policy(scanned, profile=profile, trial_file=trial_file))
    history.gaps.notes += notes
    return selection.of(history)


def reported_history(
    project: Project, paths: tuple[str, ...], selection: Selection, *, all_projects: bool, use_store: bool
) -> History:
    """From the logs and exports at `paths`, or else from the logs of this project or of all."""
    files = [file for path in paths for file in files_at(path)] if paths else logs_of(project)
    scan: Scan | None
    prices, notes = _prices(project)
    with _store(use_store, notes) as store:
        if all_projects:
            scan = _scan(project, None, store)
            projects = (*scan.projects.values(), *map(Project, known_project_folders()))
            files += (file for each in dict.fromkeys(projects) for file in logs_of(each))
        else:
            owners = [Project(folder) for folder in set(map(project_folder, files)) if folder] if paths else [project]
            scan = _scan(project, owners, store) if owners else None
        history = logged_history(files, store, prices, replay(scan, prices) if scan else None)
    history.gaps.notes += notes
    return selection.of(history)


def _scan(here: Project, wanted: list[Project] | None, store: Store) -> Scan:
    with progress_bar("Reading transcripts") as progress:
        return Scan(here, wanted, store, progress)


@contextmanager
def _store(use_store: bool, notes: list[str]) -> Iterator[Store]:
    with closing(Store(store_path() if use_store else "")) as store:
        yield store
    if store.problem:
        notes.append(store.problem)


def _prices(project: Project) -> tuple[PriceList, list[str]]:
    """With the user's own, and a note for each reason to think that those were not found."""
    config = load_config(project)
    path = price_file(config)
    vault = os.path.dirname(os.path.dirname(path))
    doubts = list(config["faults"])
    if not doubts and not os.path.isdir(vault) and config["vault"] != DEFAULT_VAULT:  # which need not exist
        doubts.append(f"The vault {vault} does not exist. Check delegate.vault.")
    return load_prices(path), [f"Your own prices may be missing from these costs. {doubt}" for doubt in doubts]
