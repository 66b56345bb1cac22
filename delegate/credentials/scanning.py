"""Find and redact the credentials in a text."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from delegate.credentials.assignments import assigned_secrets
from delegate.credentials.literals import secret_literals
from delegate.credentials.shapes import CredentialKind, shapes


class Credential(NamedTuple):
    kind: CredentialKind
    start: int
    end: int


def find_credential(text: str) -> Credential | None:
    """Return the most certain credential in the text, if there is one."""
    return next(_credentials(text), None)


def without_credentials(text: str, replacement: str) -> str:
    kept, position = [], 0
    for _, start, end in sorted(_credentials(text), key=lambda found: found.start):
        if start >= position:
            kept += [text[position:start], replacement]
        position = max(position, end)
    return "".join((*kept, text[position:]))


def _credentials(text: str) -> Iterator[Credential]:
    for kind, pattern, is_secret in shapes():
        for match in pattern.finditer(text):
            if is_secret(match[match.lastindex or 0]):
                yield Credential(kind, *match.span())
    for start, end in chain(assigned_secrets(text), secret_literals(text)):
        yield Credential("password or secret", start, end)
