"""The fields at the top of an agent's or a skill's Markdown file, read as Claude Code reads them."""

import json
import re

from common.files import read_bytes

MAX_BYTES = 128 * 1024

# The client wants a line feed after the first fence, and takes the next three dashes for the second wherever they are.
_FENCED = re.compile(r"---[^\S\n]*\n(.*?)---", re.DOTALL)
_UNQUOTED_FIELD = re.compile(r"""^([\w-]+):[ \t]+(?!["']|[|>][+-]?\s*$)(\S[^\r\n]*)""", re.MULTILINE)
_NULLS = ("null", "Null", "NULL", "~")


def frontmatter_text(path: str) -> str:
    """What stands between the fences, or "" if the file has none or cannot be read."""
    try:
        content = read_bytes(path, MAX_BYTES)
    except OSError:
        return ""
    match = _FENCED.match(content.decode("utf-8-sig", "replace"))
    return match[1] if match else ""


def parse_fields(text: str) -> dict[str, str]:
    """The top-level fields that hold text. As in the client, invalid YAML is tried again with its values quoted."""
    fields = _load_yaml(text) or _load_yaml(_UNQUOTED_FIELD.sub(_quoted, text))
    if not isinstance(fields, dict):
        return {}
    return {key: value.strip() for key, value in fields.items() if isinstance(value, str) and value not in _NULLS}


def _quoted(field: re.Match[str]) -> str:
    key, value = field.groups()
    return f"{key}: {json.dumps(value.partition(' #')[0], ensure_ascii=False)}"


def _load_yaml(text: str) -> object:
    import yaml

    try:
        return yaml.load(text, yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        return None
