"""Choose the models that a mission goes to, from `--vendor` and `--model`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from common.errors import located, unknown
from common.i18n import localize, tr
from delegate.errors import NotSent
from delegate.providers import BUILT_IN, MODEL_ID, Recipient, guess_vendor
from delegate.routing.lines import model_meant

if TYPE_CHECKING:
    from delegate.config import Routes


MOST_COMPARED = 3


def choose_models(vendor: str | None, models: Sequence[str], routes: Routes) -> list[Recipient]:
    """Return the recipients. An unknown model goes to `--vendor`, and a vendor with no model gets its default."""
    vendors = vendors_named(vendor, routes)
    chosen: list[Recipient] = []
    for typed in models:
        owner, model = _identify(typed.strip(), vendors, routes)
        if not owner and not vendors and len(models) > 1:
            raise NotSent(
                tr(
                    "No provider is known for {model}. Pick from `delegate models`, or write it as PROVIDER:ID.",
                    model=typed,
                )
            )
        recipient = Recipient(owner or (*vendors, "gpt")[0], model)
        if (vendors and recipient.vendor not in vendors) or not MODEL_ID.fullmatch(model):
            raise NotSent(
                tr(
                    "The model {model} cannot be used with {vendor}. Pick one from `delegate models`. To compare "
                    "across vendors, remove --vendor.",
                    model=typed,
                    vendor=", ".join(vendors) or recipient.vendor,
                )
            )
        chosen.append(recipient)
    for name in vendors or (() if chosen else ("gpt",)):
        if all(recipient.vendor != name for recipient in chosen):
            chosen.append(Recipient(name, routes["vendors"][name]["default"]))
    if len(set(chosen)) < len(chosen) or len(chosen) > MOST_COMPARED:
        raise NotSent(
            tr(
                "You can compare up to {most} models, all different: {models}. Remove a --model.",
                models=", ".join(map(str, chosen)),
                most=MOST_COMPARED,
            )
        )
    return sorted(chosen, key=lambda recipient: vendors.index(recipient.vendor)) if vendors else chosen


def vendors_named(option: str | None, routes: Routes) -> tuple[str, ...]:
    if option is None:
        return ()
    if built_ins := built_ins_named(option):
        return built_ins
    if vendor := _vendor_called(option.strip().lower(), routes):
        return (vendor,)
    raise NotSent(localize(located("--vendor", unknown("vendor", option, [*routes["vendors"], "both"]))))


def built_ins_named(option: str | None) -> tuple[str, ...]:
    word = (option or "").strip().lower()
    return tuple(name for name in BUILT_IN if word in (name, "both"))


def _vendor_called(word: str, routes: Routes) -> str:
    vendors = routes["vendors"]
    if word in vendors:
        return word
    return next((name for name, vendor in vendors.items() if word in map(str.lower, vendor["names"])), "")


def _identify(typed: str, vendors: Sequence[str], routes: Routes) -> tuple[str, str]:
    """Return the vendor (or "") and model ID for an ID, `PROVIDER:ID`, a word like `mini` or `미니`, or a vendor."""
    prefix, _, rest = typed.partition(":")
    if rest and not vendors and (named := _vendor_called(prefix.lower(), routes)):
        owner, model_id = _identify(rest, [named], routes)
        return named, model_id if owner == named else rest
    spelt = typed.lower().removeprefix("models/")
    words = {spelt, "-".join(routes["words"].get(part, part) for part in spelt.split())}
    for name, model in routes["models"].items():
        fits = not vendors or model["vendor"] in vendors
        if fits and words & {name.lower(), *model["variants"], *model["names"]}:
            return model["vendor"], name if spelt == name.lower() else model_meant(name, spelt, routes)
    vendor = _vendor_called(spelt, routes)
    if vendors and vendors[0] not in BUILT_IN and vendor != vendors[0]:
        return vendors[0], typed  # it may serve anyone's models, and their IDs can have capitals
    if vendor:
        return vendor, routes["vendors"][vendor]["default"]
    owners = (model["vendor"] for name, model in routes["models"].items() if name.lower() == spelt)
    if owner := next(owners, guess_vendor(spelt)):
        return owner, spelt
    return "", typed
