"""What a protocol's module is asked to send."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from threading import Event
from time import monotonic
from typing import Any

from delegate.providers import Provider
from delegate.turns import Effort, Turn


@dataclass(frozen=True)
class VendorRequest:
    provider: Provider
    model: str
    turns: Sequence[Turn] = field(repr=False)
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
        """OpenAI's `-pro` models think for longer than a connection lasts."""
        return self.provider.is_openai and self.provider.protocol == "responses" and "-pro" in self.model

    def wait_for(self, work: Future[Any]) -> None:
        """Until it is done, or the request is given up."""
        while not work.done() and not self.is_given_up:
            wait([work], timeout=0.1)
