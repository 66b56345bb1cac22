"""Define the keys of the config's `delegate` section, and their values."""

import os
import re
from collections.abc import Callable
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, HttpUrl

from audit.pricing.own_prices import DEFAULT_VAULT
from common.errors import unknown
from common.i18n import Translatable
from delegate.amounts import plain_amount
from delegate.providers import BUILT_IN, MediaKind, ProtocolName
from resolver.config.schema import Switch

Language = Literal["ko", "en"]
LANGUAGES = get_args(Language)


def _choice(kind: str, literal: object) -> Callable[[object], str]:
    choices = get_args(literal)

    def chosen(value: object) -> str:
        if (word := str(value).strip().lower()) not in choices:
            raise ValueError(unknown(kind, str(value), choices))
        return word

    return chosen


def _absolute(folder: str) -> str:
    if not os.path.isabs(os.path.expanduser(folder)):
        raise ValueError(
            Translatable("must be an absolute path or start with ~, so that every project shares one budget.")
        )
    return folder


def _plausible_rate(rate: Decimal) -> Decimal:
    """Reject a rate like `1.400`, which would make calls look 1,000 times cheaper.

    Other low rates may be other currencies.
    """
    if 1 < rate < 2:
        raise ValueError(Translatable("is too low for won per dollar. Write it with no separator, such as 1400."))
    return rate


def _variable_name(name: str) -> str:
    """Validate a variable's name. The error does not quote the value, which may be the key itself."""
    if not re.fullmatch(r"[A-Za-z]\w{0,63}", name, re.ASCII) or re.search(r"[A-Za-z0-9]{20}", name):
        raise ValueError(
            Translatable("must name a variable, such as DEEPSEEK_API_KEY. Put the key itself in the vault.")
        )
    return name.upper()


_Amount = Annotated[Decimal, BeforeValidator(plain_amount), Field(ge=0, le=10**12)]
_AS_LIST = BeforeValidator(lambda value: value if isinstance(value, list) else [value])
_Words = Annotated[list[str], _AS_LIST]
_Kinds = Annotated[list[Annotated[MediaKind, BeforeValidator(_choice("value", MediaKind))]], _AS_LIST]


class _Keys(BaseModel):
    """A set of keys. Each has a default, since it is validated alone, and a docstring that editors show."""

    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True, use_attribute_docstrings=True)


class ProjectSection(_Keys):
    enabled: Switch = True
    """Whether `delegate` may send anything. The one key that a project may set."""


class DelegateSettings(ProjectSection):
    language: Annotated[Language, BeforeValidator(_choice("language", Language))] = "ko"
    """The language of answers and of messages."""
    vault: Annotated[str, AfterValidator(_absolute)] = DEFAULT_VAULT
    """The folder for the keys, the ledger and the answers."""
    keys_from_environment: Switch = False
    """Whether a key that the vault lacks may come from an environment variable."""
    keep_missions: Switch = False
    """Whether missions are saved, so that a follow-up carries the whole thread."""
    monthly_limit_krw: _Amount = Decimal(50_000)
    """The budget for a calendar month, in won."""
    usd_krw: Annotated[_Amount, AfterValidator(_plausible_rate)] = Decimal(1400)
    """The assumed rate, in won to the dollar."""
    alert_krw: _Amount = Decimal(5)
    """A call that costs more won than this is flagged."""
    max_output_tokens: Annotated[int, BeforeValidator(plain_amount), Field(gt=0)] = 16_000
    """The cap on an answer and its reasoning."""
    retry_wait_seconds: Annotated[float, Field(ge=0, le=3600)] = 30
    """How long to wait before the one retry after a rate limit."""


class Endpoints(_Keys):
    gpt: HttpUrl = HttpUrl(BUILT_IN["gpt"].url)
    """A URL that ends in /v1."""
    gemini: HttpUrl = HttpUrl(BUILT_IN["gemini"].url)
    """A URL with no version."""


class Model(_Keys):
    vendor: Annotated[str, AfterValidator(str.lower)] = ""
    """gpt, gemini, or the name of one of your providers."""
    variants: _Words = []
    """Words that pick this model after its vendor's name, as in "GPT mini"."""
    names: _Words = []
    """Words that pick this model by themselves."""
    retires: date | None = None
    """The day on which the vendor shuts it down."""
    successor: str = ""
    """The model to try once if this one is not found."""


class OwnProvider(_Keys):
    protocol: Annotated[ProtocolName, BeforeValidator(_choice("protocol", ProtocolName))] = "chat"
    """The API that it speaks."""
    url: HttpUrl | None = None
    """Its address: with /v1 for chat and responses, with no version for gemini. Required."""
    key: Annotated[str, AfterValidator(_variable_name)] = ""
    """The name of the variable that contains its key, in the vault's _secrets/.env."""
    default: str = ""
    """The model to use where none is named. Required."""
    names: _Words = []
    """Other words for it in a request."""
    free: Switch = False
    """Whether its calls are logged at zero."""
    takes: _Kinds | None = None
    """Which of image and pdf it takes. By default both, but under chat only image."""


class Section(DelegateSettings):
    """The whole section, as an editor should check it."""

    endpoints: Endpoints = Endpoints()
    """Gateways that stand in for GPT's and Gemini's own addresses."""
    models: dict[str, Model] = {}
    """Models to add to the routes, or to change, by their IDs."""
    providers: dict[str, OwnProvider] = {}
    """Providers beside GPT and Gemini, by the name that --vendor takes."""
