"""Saying a message, with its figures, in the configured language."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple

from delegate import korean


class Message(NamedTuple):
    ko: str
    en: str


_AND_MORE = Message(ko="그 밖에 {count}개", en="and {count} more")
_LONGEST_TRANSLATED = 2000  # an error can quote a whole mission


@dataclass(frozen=True)
class Speaker:
    language: str

    def __call__(self, message: Message, /, **values: object) -> str:
        shown = {name: self._shown(value) for name, value in values.items()}
        return (message.ko if self.language == "ko" else message.en).format_map(shown)

    def translated(self, english: str) -> str:
        """For the words of a library, or of the config's reader."""
        return korean.translate(english[:_LONGEST_TRANSLATED]) if self.language == "ko" else english

    def word(self, code: str) -> str:
        """A code such as a kind of failure, which is its own English."""
        return korean.WORDS.get(code, code) if self.language == "ko" else code

    def listing(self, items: Sequence[str], most: int) -> str:
        rest = [self(_AND_MORE, count=len(items) - most)] if len(items) > most else []
        return ", ".join((*items[:most], *rest))

    def _shown(self, value: object) -> object:
        if isinstance(value, Decimal):
            return amount(value)
        if not isinstance(value, OSError):
            return value
        if self.language != "ko":
            return value.strerror or value
        if isinstance(value, TimeoutError):  # a file lock's
            return "다른 프로세스가 사용 중"
        return korean.SYSTEM_REASONS.get(value.errno or 0, f"시스템 오류 {value.errno}")


def rounded(value: Decimal) -> Decimal:
    return value.quantize(Decimal("0.01"), ROUND_HALF_UP)


def amount(value: Decimal) -> str:
    return f"{rounded(value):,}".removesuffix(".00")


def as_number(value: Decimal) -> float:
    return int(value) if value == int(value) else float(value)
