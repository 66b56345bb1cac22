"""Tables and paragraphs by their width on the screen, where a Hangul letter takes two columns.

rich's own tables would add over half to the time of a repeated report, so only its measuring is used.
"""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len, chop_cells

_NARROWEST_TEXT = 8


def wrapped(line: str, width: int) -> list[str]:
    """Breaks a line between words, and within one only where it is wider than `width`."""
    if cell_len(line) <= width:
        return [line]
    lines: list[str] = []
    for word in line.split():
        if lines and cell_len(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
        else:
            lines += chop_cells(word, width)
    return lines


def table_lines(
    headers: Sequence[str], rows: Sequence[Sequence[str]], *, text_columns: int, width: int, rule: str
) -> Iterator[str]:
    """The first `text_columns` are words, which fold to fit; the others are figures. A header may have two lines."""
    header_rows = list(zip_longest(*(reversed(header.split("\n")) for header in headers), fillvalue=""))[::-1]
    widths = [max(map(cell_len, cells)) for cells in zip(*header_rows, *rows, strict=True)]
    gap = "  " if sum(widths) + 2 * (len(widths) - 1) <= width else " "
    gaps_width = len(gap) * (len(widths) - 1)
    for _ in range(sum(widths) + gaps_width - width):
        widest = max(range(text_columns), key=widths.__getitem__)
        if widths[widest] <= _NARROWEST_TEXT:
            break
        widths[widest] -= 1

    def lines_of(row: Sequence[str]) -> Iterator[str]:
        for cells in zip_longest(*map(wrapped, row, widths), fillvalue=""):
            padded = (_padded(cell, widths[index], is_text=index < text_columns) for index, cell in enumerate(cells))
            yield gap.join(padded).rstrip()

    for header_row in header_rows:
        yield from lines_of(header_row)
    yield rule * (sum(widths) + gaps_width)
    for row in rows:
        yield from lines_of(row)


def _padded(cell: str, width: int, *, is_text: bool) -> str:
    padding = " " * (width - cell_len(cell))
    return cell + padding if is_text else padding + cell
