"""What a settings file had before `init`, which `uninstall` must not take for ours. A receipt holds no values."""

import json
import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from claude_code.project import claude_folder
from common import files
from model_guard.install import plugin, wiring
from model_guard.install.settings import SettingsFile
from model_guard.install.wiring import SECRETS_RULE, Settings

_EVENTS = {event for events in wiring.EVENTS.values() for event in events}
_CONTAINERS = (  # those that `init` may create, inner ones first
    *(f"hooks.{event}" for event in sorted(_EVENTS)),
    "hooks",
    "permissions.deny",
    "permissions",
    *plugin.SETTINGS,
)


class Receipt:
    def __init__(self, settings_path: str) -> None:
        self._settings_path = settings_path
        name = sha256(os.fsencode(settings_path)).hexdigest()[:16]
        self._path = Path(claude_folder(), "agent-model-guard", "receipts", f"{name}.json")

    def keep(self, *, adds_rule: bool = False) -> None:
        """Before the file is changed."""
        file = SettingsFile.read(self._settings_path)
        settings, receipt = file.data(), self._read()
        if not plugin.is_named_in(settings) and not any(hook.program for hook in wiring.wired_hooks(settings)):
            had = [path for path in _CONTAINERS if _lookup(settings, path) is not None]
            receipt = {"had": had, "had_file": file.content is not None}
        if adds_rule:
            receipt["added_rule"] = True
        files.replace(str(self._path), json.dumps({"v": 1, "settings": self._settings_path} | receipt).encode())

    def tidy(self, settings: Settings) -> None:
        """Remove the deny rule if we added it, and the empty sections unless they were there before us."""
        receipt = self._read()
        if receipt.get("added_rule"):
            with suppress(KeyError, ValueError):
                settings["permissions"]["deny"].remove(SECRETS_RULE)
        for path in _CONTAINERS:
            if _lookup(settings, path) in ([], {}) and path not in receipt.get("had", ()):
                parent, _, key = path.rpartition(".")
                del (settings[parent] if parent else settings)[key]

    def restore(self, file: SettingsFile, settings: Settings) -> None:
        self.tidy(settings)
        if settings or self._read().get("had_file"):
            file.save(settings)
        else:
            os.unlink(os.path.realpath(file.path))
        self._path.unlink(missing_ok=True)

    def _read(self) -> dict[str, Any]:
        """Wiring that came with a clone, or whose project has moved, has no receipt."""
        return files.read_object(str(self._path))


def _lookup(settings: Settings, path: str) -> Any:
    parent, _, key = path.rpartition(".")
    return (settings.get(parent, {}) if parent else settings).get(key)
