"""Define providers, and the two that are built in. The user's config can add others."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

ProtocolName = Literal["responses", "chat", "gemini"]
MediaKind = Literal["image", "pdf"]

MODEL_ID = re.compile(r"[A-Za-z0-9@/][A-Za-z0-9._:/@-]{0,199}")


@dataclass(frozen=True)
class Provider:
    name: str
    protocol: ProtocolName
    url: str
    key_variables: list[str]  # the first that is set counts; none for a server that needs no key
    takes: list[MediaKind]
    is_free: bool = False

    @property
    def is_openai(self) -> bool:
        """Return whether this is OpenAI itself, which gets options that other servers of its protocols may reject."""
        return self.name == "gpt" or self.url.startswith(BUILT_IN["gpt"].url)


class Recipient(NamedTuple):
    """A model at a provider."""

    vendor: str
    model: str

    def __str__(self) -> str:
        return self.model if self.model.lower().startswith(self.vendor) else f"{self.model} ({self.vendor})"


BUILT_IN = {
    "gpt": Provider("gpt", "responses", "https://api.openai.com/v1", ["OPENAI_API_KEY"], ["image", "pdf"]),
    "gemini": Provider(
        "gemini",
        "gemini",
        "https://generativelanguage.googleapis.com/",
        ["GEMINI_API_KEY", "GOOGLE_API_KEY"],
        ["image", "pdf"],
    ),
}


def guess_vendor(model: str) -> str:
    """Return the built-in provider whose model this looks like, or ""."""
    if model.startswith(("gemini", "gemma")):
        return "gemini"
    is_o_series = model[:1] == "o" and model[1:2].isdigit()
    return "gpt" if is_o_series or model.startswith(("gpt", "chatgpt", "codex")) else ""
