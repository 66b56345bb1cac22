"""Gathering a history: from transcripts alone, or from the guard's logs and from exports."""

import os
from contextlib import closing
from functools import partial

from audit import guard_logs
from audit.history import History, Selection
from audit.pricing.own_prices import own_prices
from audit.sources.forgotten import Forgotten
from audit.sources.kept_logs import keep_logs, rescued_rows
from audit.sources.log_paths import files_at, is_whole_project, logs_of, project_of
from audit.sources.ratings import add_ratings
from audit.sources.replay import replay
from audit.sources.scan import Scan
from audit.sources.transcript_reading import Progress
from audit.store import losses
from audit.store.database import Store, store_path
from audit.store.records import LogRecord
from claude_code.project import Project
from claude_code.transcript_paths import known_project_folders
from resolver.policy import load_policy
from resolver.what_if import what_if_policy

_EVERYTHING = Selection()


def scanned_history(
    project: Project,
    selection: Selection = _EVERYTHING,
    *,
    all_projects: bool = False,
    use_store: bool = True,
    profile: str = "",
    policy_file: str = "",
    progress: Progress | None = None,
) -> History:
    """From transcripts, under each project's policy, or under another profile or policy file."""
    is_what_if = bool(profile or policy_file)
    policy_of = partial(what_if_policy, profile=profile, file=policy_file) if is_what_if else load_policy
    policy_of(project)  # a fault is named before the long read
    prices = own_prices(project)
    with closing(Store(store_path() if use_store else "")) as store:
        scan = Scan(project, None if all_projects else [project], store, progress)
        history = replay(scan, prices, policy_of)
        _add_the_stores_word(history, store)
    return selection.of(history)


def reported_history(
    project: Project,
    paths: tuple[str, ...] = (),
    selection: Selection = _EVERYTHING,
    *,
    all_projects: bool = False,
    use_store: bool = True,
    with_unguarded: bool = False,
    progress: Progress | None = None,
) -> History:
    """From the projects, logs and exports at `paths`, or else from the logs of this project or of all.

    `with_unguarded` adds the projects' sessions that the guard never saw, such as those from before it was installed.
    """
    from audit.sources.logs import logged_history  # a scan does not pay for it

    files = [file for path in paths for file in files_at(path)] if paths else logs_of(project)
    owners = list(filter(None, map(project_of, paths))) if paths else [project]
    prices = own_prices(project)
    with closing(Store(store_path() if use_store else "")) as store:
        if all_projects or owners:
            scan = Scan(project, None if all_projects else owners, store, progress)
            if all_projects:
                files += _logs_of_all(scan)
            is_whole = all_projects or all(is_whole_project(path) for path in paths if project_of(path))
            rescued = _rescued(scan, files) if is_whole else {}
            history = logged_history(
                files,
                store,
                prices,
                rescued,
                scan.forgotten,
                replay(scan, prices),
                with_unguarded=with_unguarded and is_whole,
            )
            if not is_whole:  # one log was asked about, and not the project around it
                history.unseen = []
        else:
            history = logged_history(files, store, prices, {}, Forgotten(), None)
        _add_the_stores_word(history, store, is_needed=bool(all_projects or owners))
    return selection.of(history)


def _logs_of_all(scan: Scan) -> list[str]:
    folders = (*known_project_folders(), *(log.project for log in scan.store.read(LogRecord)))
    with_sessions = dict.fromkeys(session.project for session in scan.sessions.values())
    others = [project for project in dict.fromkeys(map(scan.projects.at, folders)) if project not in with_sessions]
    for project in others if scan.store.path else ():
        keep_logs(project, scan.store, scan.forgotten)
    return [file for project in (*with_sessions, *others) for file in logs_of(project)]


def _rescued(scan: Scan, files: list[str]) -> dict[str, bytes]:
    """By the path that each log would have today."""
    logs = [log for log in scan.store.read(LogRecord) if scan.projects.is_wanted(scan.projects.at(log.project))]
    folders = {log.path: guard_logs.log_folder(scan.projects.at(log.project)) for log in logs}
    rescued: dict[str, bytes] = {}
    for old_path, rows in rescued_rows(logs, files, scan.store).items():
        path = os.path.join(folders[old_path], os.path.basename(old_path))
        rescued[path] = rescued.get(path, b"") + rows
    return rescued


def _add_the_stores_word(history: History, store: Store, *, is_needed: bool = True) -> None:
    """Its ratings and its faults. Exports can be read in full without it, so there its losses fail no gate."""
    add_ratings(history, store)
    if is_needed and store.hides_history:
        history.gaps.unreadable[store.path] = store.problem
    elif store.problem:
        history.gaps.notes.append(f"Nothing new was kept in {store.path}: {store.problem}.")
    if is_needed:
        losses.note(store, history.gaps)
