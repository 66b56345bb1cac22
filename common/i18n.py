"""Translate messages with the gettext catalogues in `locale/`. The English text in the source is the message ID.

Nothing is read until the first message is translated. A missing or broken translation gives the English text.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, Self

ENGLISH = "en"
KOREAN = "ko"
LOCALE_FOLDER = os.path.join(os.path.dirname(__file__), "locale")

_languages: list[Callable[[], str]] = [lambda: ENGLISH]  # the user's, and then those of `use_language`


class Translatable(str):
    """English text that can be translated later, for a message that also goes into JSON, a log or a model's prompt.

    `localize` translates it, and so does `tr` when it is one of the values. String operations return plain English.
    """

    template: str
    values: dict[str, object]

    def __new__(cls, template: str, /, **values: object) -> Self:
        text = super().__new__(cls, template.format_map(values))
        text.template, text.values = template, values
        return text

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, object]]:
        return (self.template,), self.values


def tr(message: str, /, **values: object) -> str:
    """Return the message in the user's language, with its `{placeholders}` filled in."""
    return _translate(message, message, values)


def tr_n(singular: str, plural: str, count: int, /, **values: object) -> str:
    """Return the form of a message that fits `count`, which also fills the `{count}` placeholder."""
    return _translate(singular, singular if count == 1 else plural, {"count": count, **values})


def N_(message: str) -> str:
    """Mark a constant for the catalogue without translating it. Pass it to `tr` where it is shown."""
    return message


def localize(text: str | Exception) -> str:
    """Translate a `Translatable`, or an error that was raised with one. Other text is unchanged."""
    if isinstance(text, Exception):
        text = message_of(text)
    return tr(text.template, **text.values) if isinstance(text, Translatable) else text


def message_of(error: Exception) -> str:
    """Return an error's message. Unlike `str`, this keeps a `Translatable`."""
    return error.args[0] if error.args and isinstance(error.args[0], Translatable) else str(error)


def to_data(text: object) -> Any:
    """Return a `Translatable` as JSON data for a cache. Any other value is unchanged."""
    if not isinstance(text, Translatable):
        return text
    return {"template": text.template, "values": {name: to_data(value) for name, value in text.values.items()}}


def from_data(data: Any) -> Any:
    """Return the value that `to_data` was given."""
    if not isinstance(data, dict):
        return data
    return Translatable(data["template"], **{name: from_data(value) for name, value in data["values"].items()})


def current_language() -> str:
    """Return the code of the language that messages are translated into."""
    return _languages[-1]()


def set_default_language(find_language: Callable[[], str]) -> None:
    """Set the function that finds the user's language. It is called once, when a message first needs it."""
    _languages[0] = cache(find_language)


@contextmanager
def use_language(language: str) -> Iterator[None]:
    """Translate into another language inside the block: `ENGLISH` for JSON, CSV, exports and a model's prompt."""
    _languages.append(lambda: language)
    try:
        yield
    finally:
        _languages.pop()


def _translate(message_id: str, english: str, values: dict[str, Any]) -> str:
    values = {name: localize(value) if isinstance(value, str | Exception) else value for name, value in values.items()}
    with suppress(Exception):  # a translation is never worth an error
        if (language := current_language()) != ENGLISH:
            return _catalogue(language)[message_id].format_map(values)
    return english.format_map(values)


@cache
def _catalogue(language: str) -> dict[str, str]:
    """Return the translations in all of a language's files. Korean has one plural form, so the first is used."""
    import polib

    folder = os.path.join(LOCALE_FOLDER, language)
    translations = {}
    for name in sorted(os.listdir(folder)):
        with suppress(OSError, ValueError):
            for entry in polib.pofile(os.path.join(folder, name), encoding="utf-8").translated_entries():
                translations[entry.msgid] = entry.msgstr or entry.msgstr_plural[0]
    return translations
