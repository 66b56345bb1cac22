"""Count what a conversation has cost, from three sources. None of them is ordered by the wall clock.

- The mod reports each request at once, but without fast mode, the advisor and the like.
- The transcripts have those, but are written a moment late and lack compactions.
- The client's running totals have everything, but none is kept for a workflow's agent.
"""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime

from msgspec.structs import replace

from audit.pricing.price_list import PER_USD, Picodollars
from audit.usage import runs_in
from claude_code.billing import Request, Tokens, fuller
from claude_code.transcripts import Transcript, read_transcript
from common.jsonl import timestamp
from hooks.server.limits.spending import AgentSpend
from hooks.server.messages import Bill, Report, Usage

_GROWTH_BETWEEN_READS = 32  # a read costs as much as the conversation is long, so it waits for a 32nd more requests


def is_repeated(tally: AgentSpend, report: Report) -> bool:
    return report.reporter == tally.reporter and report.number <= tally.number


def with_report(tally: AgentSpend, report: Report, request: Request, cost: Picodollars) -> AgentSpend:
    """Add a request that the mod has reported, unless a transcript has shown it first."""
    tally = replace(after(tally, request), reported=tally.reported + 1, reporter=report.reporter, number=report.number)
    if tally.reported <= tally.requests:
        return tally
    return replace(tally, requests=tally.reported, counted=tally.counted + cost)


def with_transcripts(tally: AgentSpend, requests: int, cost: Picodollars, last_reported: Picodollars = 0) -> AgentSpend:
    """Raise the count to the transcripts'. If they are behind the reports, they lack at least the last request."""
    lacking = last_reported if requests < tally.reported else 0
    return replace(tally, requests=max(tally.requests, requests), counted=max(tally.counted, cost + lacking))


def with_agent_total(tally: AgentSpend, total_usd: float) -> AgentSpend:
    """Add what the client has billed an agent since its last total, which restarts at `/clear` and at a resume."""
    total, last = round(total_usd * PER_USD), tally.client_total or 0
    return replace(tally, billed=tally.billed + total - (last if total >= last else 0), client_total=total)


def with_session_total(main: AgentSpend, bill: Bill) -> AgentSpend:
    """Add what the client has billed the session since its last total.

    A resumed session's total usually carries on. A fork's begins with its original's, and a killed session's with an
    older one, so those count from where the mod first saw them.
    """
    total, last = round(bill.usd * PER_USD), main.client_total
    if last is None or total < last or bill.started_at != main.client_started_at:
        last = min(round(bill.entered_usd * PER_USD), total)
    return replace(main, billed=main.billed + total - last, client_total=total, client_started_at=bill.started_at)


def after(tally: AgentSpend, last: Request) -> AgentSpend:
    """Return the tally with the model and the context of its last request."""
    return replace(tally, model=last.model, context=last.tokens.prompt)


def as_request(usage: Usage) -> Request:
    hour = usage.ephemeral_1h_input_tokens
    five_minutes = max(usage.cache_creation_input_tokens - hour, 0)
    tokens = Tokens(usage.input_tokens, usage.output_tokens, usage.cache_read_input_tokens, five_minutes, hour)
    return Request("", timestamp(), usage.model, "", tokens)


def made_before(moment: float, requests: Iterable[Request]) -> list[Request]:
    """Return the requests from before a moment, which is in milliseconds since the epoch."""
    return [request for request in requests if 0 < _milliseconds(request) < moment]


def last_midnight() -> float:
    return time.mktime((*time.localtime()[:3], 0, 0, 0, 0, 0, -1)) * 1000


class Meter:
    """A reader that continues each of a conversation's transcripts from where it last stopped."""

    def __init__(self, find_paths: Callable[[], Iterable[str]]) -> None:
        self._find_paths = find_paths
        self._transcripts: dict[str, Transcript] = {}
        self._next_read = 0

    def requests_if_due(self, known: int) -> Sequence[Request] | None:
        """Return the requests so seldom that the average cost of a call does not grow with the `known` number."""
        if known < self._next_read:
            return None
        self._next_read = known + known // _GROWTH_BETWEEN_READS
        return self.requests()

    def requests(self) -> Sequence[Request]:
        """Return each request once, though `/clear` may leave it in two transcripts."""
        self._transcripts = {path: self._read(path) for path in self._find_paths() if os.path.isfile(path)}
        found: dict[tuple[str, str], Request] = {}
        for transcript in self._transcripts.values():
            for request in _own_requests(transcript):
                key = request.id, request.serial
                found[key] = fuller(found[key], request) if key in found else request
        return list(found.values())

    def _read(self, path: str) -> Transcript:
        earlier, size = self._transcripts.get(path), os.path.getsize(path)
        if not earlier or earlier.end > size:
            return read_transcript(path)
        return earlier if earlier.end == size else read_transcript(path, earlier=earlier)


def _own_requests(transcript: Transcript) -> list[Request]:
    """Return the requests that this session made itself.

    A forked session's transcript begins with copies of its original's.
    """
    run = next(runs_in(transcript), None)
    return [request for request in run.requests if request.time >= run.started] if run else []


def _milliseconds(request: Request) -> int:
    try:
        return round(datetime.fromisoformat(request.time).timestamp() * 1000)
    except (ValueError, OverflowError):
        return 0
