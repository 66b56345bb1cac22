"""Reading a prompt that names a vendor, sentence by sentence, for a request and a role."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from delegate.routing import english, korean
from delegate.routing.mentions import any_spelling, default_route, find_mentions
from delegate.routing.router import squeeze

if TYPE_CHECKING:
    from collections.abc import Callable

    from delegate.config import Routes
    from delegate.routing.router import Route, Routing

    Grammar = Callable[[str, str], bool]

_QUOTED = re.compile(r"```.*?```|`[^`\n]*`|\"[^\"\n]*\"|“[^”\n]*”|‘[^’\n]*’|(?<!\w)'[^'\n]*'(?![a-z])", re.DOTALL)
_SENTENCE_END = re.compile(r"\n|[.?!]+(?= |$)")
_REACH = 300  # characters on each side of a name


def find_request(prompt: str, routes: Routes) -> Routing:
    """`prompt` is in lower case and normal form. What it quotes is material, not a request."""
    sentences = [" ".join(part.split()) for part in _SENTENCE_END.split(_QUOTED.sub(" … ", prompt).replace("’", "'"))]
    asked = [route for sentence in sentences for route in _named_routes(sentence, routes)]
    if any(_says(sentence, routes["both"], korean.wants, english.wants) for sentence in sentences):
        asked += [default_route(vendor, routes) for vendor in routes["vendors"]]
    if not asked and any(_asks_for_an_outsider(sentence, routes) for sentence in sentences):
        asked = [default_route("gpt", routes)]
    first_of_each = {route["vendor"]: route for route in reversed(asked)}
    chosen = [first_of_each[vendor] for vendor in routes["vendors"] if vendor in first_of_each]
    return {"routes": chosen, "role": _role(" ".join(sentences), routes) if chosen else None}


def _named_routes(sentence: str, routes: Routes) -> list[Route]:
    return [
        route
        for mention in find_mentions(sentence, routes)
        if _holds(sentence, mention.start, mention.end, korean.addresses, english.addresses)
        for route in mention.routes or [default_route("gpt", routes)]
    ]


def _asks_for_an_outsider(sentence: str, routes: Routes) -> bool:
    if find_mentions(sentence, routes):  # it names a vendor, and was found not to ask for it
        return False
    wants_opinion = _says(sentence, routes["second_opinions"], korean.wants, english.wants)
    return wants_opinion or _says(sentence, routes["outsourcing"], korean.outsources, english.outsources)


def _says(sentence: str, phrases: list[str], in_korean: Grammar, in_english: Grammar) -> bool:
    matches = re.finditer(any_spelling(phrases), sentence)
    return any(_holds(sentence, *match.span(), in_korean, in_english) for match in matches)


def _holds(sentence: str, start: int, end: int, in_korean: Grammar, in_english: Grammar) -> bool:
    before, after = sentence[max(0, start - _REACH) : start], sentence[end : end + _REACH]
    has_hangul = re.search("[가-힣]", sentence)
    return bool(has_hangul and in_korean(squeeze(before), squeeze(after))) or in_english(before, after)


def _role(text: str, routes: Routes) -> str | None:
    role, field = any_spelling(routes["roles"]), any_spelling(routes["role_fields"])
    if match := re.search(rf"(?:{field} ?)*{role}(?= ?(?:으?로|역할|입장|관점))", text):
        return " ".join(map(squeeze, re.findall(f"{field}|{role}", match[0])))
    match = re.search(rf"\bas an? ((?:[a-z-]+ ){{0,2}}?{role})", text) or re.search(r"(\w+) 역할(?:로|을 맡)", text)
    return match[1] if match else None
