"""Record what a settings file had before `init`, so that `uninstall` leaves it. A receipt contains no values."""

import json
import os
from hashlib import sha256
from pathlib import Path
from typing import Any

from claude_code.project import claude_folder
from common import files
from model_guard.install import plugin, wiring
from model_guard.install.settings import SettingsFile
from model_guard.install.wiring import Settings

_EVENTS = {trigger.event for triggers in wiring.TRIGGERS.values() for trigger in triggers}
_CONTAINERS = (  # the containers that `init` may create, inner ones first
    *(f"hooks.{event}" for event in sorted(_EVENTS)),
    "hooks",
    "permissions.deny",
    "permissions.ask",
    "permissions",
    "env",
    *plugin.SETTINGS,
)
_ADDED_RULE_KEYS = {
    wiring.VAULT_KEYS: "added_rule",
    wiring.TYPED_KEYS: "added_credentials_rule",
    wiring.LEDGER: "added_ask_rule",
}


class Receipt:
    def __init__(self, settings_path: str) -> None:
        self._settings_path = settings_path
        name = sha256(os.fsencode(settings_path)).hexdigest()[:16]
        self._path = Path(claude_folder(), "agent-model-guard", "receipts", f"{name}.json")

    def keep(self, new_settings: Settings) -> None:
        """Note what the file has, before it gets the new settings."""
        file = SettingsFile.read(self._settings_path)
        settings, receipt = file.data(), self._read()
        if not wiring.programs_in(settings) and not plugin.is_registered_in(settings):
            had = [path for path in _CONTAINERS if _lookup(settings, path) is not None]
            receipt = {"had": had, "had_file": file.content is not None}
            if file.content is not None and file.is_blank:
                receipt["blank"] = file.content.decode()
        for rule, key in _ADDED_RULE_KEYS.items():
            if wiring.has_rule(new_settings, rule) and not wiring.has_rule(settings, rule):
                receipt[key] = True
        files.replace(str(self._path), json.dumps({"v": 1, "settings": self._settings_path} | receipt).encode())

    def remove_rules(self, settings: Settings) -> None:
        """Remove the permission rules that we added."""
        for rule, key in _ADDED_RULE_KEYS.items():
            if self._read().get(key) and wiring.has_rule(settings, rule):
                settings["permissions"][rule.kind].remove(rule.text)

    def tidy(self, settings: Settings, before: Settings) -> None:
        """Remove the sections that a change has emptied, unless they were there before us."""
        had = self._read().get("had", ())
        for path in _CONTAINERS:
            if _lookup(settings, path) in ([], {}) and _lookup(before, path) and path not in had:
                parent, _, key = path.rpartition(".")
                del (settings[parent] if parent else settings)[key]

    def restore(self, file: SettingsFile, settings: Settings) -> None:
        """Save the settings. If they are empty, the file is again as absent or as blank as it was."""
        receipt = self._read()
        if not settings and "blank" in receipt:
            files.replace(file.path, str(receipt["blank"]).encode())
        elif settings or receipt.get("had_file"):
            file.save(settings)
        else:
            os.unlink(os.path.realpath(file.path))

    def discard(self) -> None:
        files.remove_with_empty_folders(str(self._path), levels=2)

    def _read(self) -> dict[str, Any]:
        """Read the receipt. Wiring that came with a clone, or whose project has moved, has no receipt."""
        return files.read_object(str(self._path))


def _lookup(settings: Settings, path: str) -> Any:
    parent, _, key = path.rpartition(".")
    return (settings.get(parent, {}) if parent else settings).get(key)
