"""The vendors' keys: reading them, and keeping them and other credentials from leaving."""

import os
import re
from pathlib import Path

from dotenv import dotenv_values, set_key

from delegate import messages
from delegate.errors import NotSent
from delegate.language import Speaker
from delegate.vault import prepare_folder

VARIABLES = {"gpt": ("OPENAI_API_KEY",), "gemini": ("GEMINI_API_KEY", "GOOGLE_API_KEY")}
REDACTED = "[redacted]"

_NAMES = [name for names in VARIABLES.values() for name in names]
_MASKED_KEY = re.compile(r"[\w.-]{2,24}\*{4,}[\w-]{2,8}", re.ASCII)  # as in OpenAI's 401
_CREDENTIALS = {
    "private key": r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY",
    "API key": r"\b(?:sk-[\w-]{20}|[sr]k_live_\w{16}|AIza[\w-]{30}|AQ\.[\w-]{30}|hf_[A-Za-z0-9]{30})",
    "AWS key": r"\bA[KS]IA[A-Z0-9]{16}\b",
    "access token": r"\b(?:gh[pousr]_\w{30}|github_pat_\w{30}|glpat-[\w-]{20}|xox[abprs]-[\w-]{10}|npm_\w{30})",
    "JWT": r"\beyJ[\w-]{10,500}\.eyJ[\w-]{10}",
    "password in a URL": r"://[^\s/:@]{1,64}:[^\s/@$<{*]{3,128}@",
    "password or secret": (
        r"(?i:password|passwd|secret|secret_key|access_key|api_?key|token)[\"']? ?[=:] ?[\"']?"
        r"(?=[\w+/!@#%-]{0,64}\d)(?=[\w+/!@#%-]{0,64}[A-Za-z])[\w+/!@#%-]{12,200}+(?![(.\[])"
    ),
}


class Keys:
    def __init__(self, path: Path, say: Speaker, *, from_environment: bool) -> None:
        self.path = path
        self._say = say
        saved, inherited = self._read(), {name: os.environ.get(name, "").strip() for name in _NAMES}
        self._sources = [saved, inherited] if from_environment else [saved]
        # An inherited key is not used, but it is no less secret. A placeholder such as "x" would match everywhere.
        secrets = {source.get(name, "") for source in (saved, inherited) for name in _NAMES}
        self._secrets = sorted((secret for secret in secrets if len(secret) >= 8), key=len, reverse=True)

    def find(self, vendor: str) -> str:
        return next(filter(None, (source.get(name) for source in self._sources for name in VARIABLES[vendor])), "")

    def require(self, vendor: str) -> str:
        """A stray character would make the HTTP client raise an error that quotes the whole key."""
        key = self.find(vendor)
        if not re.fullmatch(r"[!-~]+", key):
            raise NotSent(
                self._say(messages.BAD_KEY if key else messages.NO_KEY, variable=VARIABLES[vendor][0], path=self.path)
            )
        return key

    def appear_in(self, text: str) -> bool:
        return any(secret in text for secret in self._secrets)

    def redact(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, REDACTED)
        return _MASKED_KEY.sub(self._redact_masked, text) if "****" in text else text

    def _redact_masked(self, match: re.Match[str]) -> str:
        tail = match[0].rpartition("*")[2]
        return REDACTED if match[0].startswith("sk-") or any(s.endswith(tail) for s in self._secrets) else match[0]

    def _read(self) -> dict[str, str]:
        try:
            values = dotenv_values(self.path, encoding="utf-8-sig", interpolate=False) if self.path.is_file() else {}
        except UnicodeDecodeError:
            raise NotSent(self._say(messages.NOT_TEXT, path=self.path)) from None
        except OSError as error:
            raise NotSent(self._say(messages.UNREADABLE, path=self.path, reason=error.strerror)) from None
        return {name.upper(): value.strip() for name, value in values.items() if value and value.strip()}


def save_key(path: Path, vendor: str, key: str) -> None:
    set_key(path, VARIABLES[vendor][0], key.strip())
    path.chmod(0o600)


def create_key_file(path: Path) -> None:
    prepare_folder(path.parent)
    if not path.exists():
        path.touch(0o600)
        path.write_text("".join(f"{names[0]}=\n" for names in VARIABLES.values()), encoding="utf-8")


def credential_in(text: str) -> str:
    """The kind of the first thing that looks like a credential, or ""."""
    return next((kind for kind, pattern in _CREDENTIALS.items() if re.search(pattern, text, re.ASCII)), "")
