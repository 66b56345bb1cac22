"""The config keys that the guard owns, and the values they take."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator

from claude_code.names import EFFORTS, INHERIT, MODELS, family
from common.errors import unknown
from resolver.profiles import PROFILES

_TRUE, _FALSE = ("true", "yes", "on", "1"), ("false", "no", "off", "0")


def one_of(kind: str, value: object, choices: tuple[str, ...]) -> str:
    """The choice that a value spells, without regard to case or padding."""
    word = _word(value)
    if word not in choices:
        raise ValueError(unknown(kind, str(value), choices))
    return word


def parse_model(value: object) -> str:
    return family(str(value)) if _is_model(value) else one_of("model", value, (*MODELS, INHERIT))


def parse_ceiling(value: object) -> str:
    return family(str(value)) if _is_model(value) else one_of("model", value, MODELS)


def parse_effort(value: object) -> str:
    return one_of("effort", value, EFFORTS)


def parse_profile(value: object) -> str:
    return "high" if _word(value) == "max" else one_of("profile", value, PROFILES)


def parse_switch(value: object) -> bool:
    if _word(value) not in _TRUE + _FALSE:
        raise ValueError(unknown("value", str(value), ("true", "false")))
    return _word(value) in _TRUE


def _word(value: object) -> str:
    return str(value).strip().lower()


def _is_model(value: object) -> bool:
    return isinstance(value, str) and bool(family(value))


Switch = Annotated[bool, BeforeValidator(parse_switch)]


class Cell(BaseModel):
    model: Annotated[str, BeforeValidator(parse_model)] = ""
    effort: Annotated[str, BeforeValidator(parse_effort)] = ""


class Llm(BaseModel):
    profile: Annotated[str, BeforeValidator(parse_profile)] = "medium"
    performance_tier: Annotated[str, BeforeValidator(parse_profile)] = "medium"
    ceiling: Annotated[str, BeforeValidator(parse_ceiling)] = ""
    mode: Annotated[str, BeforeValidator(_word)] = ""
    team_mode: Annotated[str, BeforeValidator(_word)] = ""


class Switches(BaseModel):
    enabled: Switch = False
    inject: Switch = False
    advise: Switch = True
