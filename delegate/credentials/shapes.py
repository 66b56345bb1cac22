"""Detect credentials by their format, with the patterns of detect-secrets and our own."""

# ruff: noqa: E501 (a pattern is easier to read on one line)

import re
from collections.abc import Callable
from functools import cache
from typing import Literal, NamedTuple

from delegate.credentials.values import is_placeholder, is_random

CredentialKind = Literal["private key", "API key", "access token", "password in a URL", "password or secret"]


class Shape(NamedTuple):
    """A credential format. The secret is the pattern's last group, or else the whole match."""

    kind: CredentialKind
    pattern: re.Pattern[str]
    is_secret: Callable[[str], bool]


# Our rules find what these do. Azure's takes a lock file's digests for keys, and the others are slow on long texts.
_PASSED_OVER = (
    "ArtifactoryDetector",
    "AzureStorageKeyDetector",
    "CloudantDetector",
    "IbmCloudIamDetector",
    "IbmCosHmacDetector",
    "JwtTokenDetector",
    "SoftlayerDetector",
)
_DETECTOR_KINDS: dict[str, CredentialKind] = {
    "PrivateKeyDetector": "private key",
    "BasicAuthDetector": "password in a URL",
    "GitHubTokenDetector": "access token",
}
_SIGNING_CALL = r"(?:[lL]ogin|[aA]uth(?:enticate|entication)?|Credentials?|[cC]onnect(?:ion)?|mysqli|PDO|jwt\.\w+|[hH]mac|[eE]ncrypt)(?: ?= ?)?\("
_STOCK_PASSWORD = re.compile(r"(?i)(?:my|the)?[-_]?(?:pass(?:word|wd)?|pwd?|secret|token)")


@cache
def shapes() -> list[Shape]:
    """Return the formats, most certain first. Only the library's patterns are used, never its network checks."""
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    detectors = get_mapping_from_secret_type_to_class().values()
    maintained = [
        Shape(kind, pattern, _is_filled_in if kind == "password in a URL" else bool)
        for detector in detectors
        if detector.__name__ not in _PASSED_OVER
        for kind in [_DETECTOR_KINDS.get(detector.__name__, "API key")]
        for pattern in getattr(detector, "denylist", ())
    ]
    return maintained + [Shape(kind, re.compile(pattern, re.ASCII), check) for kind, pattern, check in _OURS]


def _is_filled_in(value: str) -> bool:
    return not is_placeholder(value) and not _STOCK_PASSWORD.fullmatch(value)


def _is_token(value: str) -> bool:
    return not is_placeholder(value) and is_random(value)


_OURS: list[tuple[CredentialKind, str, Callable[[str], bool]]] = [
    ("private key", r"-----BEGIN [A-Z\d ]{0,20}PRIVATE KEY|PuTTY-User-Key-File-\d|AGE-SECRET-KEY-1\w{50}", bool),
    ("private key", r"LS0tLS1CRUdJTi[\w+]{0,16}(?:UFJJVkFURS|BSSVZBVEUg|QUklWQVRF)", bool),  # that header in base64
    (
        "API key",
        r"\b(?:sk-|[sr]k_(?:live|test)_|AIza|AQ\.|GOCSPX-|ya29\.)(?=[a-z_-]{0,20}[A-Z\d])[\w-]{16,}",
        _is_filled_in,
    ),
    (
        "access token",
        r"\b(?:hf_[A-Za-z]{30,}|(?:github_pat_|gl[a-z]{2,4}-|xox[a-z]-|xapp-|pypi-Ag)[\w-]{20,})",
        _is_token,
    ),
    ("access token", r"(?:Bearer|bearer|Basic|Token|Bot|SSWS|KakaoAK) +([\w.~+/=:|-]{12,})", _is_token),
    ("access token", r"eyJ[\w=-]{10,1000}+\.[\w.=+/-]{10,}", bool),  # a JWT
    ("access token", r"(?i:/(?:web)?hook)[\w./@-]{0,200}?/([\w-]{24,})", _is_token),
    ("API key", r"(?:/v\d/|[?&](?:key|token)=)(?=[\w-]{0,9}[A-Z])([\w-]{10,100})(?![^\s\"'&])", _is_token),
    ("API key", r"[?&]\w{0,20}(?i:key|token|secret)=([\w-]{16,100})&", _is_token),
    ("access token", r"\d{8}:(AA[\w-]{30,})", _is_token),  # a Telegram bot's
    ("password in a URL", r"://[^\s/:@]{0,64}:(?!\d+/)([^\s/\"']{3,128})@[\w\[]", _is_filled_in),
    ("password in a URL", r"://([\w-]{24,128})@", _is_token),
    ("password in a URL", r":([^\s:\"']{3,64})@(?:tcp|unix)\(", _is_filled_in),
    (
        "password in a URL",
        r"(?:thin:|(?:sqlplus|sqlldr|expdp|impdp) (?:-\w+ )*(?:userid=)?)\w+/([^\s@]{3,64})@",
        _is_filled_in,
    ),
    ("password or secret", r"\$(?:2[aby]|[156y]|apr1|argon2id?)\$[\w./$=,+]{22,}", bool),  # a password's hash
    ("password or secret", r"(?m):\d{4,5}:[\w*-]+:[\w-]+:(\S{6,64})$", _is_filled_in),  # a line of .pgpass
    (
        "password or secret",
        r"(?:mysql|mariadb|sshpass|mongo|sqlcmd|login)[^\n]{0,120}? -[pP] ?[\"']?([^\s\"'-]{6,})",
        _is_filled_in,
    ),
    (
        "password or secret",
        r"(?:ldap\w+ [^\n]{0,120}?-w |zip [^\n]{0,40}?-P |htpasswd -\w*b\w* \S+ \S+ |smbclient [^\n]{0,120}?%)[\"']?([^\s\"']{6,})",
        _is_filled_in,
    ),
    ("password or secret", r":([^\s\"':]{4,64})[\"']? *\| *(?:sudo )?chpasswd", _is_filled_in),
    ("password or secret", r"redis-cli[^\n]{0,120}? -a [\"']?([^\s\"']{4,})", _is_filled_in),
    ("password or secret", r" (?:-u ?|--user[ =])[\"']?[\w.@/-]{1,64}:([^\s\"']{6,})", _is_filled_in),
    (
        "password or secret",
        r"(?:IDENTIFIED (?:WITH \w+ )?BY|' identified by) [\"']?([^\s\"';]{4,})[\"';]",
        _is_filled_in,
    ),
    # A literal among the later arguments of a call that signs in or signs.
    (
        "password or secret",
        rf"{_SIGNING_CALL}[^\n]{{1,160}}?, *b?[\"']((?=[^\"']*[\d!@#$])[^\s\"'/:]{{8,100}})[\"']",
        _is_filled_in,
    ),
    ("password or secret", r"\.login\([^\n,]{1,80}, *[\"']([^\"'\n]{6,100})[\"']", _is_filled_in),
    (
        "password or secret",
        r"(?:SecureString(?: -String)? |(?:hmac\.new|SecretKeySpec|hmacShaKeyFor|HMAC\d+)\(b?)[\"']([^\"'\n]{6,100})[\"']",
        _is_filled_in,
    ),
    # Most vendors' tokens are a short prefix and a long random part. Digests and the IDs of API objects are no secrets.
    (
        "access token",
        r"(?<![\w+/.-])(?!sha\d|(?:msg|req|resp|call|toolu|chatcmpl|file)[_-])[A-Za-z][A-Za-z\d]{1,11}"
        r"(?:[_.-][A-Za-z\d]{1,10}){0,2}[_.-]([A-Za-z\d]{28,200})(?![\w+/]|\.[a-z]{2,4}\b)",
        _is_token,
    ),
]
