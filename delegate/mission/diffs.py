"""Parse a git diff: which files it changes, and which line of a file each of its lines is."""

import codecs
import os
import re

# Git quotes a name with unusual characters, and the user's config may change or drop the prefixes.
_HEADER = re.compile(r'diff --git "?(?:\w/)?(?P<old>.+?)"? "?(?:\w/(?P<new>.+?)|(?P=old))"?\r?$', re.MULTILINE)
_CONFLICT_HEADER = re.compile(r'diff --cc "?(?P<old>.+?)"?(?P<new>)\r?$', re.MULTILINE)


def split_changes(text: str) -> list[str]:
    """Split a diff into each file's change, after any leading text. Other text stays in one piece."""
    return list(filter(None, re.split(r"(?m)^(?=diff --(?:git|cc) )", text)))


def changed_names(change: str, top: str = os.curdir) -> tuple[str, ...]:
    """Return the file's old and new names, relative to the working folder, or () if the text is not a change."""
    if not (header := _HEADER.match(change) or _CONFLICT_HEADER.match(change)):
        return ()
    names = (_unquoted(header["old"]), _unquoted(header["new"] or header["old"]))
    return names if top == os.curdir else tuple(os.path.relpath(os.path.join(top, name)) for name in names)


def _unquoted(name: str) -> str:
    """Decode a quoted name. By default git writes each byte of a Korean name in octal."""

    def decoded(escapes: re.Match[str]) -> str:
        return codecs.decode(escapes[0], "unicode_escape").encode("latin-1").decode(errors="replace")

    return re.sub(r"(?:\\[0-3][0-7]{2})+", decoded, name)


def line_at(change: str, offset: int) -> int:
    """Return the line number in the changed file for an offset in its change."""
    number = 1
    for line in change[:offset].split("\n")[:-1]:
        if hunk := re.match(r"@@+ (?:-\S+ )+\+(\d+)", line):
            number = max(int(hunk[1]), 1)
        elif not line.startswith(("-", "\\")):
            number += 1
    return number
