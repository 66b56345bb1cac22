"""Read the frontmatter of an agent's or a skill's Markdown file, as Claude Code does."""

import json
import re

from common.files import read_bytes

MAX_BYTES = 128 * 1024

# The client wants a line feed after the first fence, and takes the next three dashes for the second wherever they are.
_FENCED = re.compile(r"---[^\S\n]*\n(.*?)---", re.DOTALL)
_FIELD = re.compile(r"^([A-Za-z_-]+):[ \t]+([^\r\n]+)(\r?)", re.MULTILINE)
_YAML_SIGN = re.compile(r"[{}\[\]*&#!|>%@`\x00-\x08\x0b-\x1f]|: ")
_TAB_INDENT = re.compile(r"^\t+", re.MULTILINE)
_NULLS = ("null", "Null", "NULL", "~")


def frontmatter_text(path: str) -> str:
    """Return the text between the `---` lines, or "" if the file has none or cannot be read."""
    try:
        content = read_bytes(path, MAX_BYTES)
    except OSError:
        return ""
    match = _FENCED.match(content.decode("utf-8-sig", "replace"))
    return match[1] if match else ""


def parse_fields(text: str) -> dict[str, str]:
    """Return the top-level fields that hold text. As in the client, invalid YAML is repaired and tried again."""
    fields = _load_yaml(text) or _load_yaml(_repaired(text))
    if not isinstance(fields, dict):
        return {}
    return {key: value.strip() for key, value in fields.items() if isinstance(value, str) and value not in _NULLS}


def _repaired(text: str) -> str:
    quoted = _FIELD.sub(_quoted, text)
    return _TAB_INDENT.sub(lambda tabs: "  " * len(tabs[0]), quoted)


def _quoted(field: re.Match[str]) -> str:
    """Quote a value that contains YAML syntax, unless it was meant as a string or a list."""
    key, value, carriage_return = field.groups()
    if not _YAML_SIGN.search(value) or (value[0] in "\"'[" and (carriage_return or _is_whole(value))):
        return field[0]
    return f"{key}: {json.dumps(value, ensure_ascii=False)}{carriage_return}"


def _is_whole(value: str) -> bool:
    return value[0] == value[-1] or isinstance(_load_yaml(value), str | list)


def _load_yaml(text: str) -> object:
    import yaml

    try:
        return yaml.load(text, yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        return None
