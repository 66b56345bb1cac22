"""Streaming the rows of a JSON Lines or CSV file in batches."""

import csv
import io
from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import islice
from typing import Any

import orjson

from resolver.files import reading

BLANK: Any = object()  # keeps the numbering of lines, and is neither a row nor a fault

_BATCH_BYTES = 1 << 18
_BATCH_ROWS = 1000
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


def row_batches(path: str) -> Iterator[list[Any]]:
    """One item for each line: its value, BLANK, or None where it cannot be parsed."""
    return _csv_batches(path) if path.lower().endswith(".csv") else json_batches(path)


def json_batches(path: str) -> Iterator[list[Any]]:
    with reading(path, _BATCH_BYTES) as file:
        while lines := file.readlines(_BATCH_BYTES):
            try:
                rows = list(map(orjson.loads, lines))
            except orjson.JSONDecodeError:
                rows = list(map(_parse_line, lines))
            yield rows


def as_csv_text(value: object) -> object:
    """A spreadsheet would run text that starts like a formula. Reading a CSV file undoes this."""
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


def _parse_line(line: bytes) -> Any:
    line = line.removeprefix(BOM_UTF8)
    try:
        return orjson.loads(line)
    except orjson.JSONDecodeError:
        return None if line.strip() else BLANK


def _csv_batches(path: str) -> Iterator[list[Any]]:
    with io.TextIOWrapper(reading(path), "utf-8-sig", newline="") as file:
        rows = (row for row in csv.reader(file) if any(map(str.strip, row)))
        header = [name.strip().lower() for name in next(rows, [])]
        while batch := list(islice(rows, _BATCH_ROWS)):
            yield [{name: cell.removeprefix("'") for name, cell in zip(header, row, strict=False)} for row in batch]
