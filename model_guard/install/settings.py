"""Claude Code's settings files, which belong to the user: read strictly, and written back in their own style."""

import json
from codecs import BOM_UTF8
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ValidationError

from common import files
from common.errors import UserError
from model_guard.install.json_edit import edited


class _HookGroup(BaseModel):
    hooks: list[dict[str, Any]] = []


class _Permissions(BaseModel):
    deny: list[Any] = []
    ask: list[Any] = []


class _Shape(BaseModel):
    """The parts that we read or change."""

    hooks: dict[str, list[_HookGroup]] = {}
    permissions: _Permissions = _Permissions()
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
        """Whether the file exists and holds only space, as `touch` or an editor leaves a new one."""
        return self.content is not None and not self.content.removeprefix(BOM_UTF8).strip()

    def data(self) -> dict[str, Any]:
        """A copy that the caller may change."""
        try:
            data: dict[str, Any] = json.loads(self._json)
            _Shape.model_validate(data)
        except json.JSONDecodeError as error:
            raise self._refusal(f":{error.lineno}: is not valid JSON ({error.msg})") from error
        except ValidationError as error:
            where = ".".join(map(str, error.errors()[0]["loc"])) or "the file"
            raise self._refusal(f": {where} does not have the shape that Claude Code expects") from error
        except (ValueError, RecursionError) as error:
            raise self._refusal(": is not JSON in UTF-8") from error
        return data

    def save(self, data: dict[str, Any]) -> None:
        """Only what differs is written anew."""
        encoding = json.detect_encoding(self._json)
        text = edited(self._json.decode(encoding), data)
        files.replace(self.path, text.encode(encoding, "backslashreplace"))

    @property
    def _json(self) -> bytes:
        return self.content if self.content and not self.is_blank else b"{}\n"

    def _refusal(self, cause: str) -> UserError:
        return UserError(f"{self.path}{cause}. It was left as it is; fix it and run this again.")
