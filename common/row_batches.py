"""Streaming the rows of a JSON Lines or CSV file in batches."""

import csv
import io
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any, BinaryIO

import orjson

from common.files import read_bytes, reading
from common.lines import line_blocks

Decode = Callable[[bytes], Any]

BLANK: Any = object()  # keeps the numbering of lines, and is neither a row nor a fault

_BATCH_BYTES = 1 << 15  # small enough for its rows to stay in the processor's cache
_BATCH_ROWS = 1000
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


def is_plain_json_lines(path: str) -> bool:
    """In UTF-8, as programs write them, and not as a spreadsheet or PowerShell's `>` saves rows."""
    return not _is_csv(path) and read_bytes(path, 2) not in (BOM_UTF16_LE, BOM_UTF16_BE)


def row_batches(path: str, header_word: str, decode: Decode = orjson.loads) -> Iterator[list[Any]]:
    """A CSV file starts at the first line with `header_word` in it: people put titles above a table."""
    if is_plain_json_lines(path):
        return json_batches(path, decode)
    from charset_normalizer import from_bytes

    text = from_bytes(read_bytes(path)).best()
    if text is None:
        raise UnicodeError(f"{path} is not text")
    content = io.BytesIO(text.output())
    return _csv_batches(content, header_word) if _is_csv(path) else json_batches_in(content, decode)


def json_batches(path: str, decode: Decode = orjson.loads) -> Iterator[list[Any]]:
    with reading(path) as file:
        yield from json_batches_in(file, decode)


def json_batches_in(file: BinaryIO, decode: Decode = orjson.loads) -> Iterator[list[Any]]:
    """For each line: what `decode` makes of it, else its plain JSON value, else BLANK or, if it is not JSON, None."""
    for block in line_blocks(file, _BATCH_BYTES):
        lines = io.BytesIO(block).readlines()
        try:
            rows = list(map(decode, lines))
        except (ValueError, RecursionError):
            rows = [_decode_line(line.removeprefix(BOM_UTF8), decode) for line in lines]
        yield rows


def as_csv_text(text: str) -> str:
    """A spreadsheet would run text that starts like a formula. Reading a CSV file undoes this."""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def _is_csv(path: str) -> bool:
    return path.lower().endswith(".csv")


def _decode_line(line: bytes, decode: Decode) -> Any:
    try:
        return decode(line)
    except (ValueError, RecursionError):
        with suppress(ValueError):
            return orjson.loads(line)
    return None if line.strip() else BLANK


def _csv_batches(content: io.BytesIO, header_word: str) -> Iterator[list[Any]]:
    file = io.TextIOWrapper(content, "utf-8-sig", newline="")
    first_line = next((line for line in file if header_word in line.lower()), "")
    if not first_line and content.getvalue().strip():
        raise csv.Error("there is no header")
    dialect = csv.Sniffer().sniff(first_line or ",", ",;\t")
    reader = csv.reader(chain([first_line], file), dialect, doublequote=True)
    rows = (row for row in reader if any(map(str.strip, row)))
    header = [name.strip().lower() for name in next(rows, [])]
    while batch := list(islice(rows, _BATCH_ROWS)):
        yield [{name: cell.removeprefix("'") for name, cell in zip(header, row, strict=False)} for row in batch]
