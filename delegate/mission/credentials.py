"""Finding what looks like a credential in a text, and saying where it stands."""

import re

_PATTERNS = {
    "private key": r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY",
    "API key": r"\b(?:sk-[\w-]{20}|[sr]k_live_\w{16}|AIza[\w-]{30}|AQ\.[\w-]{30}|hf_[A-Za-z0-9]{30})",
    "AWS key": r"\bA[KS]IA[A-Z0-9]{16}\b",
    "access token": r"\b(?:gh[pousr]_\w{30}|github_pat_\w{30}|glpat-[\w-]{20}|xox[abprs]-[\w-]{10}|npm_\w{30})",
    "JWT": r"\beyJ[\w-]{10,500}\.eyJ[\w-]{10}",
    "password in a URL": r"://[^\s/:@]{1,64}:[^\s/@$<{*]{3,128}@",
    "password or secret": (
        r"(?i:password|passwd|secret|secret_key|access_key|api_?key|token)[\"']? ?[=:] ?[\"']?"
        r"(?=[\w+/!@#%-]{0,64}\d)(?=[\w+/!@#%-]{0,64}[A-Za-z])[\w+/!@#%-]{12,200}+(?![(.\[])"
    ),
}
KINDS = tuple(_PATTERNS)


def find_credential(text: str) -> tuple[str, int] | None:
    """The kind of the surest thing that looks like a credential, and its offset."""
    matches = ((kind, re.search(pattern, text, re.ASCII)) for kind, pattern in _PATTERNS.items())
    return next(((kind, match.start()) for kind, match in matches if match), None)


def without_credentials(text: str, replacement: str) -> str:
    return re.sub("|".join(rf"{pattern}[\w.-]*" for pattern in _PATTERNS.values()), replacement, text, flags=re.ASCII)


def place(name: str, text: str, offset: int) -> str:
    """`name:line`. In a git diff, the changed file and its line."""
    lines = text[:offset].split("\n")
    if text.startswith("diff --git "):
        changed, number = "", 0
        for line in lines[:-1]:
            if line.startswith("diff --git "):
                changed, number = line.rpartition(" b/")[2], 0
            elif hunk := re.match(r"@@ -\S+ \+(\d+)", line):
                number = max(int(hunk[1]), 1)
            elif number and not line.startswith(("-", "\\")):
                number += 1
        if number:
            return f"{changed}:{number}"
    return f"{name}:{len(lines)}"
