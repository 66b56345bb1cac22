"""Detect unnamed credentials, such as a call's argument or a table's cell, by what the value looks like."""

import re
from collections.abc import Iterator

from delegate.credentials.values import is_placeholder, is_random

# A run of letters, digits and signs that stands by itself and has a digit in it.
_LITERAL = re.compile(
    r"""
    (?<! [^\s"'`=:,|(>] ) (?= [^\s"'`,|<()\d]{0,60}+ \d )
    [\w!@#$%^&*+/~?.-]{8,400}+ =*+
    (?! [(\[{] | \\[^"n] )
    """,
    re.ASCII | re.VERBOSE,
)
_HEX = re.compile(r"(?:0x)?(?:[\da-f]{32,64}|[\dA-F]{32,64})")
_UUID = re.compile(r"(?i)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}")
_BASE64 = re.compile(r"[\w+/-]{30,}=*")
_ADDRESS = re.compile(r".*(?:@[\w.-]+\.[a-z]{2,}|@v?\d+\.\d|/|%[a-zA-Z]\b).*|.*\.[a-z]{2,4}")
_NAMES_A_DIGEST = re.compile(
    r"(?i:sha\b|sha\d|hash|md5|digest|sum\b|commit|rev\b|etag|integrity|h1:|(?:[_\W]|gu|uu)id\b)|Id\b"
)
_NAMES_A_TOKEN = re.compile(r"(?i)key|token|secret|auth|login|licen[sc]e|accounts|wallet|signer|pass|토큰| -[a-z] $")
_NAMES_A_PASSWORD = re.compile(r"(?i)passw|pwd|secret|비밀 ?번호|비번|패스워드")
_LINE_REACH, _PARAGRAPH_REACH = 80, 160  # characters before a literal in which its name is looked for
_LONGEST_PASSWORD = 40


def secret_literals(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each literal that looks like a secret."""
    for literal in _LITERAL.finditer(text):
        if not is_placeholder(literal[0]) and (_is_token(literal) or _is_password(literal)):
            yield literal.span()


def _is_token(literal: re.Match[str]) -> bool:
    value, before = literal[0], _before(literal, _LINE_REACH).rpartition("\n")[2]
    if not _BASE64.fullmatch(value) or not is_random(value) or _NAMES_A_DIGEST.search(before + value[:7]):
        return False
    if _NAMES_A_TOKEN.search(before):
        return True
    if _UUID.fullmatch(value):
        return False
    if _HEX.fullmatch(value):
        return before.endswith(("'", '"')) and bool(re.search(r"[(=:]", before))
    is_wrapped_data = len(value) >= 60 and not re.search(r"[\w=:]{2}", before)
    return _has_both_cases(value) and not is_wrapped_data and (len(value) < 60 or "/" not in value)


def _is_password(literal: re.Match[str]) -> bool:
    """Return whether a literal follows the usual password rules, or is alphanumeric and follows the word "password"."""
    value = literal[0].rstrip("=.")
    if len(value) > _LONGEST_PASSWORD or not re.match(r"[^$@&*#%]", value) or not re.search("[A-Za-z]{3}", value):
        return False
    if _ADDRESS.fullmatch(value):
        return False
    has_sign = bool(re.search(r"[!@#$]|[a-z][&%^*]\w*\d$", value))
    if has_sign and (_has_both_cases(value) or re.fullmatch(r"[a-z\d]+[!@$][!@#$]*\d*", value)):
        return True
    before = _before(literal, _PARAGRAPH_REACH)
    is_text = before.endswith(("'", '"', "`", ",", "| ", ">"))
    is_name = bool(re.search(r"[_.-]", value)) and not has_sign
    return is_text and not is_name and bool(re.search(r"\d\d|[a-z]\d[a-z]", value) and _NAMES_A_PASSWORD.search(before))


def _has_both_cases(value: str) -> bool:
    return not value.islower() and not value.isupper()


def _before(literal: re.Match[str], reach: int) -> str:
    return literal.string[max(literal.start() - reach, 0) : literal.start()]
