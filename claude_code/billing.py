"""What Claude Code bills a request for, read from the API's `usage` object. Light enough for hooks."""

from __future__ import annotations

from common.named_tuple import NamedTuple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_COUNT = 10**12
SHAPE_ERRORS = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)

_REPLY_OF_VERTEX = "msg_vrtx_"
_NO_REGION = (None, "", "global", "not_available")


class Tokens(NamedTuple):
    input: int = 0  # without what the cache served or stored
    output: int = 0
    cache_read: int = 0
    cache_write_5m: int = 0
    cache_write_1h: int = 0

    @property
    def prompt(self) -> int:
        return sum(self) - self.output


class Consultation(NamedTuple):
    """A turn of the advisor tool: another model that is billed within a request."""

    model: str
    tokens: Tokens


ToolResult = tuple[str, int]  # the tool's name, and the result's size in about bytes of text


class Request(NamedTuple):
    """One reply from a model."""

    id: str
    time: str  # ISO 8601, in UTC
    model: str
    effort: str
    tokens: Tokens
    is_final: bool = True  # False if the client saved it before the last of its output was counted
    fast: bool = False
    us_only: bool = False  # held to a region, for a premium: by US data residency, or at an endpoint of Vertex
    web_searches: int = 0
    consultations: tuple[Consultation, ...] = ()
    serial: str = ""  # tells replies apart where a relay gives them all one ID
    sent: str = ""  # the time of the prompt or tool result before it
    branch: str = ""
    follows_compaction: bool = False
    tool_results: tuple[ToolResult, ...] = ()  # those that followed it


class ModelBill(NamedTuple):
    tokens: Tokens
    web_searches: int


class Bill(NamedTuple):
    """The client's own count of all that a session has used, with its agents and what no transcript shows."""

    opened: str  # a forked session goes on with its original's bill, and has the same value here
    by_model: dict[str, ModelBill]

    @property
    def size(self) -> int:
        return sum(sum(used.tokens) for used in self.by_model.values())


def read_request(
    model: str,
    usage: dict[str, Any],
    time: str,
    request_id: str = "",
    effort: str = "",
    is_final: bool = True,
    circumstances: tuple[Any, ...] = (),
) -> Request:
    """`circumstances` are the fields from `serial` on. An impossible count raises one of SHAPE_ERRORS."""
    region = usage.get("inference_geo")
    server_tools = usage.get("server_tool_use")
    iterations = usage.get("iterations")
    return Request(
        request_id,
        time,
        model,
        effort,
        _tokens(usage),
        is_final,
        usage.get("speed") == "fast",
        region == "us" or (region not in _NO_REGION and request_id.startswith(_REPLY_OF_VERTEX)),
        _count(server_tools.get("web_search_requests")) if server_tools else 0,
        _consultations(iterations) if iterations else (),
        *circumstances,
    )


def prompt_size(usage: dict[str, Any]) -> int:
    return _tokens(usage).prompt


def read_bill(opened: str, model_usage: dict[str, Any]) -> Bill:
    by_model = {}
    for model, used in model_usage.items():
        hour = _count(used.get("cacheCreationEphemeral1hInputTokens"))
        five_minutes = max(_count(used["cacheCreationInputTokens"]) - hour, 0)
        counts = (_count(used[key]) for key in ("inputTokens", "outputTokens", "cacheReadInputTokens"))
        by_model[model] = ModelBill(Tokens._make((*counts, five_minutes, hour)), _count(used.get("webSearchRequests")))
    return Bill(opened, by_model)


def larger_bill(known: Bill | None, bill: Bill | None) -> Bill | None:
    return known if known and (bill is None or known.size > bill.size) else bill


def fuller(known: Request, request: Request) -> Request:
    """A reply is written as several rows, and only the one with the most output tokens has its final usage."""
    is_known_fuller = (known.tokens.output, known.is_final) > (request.tokens.output, request.is_final)
    return known if is_known_fuller else request


def _consultations(iterations: list[dict[str, Any]]) -> tuple[Consultation, ...]:
    """The client bills no other kind of iteration: the usage's own counts already sum the model's turns."""
    turns = (turn for turn in iterations if turn.get("type") == "advisor_message")
    return tuple(Consultation(str(turn["model"]), _tokens(turn)) for turn in turns)


def _tokens(usage: dict[str, Any]) -> Tokens:
    """A scan comes here for every row, so sound counts are checked together."""
    writes = usage.get("cache_creation") or {}
    fresh, output = usage.get("input_tokens", 0), usage.get("output_tokens", 0)
    read, written = usage.get("cache_read_input_tokens", 0), usage.get("cache_creation_input_tokens", 0)
    short, hour = writes.get("ephemeral_5m_input_tokens", 0), writes.get("ephemeral_1h_input_tokens", 0)
    try:  # only whole numbers have bits, and a minus sign survives
        is_sound = 0 <= fresh | output | read | written | short | hour <= MAX_COUNT
    except TypeError:
        is_sound = False
    if not is_sound:
        fresh, output, read, written, short, hour = map(_count, (fresh, output, read, written, short, hour))
    short = max(short, written - hour)  # older clients do not split the writes
    return Tokens(+fresh, +output, +read, +short, +hour)  # `true` has bits too, and the sign makes a number of it


def _count(value: Any) -> int:
    if not value:
        return 0
    if not 0 <= (count := int(value)) <= MAX_COUNT:
        raise ValueError("not a count")
    return count
