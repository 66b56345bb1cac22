"""The plugin's options. Claude Code asks for them in a masked dialog, and gives them to hooks alone, as variables."""

from __future__ import annotations

import os
from typing import Literal
from zlib import crc32

from common import files

Stage = Literal["tried", "taken"]  # by `delegate init`

SWITCH = "AGENT_MODEL_GUARD_DELEGATION"  # wakes the plugin's delegation hooks, all but the one on each prompt
CONFIGURE = "/plugin configure agent-model-guard@agent-model-guard"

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
    """By their names in the vault's key file."""
    return {name.upper(): _option(name) for name in USER_CONFIG if name.endswith("_key") and _option(name)}


def typed_language() -> str:
    return _option("language").lower()


def options_are(stage: Stage) -> bool:
    """Options are taken once, so that a key which the person has since put in the vault is not overwritten."""
    return os.path.isfile(_mark_file(stage)) and files.read_bytes(_mark_file(stage)) == _mark()


def mark_options(stage: Stage) -> None:
    if os.environ.get("CLAUDE_PLUGIN_DATA"):
        files.replace(_mark_file(stage), _mark(), 0o600)


def _mark_file(stage: Stage) -> str:
    return os.path.join(os.environ.get("CLAUDE_PLUGIN_DATA", ""), f"options-{stage}")


def _mark() -> bytes:
    """Enough to notice a change, and far too little to give a key away."""
    return b"%08x" % crc32(ascii((typed_keys(), typed_language())).encode())


def _option(name: str) -> str:
    return os.environ.get(VARIABLES[name], "").strip()
