"""Credentials that only their name gives away, as in `DB_PASS=…`, in any language or config format."""

import re
from collections.abc import Iterator

from delegate.credentials.values import is_placeholder, is_random

# A person may have chosen the value of one of these. Under the other names only a random value counts.
_KOREAN = "비밀 ?번호|비번|패스워드|암호"
_PASSWORD = "pass(?:word|wd|phrase|code)?|(?:require|store|key|root|user|db)pass|pwd?|psk|mnemonic"
_CHOSEN = f"{_PASSWORD}|{_KOREAN}|secret(?:[_.-]?key)?|(?:api|signing|encryption|master|jwt)[_.-]?key"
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
        (?: [a-zA-Z@]{1,2} | \[\]byte\( | [\w.:]{0,30}(?i:hash|crypt|make|secret|from)\w{0,20}\( )?
        \\? (?P<quote>["'`]) (?P<quoted> (?:(?!\\?(?P=quote)).){4,500} ) \\?(?P=quote)
      | (?P<bare> [^\s"'`,;<]{4,500} )
    )
    """,
    re.VERBOSE,
)
_EXPRESSION = re.compile(r"[-&*!(\[{:@$]*(?:[A-Za-z_]\w*(?:[(\[{]|\??\.[A-Za-z_]|->|::)|[(\[{])")
_ADDRESS = re.compile(r"\w+://|arn:|[~.]{0,2}/[\w.-]+/[a-z._-]+|.*\.[a-z]{2,4}$|[A-Z]+(?:_[A-Z\d]+)+$")
_ABOUT_ITSELF = re.compile(r"(?i)pass|pwd|secret|key|token|credential|string|required|optional|hidden|undefined")
_SHORTEST_CHOSEN = 6
_SHORTEST_GENERATED = 16


def assigned_secrets(text: str) -> Iterator[tuple[int, int]]:
    """Where each such value starts and ends."""
    for name in _NAME.finditer(text):
        if _starts_a_word(name) and (value := _VALUE.match(text, name.end())) and _is_secret(name, value):
            yield value.span("quoted" if value["quote"] else "bare")


def _starts_a_word(name: re.Match[str]) -> bool:
    """`dbPass` and `PGPASSWORD` do, and `bypass` does not."""
    before = name.string[max(name.start() - 1, 0) : name.start()]
    return not (before.isalpha() and name[0] in ("pass", "pw", "pat", "sig"))


def _is_secret(name: re.Match[str], found: re.Match[str]) -> bool:
    value = found["quoted"] or found["bare"].rstrip(")]}.\\")
    if len(value) < _SHORTEST_CHOSEN or not value.isascii() or is_placeholder(value) or _ADDRESS.match(value):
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


def _is_passphrase(name: str, words: str) -> bool:
    """A label or an error message has a capital, or speaks of the password."""
    has_the_look = name.lower() == "passphrase" or re.fullmatch("[a-z ]{16,}", words)
    return bool(has_the_look) and not _ABOUT_ITSELF.search(words)


def _is_mixed(value: str) -> bool:
    """Letters with digits or signs, as password rules demand."""
    return bool(re.search("[A-Za-z]", value) and re.search(r"[\d!@#$%^&+~]", value))


def _is_plain_password(value: str, found: re.Match[str], is_variable: bool) -> bool:
    """Words alone count only where they cannot be the name of a variable or of a type."""
    if _ABOUT_ITSELF.search(value) and (found["bare"] or "_" in value) and not is_variable:
        return False
    if found["quote"] or is_variable:
        return not _ABOUT_ITSELF.fullmatch(value) and value.lower() != "password"
    ends_the_line = found.string[found.end() : found.end() + 1] in "\r\n"
    return ends_the_line and found["sign"] == ":" and bool(re.fullmatch(r"[a-z-]{8,}|\d+", value))
