"""Stream the rows of a JSON Lines or CSV file in batches."""

import csv
import io
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any, BinaryIO, NamedTuple

import msgspec

from common.files import read_bytes, reading
from common.lines import line_blocks
from common.spreadsheet_numbers import decimal_mark, plain_number

Decode = Callable[[bytes], Any]

BLANK: Any = object()  # keeps the numbering of lines, and is neither a row nor an error

_BATCH_BYTES = 1 << 15  # small enough for its rows to stay in the processor's cache
_BATCH_ROWS = 1000
# A file of numbers with one short name is too little text to tell its language, or to choose among all encodings.
_ENCODINGS = ["utf_8", "utf_16", "cp949", "cp1252"]
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


class CsvLayout(NamedTuple):
    header_word: str  # the table starts at the first line that has it, since people put titles above one
    counts: frozenset[str]  # the columns of whole numbers
    amounts: frozenset[str]  # and of other numbers, where an empty cell is null


def is_plain_json_lines(path: str) -> bool:
    """Return whether a file is UTF-8 JSON Lines with line feeds, unlike one saved by a spreadsheet or PowerShell."""
    start = read_bytes(path, _BATCH_BYTES)
    return not (_is_csv(path) or start.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) or b"}\r{" in start)


def row_batches(path: str, layout: CsvLayout, decode: Decode = msgspec.json.decode) -> Iterator[list[Any]]:
    """Return a file's rows in batches. CSV cells stay text, with numbers normalized. May raise AmbiguousNumberError."""
    if is_plain_json_lines(path):
        return json_batches(path, decode)
    from charset_normalizer import from_bytes

    text = from_bytes(read_bytes(path), cp_isolation=_ENCODINGS, language_threshold=1).best()
    if text is None:
        raise UnicodeError(f"{path} is not text")
    if _is_csv(path):
        return _csv_batches(text.output(), layout)
    return json_batches_in(io.BytesIO(b"\n".join(text.output().splitlines())), decode)


def json_batches(path: str, decode: Decode = msgspec.json.decode) -> Iterator[list[Any]]:
    with reading(path) as file:
        yield from json_batches_in(file, decode)


def json_batches_in(file: BinaryIO, decode: Decode = msgspec.json.decode) -> Iterator[list[Any]]:
    """Yield batches with one item per line: `decode`'s result, else the plain JSON value, else BLANK or None."""
    for block in line_blocks(file, _BATCH_BYTES):
        lines = io.BytesIO(block).readlines()
        try:
            rows = list(map(decode, lines))
        except (ValueError, RecursionError):
            rows = [_decode_line(line.removeprefix(BOM_UTF8), decode) for line in lines]
        yield rows


def as_csv_text(text: str) -> str:
    """Escape text that a spreadsheet would run as a formula. Reading a CSV file undoes this."""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def _is_csv(path: str) -> bool:
    return path.lower().endswith(".csv")


def _decode_line(line: bytes, decode: Decode) -> Any:
    try:
        return decode(line)
    except (ValueError, RecursionError):
        with suppress(ValueError, RecursionError):
            return msgspec.json.decode(line)
    return None if line.strip() else BLANK


def _csv_batches(content: bytes, layout: CsvLayout) -> Iterator[list[Any]]:
    delimiter, rows = _csv_rows(content, layout.header_word)
    mark = decimal_mark(row[name].strip() for row in rows for name in layout.amounts if name in row)
    mark = mark or ("." if delimiter == "," else "")

    def with_plain_numbers(row: dict[str, str]) -> dict[str, str | None]:
        counts = {name: plain_number(row[name].strip(), mark, is_whole=True) for name in layout.counts if name in row}
        amounts = (name for name in layout.amounts if name in row)
        return row | counts | {name: plain_number(row[name].strip(), mark, is_whole=False) or None for name in amounts}

    _, rows = _csv_rows(content, layout.header_word)
    while batch := list(islice(rows, _BATCH_ROWS)):
        yield list(map(with_plain_numbers, batch))


def _csv_rows(content: bytes, header_word: str) -> tuple[str, Iterator[dict[str, str]]]:
    """Return the delimiter, and each row by the names in the header."""
    file = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", newline="")
    first_line = next((line for line in file if header_word in _as_name(line)), "")
    if not first_line and content.strip():
        raise csv.Error("there is no header")
    dialect = csv.Sniffer().sniff(first_line or ",", ",;\t")
    reader = csv.reader(chain([first_line], file), dialect, doublequote=True)
    rows = (row for row in reader if any(map(str.strip, row)))
    header = list(map(_as_name, next(rows, [])))
    named = ({name: cell.removeprefix("'") for name, cell in zip(header, row, strict=False)} for row in rows)
    return dialect.delimiter, named


def _as_name(heading: str) -> str:
    return heading.strip().lower().replace(" ", "_")
