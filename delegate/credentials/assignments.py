"""Detect credentials by the name that they are assigned to, as in `DB_PASS=…`, in any language or format."""

import re
from collections.abc import Iterator

from delegate.credentials.values import is_placeholder, is_random

# A user may have chosen the value of one of these. Under the other names only a random value counts.
_KOREAN = "비밀 ?번호|비번|패스워드|암호"
_PASSWORD = "pass(?:word|wd|phrase|code)?|(?:require|store|key|root|user|db)pass|pwd?|psk|mnemonic"
_CHOSEN = f"(?P<password>{_PASSWORD}|{_KOREAN})|secret(?:[_.-]?key)?|(?:api|signing|encryption|master|jwt)[_.-]?key"
_GENERATED = r"key|token|auth(?:orization)?|credentials?|creds|salt|pepper|sig|cookie|sess(?:ion)?(?:_?id)?|pat|키|토큰"
_NAME = re.compile(
    rf"(?=[acdejkmprstu비패암키토])(?:(?P<chosen>{_CHOSEN})|{_GENERATED})"
    r"(?:(?:[_.-]?(?:base|data|value|hash|hex|b64|base64|string|str|prod|live|dev|old|new|\d{1,2}))|[은는])?(?![a-z\d_])",
    re.IGNORECASE,
)
_VALUE = re.compile(
    r"""
    (?:
        \\?["'`\]*]{0,3} [ \t]*
        (?: (?: :[ ]?[&\w.\[\]<>?|' ]{1,30}? | [ ]string | \[\d*\] | \{[a-z; ]{4,30}\} ) [ \t]* (?==) )?  # a type
        (?P<sign> := | => | [?|]{0,2}=(?!=) | ={2,3} | <- | :-? | \|\| | \?\? | \| ) \*{0,2}
      | ["'] \)? (?: , | [ ]or | [ ]\?\? | [ ]\|\| ) (?: [ ]default= )? (?=[ ]*["'])  # define('KEY', '…')
      | "? \s+ value [=:] | "> | >  # XML, and Kubernetes' env
      | \( (?=["'])  # setPassword("…")
      | (?P<space> [ \t] (?: is[ ] )? )  # --password …, and prose
    )
    [ \t]* (?: \r?\n[ \t]+ (?=["']) )?
    (?:
        [>|] [-+\d]{0,2} [ \t]* (?: \#.* )? \r?\n [+-]? [ \t]+ (?P<block> \S[^\r\n]{2,498}\S )  # YAML, in a diff too
      | (?: [a-zA-Z@]{1,2} | \[\]byte\( | [\w.:]{0,30}(?i:hash|crypt|make|secret|from)\w{0,20}\( )?
        \\? (?P<quote>["'`]) (?P<quoted> (?:(?!\\?(?P=quote)).){4,500} ) \\?(?P=quote)
      | (?P<bare> [^\s"'`,;<]{4,500} )
    )
    """,
    re.VERBOSE,
)
# A setting on a line of its own, whose unquoted value runs to the end of the line whatever signs are in it.
_SETTING_START = re.compile(r"""[-+]?[ \t]*(?:- |export |set )?["']?[\w.-]*""")
_SETTING_VALUE = re.compile(
    r"""["']? [ \t]* [:=] [ \t]* (?: &\w+[ ] | !!str[ ] )? ([^\s"'`=]\S{5,99}) (?: [ \t]+\#.* | [ \t]* ) \r?$""",
    re.VERBOSE | re.MULTILINE,
)
_LINE_END = re.compile(r"[ \t]+#|[ \t]*\r?$", re.MULTILINE)
_CODE = re.compile(r".*[,;(\[{]|[\w.:>?$@!*&-]*[(\[{<].*[)\]}>][\w.!?]*")
_EXPRESSION = re.compile(r"[-&*!(\[{:@$]*(?:[A-Za-z_]\w*(?:[(\[{]|\??\.[A-Za-z_]|->|::)|[(\[{])")
_ADDRESS = re.compile(
    r"\w+://|arn:|[~.]{0,2}/[\w.-]+/[a-z._-]+|.*\.(?:txt|json|ya?ml|ini|conf|env|pem|key|html?|[jt]s)$"
)
_IDENTIFIER = re.compile(r".*\.[a-z]{2,4}|[A-Z]+(?:_[A-Z\d]+)+")  # a host, a module or a constant
_HANGUL = re.compile("[가-힣ㄱ-ㅣ\u1100-\u11ff]")
_KOREAN_LABEL = re.compile(f"{_KOREAN}|비밀|키$|필수|선택|입력|확인|변경|문자열|(?:니다|세요)[.!]?$")
_ENDS_IN_NUMBER = re.compile(r"[^\W\d] ?(?:\d{2,}[!@#$]*|\d[!@#$]+)(?:입니다|이에요|예요)?$")
_ABOUT_ITSELF = re.compile(r"(?i)pass|pwd|secret|key|token|credential|string|required|optional|hidden|undefined")
_SHORTEST_HANGUL = 4
_SHORTEST_CHOSEN = 6
_SHORTEST_GENERATED = 16


def assigned_secrets(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each secret that is assigned to a name."""
    for name in _NAME.finditer(text):
        if not _starts_a_word(name):
            continue
        if name["chosen"] and (value := _SETTING_VALUE.match(text, name.end())) and _is_secret_setting(name, value[1]):
            yield value.span(1)
        elif (value := _VALUE.match(text, name.end())) and _is_secret(name, value):
            yield value.span(value.lastgroup or 0)


def _starts_a_word(name: re.Match[str]) -> bool:
    """Return whether the name starts a word, as in `dbPass` and `PGPASSWORD`, but not `bypass`."""
    before = name.string[max(name.start() - 1, 0) : name.start()]
    return not (before.isalpha() and name[0] in ("pass", "pw", "pat", "sig"))


def _is_secret_setting(name: re.Match[str], value: str) -> bool:
    """Return whether a line such as `password: a8;Kx92!z` sets a secret, though its value starts like code."""
    line_start = name.string[max(name.start() - 200, 0) : name.start()].rpartition("\n")[2]
    if not _SETTING_START.fullmatch(line_start) or _CODE.fullmatch(value) or _refers_elsewhere(name, value):
        return False
    has_the_look = re.search(r"\d\d|\d.*[!@#$%^&;]|[!@#$%^&;].*\d", value) and not _ABOUT_ITSELF.search(value)
    return bool(has_the_look) and value.isascii() and _is_mixed(value)


def _refers_elsewhere(name: re.Match[str], value: str) -> bool:
    """Return whether the value stands for the secret or says where it is. A password can look like an identifier."""
    may_be_password = name["password"] and re.search(r"\d", value) and not _ABOUT_ITSELF.search(value)
    return is_placeholder(value) or bool(
        _ADDRESS.match(value) or (_IDENTIFIER.fullmatch(value) and not may_be_password)
    )


def _is_secret(name: re.Match[str], found: re.Match[str]) -> bool:
    value = found["block"] or found["quoted"] or found["bare"].rstrip(")]}.\\")
    if _refers_elsewhere(name, value):
        return False
    if not value.isascii():
        return bool(name["chosen"]) and _is_non_ascii_password(value, found)
    if len(value) < _SHORTEST_CHOSEN:
        return False
    is_variable = name[0].isupper() and found[0].startswith("=")  # NAME=value, where nothing needs quotes
    if found["bare"] and _EXPRESSION.match(value) and not (is_variable and _is_mixed(value)):
        return False
    if " " in value:
        return bool(name["chosen"] and found["sign"]) and _is_passphrase(name[0], value)
    if len(value) >= _SHORTEST_GENERATED and is_random(value):
        return True
    if not name["chosen"] or (found["space"] and name[0] in ("pass", "Pass")):  # the verb
        return is_variable and len(value) >= _SHORTEST_GENERATED and _is_mixed(value)
    return _is_mixed(value) or (bool(found["sign"]) and _is_plain_password(value, found, is_variable))


def _is_non_ascii_password(value: str, found: re.Match[str]) -> bool:
    """Return whether a value is a password, rather than a translated label or a word in a Korean sentence."""
    if len(value) < _SHORTEST_HANGUL or (found["bare"] and re.search(r"[(\[]", value)):
        return False
    if _ENDS_IN_NUMBER.search(value):
        return True
    is_whole_value = found["sign"] and " " not in value and (not found["bare"] or _ends_the_line(found))
    return bool(is_whole_value and _HANGUL.search(value)) and not _KOREAN_LABEL.search(value)


def _ends_the_line(found: re.Match[str]) -> bool:
    return bool(_LINE_END.match(found.string, found.end()))


def _is_passphrase(name: str, words: str) -> bool:
    """Return whether the words are a passphrase. A label or error message has a capital, or mentions the password."""
    has_the_look = name.lower() == "passphrase" or re.fullmatch("[a-z ]{16,}", words)
    return bool(has_the_look) and not _ABOUT_ITSELF.search(words)


def _is_mixed(value: str) -> bool:
    """Return whether a value mixes letters with digits or symbols, as password rules require."""
    return bool(re.search("[A-Za-z]", value) and re.search(r"[\d!@#$%^&+~]", value))


def _is_plain_password(value: str, found: re.Match[str], is_variable: bool) -> bool:
    """Return whether a plain word is a password. It counts only if it cannot be a variable's or a type's name."""
    if _ABOUT_ITSELF.search(value) and (found["bare"] or "_" in value) and not is_variable:
        return False
    if not found["bare"] or is_variable:
        return not _ABOUT_ITSELF.fullmatch(value) and value.lower() != "password"
    return _ends_the_line(found) and found["sign"] == ":" and bool(re.fullmatch(r"[a-z-]{8,}|\d+", value))
