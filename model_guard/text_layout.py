"""Lay out tables and paragraphs by their width on the screen, where a Hangul letter takes two columns."""

import re
from collections.abc import Sequence
from io import StringIO

from rich.box import Box
from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

_NARROWEST_TEXT = 8
_COMMAND = re.compile(r"`[^`]+`")
_JOINER = "\N{BRAILLE PATTERN BLANK}"  # one column wide, and unlike a no-break space, rich does not break at it


def wrapped(line: str, width: int) -> list[str]:
    """Break a line between words, and within one only if it is wider than `width`. A `command` counts as one word."""
    joined = _COMMAND.sub(
        lambda command: command[0].replace(" ", _JOINER) if len(command[0]) < width else command[0], line
    )
    return [part.replace(_JOINER, " ") for part in _lines(Text(joined), width)]


def table_lines(
    headers: Sequence[str], rows: Sequence[Sequence[str]], *, text_columns: int, width: int, rule: str
) -> list[str]:
    """Return a table's lines.

    The first `text_columns` are words, which fold to fit; the others are figures. A header may have two lines.
    """
    widths = [max(map(cell_len, "\n".join(cells).split("\n"))) for cells in zip(headers, *rows, strict=True)]
    is_roomy = sum(widths) + 2 * (len(widths) - 1) <= width
    only_a_rule = Box("\n".join(["    ", "    ", rule * 4, *["    "] * 5]))
    table = Table(box=only_a_rule, show_edge=False, pad_edge=False, padding=(0, int(is_roomy), 0, 0))
    for index, header in enumerate(headers):
        is_text = index < text_columns
        table.add_column(Text(header), justify="left" if is_text else "right", overflow="fold", no_wrap=not is_text)
    if rows and sum(widths) + len(widths) - 1 <= width:  # nothing folds, and one tall row takes a third of the time
        rows = [["\n".join(cells) for cells in zip(*rows, strict=True)]]
    for row in rows:
        table.add_row(*map(Text, row))
    # Given less than this, rich would cut figures short.
    narrowest = [*(min(each, _NARROWEST_TEXT) for each in widths[:text_columns]), *widths[text_columns:]]
    return _lines(table, max(width, sum(narrowest) + len(widths) - 1))


def _lines(content: RenderableType, width: int) -> list[str]:
    # With stdout as its file, rich would draw a grid of its own wherever that is not UTF-8.
    console = Console(file=StringIO(), width=width, height=1, legacy_windows=False)
    lines = console.render_lines(content, pad=False)
    return ["".join(segment.text for segment in line).rstrip() for line in lines]
