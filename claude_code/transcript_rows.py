"""Decode the fields that we need from a transcript's lines. The parser skips the rest, which is most of the bytes."""

import json
from typing import Any

from msgspec import Raw, Struct, ValidationError, field
from msgspec.json import Decoder

from claude_code.api_usage import ApiUsage

_NOTHING = Raw(b"null")
_ABSENT = Raw()
_IMAGE_SIZE = 6000  # as many bytes of text cost about as many tokens
_KINDS_WITH_USAGE = ("assistant", "cost-state")
_KINDS_OF_ATTACHMENT = {
    **dict.fromkeys(("instructions", "nested_memory", "relevant_memories"), "rules"),
    **dict.fromkeys(("skill_listing", "invoked_skills", "dynamic_skill"), "skills"),
    **dict.fromkeys(("file", "directory", "compact_file_reference", "queued_command"), "messages"),
}


class Block(Struct, gc=False):
    type: str = ""
    id: str | None = None
    name: str | None = None
    tool_use_id: str | None = None
    input: Raw = _NOTHING
    content: Raw = _NOTHING
    text: Raw = _NOTHING
    is_error: Any = None


class RowMessage(Struct, gc=False):
    id: str | None = None
    model: str | None = None
    content: list[Block | str] | str | None = None
    usage: ApiUsage | None = None
    stop_reason: str | None = ""  # null until the reply's last count
    diagnostics: Any = None


class Attachment(Struct, gc=False):
    """Text that the client adds to a conversation. Each type keeps it under one of these keys."""

    type: str = ""
    content: Raw = _ABSENT
    snippet: Raw = _ABSENT
    files: Raw = _ABSENT
    skills: Raw = _ABSENT


class ToolOutcome(Struct, rename="camel", gc=False):
    agent_id: Any = None
    agent_type: Any = None


class Row(Struct, rename="camel", gc=False):
    """A transcript row. Common fields are in the client's order, since the parser tries the next field first."""

    type: str
    uuid: str | None = None
    timestamp: str | None = None
    effort: Any = None
    session_id: str | None = None
    git_branch: Any = None
    parent_uuid: str | None = None
    is_sidechain: bool | None = None
    agent_id: str | None = None
    message: RowMessage | None = None
    request_id: str | None = None
    request_ref: str | None = None  # the client's own ID for the request
    is_api_error_message: Any = None
    is_meta: Any = None
    is_compact_summary: Any = None
    subtype: Any = None
    tool_use_result: ToolOutcome | list[Raw] | str | float | bool | None = None
    team_name: Any = None
    agent_name: Any = None
    agent_setting: Any = None
    start_time: Any = None
    model_usage: Any = None
    entrypoint: Any = None
    attachment: Attachment | None = None
    rendered: Raw = _ABSENT  # an attachment as the model reads it. Older clients do not save this
    source_tool_use_id: Any = field(default=None, name="sourceToolUseID")


class _Kind(Struct):
    type: str


class _Located(_Kind):
    cwd: str = ""


decode_row = Decoder(Row, strict=False).decode  # a relay may write a count as text

_decode_kind = Decoder(_Kind).decode
_decode_located = Decoder(_Located).decode
_decode_blocks = Decoder(list[Block]).decode


def decode_odd_row(line: bytes) -> Row:
    """Decode a line that `decode_row` rejects, such as one with half a surrogate pair, which the client does write."""
    clean = _cleaned(line)
    try:
        return decode_row(clean)
    except ValidationError:
        if _decode_kind(clean).type in _KINDS_WITH_USAGE:
            raise
        return Row("")


def folder_in(line: bytes) -> str:
    """Return a row's working folder. Only the first row's is needed, so it is not a field of `Row`."""
    try:
        return _decode_located(line).cwd
    except ValueError:
        return _decode_located(_cleaned(line)).cwd


def _cleaned(line: bytes) -> bytes:
    return json.dumps(json.loads(line), ensure_ascii=False).encode(errors="replace")


def size_of_result(content: Raw) -> int:
    """Estimate a tool result's size in bytes of text. An image or a document costs far less than its length."""
    if len(content) < _IMAGE_SIZE or memoryview(content)[0] != ord("["):
        return len(content)
    blocks = _decode_blocks(content)
    return sum(_IMAGE_SIZE if block.type in ("image", "document") else len(block.text) for block in blocks)


def size_past(characters: int, content: Raw) -> int:
    """Return about how many of a text result's bytes come after so many characters."""
    if len(content) <= characters or not isinstance(text := json.loads(bytes(content)), str):
        return 0
    return len(content) * max(len(text) - characters, 0) // len(text)


def size_of_prompt(message: RowMessage) -> int:
    """Return its size in about bytes of text."""
    if isinstance(message.content, str):
        return len(message.content.encode())
    blocks = (block for block in message.content or () if isinstance(block, Block))
    return sum(_IMAGE_SIZE if block.type in ("image", "document") else len(block.text) for block in blocks)


def kind_and_size(attachment: Attachment, rendered: Raw) -> tuple[str, int]:
    """Return what kind of text an attachment adds, and about how many bytes. Some add none."""
    kind = "hooks" if "hook_" in attachment.type else _KINDS_OF_ATTACHMENT.get(attachment.type, "reminders")
    texts = (attachment.content, attachment.snippet, attachment.files, attachment.skills)
    return kind, len(rendered) or sum(len(text) for text in texts if len(text) > len(_NOTHING))


def cache_miss_reason(diagnostics: Any) -> str:
    try:
        return str(diagnostics["cache_miss_reason"]["type"])[:40]
    except (LookupError, TypeError):
        return ""


def first_text(message: RowMessage) -> str:
    """Return a prompt's first text, or "" if the message begins with anything else."""
    content = message.content
    if isinstance(content, str):
        return content
    if content and isinstance(block := content[0], Block) and block.type == "text":
        return str(json.loads(bytes(block.text)))
    return ""
