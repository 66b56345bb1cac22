"""Find the mood of a Korean clause: whether its verbs request something, or only describe it."""

import re
from typing import Literal

Mood = Literal["asks", "tells", "unclear"]


def one_of(*alternatives: str) -> str:
    r"""Return a pattern for any of the alternatives.

    A space in them is optional, as it is when people type; `\s` is not.
    """
    return "(?:" + "|".join(alternatives).replace(" ", r"\s?") + ")"


PAST = "[았었였했됐왔졌렸뒀봤냈켰겼줬썼짰났갔쳤]"

_ORDER = one_of(
    r"[줘봐](?![서야도]|[라달]고)",  # 고쳐줘, 물어봐; not 줘서, 봐도
    r"주(?:라\b|십|시[겠죠]|실|렴)|세[요용여]|십시오",
    r"[보하주가리키기]자(?![고는마])",  # 맡기자
    r"[줄볼할]래",
    r"[와켜겨져려내써짜놔둬][라요]? (?:$|[,?:…]|그리고)",  # 시켜, 돌려놔
    r"(?<![위대통의])해[라요]?\b(?! [주줬보봤본놓])",  # 검토해; not 위해, 해 봤어
    r"부탁(?:해|드|함|합|요|\b)|드[립려릴]|바람|바랍|요망",
)
_SUGGESTION = one_of(
    r"는 (?:게|건|거|것도|편이) (?:어때|어떨|어떠|어떤|낫|나을|좋)",  # 물어보는 게 어때
    r"면 (?:어때|어떨|좋겠|좋을|고맙|감사|안 [될되]까)",
    rf"[볼줄할낼킬길질을]까(?!\s?(?:하다|{PAST}|고민))",  # 물어볼까; not 물어볼까 했는데
    r"고 (?:싶(?!었)|파)",
    r"[줄볼실] 수 있",
    rf"{PAST}으면 (?:좋|해|합|하는)",
    r"야 (?:겠|할 (?:듯|것|거)|[하되]지 않)",  # 물어봐야겠다
)
WISH = one_of(_ORDER, _SUGGESTION)

# The stems of the verbs that hand work over, or fetch an answer.
HAND_OVER = one_of(
    r"물어|묻|여[쭤쭈]|달라|구[해하](?<![요복연]구[해하])",
    r"시[켜키켰킨킬]|맡[겨기겼긴길]|던[져지졌진질]|보[내냈낸낼]|넘[겨기겼긴길]|보여(?= 주[고는면자]| 준)",
    r"받(?=[아았고은을는자지])|(?<!만)들어(?= [보봐봤볼])",
    r"불러(?![오와])|빌[려리]|거[쳐치친](?= (?:다음|뒤|후|서|고|자))",
    r"(?:위임|발주|외주|부탁|요청|질문|질의|의뢰|문의|상의|토스|전달|소환|투입|동원)[을를]?"
    r" (?=[하해했한할함드줘주줬넣]|$)",
)
# Having someone do it: 검토하게 해, 찾아보라고 해.
CAUSATIVE = one_of(
    r"(?:[하보짜쓰찾치우풀들뽑잡읽내리]게(?:끔)?|도록) (?:좀 )?(?:해|하자|하고|한 (?:다음|뒤|후)|시켜|돌려|맡겨)",
    r"[라냐]고? (?:해|하자|그래|전해)",
)
# The ending that makes a stem describe the next noun: 받은 답, 보낼 메일.
MODIFIER_ENDING = one_of(r"(?<=[킨킬긴길진질낸낼])", r" (?:[보주하]?는|[은을본볼한할준줄])")

# What follows a stem. A helping verb can come first: 물어 + 보 + 고.
_HELPER = one_of(r" (?:(?:아다?|고) )?(?:해 )?(?:좀 )?(?:(?:[보봐주줘하해오와]|넣어) )?")
_ASKING_ENDING = _HELPER + one_of(
    WISH, r"자\b|겠|거라", r"[라요]?(?!\w|\s[보봤본주줬준놓했하])", "도 (?:될|좋을) (?:듯|것)"
)
_LINKING_ENDING = _HELPER + one_of(r"고(?! (?:있|나니|났|왔))", "서", r"되\b", "[본한은준]? (?:다음|뒤|후)")
_DENYING_ENDING = _HELPER + one_of(
    "(?:지[는도]?|진) [마말않]",
    "[볼할을줄]? 필요",
    "면 안 [돼된됨]",
    r"으?라고\s(?!해|하자)",  # someone else's order
    "야 (?:돼|해|하나|되나)",  # must I?
)
_TELLING_ENDING = _HELPER + one_of(
    PAST,
    r"[볼할을]? (?:[게께]\b|거[야예임]|테니)",  # the user will do it
    rf"[볼할을]?까 (?:하다|{PAST}|고민)",
    r"[볼할을]? 때|으?면|니|도\b|려[고는면다]|던|고 (?:있|왔)|도록|기",
)

_PROHIBITION = one_of(
    r"^[^,]*(?:지 마|지 말아|필요 없|금지|면 안 [돼된됨])\w{0,3}\W*$", r"^ (?:하|쓰|돌리|사용하)지 [마말]"
)
_STATEMENT = one_of(
    rf"(?:{PAST}\w{{1,3}}|더라\w?|던데|거든|잖아|[네군죠임됨듯중]|중이\w+|니다|[한된는]다|나요|[인한]가)요?\W*$",
    r"(?:[있없같좋싫낫][어아다음지]|[돼되]나?)요?\W*$",
    r"(?:뭐|얼마|몇|어때|어떻게|방법|가능|고민)[^,]{0,8}$|\?$",
)


def mood_of_handing_over(clause: str) -> Mood:
    """Return the mood of the first verb that hands work over. One that describes a noun does not count."""
    for verb in re.finditer(HAND_OVER, clause):
        ending = clause[verb.end() :]
        if ends_in_negation(clause[: verb.start()]) or re.match(_DENYING_ENDING, ending):
            return "tells"
        if re.match(WISH, verb[0][-1] + ending):  # the ending has merged with the stem: 시킬까
            return "asks"
        if re.search(PAST, verb[0]):
            return "tells"
        if re.match(_ASKING_ENDING, ending):
            return "asks"
        if re.match(_LINKING_ENDING, ending):  # the last verb gives its mood to those before it
            return "tells" if _is_statement(ending) else "asks"
        if re.match(_TELLING_ENDING, ending):
            return "tells"
    return "unclear"


def may_ask(clause: str) -> bool:
    """Return whether nothing in the clause shows it to be a statement, a question or a prohibition."""
    mood = mood_of_handing_over(clause)
    if mood == "unclear":
        return not re.search(_PROHIBITION, clause) and not _is_statement(clause)
    return mood == "asks"


def ends_in_negation(text: str) -> bool:
    return bool(re.search(r"\b[안못] ?$", text))


def _is_statement(clause: str) -> bool:
    return bool(re.search(_STATEMENT, clause)) and not re.search(WISH, clause)
