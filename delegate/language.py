"""Saying a message, with its figures, in the configured language."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple

from common.errors import nearest, unknown
from delegate import korean


class Message(NamedTuple):
    ko: str
    en: str


_AND_MORE = Message(ko="그 밖에 {count}개", en="and {count} more")


@dataclass(frozen=True)
class Speaker:
    language: str

    def __call__(self, message: Message, /, **values: object) -> str:
        shown = {name: self._shown(value) for name, value in values.items()}
        return (message.ko if self.language == "ko" else message.en).format_map(shown)

    def unknown(self, kind: str, word: str, choices: Collection[str]) -> str:
        """That a word is none of the choices, with the likeliest of them."""
        if self.language != "ko":
            return unknown(kind, word, choices)
        guess = nearest(word, choices)
        next_step = f"혹시 {guess!r} 아닌가요?" if guess else f"다음 가운데 하나를 써 주세요: {', '.join(choices)}."
        return f"{'알 수 없는 설정' if kind == 'key' else '쓸 수 없는 값'}입니다: {word[:60]!r}. {next_step}"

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
