"""Define the messages of a thread, independently of any SDK."""

from base64 import b64encode
from typing import Literal

from msgspec import Struct

from delegate.providers import MediaKind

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


class ThreadMessage(Struct, frozen=True):
    """One message of a thread: a mission, or the answer to it."""

    role: Literal["user", "assistant"]
    text: str
    media: tuple[Media, ...] = ()
