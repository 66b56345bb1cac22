"""Define the result of a mission, and save answers so that none is paid for twice."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from itertools import takewhile
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from common import files
from common.jsonl import timestamp
from delegate.amounts import as_number, rounded
from delegate.providers import Recipient
from delegate.vault.layout import Vault, prepare_folder

_LONG_TEXT_BYTES = 9_000  # three of these stay within the 30,000 characters that Claude Code shows of an output
_PREVIEW_CHARACTERS = 80


class Result(BaseModel):
    """One model's result. Its tokens and costs are the totals of all its attempts."""

    id: str = ""
    vendor: str
    model: str
    status: Literal["ok", "error"] = "error"
    text: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: Decimal = Decimal(0)
    cost_krw: Decimal = Decimal(0)
    files: list[str] = []  # the names of those that were sent along
    notices: list[str] = []
    error: str | None = None
    error_kind: str | None = None

    def as_json(self) -> dict[str, Any]:
        money = {"cost_usd": as_number(self.cost_usd), "cost_krw": as_number(rounded(self.cost_krw))}
        return self.model_dump(include=set(Result.model_fields)) | money


class ComparisonSlot(BaseModel):
    """An answer's place among those that one mission asked for."""

    id: str  # made before those of its answers
    position: int
    size: int


class SavedAnswer(Result):
    """A result as it is saved. Version 1 has none of the fields after `v`; 3 adds `comparison` and `files`."""

    v: int = 3
    timestamp: str = ""
    project: str = ""
    project_path: str = ""
    requested_model: str = ""  # a server may answer under a name that it does not accept
    follows: str = ""  # the ID of the answer that this is a follow-up to
    comparison: ComparisonSlot | None = None

    @property
    def recipient(self) -> Recipient:
        return Recipient(self.vendor, self.requested_model or self.model)

    def mentions(self, text: str) -> bool:
        return _folded(text) in _folded(" ".join((self.id, self.model, self.project, self.text)))

    def summary(self) -> dict[str, Any]:
        text = " ".join(self.text.split())
        preview = text if len(text) <= _PREVIEW_CHARACTERS else f"{text[: _PREVIEW_CHARACTERS - 1]}…"
        fields = self.model_dump(include={"id", "timestamp", "model", "project"})
        return fields | {"cost_krw": as_number(rounded(self.cost_krw)), "preview": preview}


def save_answer(vault: Vault, answer: SavedAnswer) -> None:
    prepare_folder(vault.results)
    files.replace(str(answer_file(vault, answer.id)), answer.model_dump_json(indent=2).encode(), 0o600)


def answer_file(vault: Vault, answer_id: str) -> Path:
    """Return an answer's file. The ID is typed by a user or a model, so it is not trusted as a path."""
    return vault.results / f"{re.sub(r'[^A-Za-z0-9_-]', '_', answer_id.strip())[:100]}.json"


def load_answer(vault: Vault, answer_id: str) -> SavedAnswer | None:
    return _load(answer_file(vault, answer_id))


def saved_answers(vault: Vault) -> Iterator[SavedAnswer]:
    """Return the saved answers, newest first. An ID starts with its time, to the second."""
    paths = sorted(vault.results.glob("*.json"), key=lambda path: (path.name[:15], path.lstat().st_mtime_ns))
    return filter(None, map(_load, reversed(paths)))


def compared_answers(vault: Vault, answer: SavedAnswer) -> list[SavedAnswer]:
    """Return the answer with the others from its comparison, in the order in which their models were named."""
    if not (comparison := answer.comparison):
        return [answer]
    since = takewhile(lambda other: other.id[:15] >= comparison.id[:15], saved_answers(vault))
    found = {
        other.comparison.position: other for other in since if other.comparison and other.comparison.id == comparison.id
    }
    return [other for _, other in sorted((found | {comparison.position: answer}).items())]


def whole_text_file(vault: Vault, result: Result) -> str:
    """Return a plain copy that Claude can read, if the answer is too long for a tool's output, or else ""."""
    if len(result.text.encode()) <= _LONG_TEXT_BYTES:
        return ""
    path = answer_file(vault, result.id).with_suffix(".md")
    with suppress(OSError):
        if not path.exists():
            files.replace(str(path), quoted(result).encode(), 0o600)
        return str(path)
    return ""


def quoted(result: Result) -> str:
    """Wrap an answer in tags. Its author cannot know the ID, so it cannot close the quotation early."""
    return f'<outside-text id="{result.id}">\n{result.text}\n</outside-text id="{result.id}">'


def _load(path: Path) -> SavedAnswer | None:
    try:
        answer = SavedAnswer.model_validate_json(files.read_bytes(str(path)))
        answer.timestamp = answer.timestamp or timestamp(_local_time(answer.id) or path.stat().st_mtime)
    except (OSError, ValueError):  # a vault that we adopted may contain other files
        return None
    return answer


def _local_time(answer_id: str) -> float | None:
    try:
        return datetime.strptime(answer_id[:15], "%Y%m%d-%H%M%S").astimezone().timestamp()
    except ValueError:
        return None


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()
