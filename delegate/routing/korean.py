"""Decide whether a Korean sentence delegates work to the vendor that it names.

The particle after the name says what part the vendor plays, and so how much more it takes to make a request. Each rule
gets the sentence's text before and after the name.
"""

import re

from delegate.routing.korean_verbs import (
    CAUSATIVE,
    HAND_OVER,
    MODIFIER_ENDING,
    PAST,
    WISH,
    ends_in_negation,
    may_ask,
    mood_of_handing_over,
    one_of,
)

HANGUL = re.compile("[가-힣]")

# Slang, and typos in particles and verbs, with the standard form of each.
_RESPELLINGS = {
    r"[ㅋㅎㅠㅜ~^]+|;;+|ㅇㅇ": " ",
    r"ㄱㄱ+[씽싱]?|(?<![ㄱ-ㅣ])ㄱ\b|고고[씽싱]?\b|ㅂㅌ|플리즈": " 부탁해",
    r"[한헌][태텡톄]|헌테|한ㅌㅔ?|(?<=[a-z티이니스])(?:한데|하테|한터)": "한테",
    r"[애에]개|애게": "에게",
    r"무러|물러(?=[봐바보])|물(?=봐)": "물어",
    r"(?<=[어해아려켜겨져쭤])(?:[바봥봣]|보[셈삼])\b": "봐",
    r"(?<=[어해아려켜겨져봐])(?:[죠조쥬줭줴줮]|주[셈삼])\b": "줘",
    r"[맞맏맛]겨": "맡겨",
    r"\b쫌\b": "좀",
}

# Particles, after the words that add nothing to a name: "GPT 형님께", "GPT랑 제미나이 둘 다한테".
_FILLER = one_of(
    r"\)? (?:(?:모델|쪽|둘 다|둘|양쪽|모두|각각|같이|동시에|형님?|선생님?|쌤|님|센세|놈|애들|들|cli|mcp|exec) )*"
)
_TO = _FILLER + one_of(r"(?:한테|에게|더러|께|보고\b)(?:서|[도만는]|라도)?")
_CASTS_IT = one_of("로 (?:써서|해서|세워|앉혀|붙여|두고)", "라고 (?:치고|생각하고)", "삼아")
_BY = _FILLER + one_of(
    r"(?:눈|힘|머리|검색|비전|리뷰)?으?로(?:[도만는]\b|(?![그직컬딩드봇]|고\b|부터))",  # not 로그, 로직
    r"[을를도]? (?:써서?|(?:사용|이용|활용|호출)해서?|통해서?|붙여서|끼[워고]서?|돌려서|띄워서|태워서)",
    rf"[을를] (?:\S+\s){{0,2}}\S+ {_CASTS_IT}",  # GPT를 번역가로 써서
    r"직접",
    r"(?:이?랑|하고|와|과)?도? (?:\S+\s){0,2}?(?=상의|의논|논의|토론|같이|함께|크로스|교차)(?!같이 [쓰써])",
)
_SUBJECT = _FILLER + one_of(r"(?:[은는가이도]|이?라면|이?였으면|입장에서[는도]?|눈에는)\b")
_AT = _FILLER + one_of(r"에(?:다가?|서)?도?(?!러| [대관][해한])")
_OBJECT_OR_NONE = _FILLER + one_of(r"[을를도]\b", r"(?<=\s)", "(?=시켜|맡겨|물어|불러)")
_CALLS_BY_NAME = one_of(r"(?:[야아]|님|형님?)\b", r"[,:] (?=이거|이\s|너\b)")

# Asking for the vendor's opinion or work with no verb of asking.
_WORK = one_of(
    "의견|생각|견해|관점|시각|조언|자문|판단|피드백|아이디어|세컨드? 오피니언",
    "도움|손|힘|찬스|소환|투입|출동|차례|승인|반론|반박|비판|진단|제안|추천|해석|채점",
    "(?:코드 )?리뷰|검토|검수|검증|점검|평가|확인|컨펌|첨삭|번역|요약|분석|(?:크로스|더블|팩트) 체크|교차 검증",
)
_ADVERBS = one_of("(?:(?:좀|한 (?:번|바퀴)만?|하나|각각|먼저|다시|같이|둘 다) )*")
_WANTS_ITS_WORK = one_of(f"{_FILLER}(?:의 )?{_WORK}(?:[은는도을를이가만]|까지)? {_ADVERBS}") + one_of(
    r"\??$|어때|어떤지|어떨|궁금|필요[해함할]|(?:듣|알|보)고 싶|듣[자고]",
    f"{HAND_OVER}|가자|쓰자|써보|[돌태][려워리]|부탁|해?(?:줘|주세요)|가져|진행",
)
_HAS_ITS_WORK = one_of(rf" {_WORK}\w? (?:받은|들은|필요 없)(?! (?:다음|뒤|후))")
_WONDERS = one_of(r" (?:[^\s,]+\s){0,4}?") + one_of(
    r"뭐라고? (?:하는지|할지|할까|하나|하려나|해\b|답할)|뭐래|뭐라는지|어떻게 생각한대|보기[엔에]",
    r"어떻게 (?:생각(?:하는지|할|해|하나)|보는지|보나|볼|[풀할짤][지까])",
    r"동의(?:할[까지]|하는지|하려나|하나|해\?)|같은 (?:생각|의견|결론)\w*[지까?]",
)
# The vendor as the subject of work that is yet to be done: "GPT가 짜게 해", "GPT가 짜고 네가 검토해".
_IS_TO_DO_IT = one_of(r" (?:(?:[^\s,]+(?<![준한짠쓴된낸든는데면까]))\s){0,3}?") + one_of(
    rf"\w*?{CAUSATIVE}",
    rf"\w* (?:{PAST}으면|주면 좋|[봐해]야 (?:할|겠)|[하보]는 게 (?:낫|좋|어때))",
    rf"(?:짜|쓰|맡|만들|{_WORK}하|작성하|구현하)(?:고\b|는 (?:식|걸)으?로)",
    "담당|몫",
)
# With no particle the name may only qualify a noun ("GPT 래퍼"), so the verb must be near, or one that is for people.
_PUTS_IT_TO_WORK = one_of(
    rf" (?:(?:이거|그거|좀|한 번|다시|선에서|{_WORK}) )*(?:{HAND_OVER}|\w*{CAUSATIVE})",
    r" \S+\s(?:좀 |하나 )?받아 (?:[와줘봐오]|보자)",
    r" (?:\S+\s){0,4}?(?:시[켜키]|맡[겨기]|물어|\w*달라|[풀짜찾쓰]게 (?:해|하))",
)
_RUNS_IT = one_of(r" (?:좀 |한 번 )?(?:부탁해|담당|몫|써 (?:봐|보자)|[돌태][려워] (?:봐|줘|보자|$))")

# Talk about the vendor.
_NOT_THIS_ONE = one_of(r" [는은도]? (?:말고|대신|빼고|없이|아니|됐고|필요 없|금지|ㄴㄴ|[안못](?![내전정드]))")
_DESCRIBES_AN_EXCHANGE = one_of(
    r" (?:(?:아까|어제|방금|전에|이미|미리|직접) )?(?:(?:요청|질문|답변?) )?"
    rf"(?:{HAND_OVER}|들|붙여 넣|복붙){MODIFIER_ENDING}(?! (?:다음|뒤|후|까|래|수 있|[게건]))",  # 받은 답, 보낼 때
    r" 줄\b| \w+라던",
    r" (?:뭐라고|어떻게|뭘) (?:물어|질문|말|시[켜키])",  # how should I ask?
    r" (?:밀[리려렸]|지지|졌|뒤[처쳐]|속[았아지]|의존)",  # losing to it, or relying on it
)
_PROGRAM = one_of(
    "기능|코드|함수|스크립트|모듈|로직|클래스|예제|부분|핸들러|엔드포인트|api|cli|버튼|훅",
    "앱|봇|서비스|프로그램|람다|워커|서버|파이프라인|워크플로우?|구조|배치|툴",
)
_BUILD = one_of("만들|구현|짜|작성|추가|고쳐|수정|바꿔|변경|설정|넣어|붙여")
_BUILDS_A_PROGRAM = one_of(
    # 번역하는 기능 만들어줘; not 만들어 달라고 해
    rf"는 (?:\S+\s)?{_PROGRAM}\w{{0,2}} (?:\S+\s){{0,2}}{_BUILD}(?!\w* (?:달라|라고|게\b))",
    rf"(?:호출|응답|동작|전송|폴백|보내|넘기|넘어가|물어보|묻|받|나가)하?(?:도록|게) (?:\S+\s)?{_BUILD}",
    r"(?:응답|동작|작동|반환|리턴|출력|폴백|스트리밍)하(?:도록|게) 해",
)
_WRITES_FOR_PASTING = one_of(  # 붙여넣을 프롬프트 써줘
    r"(?:붙여 넣|복붙|[낼볼할길질킬줄을]\b) (?:\S+\s){0,2}(?:프롬프트|질문)"
    r"\w? (?:\S+\s){0,2}(?:써|작성|만들|정리|짜|뽑|다듬)"
)
_ANOTHER_SUBJECT = one_of("(?:내|제|사용자|유저|서버)가", "(?:고객|봇|앱)이")
_SOMEONE_ELSE_DOES_IT = one_of(rf"\b{_ANOTHER_SUBJECT} (?:[^\s,]+(?<![데고까서])\s){{0,4}}$")
_NAMES_A_THING = one_of(
    " (?:api|sdk|키|토큰|응답|호출|요청|연동|설정|설치|관련|결과|클라이언트|프롬프트|로그|파티션|디스크)",
    " (?:요금|가격|비용|사용|계정|결제|환불|메일|문의 메일)",
    r" (?:[대관]해|처럼|보다|같은|기반|용\b|스타일)",
)
_IS_A_SETTING = one_of(r" (?:(?:모델|기본값?|디폴트|전부|다|모두|싹)[을를은]?\s)*") + one_of(
    "바[꿔꾸꾼꿀]|변경|교체|설정|세팅|전환|고정|지정|통일|이전|옮|올[려리]|내려|갈아|[할갈]지",
    "마이그레이션|업그레이드|업데이트|포팅",
    "폴백|fallback|라우팅|연결|연동|파인 튜닝|학습|임베딩|하드 코딩|[돼되]어? 있|되게|나?가는",
    "변환|포맷|초기화|파티션|빌드|컴파일|최적화 (?:옵션|레벨)",  # GPT is also a partition table, O3 a flag
    r"\S*(?:챗봇|봇|앱|서비스|기능)[을를]? (?:하나 )?(?:만들|구현|개발)",
)
_WAS_USED = one_of(
    r" (?:만든|만들어진|짠|쓴|돌린|뽑은|그린|된|\w*(?:는|고) (?:중|있))",
    r" \w{2,4}[한된]\b(?<!간단한)(?<!대한)(?! (?:번|줄|다음|뒤|후))",  # 번역한 문서
    rf" (?:\w\w\s)?\w{{0,4}}(?:{PAST}|[하리]니까|보니)",
    r" (?:\w\w\s)?\w{0,4}(?:[할낼릴] 때|[하내리]면).{0,20}(?:에러|오류|실패|안 [돼되])",
)
# A clause ends where it turns to someone else, or where a colon starts the mission.
_CLAUSE_END = one_of(r"(?<!고객)(?<!사용자)(?<!나)(?:한테|에게)", r"\b(?:[네니너]|클로드)가", r":\s")

# Requests that name no vendor.
_NAMES_A_RECIPIENT = one_of(
    r"한테|에게|께\b|\b[너네니]가",
    r"(?:[a-z]|클로드|모델|봇|[팀사처체]|클래스|모듈|레이어|계층|서비스|부모|쪽) (?:에|으?로)\b",
)
# 위임 is also a word of programming, and 발주 one of trade.
_OTHER_BUSINESS = one_of("이벤트|권한|책임|메서드|도메인", r"부품|자재|재고|물량|수량|\d 개")
_IS_WANTED = one_of(f" [을를도이]? {_ADVERBS}") + one_of(
    rf"\??$|,|으?로(?![그직])|{HAND_OVER}|줘|주세요|부탁|듣고|필요|돌려|가자|해줘|궁금"
)
_IS_ORDERED = one_of(r" (?:[을를로] )?(?:(?:좀|한 번|처리) )*") + one_of(
    rf"(?:[하해주줘보내맡기겨넣어돌려버리] ){{0,3}}?(?:{WISH}|[자고]\b)", "(?<=좀)$"
)
_POINTS_BACK = one_of(
    r"\b(?:걔|얘|쟤|그 녀석|그 친구)(?:한테|에게|보고)",
    r"\b(?:그쪽|거기)(?:에다?|으?로)",
    r"\b다시 (?=물어|여쭤)",
    r"(?:니까?|\b한 번)\s(?=시켜|맡겨|넘겨|물어)",  # 더 잘하니까 맡겨
)


def respell(sentence: str) -> str:
    """Return the sentence with its slang and common typos in standard form."""
    for typed, standard in _RESPELLINGS.items():
        sentence = re.sub(typed, standard, sentence)
    return " ".join(sentence.split())


def addresses(before: str, after: str) -> bool:
    """Return whether the named vendor is asked for something."""
    if re.search(_SOMEONE_ELSE_DOES_IT, before) and not re.search(WISH, after):
        return False
    if (clause := _clause_after(_TO, after)) is not None:  # GPT한테: a request, unless something says otherwise
        return not _is_talk(clause) and may_ask(clause or before)
    if re.match(_CALLS_BY_NAME, after) and not before:  # GPT야
        return True
    if re.match(_WANTS_ITS_WORK, after):  # GPT 의견은?
        return not re.match(_HAS_ITS_WORK, after) and mood_of_handing_over(after) != "tells" and not _is_talk(after)
    if (clause := _clause_after(_BY, after)) is not None:  # GPT로: it may also be a setting, or the past
        is_about_a_program = re.match(_IS_A_SETTING, clause) or re.match(_WAS_USED, clause)
        return not is_about_a_program and not _is_talk(clause) and may_ask(clause)
    if (clause := _clause_after(_SUBJECT, after)) and _is_its_turn(clause, after):  # GPT가, GPT도
        return True
    if clause := _clause_after(_AT, after):  # GPT에: the verb must say it
        return may_ask(clause) if re.match(_RUNS_IT, clause) else _clearly_asks(clause)
    if clause := _clause_after(_OBJECT_OR_NONE, after):  # GPT 불러
        if re.match(_RUNS_IT, clause):
            return may_ask(clause)
        return bool(re.match(_PUTS_IT_TO_WORK, clause)) and _clearly_asks(clause)
    return False


def wants(before: str, after: str) -> bool:
    """Return whether a thing such as 제2의견 is asked for, and from nobody in particular."""
    if re.search(_NAMES_A_RECIPIENT, before + after):
        return False
    return bool(re.match(_IS_WANTED, after)) and not _is_talk(after) and may_ask(after)


def outsources(before: str, after: str) -> bool:
    """Return whether a verb such as 위임 or 발주 is an order to hand the work out, to nobody in particular."""
    own_clause = re.split("말고|마시고", before)[-1]
    if re.search(_NAMES_A_RECIPIENT, own_clause) or re.search(_OTHER_BUSINESS, before) or ends_in_negation(before):
        return False
    return bool(re.match(_IS_ORDERED, after))


def asks_it_again(text: str) -> bool:
    """Return whether the text asks something of a vendor that was named before it: "걔한테 다시 물어봐"."""
    pronoun = re.search(_POINTS_BACK, text)
    if not pronoun or re.search(_NAMES_A_RECIPIENT, text[: pronoun.start()][-8:]):
        return False
    return mood_of_handing_over(text[pronoun.end() :]) == "asks"


def _clause_after(particle: str, text: str) -> str | None:
    """Return the clause that follows the particle, or None if the text does not start with it."""
    match = re.match(particle, text)
    return re.split(_CLAUSE_END, text[match.end() :])[0] if match else None


def _is_talk(clause: str) -> bool:
    """Return whether the clause turns the vendor down, or is about it, whatever its mood."""
    return bool(
        re.match(_NOT_THIS_ONE, clause)
        or re.match(_DESCRIBES_AN_EXCHANGE, clause)
        or re.search(_BUILDS_A_PROGRAM, clause)
        or re.search(_WRITES_FOR_PASTING, clause)
    )


def _is_its_turn(clause: str, rest_of_sentence: str) -> bool:
    """Return whether the vendor, as the subject of the clause, is to give an opinion or do some work."""
    if re.match(_WONDERS, clause):
        return True
    is_wished = re.search(WISH, rest_of_sentence) or re.search(one_of("으면|야 [할겠]|는 게"), clause)
    return bool(re.match(_IS_TO_DO_IT, clause) and is_wished) and not _is_talk(clause)


def _clearly_asks(clause: str) -> bool:
    if re.match(_NAMES_A_THING, clause) or re.match(_WAS_USED, clause) or _is_talk(clause):
        return False
    mood = mood_of_handing_over(clause)
    return mood == "asks" or (mood == "unclear" and bool(re.search(CAUSATIVE, clause)))
