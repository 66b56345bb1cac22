"""Read the providers' keys, and keep them out of everything that is sent or shown."""

import os
import re
from collections.abc import Mapping
from io import StringIO
from pathlib import Path

from dotenv import dotenv_values, set_key

from common import files
from common.errors import system_reason
from common.i18n import N_, tr
from delegate import messages
from delegate.environment import with_sandbox_advice
from delegate.errors import NotSent
from delegate.plugin_options import CONFIGURE, shared_keys
from delegate.providers import BUILT_IN, Provider
from delegate.text import as_text
from delegate.vault.layout import prepare_folder

REDACTED = "[redacted]"

_NO_KEY = "none"  # the SDKs insist on one
_SHORTEST_SECRET = 8  # a placeholder such as "x" would match everywhere
_MASKED_KEY = re.compile(r"[\w.-]{0,24}\*{4,}[\w-]{2,8}", re.ASCII)  # as in OpenAI's 401


class Keys:
    def __init__(self, path: Path, providers: Mapping[str, Provider], *, from_environment: bool) -> None:
        self.path = path
        self._providers = providers
        names = [name for provider in providers.values() for name in provider.key_variables]
        saved, typed = self._read(), shared_keys()
        inherited = {name: os.environ.get(name, "").strip() for name in names}
        self._sources = [typed, saved, inherited] if from_environment else [typed, saved]
        # A key that is inherited, or whose provider has left the config, is not used. It is no less secret.
        secrets = {key for name, key in saved.items() if name in names or name.endswith(("KEY", "TOKEN"))}
        secrets.update(typed.values(), inherited.values())
        self._secrets = sorted((key for key in secrets if len(key) >= _SHORTEST_SECRET), key=len, reverse=True)

    def find(self, vendor: str) -> str:
        names = self._providers[vendor].key_variables
        return next(filter(None, (source.get(name) for source in self._sources for name in names)), "")

    def require(self, vendor: str) -> str:
        """Return the key to send. A stray character would make the HTTP client raise an error that quotes all of it."""
        names = self._providers[vendor].key_variables
        key = self.find(vendor) if names else _NO_KEY
        if not re.fullmatch(r"[!-~]+", key):
            message = (
                N_("{variable} contains a space or another invalid character. Paste the key into {path} again.")
                if key
                else N_(
                    "{variable} is not set. Enter it in `{configure}` if you use the plugin. Otherwise run `delegate "
                    "init` in a terminal, which saves it in {path}. Never paste a key into the chat."
                )
            )
            refusal = tr(message, variable=names[0], path=self.path, configure=CONFIGURE)
            raise NotSent(with_sandbox_advice(refusal))  # it can hide the key file
        return key

    def offset_in(self, text: str) -> int | None:
        """Return the offset of one of the keys in a text, or None."""
        return next((text.index(secret) for secret in self._secrets if secret in text), None)

    def redact(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, REDACTED)
        return _MASKED_KEY.sub(self._redact_masked, text) if "****" in text else text

    def save(self, variable: str, key: str) -> None:
        """Save a key. The file is UTF-8 afterwards, whatever its encoding was."""
        path = self.path.resolve()
        files.replace(str(path), self._text().encode(), 0o600)
        set_key(path, variable, key.strip())
        path.chmod(0o600)

    def _redact_masked(self, match: re.Match[str]) -> str:
        tail = match[0].rpartition("*")[2]
        is_key = match[0].startswith("sk-") or any(secret.endswith(tail) for secret in self._secrets)
        return REDACTED if is_key else match[0]

    def _read(self) -> dict[str, str]:
        values = dotenv_values(stream=StringIO(self._text(), newline=None), interpolate=False)
        return {name.upper(): value.strip() for name, value in values.items() if value and value.strip()}

    def _text(self) -> str:
        try:
            text = as_text(self.path.read_bytes()) if self.path.is_file() else ""
        except OSError as error:
            refusal = tr(messages.UNREADABLE, path=self.path, reason=system_reason(error))
            raise NotSent(with_sandbox_advice(refusal)) from None
        if text is None:
            raise NotSent(tr(messages.NOT_UTF8, path=self.path))
        return text


def create_key_file(path: Path) -> None:
    prepare_folder(path.parent)
    if not path.exists():
        path.touch(0o600)
        lines = (f"{provider.key_variables[0]}=\n" for provider in BUILT_IN.values())
        path.write_text("".join(lines), encoding="utf-8")
