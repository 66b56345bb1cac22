"""Format a report's figures, and the table that contains them."""

from typing import NamedTuple

from audit.pricing.price_list import Picodollars, usd

ABSENT = "-"

_SIZES = (("B", 10**9), ("M", 10**6), ("K", 10**3))


def count(value: float) -> str:
    return f"{value:,.0f}"


def short_count(value: int) -> str:
    """Return a large count in a few characters, such as 12.3M."""
    return next((f"{value / size:,.1f}{letter}" for letter, size in _SIZES if round(value / size, 3) >= 1), str(value))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def percent(value: float) -> str:
    """Return a share as a percentage, without rounding a part down to 0% or up to 100%."""
    if 0 < value < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= value < 1 else f"{value:.0%}"


def dollars(value: float) -> str:
    size = abs(value)
    sign = "-" if value < 0 else ""
    if size >= 10_000:
        return f"{sign}${size:,.0f}"
    return f"{sign}${size:.3f}" if 0 < size < 0.01 else f"{sign}${size:,.2f}"


def money(amount: Picodollars) -> str:
    return dollars(usd(amount))


class Table(NamedTuple):
    title: str
    narrow_headers: list[str]
    rows: list[list[str]]
    footer: list[str]
    text_columns: int = 1  # the first ones, which are words and not figures
    note: str = ""  # shown below it

    @property
    def headers(self) -> list[str]:
        return [header.replace("\n", " ") for header in self.narrow_headers]
