"""Describe what Claude Code bills for a request and for a session. Hooks can afford to import this."""

from __future__ import annotations

from typing import Any, NamedTuple

MAX_COUNT = 10**12
SHAPE_ERRORS = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)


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
Addition = tuple[str, str, int]  # text added to a conversation: its kind, a skill's name, and its size in bytes

NEW_CONVERSATION = "-"  # as a request's parent


class Request(NamedTuple):
    """One reply from a model."""

    id: str
    time: str  # ISO 8601, in UTC
    model: str
    effort: str
    tokens: Tokens
    is_final: bool = True  # False if the client saved it before the last of its output was counted
    fast: bool = False
    us_only: bool = False  # or restricted to another region, for the same premium
    web_searches: int = 0
    consultations: tuple[Consultation, ...] = ()
    serial: str = ""  # tells replies apart where a relay gives them all one ID
    sent: str = ""  # the time of the prompt or tool result before it
    branch: str = ""
    follows_compaction: bool = False
    tool_results: tuple[ToolResult, ...] = ()  # the tool results that followed this request
    excess_output: int = 0  # the bytes of those results that the cap on a shell's output would have cut
    additions: tuple[Addition, ...] = ()  # what the user, the client or a hook added before it
    parent: str = ""  # the ID of the request that it continues, unless that is the one before it
    reread: int = 0  # tokens billed more than once, because the model resumed after consulting an advisor
    cache_miss: str = ""  # the API's reason, such as "tools_changed"
    entrypoint: str = ""  # how the client was started, such as "cli" or "sdk-cli". Given after each prompt


class ModelBill(NamedTuple):
    tokens: Tokens
    web_searches: int
    cost_usd: float = 0


class SessionBill(NamedTuple):
    """The client's own count of a session's usage, including its agents and requests that no transcript shows."""

    opened: str  # a forked session goes on with its original's bill, and has the same value here
    by_model: dict[str, ModelBill]

    @property
    def size(self) -> int:
        return sum(sum(used.tokens) for used in self.by_model.values())


def read_bill(opened: str, model_usage: dict[str, Any]) -> SessionBill:
    by_model = {}
    for model, used in model_usage.items():
        hour = _count(used.get("cacheCreationEphemeral1hInputTokens"))
        five_minutes = max(_count(used["cacheCreationInputTokens"]) - hour, 0)
        counts = (_count(used[key]) for key in ("inputTokens", "outputTokens", "cacheReadInputTokens"))
        tokens = Tokens._make((*counts, five_minutes, hour))
        by_model[model] = ModelBill(tokens, _count(used.get("webSearchRequests")), _dollars(used.get("costUSD")))
    return SessionBill(opened, by_model)


def larger_bill(known: SessionBill | None, bill: SessionBill | None) -> SessionBill | None:
    return known if known and (bill is None or known.size > bill.size) else bill


def fuller(known: Request, request: Request) -> Request:
    """Return the more complete of two rows of one reply. The one with the most output tokens has the final usage."""
    is_known_fuller = (known.tokens.output, known.is_final) > (request.tokens.output, request.is_final)
    return known if is_known_fuller else request


def _dollars(value: Any) -> float:
    return float(value) if isinstance(value, int | float) and 0 <= value <= MAX_COUNT else 0.0


def _count(value: Any) -> int:
    if not value:
        return 0
    if not 0 <= (count := int(value)) <= MAX_COUNT:
        raise ValueError("not a count")
    return count
