"""Define the config keys that the guard owns, and their values."""

import re
from datetime import UTC, date, datetime
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field, WithJsonSchema

from claude_code.names import EFFORTS, INHERIT, MODELS, family
from common.errors import unknown
from common.i18n import Translatable
from resolver.profiles import PROFILES

_TRUE, _FALSE = ("true", "yes", "on", "1"), ("false", "no", "off", "0")
_ENDINGS = ("worse", "dearer", "stopped", "adopted")
_MOST_PINGS = 50  # by then they have cost as much as writing the cache again, on any model
_FEWEST_TOKENS = 10_000


def one_of(kind: str, value: object, choices: tuple[str, ...]) -> str:
    """Return the choice that a value spells, without regard to case or padding."""
    word = _word(value)
    if word not in choices:
        raise ValueError(unknown(kind, str(value), choices))
    return word


def parse_model(value: object) -> str:
    return family(str(value)) if _is_model(value) else one_of("model", value, (*MODELS, INHERIT))


def parse_family(value: object) -> str:
    return family(str(value)) if _is_model(value) else one_of("model", value, MODELS)


def parse_effort(value: object) -> str:
    """Parse an effort. `inherit` sets none, and hides the one in a lower layer's cell."""
    if _word(value) == INHERIT:
        return ""
    return one_of("effort", value, EFFORTS)


def parse_profile(value: object) -> str:
    return "high" if _word(value) == "max" else one_of("profile", value, PROFILES)


def parse_ending(value: object) -> str:
    return one_of("ending", value, _ENDINGS)


def parse_switch(value: object) -> bool:
    if _word(value) not in _TRUE + _FALSE:
        raise ValueError(unknown("value", str(value), ("true", "false")))
    return _word(value) in _TRUE


def parse_day(value: object) -> str:
    try:
        return date.fromisoformat(_word(value)).isoformat()
    except ValueError:
        raise ValueError(
            Translatable("{value} is not a date. Write it as year-month-day, such as 2027-01-31.", value=_quoted(value))
        ) from None


def parse_moment(value: object) -> str:
    """Parse a time. As in YAML, one with no zone is in UTC, so that it means the same to a whole team."""
    try:
        moment = datetime.fromisoformat(str(value).strip().upper())
        return f"{moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
    except (ValueError, OverflowError):
        raise ValueError(
            Translatable("{value} is not a time. Write it like 2027-01-31T09:00:00Z.", value=_quoted(value))
        ) from None


def parse_dollars(value: object) -> float:
    return _number(_word(value).removeprefix("$"), Translatable("an amount in dollars, such as 5 or 0.50"))


def parse_count(value: object) -> int:
    count = _number(_word(value), Translatable("a whole number, such as 60"))
    if not count.is_integer():
        raise ValueError(Translatable("{value} is not a whole number. Round it.", value=_quoted(value)))
    return int(count)


def parse_percent(value: object) -> float:
    percent = _number(_word(value).removesuffix("%"), Translatable("a percentage, such as 70"))
    if 0 < percent < 1 or percent > 100:  # 0.7 may well mean 70
        raise ValueError(
            Translatable("{value} is out of range. Write a percentage from 1 to 100, such as 70.", value=_quoted(value))
        )
    return percent


def parse_share(value: object) -> float:
    """Parse a trial's share. It is from 1 to 99, since each arm needs some runs."""
    text = _word(value).removesuffix("%").strip()
    if not re.fullmatch(r"\d{1,2}(\.\d+)?", text) or not 1 <= float(text) <= 99:
        raise ValueError(
            Translatable(
                "{value} cannot be a share. Write a percentage from 1 to 99, such as 50.", value=_quoted(value)
            )
        )
    return float(text)


def parse_pings(value: object) -> int:
    if not re.fullmatch(r"[0-9]{1,2}", _word(value)) or int(_word(value)) > _MOST_PINGS:
        raise ValueError(
            Translatable(
                "{value} is not a number of pings. Write 1 to {most}, or 0 for none.",
                value=_quoted(value),
                most=_MOST_PINGS,
            )
        )
    return int(_word(value))


def parse_tokens(value: object) -> int:
    """Return a context size written as 150000, 150,000 or 150k. A bare 150 is refused, since it may mean 150k."""
    written = re.fullmatch(r"([0-9]{1,9}|[0-9]{1,3}(?:[,_][0-9]{3}){1,2})(k?)", _word(value))
    tokens = int(written[1].replace(",", "")) * (1000 if written[2] else 1) if written else -1
    if tokens and tokens < _FEWEST_TOKENS:
        raise ValueError(
            Translatable(
                "{value} is not a context size. Write {least:,} tokens or more, such as 150000 or 150k, or 0 "
                "for never.",
                value=_quoted(value),
                least=_FEWEST_TOKENS,
            )
        )
    return tokens


def parse_folder(value: object) -> str:
    """Return a path that means the same in every project. It may be for another system, as a managed file's can."""
    path = value.strip() if isinstance(value, str) else ""
    if not re.fullmatch(r"(~?[/\\]|[A-Za-z]:[/\\])[^\0\n]*", path):
        raise ValueError(
            Translatable(
                "{value} is not a folder's full path. Write it like /shared/usage or ~/Drive/usage.",
                value=_quoted(value),
            )
        )
    return path


def parse_label(value: object) -> str:
    if isinstance(value, dict | list) or not str(value).isprintable() or len(str(value)) > 100:
        raise ValueError(
            Translatable("{value} is not a label. Write a short name, such as alice.", value=_quoted(value))
        )
    return str(value).strip()


def _number(text: str, wanted: str) -> float:
    """Parse a number that is not negative. `1,000` is accepted, but `1,5` is ambiguous and is rejected."""
    if not re.fullmatch(r"(\d{0,12}|[1-9]\d{0,2}(,\d{3}){1,3})(\.\d+)?(?<=\d)(e-\d+)?", text.strip()):
        raise ValueError(
            Translatable(
                "{value} cannot be a limit. Write {wanted}, or remove the limit.", value=_quoted(text), wanted=wanted
            )
        )
    return float(text.replace(",", ""))


def _quoted(value: object) -> str:
    return repr(str(value)[:60])


def _word(value: object) -> str:
    return str(value).strip().lower()


def _is_model(value: object) -> bool:
    return isinstance(value, str) and bool(family(value))


def _offering(*choices: str, or_pattern: str = "^$") -> WithJsonSchema:
    """Return the schema for an editor's completions. The pattern allows other valid values, such as an empty key."""
    return WithJsonSchema({"anyOf": [{"enum": list(choices)}, {"type": "string", "pattern": or_pattern}]})


def _figure(kind: str, **bounds: int) -> WithJsonSchema:
    """Return the schema for a number, or text such as `$5`, `1,000` or `70%`."""
    as_text = {"type": "string", "pattern": r"^\$?[\d,.]*%?$"}
    return WithJsonSchema({"anyOf": [{"type": kind, "minimum": 0, **bounds}, as_text]})


_MODEL_ID = r"^$|claude|\[1m\]$"

Switch = Annotated[bool, BeforeValidator(parse_switch)]
ModelName = Annotated[str, BeforeValidator(parse_model), _offering(*MODELS, INHERIT, or_pattern=_MODEL_ID)]
_Family = Annotated[str, BeforeValidator(parse_family), _offering(*MODELS, or_pattern=_MODEL_ID)]
_Effort = Annotated[str, BeforeValidator(parse_effort), _offering(*EFFORTS, INHERIT)]
_Profile = Annotated[str, BeforeValidator(parse_profile), _offering(*PROFILES, or_pattern="^(max)?$")]
_Day = Annotated[str, BeforeValidator(parse_day), WithJsonSchema({"type": "string", "format": "date"})]
_Moment = Annotated[str, BeforeValidator(parse_moment), WithJsonSchema({"type": "string"})]
_Ending = Annotated[str, BeforeValidator(parse_ending), _offering(*_ENDINGS)]
_Text = Annotated[str, BeforeValidator(str)]
_Word = Annotated[str, BeforeValidator(_word)]
_Dollars = Annotated[float, BeforeValidator(parse_dollars), _figure("number")]
_Count = Annotated[int, BeforeValidator(parse_count), _figure("integer")]
_Percent = Annotated[float, BeforeValidator(parse_percent), _figure("number", maximum=100)]
_Share = Annotated[float, BeforeValidator(parse_share), _figure("number", maximum=99)]
_Pings = Annotated[int, BeforeValidator(parse_pings), _figure("integer", maximum=_MOST_PINGS)]
_Tokens = Annotated[
    int,
    BeforeValidator(parse_tokens),
    WithJsonSchema({"anyOf": [{"type": "integer", "minimum": 0}, {"type": "string", "pattern": r"^[\d,_]*[kK]?$"}]}),
]


class Cell(BaseModel):
    """What an agent gets."""

    model: ModelName = Field("", description="`inherit` expects nothing. Without it, the next rule gives the model.")
    effort: _Effort = Field("", description="`inherit` sets none, whatever an earlier file says.")
    until: _Day = Field("", description="The last day on which this rule applies.")
    reason: _Text = Field("", description="Why this rule is here.")


class LlmKeys(BaseModel):
    """The plain keys of `llm`."""

    profile: _Profile = Field("medium", description="The active profile.")
    performance_tier: _Profile = Field("medium", description="MoAI-ADK's older name for `profile`.")
    ceiling: _Family = Field(
        "", description="The most expensive model that any agent may use. The lowest of any layer applies."
    )
    mode: _Word = Field("", description="MoAI-ADK's key. `glm` selects the GLM backend.")
    team_mode: _Word = Field("", description="MoAI-ADK's key. `glm` or `cg` selects the GLM backend.")


class MoaiOverrides(BaseModel):
    """MoAI-ADK's switch for the overrides in its own llm.yaml. Versions without it always apply them."""

    agent_overrides_consume: Switch = True


class Switches(BaseModel):
    """What the guard does besides observing."""

    enabled: Switch = Field(False, description="Refuse a spawn that names the wrong model.")
    inject: Switch = Field(False, description="Fill in a missing model and effort, and enforce the ceiling.")
    advise: Switch = Field(
        True, description="Warn Claude and you when an agent runs on a different model than the policy sets."
    )
    status_line: Switch = Field(True, description="Show the session's agents and their cost in Claude Code.")


class AgentLimits(BaseModel):
    """The limit that can be set for an agent or a glob."""

    run_usd: _Dollars | None = Field(None, description="Dollars for one agent, across its resumes.")


class LimitKeys(AgentLimits):
    """The plain keys of `limits`."""

    session_usd: _Dollars | None = Field(None, description="Dollars for the agents of one session.")
    day_usd: _Dollars | None = Field(None, description="Dollars for the agents of all your sessions in a local day.")
    total_session_usd: _Dollars | None = Field(None, description="Dollars for one session, its agents included.")
    total_day_usd: _Dollars | None = Field(None, description="Dollars for all your sessions and agents in a local day.")
    session_agents: _Count | None = Field(None, description="Agents started in one session.")


class PlanLimits(BaseModel):
    """Percent used of the fullest subscription window."""

    economy_at: _Percent | None = Field(None, description="From here on, new agents resolve under the low profile.")
    ask_at: _Percent | None = Field(None, description="From here on, you are asked before work goes on.")
    wind_down_at: _Percent | None = Field(None, description="From here on, running agents are told to report.")


class Saver(BaseModel):
    """Lowers the cost of long sessions. Each key is off at 0. Only the user's or the managed file turns one on."""

    keep_warm: _Pings = Field(0, description="Refresh the cache just before it expires, up to this often per pause.")
    compact_at: _Tokens = Field(0, description="From this many tokens, compact once you are idle for two minutes.")
    compact_idle_at: _Tokens = Field(0, description="From this many tokens, compact just before the cache expires.")


class Export(BaseModel):
    """Sends each session's usage to a team's folder. Only the user's or the managed file can set it."""

    to: Annotated[str, BeforeValidator(parse_folder)] = Field("", description="The full path of an existing folder.")
    label: Annotated[str, BeforeValidator(parse_label)] = Field(
        "", description="Who you are. Default: your login name."
    )


class TrialKeys(BaseModel):
    """What is tried on a share of an agent's spawns. `model-guard trial start` writes it."""

    model: _Family = Field("", description="The candidate's model. Without it, only the effort differs.")
    effort: _Effort = Field("", description="The candidate's effort. Without it, only the model differs.")
    share: _Share = Field(50, description="The percentage of turns that get the candidate.")
    started: _Moment = Field("", description="When it began. A new time, model or effort makes a new trial.")
    ended: _Ending = Field("", description="Why it ended. Its results can still be seen.")
