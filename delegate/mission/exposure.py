"""Find the parts of a mission that would expose a credential to the vendor."""

import os
from collections.abc import Iterable

from common.i18n import tr
from delegate import messages
from delegate.credentials.scanning import find_credential
from delegate.credentials.stores import is_credential_store
from delegate.labels import label
from delegate.mission.diffs import changed_names, split_changes
from delegate.mission.packet import NamedText


def exposures(parts: Iterable[NamedText], stores: Iterable[str]) -> dict[str, str]:
    """Return the location and kind of each credential, by the name of its file or option."""
    found = {name: f"{name} ({tr(messages.IS_SECRET)})" for name in stores}
    for file in (file for part in parts for file in part.by_file()):
        if credential := find_credential(file.text):
            found[file.name] = f"{file.place(credential.start)} ({label(credential.kind)})"
        elif _changes_a_store(file):
            found[file.name] = f"{file.name} ({tr(messages.IS_SECRET)})"
    return found


def _changes_a_store(file: NamedText) -> bool:
    names = (name for change in split_changes(file.text) for name in changed_names(change, file.top or os.curdir))
    return any(map(is_credential_store, names))
