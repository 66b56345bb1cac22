"""From `--vendor` and `--model` to the model that each vendor is sent."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from common.errors import unknown
from delegate import messages
from delegate.errors import NotSent
from delegate.language import Speaker
from delegate.providers import BUILT_IN, MODEL_ID, guess_vendor

if TYPE_CHECKING:
    from delegate.config import Routes


def choose_models(vendor: str | None, models: Sequence[str], routes: Routes, say: Speaker) -> dict[str, str]:
    """By vendor. The vendor defaults to the model's, and a model that belongs to none goes where `--vendor` says."""
    vendors = vendors_named(vendor, routes, say)
    chosen: dict[str, str] = {}
    for typed in models:
        owner, model = _identify(typed.strip(), vendors, routes)
        vendors = vendors or (owner,)
        if owner not in vendors or owner in chosen or not MODEL_ID.fullmatch(model):
            raise NotSent(say(messages.WRONG_MODEL, model=typed, vendor=", ".join(vendors)))
        chosen[owner] = model
    return {name: chosen.get(name, routes["vendors"][name]["default"]) for name in vendors or ("gpt",)}


def vendors_named(option: str | None, routes: Routes, say: Speaker) -> tuple[str, ...]:
    if option is None:
        return ()
    if built_ins := built_ins_named(option):
        return built_ins
    if vendor := _vendor_called(option.strip().lower(), routes):
        return (vendor,)
    raise NotSent(say.translated(f"--vendor: {unknown('vendor', option, [*routes['vendors'], 'both'])}"))


def built_ins_named(option: str | None) -> tuple[str, ...]:
    word = (option or "").strip().lower()
    return tuple(name for name in BUILT_IN if word in (name, "both"))


def _vendor_called(word: str, routes: Routes) -> str:
    vendors = routes["vendors"]
    if word in vendors:
        return word
    return next((name for name, vendor in vendors.items() if word in map(str.lower, vendor["names"])), "")


def _identify(typed: str, vendors: Sequence[str], routes: Routes) -> tuple[str, str]:
    """The vendor and ID of a model given by its ID, by a word such as `mini` or `미니`, or by its vendor's name."""
    spelt = typed.lower().removeprefix("models/")
    words = {spelt, "-".join(routes["words"].get(part, part) for part in spelt.split())}
    for name, model in routes["models"].items():
        fits = not vendors or model["vendor"] in vendors
        if fits and words & {name.lower(), *model["variants"], *model["names"]}:
            return model["vendor"], name
    vendor = _vendor_called(spelt, routes)
    if vendors and vendors[0] not in BUILT_IN and vendor != vendors[0]:
        return vendors[0], typed  # it may serve anyone's models, and their IDs can have capitals
    if vendor:
        return vendor, routes["vendors"][vendor]["default"]
    owners = (model["vendor"] for name, model in routes["models"].items() if name.lower() == spelt)
    if owner := next(owners, guess_vendor(spelt)):
        return owner, spelt
    return vendors[0] if vendors else "gpt", typed
