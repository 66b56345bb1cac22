"""From a prompt to the models that it asks for. Most prompts name no vendor, and cost only a few searches."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from delegate.config import Routes

    class Route(TypedDict):
        vendor: str
        model: str

    class Routing(TypedDict):
        routes: list[Route]
        role: str | None


_EDGE_CHARACTERS = 4000  # a request stands before or after what was pasted


def route(prompt: str, routes: Routes) -> Routing:
    if len(prompt) > 2 * _EDGE_CHARACTERS:
        prompt = f"{prompt[:_EDGE_CHARACTERS]}\n{prompt[-_EDGE_CHARACTERS:]}"
    if not prompt.isascii():
        from unicodedata import normalize

        prompt = normalize("NFKC", prompt)
    prompt = prompt.lower()
    letters = squeeze(prompt)
    if not any(squeeze(name) in letters for name in _all_names(routes)):
        return {"routes": [], "role": None}
    from delegate.routing.requests import find_request

    return find_request(prompt, routes)


def squeeze(text: str) -> str:
    return "".join(text.lower().replace("-", " ").replace("_", " ").split())


def _all_names(routes: Routes) -> list[str]:
    return [
        *(name for vendor in routes["vendors"].values() for name in vendor["names"]),
        *(name for model_id, model in routes["models"].items() for name in (model_id, *model["names"])),
        *routes["outsiders"],
        *routes["second_opinions"],
        *routes["outsourcing"],
        *routes["both"],
    ]
