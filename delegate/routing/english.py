"""Decide whether an English sentence delegates work to the vendor that it names.

It does so as an order, a suggestion, or a question about the vendor's opinion. Each rule gets the sentence's text
before and after the name.
"""

import re


def _one_of(*alternatives: str) -> str:
    return f"(?:{'|'.join(alternatives)})"


# What comes before the verb of an order or a suggestion.
_CLAUSE_START = r"(?:^|[,;:(…—]| -+|[가-힣]|\b(?:and|then|but|so|or|please|pls|plz|just|maybe|i'd|it would)\b) ?"
_LEAD_IN = _one_of(
    "please|pls|plz|kindly|hey|yo|hmm+|ugh|ok(?:ay)?|now|just|also|first|finally|actually|quickly|go(?: ahead and)?",
    "maybe|perhaps|probably|i think|let'?s|try(?: to)?|feel free to|time to|make sure to",
    "(?:how|what) about|why not|why don'?t (?:you|we)|(?:it'?s |it )?(?:might be |may be |is )?worth",
    "(?:can|could|would|will|should|shall|shouldn'?t) (?:you|u|we)|(?:can|could) i|(?:you|we) (?:can|could|should)",
    "(?:do you )?(?:mind|wanna|want to)|i(?: want| need|'d like| would like)(?: you)? to",
    "(?:appreciate it|be great|be nice) if you(?: could)?",
    r"(?:if|when|once) (?:\S+ ){0,3}(?:stuck|unsure|sure|done|pass(?:es)?|fails?|green)",
    r"(?:before|after) (?:\w+ing|you(?: \S+){1,4})",
)
_ORDER = rf"{_CLAUSE_START}(?:{_LEAD_IN} )*"
_THING = r"(?:e|ing)?\b[^,;]{0,80}"  # the rest of a verb, and its object
_UP_TO_THE_NAME = r" (?:(?:both|the|an?|some|either|google'?s?) )?@?$"

_OPINION = _one_of(
    "takes?|opinions?|thoughts|views?|input|feedback|reviews?|perspective|eyes|read|verdict|advice|critique|help|ideas",
    "proposal|plan|estimate|suggestions?|answer|draft",
)
_ASKS = (
    _ORDER
    + _one_of(
        "ask(?:ing)?|aks|aask|asl|consult(?:ing)?(?: with)?|query|ping|poke|tell|hit up|task|enlist|summon|cc",
        "(?:loop|bring|pull|call|rope) in|(?:spin|fire) up|reach out to|lean on|over to|hear from",
        rf"(?:delegat|offload|outsourc|escalat|farm|assign|dispatch|defer|leav|punt|kick|hand|giv|tak){_THING} to",
        rf"(?:send|sned|pass|forward|throw|toss|shoot|ship|show|feed|pipe|submit|relay){_THING} (?:to|at|into)",
        rf"(?:run|running|bounc){_THING} (?:by|past|through|thru|off(?: of)?)",
        rf"(?:(?:cross|double|sanity|fact)?-?(?:check|chekc|chek)|verify|confirm|validat){_THING} (?:with|against|w/)",
        rf"(?:discuss|debat|brainstorm|pair|talk){_THING} with",
        rf"(?:translat|review|summari[sz]|proofread|explain|solv|draft|analy[sz]|critiqu|audit|research){_THING}"
        " (?:with|using|via)",
        rf"(?:(?:get|getting|grab|request|collect|(?:i|we)(?: want| need|'d like|'d love)){_THING} )?"
        rf"(?:second |quick )?{_OPINION}(?: (?:of|on) [^,;]{{1,60}})? from",
        rf"(?:get|have){_THING} (?:\w+ed|written|done) by",
    )
    + _UP_TO_THE_NAME
)
_HAS_IT_DONE = (
    _ORDER
    + _one_of("have|having|let|letting|get|getting|make|give|show|send|put|sic|pit", "(?:i|we)(?: want| need|'d like)")
    + _UP_TO_THE_NAME
)
_USES = _ORDER + "(?:use|using|try|run|call)" + _UP_TO_THE_NAME
_FOR_A_TASK = r"\W*$|,| (?:to|for|on|over|here|and|as an?|with the same)\b"

# Asking for the vendor's opinion with no verb of asking.
_WONDERS = (
    _one_of(r"\b(?:what|how|whether)(?:'s| does| do| would)?", r"\b(?:see|check|wonder|curious) if") + _UP_TO_THE_NAME
)
_WOULD_IT = _ORDER + "(?:can|could|would|will|do|does)" + _UP_TO_THE_NAME
_HELPS = r" (?:(?:take|have) a (?:look|crack|stab)|look (?:at|over)|weigh in|(?:review|check) (?:this|it|my))"
_OPINES = r" (?:would |both |also |each )?" + _one_of(
    r"(?:thinks?|says?(?! in )|makes? of|ha(?:s|ve) to say|agrees?|reckons?|concurs?|suggests?|recommends?)\b",
    r"comes? up with|can (?:find|spot|figure|crack|do better)",
    r"(?:finds|spots|catches|sees) (?:any|some)|approach\b|solve\b",
)
_WANTING = _one_of(
    "get|getting|grab|give|ask for|hear|run|do|use|what(?:'s| is| are)|curious (?:about|for)",
    "(?:i |we )?(?:want|need|could use)|i'?d (?:like|love)",
)
_WANTS = rf"{_ORDER}(?:{_WANTING}(?: me| us| to hear)? )?(?:(?:both|the|an?|some) )?$"
_ENDS_THE_WISH = r"(?:\W*$|[,:]| (?:on|of|about|for|too|here|first|before|please|pls|as well|and|this|it)\b)"
_ITS_OPINION = rf"(?:'?s)? (?:(?:own|second|honest|quick|code) )?(?:{_OPINION}|pass|sign-?off){_ENDS_THE_WISH}"
_CALLS_BY_NAME = r"(?:^|\s)@$|^(?:hey|hi|yo|ok) $"
_AFTER_A_CALL = r"[,:] (?:what|why|how|is|are|can|could|do|does|any|please|pls|review|check|explain|find|write|fix)\b"

# Talk about the vendor.
_THING_OF_A_PROGRAM = _one_of(
    "api|sdk|client|keys?|tokens?|endpoints?|integration|support|pricing|prices|costs?|docs|calls?|responses?|errors?",
    "models|library|package|config|provider|adapter|backend|wrapper|usage|output|answer|reply|account|server|branch",
    "partitions?|disks?|table|storage|tests?",
)
_AS_A_SETTING = _one_of(
    "working|installed|running|set up|listed|configurable|optional|available|selectable",
    r"in (?:the|our|my|prod\w*)|instead of \w+ in",
    "(?:(?:as|be) )?(?:the|our|a) (?:default|fallback|backend|primary)|by default",
    "for .{0,40} in (?:this|the|our|my) (?:project|app|repo|code)",
)
_NAMES_A_THING = rf"[/_(-]|\.\w|(?:'s)? ?(?:{_THING_OF_A_PROGRAM}|{_AS_A_SETTING})\b"
_NOT_AN_ORDER = _one_of(
    r"(?<!why )\b(?:don'?t|do not|never|no need to)\b(?:(?!\b(?:just|so|but)\b)[^,;—-])*$",
    r"\b(?:i'?ll|i will|i'm going to|i usually|i always|users?|(?:it|app|bot|service|code) (?:should|must|will))\b"
    r"[^,;]*$",  # someone else does the asking
    r"\b(?:function|script|endpoint|handler|class|feature|button|command|job|bot|tool|prompt)s? "
    r"(?:that|to|which|i can|so)\b[^;]*$",  # a program does
)
_FOR_PASTING = r"\b(?:myself|to paste|i can paste)\b"
_NAMES_A_RECIPIENT = r"\b(?:from|to|by|with|via|using) (?!(?:me|it|see|be|this|that|check|make)\b)"
_POINTS_BACK = _ORDER + r"(?:ask (?:it|them|again)\b|send (?:it|this|that) back\b)"


def addresses(before: str, after: str) -> bool:
    """Return whether the named vendor is asked for something."""
    if re.match(_NAMES_A_THING, after) or re.search(_NOT_AN_ORDER, before) or re.search(_FOR_PASTING, after):
        return False
    if re.search(_CALLS_BY_NAME, before) or (not before and re.match(_AFTER_A_CALL, after)):  # @gpt
        return True
    if re.match(_OPINES, after) and re.search(_one_of(_WONDERS, _WOULD_IT), before):  # would GPT agree?
        return True
    if re.match(_HELPS, after) and re.search(_WOULD_IT, before):  # can GPT take a look?
        return True
    if re.match(_ITS_OPINION, after) and re.search(_WANTS, before):  # I'd like GPT's take
        return True
    if re.match(_FOR_A_TASK, after) and re.search(_USES, before):  # use GPT to ...
        return True
    if after.startswith(" ") and re.search(_HAS_IT_DONE, before):  # have GPT look
        return True
    return bool(re.search(_ASKS, before))


def wants(before: str, after: str) -> bool:
    """Return whether a thing such as a second opinion is asked for, and from nobody in particular."""
    is_wished = re.search(_WANTS, before) and re.match(_ENDS_THE_WISH, after)
    return bool(is_wished) and _is_for_anyone(before, after)


def outsources(before: str, after: str) -> bool:
    """Return whether a verb such as "delegate" is an order to hand the work out, to nobody in particular."""
    is_order = re.search(rf"{_ORDER}$", before) and re.match(r" (?:this|it|that|these|the)\b", after)
    return bool(is_order) and _is_for_anyone(before, after)


def asks_it_again(text: str) -> bool:
    """Return whether the text asks something of a vendor that was named before it: "ask it again"."""
    order = re.search(_POINTS_BACK, text)
    return order is not None and not re.search(_NOT_AN_ORDER, text[: order.start()])


def _is_for_anyone(before: str, after: str) -> bool:
    return not re.search(_NAMES_A_RECIPIENT, after) and not re.search(_NOT_AN_ORDER, before)
