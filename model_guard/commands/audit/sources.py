"""Load a history for a command, with a progress bar and warnings about the user's prices."""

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
    history.gaps.notes += _price_warnings(project)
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
    history.gaps.notes += _price_warnings(project)
    return history


def _price_warnings(project: Project) -> list[str]:
    """Return a warning for each sign that the user's own prices were not found."""
    warnings = list(load_config(project)["errors"])
    vault = vault_folder()
    if not warnings and not os.path.isdir(vault) and vault != os.path.expanduser(DEFAULT_VAULT):  # it need not exist
        warnings.append(f"The vault {vault} does not exist. Check delegate.vault.")
    return [f"Your own prices may be missing from these costs. {warning}" for warning in warnings]
