"""Whether an English sentence hands work to the vendor that it names: it must be an order, or a polite one."""

import re

_ORDER = (
    r"(?:^|[,;:]|\b(?:and|then|but|so)\b) ?(?:(?:please|pls|plz|hey|now|just|also|go|ok|okay|first|maybe|let'?s"
    r"|(?:can|could|would|will) (?:you|u|we)|i(?: want| need|'d like| would like)(?: you)? to) )*"
)
_ARTICLE = r"(?:(?:both|the|an?) )?$"
_ASKS = re.compile(
    rf"{_ORDER}(?:ask|consult|query|tell|have|let|get|check with|what (?:does|do|would)"
    r"|(?:delegate|send|hand|give|pass|forward|offload|outsource|throw|take)\b.{0,80} to"
    r"|run\b.{0,80} (?:by|past|through)|get\b.{0,80} from|(?:check|verify)\b.{0,80} with)"
    rf" {_ARTICLE}"
)
_USES = re.compile(
    rf"{_ORDER}(?:use|using|(?:translate|review|summari[sz]e|proofread|explain|solve|draft)\b.{{0,80}} "
    rf"(?:with|using|via)) {_ARTICLE}"
)
_TECHNICAL = re.compile(
    r"(?:'s)? ?(?:api|sdk|client|keys?|tokens?|endpoints?|integration|support|pricing|prices|costs?|docs|calls?|working"
    r"|responses?|errors?|models|library|package|config|provider|in (?:the|our|my)|instead of \w+ in"
    r"|(?:as|be) (?:the|our|a) (?:default|fallback)|listed"
    r"|for .{0,40} in (?:this|the|our|my) (?:project|app|repo|code))\b"
)
_QUESTION = re.compile(r"what (?:does|do|would) (?:both )?$")
_WANTS = re.compile(rf"{_ORDER}(?:(?:get|give|ask for|want|need|i want|i need|i'd like)(?: me| us)? )?(?:an? )?$")
_STARTS_AN_ORDER = re.compile(rf"{_ORDER}$")
_CLAUDES_OWN = re.compile(
    r"\b(?:from|to|by) (?:\w+ ){0,2}(?:claude|opus|sonnet|haiku|(?:sub-?)?agents?|team|vendor|agency)\b"
)
_NEGATED = re.compile(r"\b(?:don'?t|do not|never)\b[^,;]*$")


def addresses(before: str, after: str) -> bool:
    """`before` and `after` are the rest of the sentence, on each side of the vendor's name."""
    if _TECHNICAL.match(after) or _NEGATED.search(before):
        return False
    if _QUESTION.search(before):
        return bool(re.match(r" (?:think|say|make of)\b", after))
    return bool(_ASKS.search(before) or _USES.search(before))


def wants(before: str, after: str) -> bool:
    """For a thing asked for by name, such as a second opinion."""
    is_asked = _WANTS.search(before) and re.match(r"$|[,:]| (?:on|about|for|please|this|it|here)\b", after)
    return bool(is_asked) and not _CLAUDES_OWN.search(after)


def outsources(before: str, after: str) -> bool:
    return bool(_STARTS_AN_ORDER.search(before) and re.match(r" (?:this|it|that|the)\b", after)) and " to " not in after
