"""Finding where a text names a vendor or a model, and which model it means."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from delegate.routing.router import squeeze

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from delegate.config import Routes
    from delegate.routing.router import Route

_GAP = r"[ _-]?"
_AND = re.compile(r" ?(?:이?랑|하고|와|과|및|그리고|and|[,&+/·])? ?(?:and )?")


@dataclass(frozen=True)
class Mention:
    """One name, or several that are joined ("GPT랑 제미나이")."""

    start: int
    end: int
    routes: tuple[Route, ...]


def any_spelling(names: Iterable[str]) -> str:
    """A pattern for the names however they are spaced, but not inside a longer Latin word."""
    longest_first = sorted(filter(None, map(squeeze, names)), key=len, reverse=True)
    spellings = "|".join(_GAP.join(map(re.escape, name)) + "(?![a-z])" * name.isascii() for name in longest_first)
    return f"(?:{spellings or '(?!)'})"


def find_mentions(text: str, routes: Routes) -> list[Mention]:
    mentions: list[Mention] = []
    for mention in sorted(_single_mentions(text, routes), key=lambda found: (found.start, -found.end)):
        if mentions and mention.start < mentions[-1].end:
            continue
        if mentions and _AND.fullmatch(text, mentions[-1].end, mention.start):
            joined = mentions.pop()
            mentions.append(Mention(joined.start, mention.end, joined.routes + mention.routes))
        else:
            mentions.append(mention)
    return mentions


def default_route(vendor: str, routes: Routes) -> Route:
    return {"vendor": vendor, "model": routes["vendors"][vendor]["default"]}


def _single_mentions(text: str, routes: Routes) -> Iterator[Mention]:
    def found(pattern: str) -> Iterator[re.Match[str]]:
        """Not in an identifier, or in a flag such as -O3."""
        return re.finditer(rf"(?<![a-z0-9_-]){pattern}", text)

    for model_id, model in routes["models"].items():
        if names := model["names"] + [model_id] * (not model_id.startswith(model["vendor"])):
            for match in found(any_spelling(names) + r"(?P<tail>(?:-[a-z0-9]+)*)(?![0-9])"):
                exact = model_id + match["tail"]  # o3-pro is not o3
                yield Mention(*match.span(), ({"vendor": model["vendor"], "model": exact},))
    for match in found(any_spelling(routes["outsiders"])):
        yield Mention(*match.span(), ())
    word = any_spelling(_model_words(routes))
    # After a space, a whole number is a version only before a particle or a model's word: "ask GPT 3 questions".
    version = rf"(?:[_-]?\d+(?:\.\d+)?o?| \d+\.\d+| \d+o| \d+(?= ?(?:으?로|한테|에게|{word})))"
    tail = rf"(?P<tail>(?:{version}(?:-[a-z0-9]+(?:\.\d+)?)*)?(?:{_GAP}{word})*)"
    for vendor, fields in routes["vendors"].items():
        for match in found(any_spelling(fields["names"]) + tail):
            parts = re.findall(rf"{word}|[a-z0-9.]+", match["tail"])
            yield Mention(*match.span(), (_route_for(vendor, parts, routes),))


def _model_words(routes: Routes) -> set[str]:
    labels = (label for model_id, model in routes["models"].items() for label in (model_id, *model["variants"]))
    words = {word for label in labels for word in re.split(r"[ -]", label.lower()) if word.isalpha()}
    return (words | set(routes["words"])) - set(routes["vendors"])


def _route_for(vendor: str, parts: list[str], routes: Routes) -> Route:
    """A model that the data does not know is sent under the ID that was spelt."""

    def spelt(words: Iterable[str]) -> str:
        return "-".join(routes["words"].get(squeeze(word), squeeze(word)) for word in words)

    if not parts:
        return default_route(vendor, routes)
    for model_id, model in reversed(routes["models"].items()):  # the user's own come last, and win
        if model["vendor"] == vendor and spelt(parts) in (spelt(re.split(r"[ -]", v)) for v in model["variants"]):
            return {"vendor": vendor, "model": model_id}
    return {"vendor": vendor, "model": f"{vendor}-{spelt(parts)}"}
