"""Define the request that a protocol module sends."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from threading import Event
from time import monotonic
from typing import Any

from delegate.providers import Provider
from delegate.turns import Effort, ThreadMessage


@dataclass(frozen=True)
class VendorRequest:
    provider: Provider
    model: str
    turns: Sequence[ThreadMessage] = field(repr=False)
    key: str = field(repr=False)
    max_output_tokens: int
    effort: Effort | None
    deadline: float  # on the monotonic clock
    interrupt: Event
    on_queued: Callable[[str], None]  # gets the vendor's ID for a call that runs in the background

    @property
    def seconds_left(self) -> float:
        return max(self.deadline - monotonic(), 0.001)

    @property
    def is_given_up(self) -> bool:
        return self.interrupt.is_set() or monotonic() >= self.deadline

    @property
    def runs_in_background(self) -> bool:
        """Return whether the call must be polled. OpenAI's `-pro` models reason for longer than a connection lasts."""
        return self.provider.is_openai and self.provider.protocol == "responses" and "-pro" in self.model

    def wait_for(self, work: Future[Any]) -> None:
        """Wait until the work is done, or the request is abandoned."""
        while not work.done() and not self.is_given_up:
            wait([work], timeout=0.1)
