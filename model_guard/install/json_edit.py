"""Change a JSON text where its data differs, and nowhere else. Undoing a change gives the old text back."""

import json
import re
from dataclasses import dataclass, replace
from typing import Any

_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class _Member:
    """One member of an object, or one item of an array, as it is written."""

    key: str | None
    value: Any
    before: str  # the space in front, and the key with its colon
    text: str
    after: str = ""  # the space before its comma


@dataclass(frozen=True)
class _Style:
    indent: str
    newline: str

    def line(self, depth: int) -> str:
        return self.newline + self.indent * depth

    def member(self, key: str | None, value: Any, depth: int) -> _Member:
        label = "" if key is None else f"{self.text(key, depth)}: "
        return _Member(key, value, self.line(depth) + label, self.text(value, depth))

    def text(self, value: Any, depth: int) -> str:
        return json.dumps(value, indent=self.indent, ensure_ascii=False).replace("\n", self.line(depth))


def edited(text: str, data: Any) -> str:
    """Return the text with `data` as its content. New parts take its indent and its line ends."""
    indent = re.search(r'^[ \t]+(?=")', text, re.MULTILINE)
    style = _Style(indent[0] if indent else "  ", "\r\n" if "\r\n" in text else "\n")
    start = _skip_space(text, 0)
    old, end = _DECODER.raw_decode(text, start)
    return text[:start] + _edit(text[start:end], old, data, style, 0) + text[end:]


def _edit(text: str, old: Any, new: Any, style: _Style, depth: int) -> str:
    if old == new:
        return text
    if type(old) is not type(new) or not isinstance(new, dict | list):
        return style.text(new, depth)
    old_members, closing_space = _members(text)
    if isinstance(new, dict):
        members = _edit_object(old_members, new, style, depth + 1)
    else:
        members = _edit_array(old_members, new, style, depth + 1)
    if not old_members:  # the space between empty brackets is kept above the first member, and taken from there again
        members[0] = replace(members[0], before=closing_space + members[0].before)
        closing_space = style.line(depth)
    elif not members:
        closing_space = old_members[0].before.rpartition(style.newline)[0]
    inside = ",".join(member.before + member.text + member.after for member in members)
    return text[0] + inside + closing_space + text[-1]


def _edit_object(old: list[_Member], new: dict[str, Any], style: _Style, depth: int) -> list[_Member]:
    in_force = {member.key: member for member in old}  # of a key that is written twice, the last counts
    members = []
    for member in old:
        if member.key is None or member.key not in new:
            continue
        value = new[member.key] if member is in_force[member.key] else member.value
        members.append(replace(member, text=_edit(member.text, member.value, value, style, depth)))
    return members + [style.member(key, value, depth) for key, value in new.items() if key not in in_force]


def _edit_array(old: list[_Member], new: list[Any], style: _Style, depth: int) -> list[_Member]:
    unused, members = list(old), []
    for value in new:
        if kept := next((member for member in unused if member.value == value), None):
            unused.remove(kept)
        members.append(kept or style.member(None, value, depth))
    return members


def _members(text: str) -> tuple[list[_Member], str]:
    """Return the members of an object or array, and the space before its closing bracket."""
    members: list[_Member] = []
    position = 1
    if not text[1:-1].strip():
        return members, text[1:-1]
    while True:
        key, start = None, _skip_space(text, position)
        if text[0] == "{":
            key, key_end = _DECODER.raw_decode(text, start)
            start = _skip_space(text, _skip_space(text, key_end) + len(":"))
        value, end = _DECODER.raw_decode(text, start)
        member = _Member(key, value, text[position:start], text[start:end])
        separator = _skip_space(text, end)
        if text[separator] != ",":
            return [*members, member], text[end:separator]
        members.append(replace(member, after=text[end:separator]))
        position = separator + 1


def _skip_space(text: str, position: int) -> int:
    while text[position].isspace():
        position += 1
    return position
