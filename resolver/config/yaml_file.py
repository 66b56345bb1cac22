"""Parse a config file into a tree of entries that know their line. Values are built only on request."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import yaml
from yaml.constructor import SafeConstructor

from common.cache import MAX_CONFIG_BYTES
from common.errors import UserError, located, system_reason
from common.i18n import Translatable
from resolver.policy_data import Problem
from resolver.problems import new_problem

BOM = "\ufeff"
MAX_DEPTH = 64
MAX_VALUES = 100_000  # counting each alias as everything that it stands for

_TOO_DEEP = Translatable("is over the limit of {limit} nested levels. Simplify it.", limit=MAX_DEPTH)
_TOO_MANY_VALUES = Translatable(
    "is over the limit of {limit:,} values, aliases expanded. Simplify it.", limit=MAX_VALUES
)
_ANCHORABLE = (yaml.ScalarEvent, yaml.CollectionStartEvent)
# Text pasted from a web page has no-break spaces, and an East Asian keyboard types wide ones.
_LAYOUT_SPACES = re.compile(r"(?:^|(?<=[:,]))[ \xa0\u3000]+", re.MULTILINE)
Loader = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader


class ConfigError(UserError):
    """A problem at one place in a config file."""

    def __init__(self, place: str, message: str) -> None:
        super().__init__(located(place, message))
        self.place = place
        self.message = message

    def as_problem(self) -> Problem:
        return new_problem(self.place, self.message)


@dataclass(frozen=True)
class Entry:
    """A key and its value. The whole file is an entry too, with no key."""

    path: str
    node: yaml.Node | None
    key: yaml.Node | None = None

    @property
    def name(self) -> str:
        return str(self.key.value).strip() if self.key else ""

    @property
    def place(self) -> str:
        return _place(self.path, self.key and self.key.start_mark)

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.node, yaml.MappingNode)

    @property
    def is_empty(self) -> bool:
        if self.node is None or self.node.tag.endswith(":null"):
            return True
        return not (self.node.value.strip() if isinstance(self.node, yaml.ScalarNode) else self.node.value)

    @property
    def value(self) -> object:
        try:
            return self.node and SafeConstructor().construct_document(self.node)
        except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:
            message = Translatable("{name} has a value that YAML cannot read. Quote it.", name=self.name)
            raise ConfigError(self.place, message) from error

    @cached_property
    def children(self) -> list["Entry"]:
        """Return the entries in the order in which they apply: merged keys first, and the last of a name wins."""
        if not isinstance(self.node, yaml.MappingNode):
            return []
        try:
            SafeConstructor().flatten_mapping(self.node)
        except yaml.MarkedYAMLError as error:
            raise _syntax_error(self.path, error) from error
        return [Entry(self.path, value, key) for key, value in self.node.value]

    def get(self, *names: str) -> "Entry":
        """Return the entry at that path, ignoring letter case. A missing entry is empty."""
        if not names:
            return self
        matches = [child for child in self.children if child.name.lower() == names[0].lower()]
        return matches[-1].get(*names[1:]) if matches else Entry(self.path, None)


def parse(path: str, content: bytes | OSError) -> Entry:
    if isinstance(content, OSError):
        message = Translatable(
            "cannot be read ({reason}). Make it a readable file, or remove it.", reason=system_reason(content)
        )
        raise ConfigError(path, message)
    if len(content) > MAX_CONFIG_BYTES:
        raise ConfigError(path, Translatable("is over the limit of 1 MiB for a config file. Shorten it."))
    try:
        text = _text(content)
        _check_limits(path, text)
        return Entry(path, yaml.compose(text, Loader))
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(path, error) from error
    except yaml.reader.ReaderError as error:
        line = content.count(b"\n", 0, error.position) + 1
        raise ConfigError(
            f"{path}:{line}", Translatable("is not UTF-8 or UTF-16 text. Save the file as UTF-8.")
        ) from error


def entries_with_anchors(root: Entry, content: bytes | OSError) -> list[Entry]:
    """Return the top-level entries of a parsed file in which an anchor is set."""
    events = yaml.parse(_text(content), Loader) if isinstance(content, bytes) and b"&" in content else ()
    marks = (event.start_mark for event in events if isinstance(event, _ANCHORABLE) and event.anchor)
    anchors = [mark.index for mark in marks if mark]
    return [
        entry
        for entry in root.children
        if entry.node and any(entry.node.start_mark.index <= anchor < entry.node.end_mark.index for anchor in anchors)
    ]


def encoding_of(content: bytes) -> str:
    return yaml.reader.Reader(content).encoding or "utf-8"


def with_plain_spaces(text: str) -> str:
    """Replace no-break and wide spaces in the layout with plain ones, without moving any character."""
    return _LAYOUT_SPACES.sub(lambda spaces: " " * len(spaces[0]), text)


def _text(content: bytes) -> str:
    return with_plain_spaces(content.decode(encoding_of(content)).removeprefix(BOM))


def _place(path: str, mark: Any) -> str:
    return f"{path}:{mark.line + 1 if mark else 1}"


def _syntax_error(path: str, error: yaml.MarkedYAMLError) -> ConfigError:
    if "nesting" in str(error.problem):  # libyaml scans ahead, and can meet its own limit before we meet ours
        return ConfigError(_place(path, error.problem_mark), _TOO_DEEP)
    reason = ", ".join(filter(None, (error.context, error.problem)))
    message = Translatable(
        "is not valid YAML ({reason}). Indent with spaces, close every bracket and quote, "
        'and quote a glob such as "*".',
        reason=reason,
    )
    return ConfigError(_place(path, error.problem_mark), message)


def _check_limits(path: str, text: str) -> None:
    """Walk the parser's events, so that nothing is built from a file that would explode."""
    values = 0
    anchored: dict[str | None, int] = {}
    unclosed: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            unclosed.append((event.anchor, values))
            anchored[event.anchor] = MAX_VALUES + 1  # an alias to a collection from inside it has no end
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = unclosed.pop()
            anchored[anchor] = values - before
        values += anchored.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if len(unclosed) > MAX_DEPTH:
            raise ConfigError(_place(path, event.start_mark), _TOO_DEEP)
        if values > MAX_VALUES:
            raise ConfigError(_place(path, event.start_mark), _TOO_MANY_VALUES)
