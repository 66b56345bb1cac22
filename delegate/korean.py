"""Korean for the English that reaches `delegate` from elsewhere: click, pydantic, YAML, git and the system."""

# ruff: noqa: E501 (a phrase is easier to find and to translate on one line)

import errno
import re

SYSTEM_REASONS = {
    errno.ENOENT: "파일이나 폴더가 없음",
    errno.EACCES: "권한 없음",
    errno.EPERM: "권한 없음",
    errno.EISDIR: "파일이 아니라 폴더임",
    errno.ENOTDIR: "경로 중간이 폴더가 아님",
    errno.EEXIST: "같은 이름이 이미 있음",
    errno.ENOSPC: "디스크 공간 부족",
    errno.EDQUOT: "디스크 할당량 초과",
    errno.EFBIG: "파일이 너무 큼",
    errno.EROFS: "읽기 전용 위치임",
    errno.ELOOP: "심볼릭 링크임",
    errno.EINVAL: "일반 파일이 아님",
    errno.ENAMETOOLONG: "이름이 너무 김",
    errno.EMFILE: "열린 파일이 너무 많음",
    errno.EIO: "입출력 오류",
}

# The codes that are stored in English, and the kinds of credential.
WORDS = {
    "ok": "성공",
    "error": "실패",
    "unsettled": "미정산",
    "settled_by_hand": "직접 정산",
    "key_refused": "키 거부",
    "forbidden": "접근 거부",
    "residency": "데이터 보관 지역 불일치",
    "rate_limit": "요청 속도 제한",
    "quota": "할당량 소진",
    "free_tier": "무료 할당량 소진",
    "not_found": "모델 없음",
    "bad_request": "잘못된 요청",
    "too_large": "요청이 너무 큼",
    "server": "서버 오류",
    "timeout": "시간 초과",
    "interrupted": "중단됨",
    "no_connection": "연결 실패",
    "malformed": "잘못된 응답",
    "empty": "빈 응답",
    "refusal": "답변 거부",
    "token_cap": "출력 토큰 소진",
    "reasoning_deadline": "추론 시간 초과",
    "unfinished": "답변 미완성",
    "private key": "개인 키",
    "API key": "API 키",
    "AWS key": "AWS 키",
    "access token": "액세스 토큰",
    "JWT": "JWT 토큰",
    "password in a URL": "URL 속 비밀번호",
    "password or secret": "비밀번호나 비밀 값",
}

# In order. No particle follows a quoted word, since its form would depend on how that word is pronounced.
_PHRASES = {
    # click
    r"^Usage: ": "사용법: ",
    r"Try '(.+?)' for help\.": r"도움말: \1",
    r"No such option:? ('.*?'|\S+?)\.": r"없는 옵션입니다: \1.",
    r"No such command (['\"].*['\"])\.": r"없는 명령입니다: \1. 미션은 --mission 옵션으로 전달해 주세요.",
    r"\(Did you mean one of: (.*?)\?\)": r"혹시 이 가운데 하나인가요? \1",
    r"Option ('.+?') requires an argument\.": r"\1 옵션에는 값이 필요합니다.",
    r"Option ('.+?') does not take a value\.": r"\1 옵션에는 값을 붙일 수 없습니다.",
    r"Missing (?:option|argument) ('.+?')\.": r"\1 값이 필요합니다.",
    r"Missing command\.": "명령이 필요합니다.",
    r"Got unexpected extra arguments? \((.*)\)": r"필요 없는 인수가 있습니다: \1",
    r"Invalid value for (\S+): ": r"\1 값이 잘못되었습니다. ",
    r"(?<=\. )(['\"].*['\"]) is not one of (.*)\.": r"\2 가운데 하나여야 합니다 (입력: \1).",
    r"(?<=\. )(['\"].*['\"]) is not a valid integer(?: range)?\.": r"정수여야 합니다 (입력: \1).",
    r"(\S+) is not in the range (\S+)\.": r"\2 범위여야 합니다 (입력: \1).",
    r"(?:File|Directory|Path) (.+) is a directory\.": r"파일이 아니라 폴더입니다: \1",
    r"(?:File|Directory|Path) (.+) is a file\.": r"폴더가 아니라 파일입니다: \1",
    r"(?:File|Directory|Path) (.+) is not readable\.": r"읽을 권한이 없습니다: \1",
    r"give a number of seconds, up to a day\.": "하루(86400초) 이하의 초 단위 숫자로 적어 주세요.",
    r"write the month as 2026-12\.": "2026-12처럼 적어 주세요.",
    r"(?<=\. )(.+) is not an amount of won, such as 50000 or 22\.95\.": r"50000이나 22.95처럼 원 단위 숫자로 적어 주세요 (입력: \1).",
    # The config
    r"unknown key (['\"].*?['\"])\.": r"알 수 없는 설정입니다: \1.",
    r"unknown \w+ (['\"].*?['\"])\.": r"쓸 수 없는 값입니다: \1.",
    r"Did you mean ('.+?')\?": r"혹시 \1 아닌가요?",
    r"Use one of: (.*)\.": r"다음 가운데 하나를 써 주세요: \1.",
    r"('.+?') is written twice, and only this one counts\. Merge them\.": r"\1 항목이 두 번 적혀 있습니다. 하나로 합쳐 주세요.",
    r"(\S+) has no effect here\. Indent it under (`.+?`)\.": r"\1 설정은 이 자리에서는 적용되지 않습니다. \2 아래로 들여써 주세요.",
    r"(\S+) has no value\. Give it one, or remove the line\.": r"\1 값이 비어 있습니다. 값을 적거나 그 줄을 지워 주세요.",
    r"the file must hold indented `key: value` lines\.": "파일은 `이름: 값` 형식으로 적어야 합니다.",
    r"(\S+) must hold indented `key: value` lines\.": r"\1 아래에는 들여쓴 `이름: 값` 줄이 와야 합니다.",
    r"(\S+) has a value that YAML cannot read\. Quote it\.": r"\1 값을 읽을 수 없습니다. 따옴표로 감싸 주세요.",
    r"is not valid YAML \(.*": "YAML 문법에 맞지 않습니다. 들여쓰기는 공백으로 하고, 괄호와 따옴표를 닫았는지 확인해 주세요.",
    r"is not UTF-8 or UTF-16 text\..*": "인코딩을 읽을 수 없습니다. UTF-8로 저장해 주세요.",
    r"cannot be read \(.*\)\. Make it a readable file, or remove it\.": "읽을 수 없습니다. 읽을 수 있는 파일로 바꾸거나 지워 주세요.",
    r"is over the limit of .*": "설정 파일이 너무 크거나 복잡합니다. 내용을 줄여 주세요.",
    r"(\S+) cannot be changed without losing a comment.*": r"주석이나 다른 설정을 건드리지 않고는 \1 값을 바꿀 수 없어 저장하지 않았습니다. 파일을 직접 고쳐 주세요.",
    r"must be an absolute path or start with ~.*": "모든 프로젝트가 한 예산을 쓰도록, 절대 경로나 ~로 시작하는 경로로 적어 주세요.",
    r"is too low for won to the dollar\..*": "원/달러 환율로는 너무 낮습니다. 1400처럼 구분 기호 없이 적어 주세요.",
    r"must name a variable, such as (\w+)\..*": r"\1 같은 변수 이름을 적는 자리입니다. 키 자체는 볼트에 넣어 주세요.",
    r"(\S+) needs a `vendor`\.": r"\1 모델에는 `vendor` 값이 필요합니다.",
    r"(\S+) needs a `url` and a `default` model\.": r"\1 항목에는 `url`과 기본 모델(`default`)이 필요합니다.",
    r"(\S+) cannot name a provider\..*": r"제공자 이름으로 쓸 수 없습니다: \1. 겹치지 않는 한 단어로 지어 주세요. gpt와 gemini의 주소는 `endpoints:`에서 바꿉니다.",
    r"(\S+) would be sent the key of (\S+)\. .*": r"\2 키가 \1 쪽으로 나가게 됩니다. `key`에 다른 변수 이름을 적어 주세요.",
    # pydantic
    r"Input should be greater than or equal to (\d+)\.": r"\1 이상이어야 합니다.",
    r"Input should be greater than (\d+)\.": r"\1보다 커야 합니다.",
    r"Input should be less than or equal to (\d+)\.": r"\1 이하여야 합니다.",
    r"Input should be a valid integer[^.]*\.": "정수로 적어 주세요.",
    r"Input should be a (?:valid decimal|valid number|finite number)[^.]*\.": "숫자로만 적어 주세요.",
    r"(?:Input should be a valid URL|URL (?:scheme|input) should)[^.]*\.": "http:// 또는 https://로 시작하는 주소를 적어 주세요.",
    r"Input should be a valid date.*": "2027-06-30처럼 날짜를 적어 주세요.",
    r"(?:Input|Datetimes) [^.]*\.": "값의 형식이 맞지 않습니다.",
    r"Field required\.": "빠져 있습니다.",
    r"Extra inputs are not permitted\.": "알 수 없는 항목입니다.",
    # The price file
    r"is not valid JSON \(.*?\)\. ": "JSON 문법에 맞지 않습니다. ",
    r"is not JSON in UTF-8\..*": "인코딩을 읽을 수 없습니다. UTF-8로 저장해 주세요.",
    r"Write it as (.*)": r"이렇게 적어 주세요: \1",
    r": the file: ": ": ",
    # git
    r"^not a git repository.*": "git 저장소가 아님",
    r"^(?:bad revision|bad object|Invalid revision range|Invalid symmetric difference expression) (.*)": r"없는 커밋이나 브랜치: \1",
    r"^git is not installed": "git이 설치되어 있지 않음",
}


def translate(text: str) -> str:
    """A phrase that we do not know stays in English, which beats losing it."""
    for english, korean in _PHRASES.items():
        text = re.sub(english, korean, text, flags=re.MULTILINE)
    return text
