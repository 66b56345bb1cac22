"""Find where a sentence names a vendor or a model, and which model it means."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple, TypedDict

from delegate.routing.lines import model_meant
from delegate.routing.screening import squeeze, vendor_names

if TYPE_CHECKING:
    from delegate.config import Routes


class Route(TypedDict):
    vendor: str
    model: str


class Mention(NamedTuple):
    """One name, or several that are joined ("GPT랑 제미나이"). An outsider ("외부 LLM") has no routes."""

    span: tuple[int, int]
    routes: tuple[Route, ...]


_GAP = r"[ _-]?"
_NAME_START = r"(?<![a-z0-9_.=-])"  # not inside an identifier, or a flag such as -O3
_AND = re.compile(
    r" ?(?:이?랑|하고|와|과|및|도|그리고|vs|as well as|[,&+/·→])? ?(?:and )?@?|, \w+[은는] "
)  # 보안은 GPT, 성능은 Gemini
_PACKAGE = re.compile(r"@[a-z-]+/[a-z-]+")  # @openai/codex
_OWN = re.compile(r"(?:의|'s)? ?")  # OpenAI o3
_OR = re.compile(r" ?(?:이?나|이?든|또는|혹은|아니면|or) ?")


def find_mentions(sentence: str, routes: Routes) -> list[Mention]:
    """Return the mentions in a lower-case sentence, in order. Of "GPT or Gemini", the first is meant."""
    sentence = _PACKAGE.sub(lambda match: "_" * len(match[0]), sentence)
    found = [*_models(sentence, routes), *_vendors(sentence, routes), *_outsiders(sentence, routes)]
    mentions: list[Mention] = []
    for mention in sorted(found, key=lambda mention: (mention.span[0], -mention.span[1])):
        start, end = mention.span
        if not mentions:
            mentions.append(mention)
            continue
        last = mentions[-1]
        last_start, last_end = last.span
        if start < last_end:
            continue
        if _OWN.fullmatch(sentence, last_end, start) and _is_maker(last, mention, routes):
            mentions[-1] = Mention((last_start, end), last.routes[:-1] + mention.routes)
        elif _AND.fullmatch(sentence, last_end, start):
            mentions[-1] = Mention((last_start, end), last.routes + mention.routes)
        elif _OR.fullmatch(sentence, last_end, start):
            mentions[-1] = Mention((last_start, end), last.routes or mention.routes)
        else:
            mentions.append(mention)
    return mentions


def default_route(vendor: str, routes: Routes) -> Route:
    return {"vendor": vendor, "model": routes["vendors"][vendor]["default"]}


@cache
def any_spelling(*names: str) -> str:
    """Return a pattern for the names however they are spaced, but not as the start of a longer Latin word."""
    longest_first = sorted({squeeze(name) for name in names} - {""}, key=lambda name: (-len(name), name))
    spellings = []
    for name in longest_first:
        word_end = "(?![a-z])" if name[-1].isascii() else ""
        spellings.append(_GAP.join(map(re.escape, name)) + word_end)
    return f"(?:{'|'.join(spellings)})" if spellings else "(?!)"


def _is_maker(first: Mention, second: Mention, routes: Routes) -> bool:
    """Return whether the first mention ends in the bare name of the second mention's vendor."""
    return bool(second.routes) and first.routes[-1:] == (default_route(second.routes[0]["vendor"], routes),)


def _models(sentence: str, routes: Routes) -> Iterator[Mention]:
    """Yield the models that are named without their vendor: "o3", "Codex", or a provider's default by its ID."""
    named = {(vendor, fields["default"]): [fields["default"]] for vendor, fields in routes["vendors"].items()}
    named |= {(model["vendor"], model_id): [model_id, *model["names"]] for model_id, model in routes["models"].items()}
    letters = squeeze(sentence)
    for (vendor, model_id), names in named.items():
        if not any(squeeze(name) in letters for name in names):
            continue
        for match in re.finditer(rf"{_NAME_START}{any_spelling(*names)}(?P<suffix>(?:-[a-z0-9]+)*)(?![0-9])", sentence):
            model = model_meant(model_id, match[0], routes) if model_id in routes["models"] else model_id
            yield Mention(match.span(), ({"vendor": vendor, "model": model + match["suffix"]},))  # o3-pro is not o3


def _vendors(sentence: str, routes: Routes) -> Iterator[Mention]:
    """Yield each vendor's name, with the version and the words after it that pick a model: "제미나이 2.5 프로"."""
    word = any_spelling(*_model_words(routes))
    # After a space, a whole number is a version only before a particle or a model's word: "ask GPT 3 questions".
    spaced_number = rf" \d+(?= ?(?:으?로|한테|에게|이?랑|{word}|to |$))"
    version = rf"(?:[_-]?\d+(?:\.\d+)?o?| \d+\.\d+| \d+o|{spaced_number})(?:-[a-z0-9]+(?:\.\d+)?)*"
    variant = rf"(?P<variant>(?:{version})?(?:{_GAP}{word}(?!젝트|그램|세스|필))*)"  # 프로젝트 is no 프로
    for vendor in routes["vendors"]:
        for match in re.finditer(_NAME_START + any_spelling(*vendor_names(vendor, routes)) + variant, sentence):
            parts = re.findall(rf"{word}|[a-z0-9.]+", match["variant"])
            yield Mention(match.span(), (_route_for(vendor, parts, routes),))


def _outsiders(sentence: str, routes: Routes) -> Iterator[Mention]:
    for match in re.finditer(_NAME_START + any_spelling(*routes["outsiders"]), sentence):
        yield Mention(match.span(), ())


def _model_words(routes: Routes) -> set[str]:
    labels = (label for model_id, model in routes["models"].items() for label in (model_id, *model["variants"]))
    words = {word for label in labels for word in re.split(r"[ -]", label.lower()) if word.isalpha()}
    return (words | set(routes["words"])) - set(routes["vendors"])


def _route_for(vendor: str, parts: list[str], routes: Routes) -> Route:
    """Return the vendor's model that the parts select. An unknown model keeps the ID as it was typed."""

    def spelt(words: Iterable[str]) -> str:
        return "-".join(routes["words"].get(word, word) for word in map(squeeze, words))

    if not parts:
        return default_route(vendor, routes)
    for model_id, model in reversed(routes["models"].items()):  # the user's own come last, and win
        variants = [spelt(re.split(r"[ -]", variant)) for variant in model["variants"]]
        if model["vendor"] == vendor and spelt(parts) in variants:
            return {"vendor": vendor, "model": model_meant(model_id, spelt(parts), routes)}
    if not routes["vendors"][vendor]["default"].startswith(f"{vendor}-"):  # its IDs cannot be guessed from its name
        return default_route(vendor, routes)
    return {"vendor": vendor, "model": f"{vendor}-{spelt(parts)}"}
