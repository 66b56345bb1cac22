"""Streaming the rows of a JSON Lines or CSV file in batches."""

import csv
import io
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any, BinaryIO

import orjson

from common.files import reading

Decode = Callable[[bytes], Any]

BLANK: Any = object()  # keeps the numbering of lines, and is neither a row nor a fault

_BATCH_BYTES = 1 << 17
_BATCH_ROWS = 1000
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


def row_batches(path: str, decode: Decode = orjson.loads) -> Iterator[list[Any]]:
    return _csv_batches(path) if path.lower().endswith(".csv") else json_batches(path, decode)


def json_batches(path: str, decode: Decode = orjson.loads) -> Iterator[list[Any]]:
    with reading(path, _BATCH_BYTES) as file:
        yield from json_batches_in(file, decode)


def json_batches_in(file: BinaryIO, decode: Decode) -> Iterator[list[Any]]:
    """For each line: what `decode` makes of it, else its plain JSON value, else BLANK or, if it is not JSON, None."""
    while lines := file.readlines(_BATCH_BYTES):
        try:
            rows = list(map(decode, lines))
        except (ValueError, RecursionError):
            rows = [_decode_line(line.removeprefix(BOM_UTF8), decode) for line in lines]
        yield rows


def as_csv_text(text: str) -> str:
    """A spreadsheet would run text that starts like a formula. Reading a CSV file undoes this."""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def _decode_line(line: bytes, decode: Decode) -> Any:
    try:
        return decode(line)
    except (ValueError, RecursionError):
        with suppress(ValueError):
            return orjson.loads(line)
    return None if line.strip() else BLANK


def _csv_batches(path: str) -> Iterator[list[Any]]:
    with io.TextIOWrapper(reading(path), "utf-8-sig", newline="") as file:
        first_line = next((line for line in file if line.strip()), "")
        dialect = csv.Sniffer().sniff(first_line or ",", ",;\t")
        rows = (
            row for row in csv.reader(chain([first_line], file), dialect, doublequote=True) if any(map(str.strip, row))
        )
        header = [name.strip().lower() for name in next(rows, [])]
        while batch := list(islice(rows, _BATCH_ROWS)):
            yield [{name: cell.removeprefix("'") for name, cell in zip(header, row, strict=False)} for row in batch]
