"""Read Claude Code's settings files strictly, and write them back in their own style, since they are the user's."""

import json
from codecs import BOM_UTF8
from dataclasses import dataclass
from typing import Any

import msgspec

from common import files
from common.errors import UserError
from model_guard.install.json_edit import edited


class _HookGroup(msgspec.Struct):
    hooks: list[dict[str, Any]] = []


class _Permissions(msgspec.Struct):
    deny: list[Any] = []
    ask: list[Any] = []


class _Shape(msgspec.Struct):
    """The parts of a settings file that we read or change."""

    hooks: dict[str, list[_HookGroup]] = {}
    permissions: _Permissions = msgspec.field(default_factory=_Permissions)
    env: dict[str, Any] = {}


@dataclass(frozen=True)
class SettingsFile:
    path: str
    content: bytes | None  # None for a file that does not exist

    @classmethod
    def read(cls, path: str) -> "SettingsFile":
        try:
            return cls(path, files.read_bytes(path))
        except FileNotFoundError:
            return cls(path, None)

    @property
    def is_blank(self) -> bool:
        """Return whether the file exists and contains only space, as `touch` or an editor leaves a new one."""
        return self.content is not None and not self.content.removeprefix(BOM_UTF8).strip()

    def data(self) -> dict[str, Any]:
        """Return a copy that the caller may change."""
        try:
            data: dict[str, Any] = json.loads(self._text)
            msgspec.convert(data, _Shape)
        except json.JSONDecodeError as error:
            raise self._refusal(f":{error.lineno}: is not valid JSON ({error.msg})") from error
        except msgspec.ValidationError as error:
            raise self._refusal(f": does not have the shape that Claude Code expects ({error})") from error
        except (ValueError, RecursionError) as error:
            raise self._refusal(": is not JSON in UTF-8") from error
        return data

    def save(self, data: dict[str, Any]) -> None:
        """Save the data, rewriting only the parts that differ."""
        files.replace(self.path, edited(self._text, data).encode(self._encoding, "surrogateescape"))

    @property
    def _encoding(self) -> str:
        return json.detect_encoding(self.content or b"")

    @property
    def _text(self) -> str:
        """Return the file's text.

        The client also takes a file with bytes of another encoding, so those are carried through as they are.
        """
        if self.content is None or self.is_blank:
            return "{}\n"
        return self.content.decode(self._encoding, "surrogateescape")

    def _refusal(self, cause: str) -> UserError:
        return UserError(f"{self.path}{cause}. It was left as it is; fix it and run this again.")
