"""Printing. Names and answers come from models and files, so they are shown as text and never as markup or codes."""

from __future__ import annotations

import json
import re
import sys
from itertools import zip_longest
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MAX_CELL_LENGTH = 240
WIDTH = 80


def harmless(text: str) -> str:
    """With control characters written out. Line breaks and tabs stay."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return harmless(text).replace("\n", r"\n").replace("\t", r"\t")


def say(text: str = "", *, err: bool = False) -> None:
    print(harmless(text), file=sys.stderr if err else sys.stdout, flush=True)


def as_json(data: object, *, ascii_only: bool = False) -> str:
    text = json.dumps(data, indent=2, ensure_ascii=ascii_only)
    return _CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def say_json(data: object) -> None:
    """Escaped where the terminal's encoding could lose a character."""
    print(as_json(data, ascii_only=sys.stdout.encoding.lower() != "utf-8"), flush=True)


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def say_styled(label: str, style: str, text: str) -> None:
    from rich.console import Console
    from rich.text import Text

    Console(soft_wrap=True).print(Text.assemble((label, style), harmless(text)))


def say_table(
    headers: Sequence[str], rows: Iterable[Sequence[str]], *, text_columns: int = 1, footer: Sequence[str] = ()
) -> None:
    """The first `text_columns` are words, which fold to fit; the others are figures."""
    from rich import box
    from rich.cells import cell_len
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    rows = [[_shortened(one_line(cell)) for cell in row] for row in rows]
    console = Console(width=None if sys.stdout.isatty() else WIDTH)
    columns = zip_longest(headers, *rows, footer, fillvalue="")
    widths = [max(map(cell_len, "\n".join(cells).split("\n"))) for cells in columns]
    is_roomy = sum(widths) + 2 * len(widths) <= console.width
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, int(is_roomy)))
    for index, header in enumerate(headers):
        is_text = index < text_columns
        table.add_column(Text(header), justify="left" if is_text else "right", overflow="fold", no_wrap=not is_text)
    for row in rows:
        table.add_row(*map(Text, row))
    if footer:
        table.add_row(*map(Text, footer), style="bold")
    console.print(table)


def _shortened(cell: str) -> str:
    """A name from another tool's log can be of any length. JSON keeps it whole."""
    return cell if len(cell) <= _MAX_CELL_LENGTH else cell[: _MAX_CELL_LENGTH - 1] + "…"


def say_wrapped(text: str) -> None:
    """By width on the screen, where a Hangul letter takes two columns."""
    from rich.console import Console
    from rich.text import Text

    say("\n".join(line.plain.rstrip() for line in Text(harmless(text)).wrap(Console(), WIDTH)))
