"""Reading a git diff: which files it changes, and where a line of it stands in its file."""

import re

# Git quotes a name with unusual characters, and the user's config may change or drop the prefixes.
_HEADER = re.compile(r'diff --git "?(?:\w/)?(?P<old>.+?)"? "?(?:\w/(?P<new>.+?)|(?P=old))"?\r?$', re.MULTILINE)


def split_changes(text: str) -> list[str]:
    """Each file's change, after whatever stands before the first. Any other text stays in one piece."""
    return list(filter(None, re.split(r"(?m)^(?=diff --git )", text)))


def changed_names(change: str) -> tuple[str, ...]:
    """The file's name before and after. None for a text that is no change."""
    header = _HEADER.match(change)
    return (header["old"], header["new"] or header["old"]) if header else ()


def line_at(text: str, offset: int) -> int:
    """In a change, the line of the changed file."""
    number, is_change = 1, bool(changed_names(text))
    for line in text[:offset].split("\n")[:-1]:
        if is_change and (hunk := re.match(r"@@ -\S+ \+(\d+)", line)):
            number = max(int(hunk[1]), 1)
        elif not (is_change and line.startswith(("-", "\\"))):
            number += 1
    return number
