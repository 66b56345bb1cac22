"""What a running agent has cost so far.

A step's usage comes at once, but lacks fast mode, the advisor and the like. The transcript has all that `audit report`
will count, but is written a moment late. So the requests that it does not have yet are priced from their steps.
"""

from __future__ import annotations

import os

from audit.usage import Request, runs_in
from claude_code.billing import read_request
from claude_code.transcript_paths import agent_transcript
from claude_code.transcripts import Transcript, read_transcript
from common.jsonl import timestamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from audit.pricing.price_list import Picodollars, PriceList
    from hooks.server.limits.spending import Account


class Meter:
    def __init__(self, account: Account, session_transcript: str, prices: PriceList) -> None:
        self._before = account  # as it stood when this process first heard of the agent
        self._session_transcript = session_transcript
        self._prices = prices
        self._steps: list[Picodollars] = []
        self._transcript: Transcript | None = None

    def add_step(self, usage: dict[str, Any]) -> bool:
        """Returns whether the model has a price."""
        request = read_request(str(usage["model"]), {**usage, "cache_creation": usage}, timestamp())
        cost = self._prices.cost(request)
        self._steps.append(cost or 0)
        return cost is not None

    def by_steps(self) -> Picodollars:
        return self._before.cost + sum(self._steps)

    def by_transcript(self) -> Picodollars:
        requests = self._saved_requests()
        steps_saved = len(requests) - self._before.requests
        if steps_saved < 0:  # transcripts are switched off
            return self.by_steps()
        return (self._prices.cost(*requests) or 0) + sum(self._steps[steps_saved:])

    def _saved_requests(self) -> tuple[Request, ...]:
        path = agent_transcript(self._session_transcript, self._before.agent_id)
        if not os.path.isfile(path):
            return ()
        self._transcript = read_transcript(path, earlier=self._transcript)
        return next((run.requests for run in runs_in(self._transcript)), ())
