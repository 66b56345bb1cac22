"""Find the role that a request gives the vendor, such as 보안 전문가 or "security reviewer"."""

import re

_KOREAN_TITLE = (
    "리뷰어|번역가|전문가|분석가|설계자|개발자|엔지니어|아키텍트|편집자|작가|검토자|디자이너|변호사|변호인|컨설턴트|교정자|통역사|테스터"
    "|기획자|마케터|면접관|비평가|카피라이터|연구원|담당자|관리자|감사관|심사위원|교수|코치|멘토|해커|투자자|회계사|에디터|라이터"
    "|토론자|작성자|리서처|DBA|SRE|CTO|QA|PM"
)
_ENGLISH_TITLE = (
    "reviewer|translator|expert|specialist|analyst|architect|developer|dev|engineer|editor|writer|designer|lawyer"
    "|consultant|proofreader|tester|pentester|critic|auditor|interviewer|researcher|manager|advocate|coach|dba|sre|cto"
)

_SENIORITY = r"(?:(?:시니어|주니어|수석|깐깐한|까칠한|\d+ ?년 ?차) )*"
# One word for the field: not the thing to work on ("이 코드"), and not a word with a particle or a verb's ending.
_FIELD = (
    r"(?:(?<!\b[이그저내] )(?!이거|그거|이번|한번|다시|먼저|그냥|일단)"
    r"\w{2,}(?<![테게로를을은는도고서랑에줘봐해면만]) )?"
)
_KOREAN_START = rf"(?<![\w.]){_SENIORITY}{_FIELD}"
_AS = r" ?(?:으?로(?!서? 일하)|역할|입장|관점|시각|시점|눈으로|처럼|모드|이?라고|페르소나|빙의|맡아|돼서|되어서)"
_NAMED_ROLES = (
    rf"({_KOREAN_START}\w*?(?:{_KOREAN_TITLE})){_AS}",
    rf"({_KOREAN_START}\w+) 역할(?:로|을? ?(?:맡|시[켜키]|[줘주]|부여))",
    rf"\b(?:as|like|role of|play|playing) (?:an? |the )?((?:[\w'-]+ ){{0,3}}?(?:{_ENGLISH_TITLE}))\b(?!,? i\b)",
)
_IMPLIED_ROLES = {
    r"(?:코드|함수|PR|diff|커밋) ?(?:좀 )?리뷰": "코드 리뷰어",
    r"\bcode[ -]review|\breview (?:this|the|my) (?:code|function|diff|pr|patch|commit)\b": "code reviewer",
}


def find_role(text: str) -> str | None:
    """Return the role that the text names, else the one that its task implies."""
    for pattern in _NAMED_ROLES:
        if match := re.search(pattern, text, re.IGNORECASE):
            return re.sub(rf"(?<=[가-힣]{{2}})(?<!카피)(?=(?:{_KOREAN_TITLE})$)", " ", match[1])  # 코드리뷰어
    for pattern, role in _IMPLIED_ROLES.items():
        if re.search(pattern, text, re.IGNORECASE):
            return role
    return None
