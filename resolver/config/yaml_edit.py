"""Change one key in YAML text while every other line stays as it was."""

import io
import re
import textwrap
from typing import Any

import yaml
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.error import YAMLError
from ruamel.yaml.scalarstring import SingleQuotedScalarString

from common.errors import UserError, located
from common.i18n import Translatable
from resolver.config.yaml_file import BOM, Entry, encoding_of, parse, with_plain_spaces
from resolver.resolution import rule_key

Key = tuple[str, ...]

_COMMENT_LINE = re.compile(r"\s*#")
# What may follow an entry in a flow mapping: an alias as its value, comments, and its comma.
_REST_OF_ITEM = re.compile(r"\A(?: *: *\*[^\s,}]+)?(?:((?:\s|#.*)*+), *)?")
_SECTION_DEPTH = 2  # such as llm.profiles


class AgentName(str):
    """A part of a key that matches as loosely as agents' names do."""


def contains(path: str, content: bytes | OSError, key: Key) -> bool:
    return len(_trail(parse(path, content), key)) > len(key)


def with_value(path: str, before: bytes | OSError, key: Key, value: object) -> bytes:
    """Return the file with the key set to the value, or removed for None, in the encoding that it had."""
    parse(path, before)
    assert isinstance(before, bytes), "parse refuses a file that cannot be read"
    encoding = encoding_of(before)
    original = before.decode(encoding)
    text = _verified(path, original.removeprefix(BOM), key, value)
    if value is None and contains(path, before, key):
        text = _without_emptied_entry(path, text, key[:-1])
    return (BOM * original.startswith(BOM) + text).encode(encoding)


def _without_emptied_entry(path: str, text: str, key: Key) -> str:
    """Remove a column or an agent that has nothing left under it. The sections above those stay."""
    trail = _trail(parse(path, text.encode()), key)
    if len(key) <= _SECTION_DEPTH or not trail[-1].is_empty:
        return text
    tidied = _verified(path, text, key, None)
    return tidied if tidied.count("#") == text.count("#") else text


def _verified(path: str, text: str, key: Key, value: object) -> str:
    root = parse(path, text.encode())
    if _value_at(root, key) == value and (value is not None or len(_trail(root, key)) <= len(key)):
        return text
    try:
        if value is None:
            edited = _remove(root, text, key)
        else:
            edited = _replace_scalar(root, text, key, value) or _splice(root, text, key, value)
        result = parse(path, edited.encode())
        other_hashes = text.count("#") - str(_value_at(root, key)).count("#")  # a reason may cite "#123"
        keeps_comments = value is None or edited.count("#") >= other_hashes
        if keeps_comments and _value_at(result, key) == value and _leaves(result, key) == _leaves(root, key):
            return edited
    except (YAMLError, UserError):
        pass
    message = Translatable(
        "{key} cannot be changed without losing a comment or changing another key. "
        "Nothing was saved. Edit the file by hand.",
        key=".".join(key),
    )
    raise UserError(located(path, message))


def _remove(root: Entry, text: str, key: Key) -> str:
    """Cut an entry out. A comment that ends one of its lines goes with it, and every other comment stays."""
    *_, section, entry = _trail(root, key)
    assert entry.key is not None, "only the root has no key"
    lines = text.splitlines(keepends=True)
    if _is_block(section.node):
        start, end = entry.key.start_mark.line, _end_line(entry)
        return "".join((*lines[:start], *filter(_COMMENT_LINE.match, lines[start:end]), *lines[end:]))

    def offset(mark: yaml.Mark) -> int:
        return sum(map(len, lines[: mark.line])) + mark.column

    start = offset(entry.key.start_mark)
    end = max(offset(node.end_mark) for node in (entry.key, entry.node) if node)  # an alias's node lies earlier
    before, after = text[:start], _REST_OF_ITEM.sub(r"\1", text[end:], count=1)
    if after.lstrip(" ").startswith("}"):
        before = re.sub(r", *\Z", "", before)
    inner_comments = filter(_COMMENT_LINE.match, text[start:end].splitlines(keepends=True))
    return before + "".join(inner_comments) + after


def _replace_scalar(root: Entry, text: str, key: Key, value: object) -> str | None:
    """Replace a one-line scalar in place, or return None if the value is not one."""
    trail = _trail(root, key)
    node = trail[-1].node
    if len(trail) <= len(key) or trail[-1].is_empty or not isinstance(node, yaml.ScalarNode):
        return None
    start, end, lines = node.start_mark, node.end_mark, text.splitlines(keepends=True)
    if start.line != end.line:
        return None
    spelt = yaml.safe_dump([value], default_flow_style=True, allow_unicode=True, width=4096).strip()[1:-1]
    lines[start.line] = lines[start.line][: start.column] + spelt + lines[start.line][end.column :]
    return "".join(lines)


def _splice(root: Entry, text: str, key: Key, value: object) -> str:
    """Rewrite only the lines of the entry that changes, since ruamel.yaml would re-indent the whole file."""
    newline = "\r\n" if "\r\n" in text else "\n"
    lines = text.splitlines(keepends=True)
    trail = _trail(root, key)
    depth = next((index for index, entry in enumerate(trail) if not _is_block(entry.node)), len(trail) - 1)
    entry = trail[depth]
    if depth < len(key) and _is_block(entry.node):  # a new entry, after its siblings
        start = end = _end_line(entry)
        indent, remaining = _column(entry.children[-1]), key[depth:]
    elif entry.key:
        start, end = entry.key.start_mark.line, _end_line(entry)
        indent, remaining = _column(entry), key[depth - 1 :]
    else:  # a file in flow style, or an empty one
        node = entry.node if entry.is_mapping else None
        start, end = (node.start_mark.line, _end_line(entry)) if node else (len(lines), len(lines))
        indent, remaining = 0, key
    step = next((_column(child.children[-1]) - _column(child) for child in root.children if _is_block(child.node)), 2)
    old_lines = with_plain_spaces("".join(lines[start:end]).replace("\r\n", "\n"))
    snippet = _rewrite(textwrap.dedent(old_lines), remaining, value, step)
    head = "".join(lines[:start])
    if head and not head.endswith(("\n", "\r")):
        head += newline
    return head + textwrap.indent(snippet, " " * indent).replace("\n", newline) + "".join(lines[end:])


def _rewrite(snippet: str, key: Key, value: object, indent_step: int) -> str:
    round_trip = YAML()
    round_trip.preserve_quotes = True
    round_trip.width = 4096
    round_trip.indent(mapping=max(indent_step, 2))
    document = round_trip.load(snippet) or {}
    _assign(document, key, value)
    output = io.StringIO()
    round_trip.dump(document, output)
    return output.getvalue()


def _assign(mapping: dict[Any, Any], key: Key, value: object) -> None:
    name = next((name for name in reversed(mapping) if _matches(str(name), key[0])), str(key[0]))
    if key[1:]:
        if not mapping.get(name) or not isinstance(mapping[name], dict):
            mapping[name] = {}
        _assign(mapping[name], key[1:], value)
    else:
        mapping[name] = _styled(value)


def _styled(value: object) -> object:
    """Style a value for writing. A mapping goes on one line, and text that YAML 1.1 would misread is quoted."""
    if isinstance(value, dict):
        mapping = CommentedMap(value)
        mapping.fa.set_flow_style()
        return mapping
    if isinstance(value, str) and yaml.safe_dump(value).startswith("'"):
        return SingleQuotedScalarString(value)
    return value


def _trail(root: Entry, key: Key) -> list[Entry]:
    """Return the root, then the entries along the key as far as they exist."""
    trail = [root]
    for name in key:
        matches = [child for child in trail[-1].children if _matches(child.name, name)]
        if not matches:
            break
        trail.append(matches[-1])
    return trail


def _value_at(root: Entry, key: Key) -> object:
    trail = _trail(root, key)
    return trail[-1].value if len(trail) > len(key) else None


def _leaves(entry: Entry, apart_from: Key | None) -> list[object]:
    """Return everything that a file says, apart from one key and the sections that lead to it."""
    if apart_from == ():
        return []
    if isinstance(entry.node, yaml.SequenceNode):
        return [_leaves(Entry(entry.path, item), None) for item in entry.node.value]
    if not entry.is_mapping:
        return [] if apart_from or entry.node is None else [entry.node.tag, entry.node.value]
    leaves: list[object] = []
    for child in entry.children:
        on_the_way = apart_from and _matches(child.name, apart_from[0])
        rest = _leaves(child, apart_from[1:] if apart_from and on_the_way else None)
        leaves += rest if on_the_way else [(child.name, rest)]
    return leaves


def _matches(written: str, wanted: str) -> bool:
    return rule_key(written) == rule_key(wanted) if isinstance(wanted, AgentName) else written.lower() == wanted


def _is_block(node: yaml.Node | None) -> bool:
    return isinstance(node, yaml.MappingNode) and not node.flow_style


def _column(entry: Entry) -> int:
    return entry.key.start_mark.column if entry.key else 0


def _end_line(entry: Entry) -> int:
    """Return the line after an entry's last value. A block's own end mark lies past the comments that follow it."""
    node, line = entry.node, entry.key.start_mark.line + 1 if entry.key else 0
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        last = node.value[-1]
        key, node = last if isinstance(node, yaml.MappingNode) else (last, last)
        line = max(line, key.start_mark.line + 1)
    return max(line, node.end_mark.line + bool(node.end_mark.column)) if node else line
