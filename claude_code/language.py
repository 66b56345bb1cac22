"""Find the user's language: Claude Code's `language` setting, or else the system's locale."""

import os
import re
import sys

from claude_code.project import current_project
from claude_code.settings import ClientSettings
from common.errors import UserError
from common.i18n import ENGLISH, KOREAN

_LOCALE_VARIABLES = ("LC_ALL", "LC_MESSAGES", "LANG")
_KOREAN_NAMES = r"(?i)\b(ko|kor|korean)(?![a-z])|한국|한글"  # the setting is free text


def user_language() -> str:
    """Return the code of the language for messages in the current project."""
    try:
        settings = ClientSettings(current_project()).values("language", str).values()
    except UserError:  # the working folder is gone
        return language_of("")
    return language_of(next(iter(settings), ""))


def language_of(setting: str) -> str:
    """Return the language code for a value of the `language` setting. An empty value means the system's locale."""
    return KOREAN if re.search(_KOREAN_NAMES, setting.strip() or _system_locale()) else ENGLISH


def _system_locale() -> str:
    """Return the locale's name. Windows and macOS desktop apps have no locale variables, so the system is asked."""
    for variable in _LOCALE_VARIABLES:
        if name := os.environ.get(variable):
            return name
    if sys.platform == "win32":
        import ctypes
        import locale

        return locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "")
    return _macos_language() if sys.platform == "darwin" else ""


def _macos_language() -> str:
    import plistlib

    try:
        with open(os.path.expanduser("~/Library/Preferences/.GlobalPreferences.plist"), "rb") as file:
            return str(plistlib.load(file)["AppleLanguages"][0])
    except Exception:  # plistlib raises many kinds of error for a damaged file
        return ""
