"""Find the sources of managed settings that override the managed folder: a server, and device management.

The client takes the first of them that holds anything, and then discards the folder's settings.
"""

import json
import os
import plistlib
import sys
from collections.abc import Iterator, Mapping
from getpass import getuser
from typing import Any, NamedTuple
from xml.parsers.expat import ExpatError

from claude_code.project import claude_folder
from common.files import read_bytes, read_object

_PROFILES = "/Library/Managed Preferences"
_PROFILE = "com.anthropic.claudecode.plist"
_REGISTRY_KEY = r"SOFTWARE\Policies\ClaudeCode"
# With any of these the client asks no server, so what it once saved from one says nothing.
_OTHER_ENDPOINTS = (
    "ANTHROPIC_BASE_URL",
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_VERTEX",
    "CLAUDE_CODE_USE_FOUNDRY",
)


class PolicySource(NamedTuple):
    name: str  # where an administrator edits it
    settings: dict[str, Any]


def outranking_source(environment: Mapping[str, str]) -> PolicySource | None:
    """Return the source that the client takes in place of the managed folder's settings, if there is one."""
    first = next((source for source in _sources(environment) if source.settings), None)
    return first if first and first.settings.get("managedSourcesBehavior") != "merge" else None


def _sources(environment: Mapping[str, str]) -> Iterator[PolicySource]:
    if not any(map(environment.get, _OTHER_ENDPOINTS)):
        saved = read_object(os.path.join(claude_folder(), "remote-settings.json"))
        yield PolicySource("the managed settings in your organisation's admin console", saved)
    if os.path.isdir(_PROFILES):
        for path in (os.path.join(_PROFILES, getuser(), _PROFILE), os.path.join(_PROFILES, _PROFILE)):
            yield PolicySource(f"the configuration profile behind {path}", _profile(path))
    yield PolicySource(rf"the Settings value of HKLM\{_REGISTRY_KEY}", _registry())


def _profile(path: str) -> dict[str, Any]:
    try:
        return dict(plistlib.loads(read_bytes(path)))
    except (OSError, ValueError, TypeError, ExpatError):
        return {}


def _registry() -> dict[str, Any]:
    if sys.platform == "win32":
        import winreg

        try:
            with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, _REGISTRY_KEY) as key:
                return dict(json.loads(winreg.QueryValueEx(key, "Settings")[0]))
        except (OSError, ValueError, TypeError):
            pass
    return {}
