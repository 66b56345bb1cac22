"""Whether a Korean sentence hands work to the vendor that it names. Patterns see the text without spaces."""

import re

_PLEASE = r"(?:좀)?(?:줘(?!서|야|도)|주세요|주라|줄래|주실|주시|주고|주겠|주십|주렴|주면(?:좋|고맙|감사))"
_TRY = r"(?:봐(?!야|도(?!돼|될))|보자|보세요|볼래|보고|보라|볼까)"
_END = r"(?:요|라|서)?(?:$|[,~]|그리고)"
_DO = rf"(?:해|할래|드려|시켜|줘|주자|넣어|돌려)?(?:{_PLEASE}|{_TRY}|{_END})|하자|하고|드립|드릴|해서"
# A verb of handing over, in a form that asks for it.
_ASKS = re.compile(
    rf"(?<![안못])(?:(?:시켜|맡겨|던져|물어|보내|넘겨|돌려|여쭤)(?:{_PLEASE}|{_TRY}|{_END}|서)"
    rf"|(?:받아|(?<!만)들어|(?<!요)구해)(?:{_PLEASE}|{_TRY}|와)|(?:시키|맡기|던지|보내|넘기|묻)(?:자|고|세요)"
    rf"|(?:발주|위임|외주|부탁|요청|질문|의뢰|문의|delegate|ask)[를을좀]?(?:{_DO})|달라고?(?:해|$))"
)
# The same verbs in any other form: past, conditional, negated, or describing a noun.
_TELLS = re.compile(
    r"시[켰키킨킬켜]|맡[겼기긴길겨]|던[졌지진질져]|물[어었]|묻|보[냈내낸낼]|넘[겼기긴길겨]|받[은았는을]|(?<!만)들[은었]"
    r"|(?:발주|위임|외주|부탁|요청|질문|의뢰|문의)[를을은는]?(?:[했한할하해줬준줄주]|안|금지)"
)
# Right after the name: what was sent or received, not what to send.
_DESCRIBES = re.compile(r"받[은았]|물어[봤본]|시[킨켰]|맡[긴겼]|보[낸낼냈]|보내는|들은|[돼되]어?있")
_TROUBLE = re.compile(r"(?:니까|[할낼]때|는데|했더니|하면).{0,20}(?:에러|오류|실패|안돼|안되)")
# How a statement or a question ends.
_STATES = re.compile(
    r"(?:[았었였했됐왔졌렸뒀봤]|좋|싫|낫|비싸|있|없|같)(?:어|아|다|네|지|음|는데|더라|을까|나|습니다)요?$"
    r"|뭐|얼마|어때|방법|하면|되나|될까|할까|가능"
)
# "Not GPT", at once; or a prohibition that ends the clause.
_REFUSES = re.compile(
    r"^[는은도]?(?:말고|대신|빼고|없이|아니|안(?!내|전|정)|못|(?:하|쓰|사용하|돌리)지[마말])|^[^,]*(?:지마|필요없|금지|면안[돼된])\w{0,3}(?:$|,)"
)
# Switching a program to the model, code that the model wrote, or building something that calls it.
_CODING = re.compile(
    r"^(?:모델[을은]?)?(?:바[꿔꾸꾼]|변경|교체|설정|전환|고정|지정|통일|이전|옮|올려|내려|마이그레이션|업그레이드|업데이트)"
    r"|^(?:만든|만들어진|짠|쓴|돌린|된|\w{2}[한된](?!번|줄|국|글))"
    r"|는(?:기능|코드|함수|스크립트|앱|봇|서비스|모듈|로직|클래스|api|예제|부분|프로그램)[을를좀]*(?:만들|구현|짜|작성|추가|고쳐|수정)"
    r"|(?:호출|응답|동작|번역|요약|처리)하(?:도록|게)(?:만들|구현|수정|고쳐|바꿔|해)"
)
_FILLER = r"(?:모델|쪽|둘다|둘|양쪽|모두|각각|같이|동시에)*"
_TO = re.compile(rf"{_FILLER}(?:한테|에게|더러|께)(?!서)")
_BY = re.compile(
    rf"{_FILLER}(?:으?로(?!그|직|고(?!쳐)|컬|딩|드|봇|부터)|[를을]?(?:써서|사용해서|이용해서|통해서?)|직접)"
)
_AT = re.compile(
    rf"{_FILLER}(?:에(?!서|대[해한]|관[해한]|러)|보고|의?의견[을도좀]*(?=받|들|구|물)|[를을도좀]?(?=시켜|맡겨|물어))"
)
_ANOTHER_ADDRESSEE = re.compile(r"한테|에게|[네니]가|클로드가|서브에이전트")
_CLAUDES_OWN = re.compile(r"(?:클로드|claude|에이전트|agent|오퍼스|소넷|하이쿠|너|업체|팀)(?:한테|에게|에|로|가)")
_WANTS = re.compile(
    r"[을를도좀이]*(?:$|,|으?로(?!그|직)|줘|주세요|받|구해|부탁|들어|듣고|필요(?!없|가없|는없)|돌려|가자|시켜|보내|물어|해줘)"
)


def addresses(before: str, after: str) -> bool:
    """`before` and `after` are the rest of the sentence, on each side of the vendor's name."""
    if particle := _TO.match(after):
        rest = _own_clause(after[particle.end() :]) or before
        return not _DESCRIBES.match(rest) and (_asks(rest) or not (_TELLS.search(rest) or _declines(rest)))
    if particle := _BY.match(after):
        rest = _own_clause(after[particle.end() :])
        is_talk = _CODING.search(rest) or _TROUBLE.search(rest) or _declines(rest)
        return not (_CODING.match(rest) or _DESCRIBES.match(rest)) and (_asks(rest) or not is_talk)
    particle = _AT.match(after)
    return bool(particle and _asks(_own_clause(after[particle.end() :])))


def wants(before: str, after: str) -> bool:
    """For a thing asked for by name, such as 제2의견."""
    rest = after.lstrip("을를도좀")
    is_for_claude = _CLAUDES_OWN.search(before + after)
    return (
        bool(_WANTS.match(after))
        and not is_for_claude
        and (_asks(rest) or not (_TELLS.search(rest) or _declines(rest)))
    )


def outsources(before: str, after: str) -> bool:
    asked = _ASKS.match(f"외주{after}") or _ASKS.match(after.lstrip("를로좀"))
    return bool(asked and not before.endswith(("안", "못")) and not _CLAUDES_OWN.search(before))


def _asks(clause: str) -> bool:
    return bool(_ASKS.search(clause)) and not re.match(r"[는은]?(?:말고|대신|빼고)", clause)


def _declines(clause: str) -> bool:
    return bool(_REFUSES.search(clause) or _STATES.search(clause.partition(",")[0][-8:]))


def _own_clause(text: str) -> str:
    return _ANOTHER_ADDRESSEE.split(text, maxsplit=1)[0]
