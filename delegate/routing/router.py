"""Find the models that a prompt asks for, sentence by sentence."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, TypedDict

from delegate.routing import english, keywords, korean
from delegate.routing.mentions import Route, any_spelling, default_route, find_mentions
from delegate.routing.roles import find_role
from delegate.routing.screening import screen

if TYPE_CHECKING:
    from delegate.config import Routes

# Whether a sentence is a request, given its text before and after a name or a phrase.
GrammarRule = Callable[[str, str], bool]


class Routing(TypedDict):
    routes: list[Route]
    role: str | None


BOTH = ("gpt", "gemini")

_UNNAMED_VENDOR = "gpt"
_REACH = 200  # characters on each side of a name that the rules see

_PASTED_LINE = re.compile(
    r"""
      ^\s*(?: > | \#\s | // | /\* | \*\s*@ | --\s | <!-- | \$\s )     # a quotation, a comment or a shell command
    | ^\s*\[? (?: \d{4}[-/.]\d\d[-/.]\d\d[\sT] | \d\d:\d\d[:\]] )     # a log line with a time
    | ^\s*\[? (?: DEBUG | INFO | WARN | WARNING | ERROR | FATAL ) (?: \] | \b[^가-힣]*$ )
    | ^(?: \t | \s{4} ) (?! \s*(?: [-*] | \d+[.)] )\s ) [^가-힣]*$     # indented code, but no item of a list
    | ^\s*(?: \w+\s )?[\w.]+ \s=\s [^가-힣]*$                          # an assignment
    | \{\s*$ | \);\s*$                                                 # a statement in braces
    """,
    re.VERBOSE,
)
_TRAILING_COMMENT = re.compile(r"\s(?:#|//) .*")
_QUOTED = re.compile(r"`[^`]*`|\"[^\"]*\"|“[^”]*”|「[^」]*」|(?<!\w)['‘][^']*'(?![A-Za-z])")
_LIST_MARK = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s(?:\[ \])?|\*\*")
_SENTENCE_END = re.compile(r"(?<![.!])[.!]+(?:\s|$)|(?<=\?)\s|(?<=[가-힣])\.+")  # a question keeps its mark

# Models that a user may ask for without having configured them, and Claude's own.
_OTHER_MODELS = re.compile(
    r"(?<![a-z])(?:deep ?seek|gro[kq]|qwen|o?llama|mistral|perplexity|copilot|kimi|glm|gemma|clova|exaone"
    r"|opus|sonnet|haiku|fable|sub-?agents?)(?![a-z])"
    r"|딥 ?[시씨]크|그록|[큐퀜]웬|\b올?라마|미스트[랄럴]|퍼플렉시티|코파일럿|\b키미|클로바|엑사원|뤼튼"
    r"|오퍼스|소넷|하이쿠|에이전트"
)


def route(prompt: str, routes: Routes) -> Routing:
    """Return the models that the prompt asks for, and the role that it gives them."""
    sentences = _own_sentences(screen(prompt, routes))
    respelt = [korean.respell(sentence.lower()) for sentence in sentences]
    asked = _asked_by_grammar(respelt, routes) or _asked_by_keywords(". ".join(respelt), routes)
    distinct = {(found["vendor"], found["model"]): found for found in asked}.values()
    chosen = [found for vendor in routes["vendors"] for found in distinct if found["vendor"] == vendor]
    return {"routes": chosen, "role": find_role(". ".join(sentences)) if chosen else None}


def _own_sentences(text: str) -> list[str]:
    """Return the sentences that the user wrote, without what they pasted or quoted."""
    sentences = []
    for line in text.splitlines():
        if _PASTED_LINE.search(line):
            continue
        line_without_quotes = _QUOTED.sub(" … ", _LIST_MARK.sub("", line))
        sentences += _SENTENCE_END.split(_TRAILING_COMMENT.sub("", line_without_quotes))
    return [" ".join(sentence.split()) for sentence in sentences if sentence.strip()]


def _asked_by_grammar(sentences: list[str], routes: Routes) -> list[Route]:
    asked: list[Route] = []
    wants_an_outsider = False
    last_named: tuple[Route, ...] = ()
    for sentence in sentences:
        mentions = find_mentions(sentence, routes)
        for mention in mentions:
            last_named = mention.routes
            if _is_request(sentence, mention.span, korean.addresses, english.addresses):
                asked += mention.routes
                wants_an_outsider |= not mention.routes
        rest = sentence[mentions[-1].span[1] :] if mentions else sentence
        if _OTHER_MODELS.search(rest):
            last_named = ()
        if last_named and (korean.asks_it_again(rest) or english.asks_it_again(rest)):
            asked += last_named
        if _says(sentence, routes["both"], korean.wants, english.wants):
            asked += [default_route(vendor, routes) for vendor in BOTH if vendor not in _vendors_of(asked)]
        if not mentions:
            wants_an_outsider |= _says(sentence, routes["second_opinions"], korean.wants, english.wants)
            wants_an_outsider |= _says(sentence, routes["outsourcing"], korean.outsources, english.outsources)
    if wants_an_outsider and not asked and not any(map(_OTHER_MODELS.search, sentences)):
        return [default_route(_UNNAMED_VENDOR, routes)]
    return asked


def _asked_by_keywords(text: str, routes: Routes) -> list[Route]:
    if _OTHER_MODELS.search(text) or not keywords.suggest_a_request(text):
        return []
    mentions = find_mentions(text, routes)
    candidates = [mention for mention in mentions if keywords.is_candidate(*_around(text, mention.span))]
    return [found for mention in candidates for found in mention.routes]


def _vendors_of(asked: list[Route]) -> set[str]:
    return {found["vendor"] for found in asked}


def _says(sentence: str, phrases: list[str], in_korean: GrammarRule, in_english: GrammarRule) -> bool:
    matches = re.finditer(any_spelling(*phrases), sentence)
    return any(_is_request(sentence, match.span(), in_korean, in_english) for match in matches)


def _is_request(sentence: str, span: tuple[int, int], in_korean: GrammarRule, in_english: GrammarRule) -> bool:
    before, after = _around(sentence, span)
    if korean.HANGUL.search(sentence) and in_korean(before, after):
        return True
    return in_english(before, after)


def _around(text: str, span: tuple[int, int]) -> tuple[str, str]:
    start, end = span
    return text[max(0, start - _REACH) : start], text[end : end + _REACH]
