"""Print to the terminal.

Names and answers come from models and files, so they are shown as text, never as markup or control codes.
"""

from __future__ import annotations

import io
import json
import re
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MAX_CELL_LENGTH = 240
WIDTH = 80

_fitted_width: int | None = None


def prepare_streams() -> None:
    """Write UTF-8 to pipes and files, where Windows would use a code page that may have no Korean."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A terminal keeps its encoding, and a character that it lacks must not end the command.
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="replace")


def fit_to(columns: int) -> None:
    """Set the width of output that another program will show on a screen."""
    global _fitted_width  # noqa: PLW0603
    _fitted_width = columns


def is_shown_elsewhere() -> bool:
    """Return whether a user reads the output, though there is no terminal to ask them on."""
    return _fitted_width is not None


def harmless(text: str) -> str:
    """Return the text with control characters escaped. Line breaks and tabs stay."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return harmless(text).replace("\n", r"\n").replace("\t", r"\t")


def say(text: str = "", *, err: bool = False) -> None:
    print(harmless(text), file=sys.stderr if err else sys.stdout, flush=True)


def as_json(data: object, *, ascii_only: bool = False) -> str:
    text = json.dumps(data, indent=2, ensure_ascii=ascii_only)
    return _CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def say_json(data: object) -> None:
    """Print JSON, escaped where a character could be lost. PowerShell decodes a pipe in the console's code page."""
    is_windows_pipe = sys.platform == "win32" and not sys.stdout.isatty() and not is_shown_elsewhere()
    print(as_json(data, ascii_only=is_windows_pipe or not is_utf8()), flush=True)


def is_utf8() -> bool:
    return sys.stdout.encoding.lower() == "utf-8"


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def say_styled(label: str, style: str, text: str) -> None:
    from rich.console import Console
    from rich.text import Text

    Console(soft_wrap=True).print(Text.assemble((label, style), harmless(text)))


def say_table(
    headers: Sequence[str], rows: Iterable[Sequence[str]], *, text_columns: int = 1, footer: Sequence[str] = ()
) -> None:
    """Print a table. The first `text_columns` are words, which fold to fit; the others are figures."""
    from model_guard.text_layout import table_lines

    body = [[_shortened(one_line(cell)) for cell in row] for row in (*rows, footer) if row]
    width = _fitted_width or (_terminal_width() if sys.stdout.isatty() else WIDTH)
    rule = "─" if is_utf8() else "-"
    say("\n".join(table_lines(headers, body, text_columns=text_columns, width=width, rule=rule)))


def _shortened(cell: str) -> str:
    """Shorten a very long cell. A name from another tool's log can be of any length. JSON keeps it whole."""
    return cell if len(cell) <= _MAX_CELL_LENGTH else cell[: _MAX_CELL_LENGTH - 1] + "…"


def say_wrapped(text: str) -> None:
    """Print text wrapped by its width on the screen, where a Hangul letter takes two columns."""
    from model_guard.text_layout import wrapped

    width = min(_fitted_width or WIDTH, WIDTH)
    say("\n".join(part for line in harmless(text).split("\n") for part in wrapped(line, width)))


def _terminal_width() -> int:
    from shutil import get_terminal_size

    return get_terminal_size().columns
