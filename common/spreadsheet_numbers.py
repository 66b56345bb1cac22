"""Normalize numbers saved by a spreadsheet, which have the locale's decimal mark and perhaps grouped digits."""

import re
from collections.abc import Iterable

_GROUPED = re.compile(r"-?[1-9]\d{0,2}(?P<mark>[.,' \u00a0\u202f])\d{3}(?:(?P=mark)\d{3})*(?:(?!(?P=mark))[.,]\d+)?")
_EITHER_WAY = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
_FRACTION = re.compile(r"([.,])\d+(?:[eE][-+]?\d+)?$")


class AmbiguousNumberError(Exception):
    """A number that can be read in two ways. The message says which number, and what to do."""


def decimal_mark(amounts: Iterable[str]) -> str:
    """Return the decimal mark of the unambiguous amounts, or "" if there are none or they disagree."""
    marks = set()
    for amount in amounts:
        fraction = _FRACTION.search(amount)
        if fraction and amount.count(fraction[1]) == 1 and not _EITHER_WAY.fullmatch(amount):
            marks.add(fraction[1])
    return marks.pop() if len(marks) == 1 else ""


def plain_number(cell: str, mark: str, *, is_whole: bool) -> str:
    """Return a number without grouping and with a decimal point.

    `mark` is the file's decimal mark, or "" if unknown.
    """
    if _EITHER_WAY.fullmatch(cell):
        has_decimals = cell[-4] == mark
        if has_decimals if is_whole else not mark:
            raise AmbiguousNumberError(
                f"{cell} could have decimals or a thousands separator. Save the file without thousands separators, "
                "or export it again"
            )
        if has_decimals:
            return cell.replace(",", ".")
    if grouped := _GROUPED.fullmatch(cell):
        cell = cell.replace(grouped["mark"], "")
    return cell.replace(",", ".")
