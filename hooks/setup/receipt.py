"""What a settings file had before `init`, which `uninstall` must not take for ours. A receipt holds no values."""

import json
import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from hooks.setup import plugin, wiring
from hooks.setup.settings import SettingsFile
from hooks.setup.wiring import SECRETS_RULE, Settings
from resolver import files
from resolver.places import claude_folder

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

    def keep(self) -> None:
        file = SettingsFile.read(self._settings_path)
        settings = file.data()
        if plugin.is_enabled(settings) or any(hook.program for hook in wiring.wired_hooks(settings)):
            return
        had = [path for path in _CONTAINERS if _lookup(settings, path) is not None]
        had += ["file"] * (file.content is not None)
        had += [SECRETS_RULE] * (SECRETS_RULE in settings.get("permissions", {}).get("deny", []))
        files.replace(str(self._path), json.dumps({"v": 1, "settings": self._settings_path, "had": had}).encode())

    def tidy(self, settings: Settings) -> None:
        """Remove the deny rule and the empty sections, unless they were there before us."""
        had = self._had()
        with suppress(KeyError, ValueError):
            if SECRETS_RULE not in had:
                settings["permissions"]["deny"].remove(SECRETS_RULE)
        for path in _CONTAINERS:
            if _lookup(settings, path) in ([], {}) and path not in had:
                parent, _, key = path.rpartition(".")
                del (settings[parent] if parent else settings)[key]

    def restore(self, file: SettingsFile, settings: Settings) -> None:
        self.tidy(settings)
        if settings or "file" in self._had():
            file.save(settings)
        else:
            os.unlink(file.path)
        self._path.unlink(missing_ok=True)

    def _had(self) -> list[str]:
        """Wiring that came with a clone, or from the example file, has no receipt."""
        try:
            return list(json.loads(self._path.read_bytes())["had"])
        except (OSError, ValueError, KeyError):
            return []


def _lookup(settings: Settings, path: str) -> Any:
    parent, _, key = path.rpartition(".")
    return (settings.get(parent, {}) if parent else settings).get(key)
