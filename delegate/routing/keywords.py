"""Check a prompt a second time, if it names a vendor in a way that the grammar rules do not cover.

It goes by keywords in the whole prompt: one must speak of handing work over, and none may suggest mere talk.
"""

import re

from delegate.routing.korean_verbs import CAUSATIVE, PAST, WISH, one_of

# A bare "review" or 검토해줘 is not among these: people ask that of Claude all day.
_KOREAN_HANDING_OVER = one_of(
    "물어|묻[자고]|여쭤|질문|시[켜키]|맡[겨기아자]|던[져지]|넘[겨기]|보내|불러(?![오와])|부르[자고]|전[해하달]|요청",
    "받[아자고]|듣[고자]|들어 [봐보가]|가져 [와오]|구[해하](?<![요복연]구[해하])|얻어|빌[려리]|거[쳐치]",
    "할당|배정|담당|투입|소환|동원|출동|붙(?:이[자고]|여서)|태[워우]|넣어 [봐보]|먹[여이]|쓰자|써 [봐보]|하는 걸로",
    "의견|자문|조언|리뷰어|상의|의논|토론|머리 맞대|찬스|도움|차례|심판",
    r"\s(?:줘|주고|주자)\b",  # give it, and not the 줘 of 해줘
    CAUSATIVE,
)
_ENGLISH_HANDING_OVER = (
    r"\b(?:ask|poll|consult|request|hear|send (?:it|this|that|them)|hand|assign|kick (?:it|this|that) off|go get"
    r"|see (?:if|what|whether|how)|check(?:ing)? (?:if|whether|with)|out of|involve|invite|recruit|tap"
    r"|opinions?|reviewer|critic|judge|verdict|ideas|advice|input|weigh in|signs? off|turn|job for|eyes"
    r"|(?:gets|takes?|handles?|owns?|do|tackle) (?:this|that|it)|a (?:shot|crack|go|stab)|(?:one's|this is) for)\b"
)
_KOREAN_TALK = one_of(
    # a program that calls the vendor
    r"호출|연동|설정|설치|기능|로직|하는 (?:코드|함수|스크립트)|응답|모델명|파싱|스트리밍|임베딩|파인 튜닝|래퍼|봇\b",
    # its price, another meaning of its name, or other people
    "토큰|요금|가격|비용|구독|결제할|계정|한도|파티션|별자리|거래소|사용자|유저|고객|팀장|나한테|메일 보내",
    # a question about it
    "차이|뭐가 (?:더|달)|무슨 뜻|뭐야|얼마|방법|원리|고민|괜찮[아을나]|되나|(?:뭐라고|어떻게) (?:물어|질문)",
    # a refusal
    r"지[는도]? [마말않]|진 [마말]|필요는? 없|없이|금지|면 안|취소|무시|\b안 (?:물어|거[치쳐]|시[켜키]|보내|맡)",
    # work for Claude or for the user
    r"\b[네니내제]가 (?:직접|그냥|나중)|[네니] (?:의견|생각)|직접 해|[할볼낼]게\b",
    r"프롬프트\w? (?:좀 )?(?:써|다듬|만들|작성)",
    # an exchange that is over, or only described
    r"시[켰킨]|맡[겼긴]|물어 (?:[봤본]|보[니면는])|받[았은]|보[냈낸낼]|보내[는기]|짜 [준줬]|남긴|만든|[짠준]\s",
    r"[기키]면|던데|더라|더니|[라다]는데|[자라]고\s(?!해)|[볼길]까 (?:했|하다)|반영",
)
_ENGLISH_TALK = (
    r"\b(?:api|sdk|cli|client|endpoint|config\w*|install\w*|implement\w*|integrat\w+|fallback|default|provider|mock\w*"
    r"|tokens?|pric\w+|costs?|quota|subscription|users?|bot|script|cron|hook|action|feature|partition|prompts?"
    r"|don'?t|do not|never|no need|not needed|under no|stop|without|your(?:self| opinion| take)|myself|i'?ll|let me"
    r"|said|says|wrote|asked|told|gave|suggested|generated|saved"
    r"|why|how (?:do|does|to)|should i|which|what is|what's)\b"
)
_ENGLISH_ORDER = r"(?:^|[.,;:] )(?!(?:is|are|was|the|my|our|we|it|this|that|when|if|what|how|i (?!need|want))\b)[a-z]"

# Beside a name: the vendor is turned down, is a topic, or only qualifies a noun.
_BEFORE_AN_IDLE_NAME = r"\b(?:skip|not|forget|except|instead of|unlike|than|like|about|on|the|this|an?|our|my) $|[/(]$"
_AFTER_AN_IDLE_NAME = one_of(
    r"[./_(-]\w|'s (?:answer|reply|output|review|feedback|comments?|suggestions?)",
    r" (?:한테|에게|에|로)?[는은도]? (?:말고|대신|빼고|아니|됐고|처럼|보다|같[은이아]|인 척|기반|관련|용\b|에 [대관])",
    r"의? (?:\S+ )?(?:대로|결과|내용|코멘트|지적|답변)",
    rf"[는은가이] [^,.]{{0,12}}(?:{PAST}|[한쓴된]\s|별로|비싸)",
    r"으?로 (?:\w{2,4}[한된]|[쓴짠])\s",
)
# With no particle or mark after it, a name is a candidate only before one of these.
_AFTER_A_BARE_NAME = one_of(
    r"\s(?:can|could|should|would|might|to|for|and|too|as|first|instead|gets|takes|knows|has|have|reaches|sees)\b",
    r"\s(?:in|on|about|what|how|if|whether|a|please|pls|now|next|this|that|both|each)\b",
    rf" (?:\S+\s)?{_KOREAN_HANDING_OVER}(?<!가져와)",
    rf" (?:\S+\s){{0,4}}(?:받아 [와오]|\w*{CAUSATIVE})",
    r" (?:하나|거|것|쪽|들어가|\S+도\s가져)",
)


def suggest_a_request(text: str) -> bool:
    """Return whether the keywords of a lower-case prompt are those of a request."""
    if re.search(_KOREAN_TALK, text) or re.search(_ENGLISH_TALK, text):
        return False
    if re.search(_KOREAN_HANDING_OVER, text):
        return bool(re.search(one_of(WISH, r"[자와해가러](?:\.|$)"), text))
    return bool(re.search(_ENGLISH_HANDING_OVER, text) and re.search(_ENGLISH_ORDER, text))


def is_candidate(before: str, after: str) -> bool:
    """Return whether a name, given the text on each side of it, may be the one that the prompt asks for."""
    if re.search(_BEFORE_AN_IDLE_NAME, before) or re.match(_AFTER_AN_IDLE_NAME, after):
        return False
    return not after.startswith(" ") or bool(re.match(_AFTER_A_BARE_NAME, after))
