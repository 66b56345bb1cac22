"""What a protocol's module is asked to send."""

from base64 import b64encode
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from threading import Event
from time import monotonic
from typing import Any, Literal

from msgspec import Struct

from delegate.sending.providers.provider import MediaKind, Provider

Effort = Literal["low", "medium", "high"]


class Media(Struct, frozen=True):
    """An image or a PDF."""

    name: str
    media_type: str
    data: bytes
    pages: int = 0
    text: str = ""  # a PDF's, to check and to count; the provider gets the file itself

    @property
    def kind(self) -> MediaKind:
        return "image" if self.media_type.startswith("image/") else "pdf"

    @property
    def data_url(self) -> str:
        return f"data:{self.media_type};base64,{b64encode(self.data).decode()}"


class Turn(Struct, frozen=True):
    """One message of a thread: a mission, or the answer to it."""

    role: Literal["user", "assistant"]
    text: str
    media: tuple[Media, ...] = ()


@dataclass(frozen=True)
class Request:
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
