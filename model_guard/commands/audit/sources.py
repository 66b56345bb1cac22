"""The histories as a command gathers them: with a progress bar, and with its doubts about the user's prices."""

import os

from audit.history import History, Selection
from audit.pricing.own_prices import DEFAULT_VAULT, vault_folder
from audit.sources import histories
from claude_code.project import Project
from delegate.config import load_config
from model_guard.output import progress_bar

_READING = "Reading transcripts"


def scanned_history(
    project: Project,
    selection: Selection,
    *,
    all_projects: bool,
    use_store: bool,
    profile: str = "",
    policy_file: str = "",
) -> History:
    with progress_bar(_READING) as progress:
        history = histories.scanned_history(
            project,
            selection,
            all_projects=all_projects,
            use_store=use_store,
            profile=profile,
            policy_file=policy_file,
            progress=progress,
        )
    history.gaps.notes += _doubts_about_prices(project)
    return history


def reported_history(
    project: Project,
    paths: tuple[str, ...],
    selection: Selection,
    *,
    all_projects: bool,
    use_store: bool,
    with_unguarded: bool = False,
) -> History:
    with progress_bar(_READING) as progress:
        history = histories.reported_history(
            project,
            paths,
            selection,
            all_projects=all_projects,
            use_store=use_store,
            with_unguarded=with_unguarded,
            progress=progress,
        )
    history.gaps.notes += _doubts_about_prices(project)
    return history


def _doubts_about_prices(project: Project) -> list[str]:
    """Each reason to think that the user's own were not found."""
    doubts = list(load_config(project)["faults"])
    vault = vault_folder()
    if not doubts and not os.path.isdir(vault) and vault != os.path.expanduser(DEFAULT_VAULT):  # which need not exist
        doubts.append(f"The vault {vault} does not exist. Check delegate.vault.")
    return [f"Your own prices may be missing from these costs. {doubt}" for doubt in doubts]
