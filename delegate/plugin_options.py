"""Read the plugin's options. Claude Code asks for them in a masked dialog, and passes them only to hooks."""

from __future__ import annotations

import json
import os
import time
from contextlib import suppress
from typing import Literal
from zlib import crc32

from claude_code.plugin_records import data_folder
from common import files

Stage = Literal["tried", "taken"]  # by `delegate init`

SWITCH = "AGENT_MODEL_GUARD_DELEGATION"  # wakes the plugin's delegation hooks, all but the one on each prompt
_PLUGIN = "agent-model-guard@agent-model-guard"
CONFIGURE = f"/plugin configure {_PLUGIN}"
_STALE_SECONDS = 24 * 3600

# The limit is no option: the client keeps plain options in its settings, which the model can edit.
USER_CONFIG = {
    "openai_api_key": {
        "type": "string",
        "title": "OpenAI API 키 (key)",
        "description": "GPT에 외주를 줄 때만 필요합니다. Claude에게는 보이지 않습니다. / Only for delegating to GPT.",
        "sensitive": True,
    },
    "gemini_api_key": {
        "type": "string",
        "title": "Gemini API 키 (key)",
        "description": "제미나이에 외주를 줄 때만 필요합니다. 비워 두어도 됩니다. / Only for delegating to Gemini.",
        "sensitive": True,
    },
    "language": {
        "type": "string",
        "title": "외주 언어 (language)",
        "description": "비워 두면 한국어입니다. / Type en for answers and messages in English.",
    },
}
VARIABLES = {name: f"CLAUDE_PLUGIN_OPTION_{name.upper()}" for name in USER_CONFIG}


def typed_keys() -> dict[str, str]:
    """Return the keys from the plugin's options, by their names in the vault's key file."""
    return {name.upper(): _option(name) for name in USER_CONFIG if name.endswith("_key") and _option(name)}


def typed_language() -> str:
    return _option("language").lower()


def share_keys(session_id: str) -> None:
    """Write the typed keys where `delegate` reads them, since Claude's shell does not get the plugin's options.

    The file goes when the session ends, or with the plugin's data folder. One that a crash left goes a day later.
    """
    if not os.environ.get("CLAUDE_PLUGIN_DATA"):  # a hook that the settings wire is told no options
        return
    keys = typed_keys()
    for path, written in _shared_files().items():
        if not keys or time.time() - written > _STALE_SECONDS:
            _remove(path)
    if keys:
        files.replace(_shared_file(session_id), json.dumps({"v": 1, "keys": keys}).encode(), 0o600)


def stop_sharing_keys(session_id: str) -> None:
    _remove(_shared_file(session_id))


def shared_keys() -> dict[str, str]:
    """Return the typed keys of the open session that had the latest prompt."""
    written = _shared_files()
    keys = files.read_object(max(written, key=written.__getitem__)).get("keys") if written else None
    return {name: str(key) for name, key in keys.items()} if isinstance(keys, dict) else {}


def has_typed_keys() -> bool:
    """Return whether delegation was turned on from the dialog. Outside a session its keys cannot be seen."""
    return os.path.exists(os.path.join(data_folder(_PLUGIN), "options-taken"))


def _shared_file(session_id: str) -> str:
    """Return a session's key file. The permission rule for the vault's `_secrets` covers this folder too."""
    return os.path.join(data_folder(_PLUGIN), "_secrets", f"{crc32(ascii(session_id).encode()):08x}.json")


def _shared_files() -> dict[str, float]:
    """Return when each session's file was written."""
    written = {}
    with suppress(OSError), os.scandir(os.path.dirname(_shared_file(""))) as entries:
        for entry in entries:
            with suppress(FileNotFoundError):  # its session has just ended
                if entry.name.endswith(".json"):
                    written[entry.path] = entry.stat().st_mtime
    return written


def _remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)


def options_are(stage: Stage) -> bool:
    """Return whether the current options have reached this stage.

    They apply once, so a later choice is not overwritten.
    """
    return os.path.isfile(_mark_file(stage)) and files.read_bytes(_mark_file(stage)) == _mark()


def mark_options(stage: Stage) -> None:
    if os.environ.get("CLAUDE_PLUGIN_DATA"):
        files.replace(_mark_file(stage), _mark(), 0o600)


def _mark_file(stage: Stage) -> str:
    return os.path.join(os.environ.get("CLAUDE_PLUGIN_DATA", ""), f"options-{stage}")


def _mark() -> bytes:
    """Return a checksum of the options: enough to detect a change, and far too short to reveal a key."""
    return b"%08x" % crc32(ascii((typed_keys(), typed_language())).encode())


def _option(name: str) -> str:
    return os.environ.get(VARIABLES[name], "").strip()
