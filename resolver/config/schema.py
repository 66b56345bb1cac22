"""The config keys that the guard owns, and the values they take."""

import re
from datetime import date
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
    """`inherit` sets no effort, and hides the one in a lower layer's cell."""
    if _word(value) == INHERIT:
        return ""
    return one_of("effort", value, EFFORTS)


def parse_profile(value: object) -> str:
    return "high" if _word(value) == "max" else one_of("profile", value, PROFILES)


def parse_switch(value: object) -> bool:
    if _word(value) not in _TRUE + _FALSE:
        raise ValueError(unknown("value", str(value), ("true", "false")))
    return _word(value) in _TRUE


def parse_day(value: object) -> str:
    try:
        return date.fromisoformat(_word(value)).isoformat()
    except ValueError:
        raise ValueError(f"{_quoted(value)} is not a date. Write it as year-month-day, such as 2027-01-31.") from None


def parse_dollars(value: object) -> float:
    return _number(_word(value).removeprefix("$"), "an amount in dollars, such as 5 or 0.50")


def parse_count(value: object) -> int:
    count = _number(_word(value), "a whole number, such as 60")
    if not count.is_integer():
        raise ValueError(f"{_quoted(value)} is not a whole number. Round it.")
    return int(count)


def parse_percent(value: object) -> float:
    percent = _number(_word(value).removesuffix("%"), "a percentage, such as 70")
    if 0 < percent < 1 or percent > 100:  # 0.7 may well mean 70
        raise ValueError(f"{_quoted(value)} is out of range. Write a percentage from 1 to 100, such as 70.")
    return percent


def _number(text: str, wanted: str) -> float:
    """A figure that is not negative. `1,000` is plain; `1,5` could be either, and is refused."""
    if not re.fullmatch(r"(\d{0,12}|[1-9]\d{0,2}(,\d{3}){1,3})(\.\d+)?(?<=\d)(e-\d+)?", text.strip()):
        raise ValueError(f"{_quoted(text)} cannot be a limit. Write {wanted}, or remove the limit.")
    return float(text.replace(",", ""))


def _quoted(value: object) -> str:
    return repr(str(value)[:60])


def _word(value: object) -> str:
    return str(value).strip().lower()


def _is_model(value: object) -> bool:
    return isinstance(value, str) and bool(family(value))


Switch = Annotated[bool, BeforeValidator(parse_switch)]
Dollars = Annotated[float, BeforeValidator(parse_dollars)]
Percent = Annotated[float, BeforeValidator(parse_percent)]


class Cell(BaseModel):
    model: Annotated[str, BeforeValidator(parse_model)] = ""
    effort: Annotated[str, BeforeValidator(parse_effort)] = ""
    until: Annotated[str, BeforeValidator(parse_day)] = ""
    reason: Annotated[str, BeforeValidator(str)] = ""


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
    status_line: Switch = True


class AgentLimits(BaseModel):
    run_usd: Dollars | None = None


class Limits(AgentLimits):
    session_usd: Dollars | None = None
    day_usd: Dollars | None = None
    session_agents: Annotated[int, BeforeValidator(parse_count)] | None = None


class PlanLimits(BaseModel):
    economy_at: Percent | None = None
    ask_at: Percent | None = None
