"""Saying a message, with its figures, in the configured language."""

from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple


class Message(NamedTuple):
    ko: str
    en: str


@dataclass(frozen=True)
class Speaker:
    language: str

    def __call__(self, message: Message, /, **values: object) -> str:
        shown = {key: amount(value) if isinstance(value, Decimal) else value for key, value in values.items()}
        return (message.ko if self.language == "ko" else message.en).format_map(shown)


def rounded(value: Decimal) -> Decimal:
    return value.quantize(Decimal("0.01"), ROUND_HALF_UP)


def amount(value: Decimal) -> str:
    return f"{rounded(value):,}".removesuffix(".00")
