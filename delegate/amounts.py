"""Parse and format amounts of won."""

import re
from decimal import ROUND_HALF_UP, Decimal

_NUMBER = r"(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?"
_UNITS = {"억": 10**8, "천만": 10**7, "백만": 10**6, "십만": 10**5, "만": 10**4, "천": 10**3, "백": 100}
_AMOUNT = re.compile("".join(rf"(?:({_NUMBER}|){unit})?" for unit in _UNITS) + f"({_NUMBER})?")


def plain_amount(typed: object) -> str:
    """Convert `5만원`, `1만 5천` or `₩50,000` to digits. Invalid or ambiguous text (`50,5`) is returned unchanged."""
    bare = re.sub(r"(?i)^[₩￦]|(?:원|won|krw)$|(?<!\d) | (?!\d)", "", str(typed).strip())
    if not bare or not (match := _AMOUNT.fullmatch(bare)):
        return str(typed)
    counts = zip(match.groups(), (*_UNITS.values(), 1), strict=True)
    parts = [Decimal(count.replace(",", "") or 1) * unit for count, unit in counts if count is not None]
    return f"{sum(parts, Decimal(0)).normalize():f}"


def rounded(value: Decimal) -> Decimal:
    return value.quantize(Decimal("0.01"), ROUND_HALF_UP)


def amount(value: Decimal) -> str:
    """Format an amount for a screen, with thousands separators and at most two decimals."""
    return f"{rounded(value):,}".removesuffix(".00")


def as_number(value: Decimal) -> float:
    """Convert an amount to a JSON number."""
    return int(value) if value == int(value) else float(value)
