"""Read the user's own prices: `{model: {input, output}}` in USD per million tokens."""

import json
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, model_validator

from common.errors import UserError, located, nearest
from common.files import read_bytes
from common.i18n import Translatable
from resolver.config.validation import explain_error

_Rate = Annotated[float, Field(ge=0, le=1_000_000)]
_EXAMPLE = '{"gpt-5.5": {"input": 5, "output": 30}}'


class _Price(BaseModel):
    model_config = ConfigDict(extra="forbid")

    input: _Rate
    output: _Rate
    cache_read: _Rate | None = None
    cache_write: _Rate | None = None
    cache_write_1h: _Rate | None = None

    @model_validator(mode="before")
    @classmethod
    def _drop_notes(cls, entry: Any) -> Any:
        """A key that is nothing like a rate's name is the user's own note. A near miss stays, to be refused."""
        if not isinstance(entry, dict):
            return entry
        return {key: value for key, value in entry.items() if nearest(key, cls.model_fields)}


def read_price_file(path: str) -> dict[str, dict[str, float]]:
    try:
        content = read_bytes(path)
        data = json.loads(content if content.strip() else b"{}", object_hook=_tidy_keys)
        prices = TypeAdapter(dict[str, _Price]).validate_python(data)
    except json.JSONDecodeError as error:
        reason = Translatable("is not valid JSON ({reason}).", reason=error.msg)
        raise _format_error(f"{path}:{error.lineno}", reason) from error
    except ValidationError as error:
        key = ".".join(map(str, error.errors()[0]["loc"]))
        raise _format_error(path, located(key or Translatable("the file"), explain_error(error))) from error
    except (ValueError, RecursionError) as error:
        raise UserError(located(path, Translatable("is not JSON in UTF-8. Save it as UTF-8."))) from error
    return {model: price.model_dump(exclude_none=True) for model, price in prices.items()}


def _format_error(place: str, reason: str) -> UserError:
    return UserError(located(place, Translatable("{reason} Write it as {example}", reason=reason, example=_EXAMPLE)))


def _tidy_keys(mapping: dict[str, Any]) -> dict[str, Any]:
    """`v` is the format's version, and a key that starts with `_` is a comment."""
    tidy = {key.strip().lower(): value for key, value in mapping.items() if value is not None}
    return {key: value for key, value in tidy.items() if key not in ("", "v") and not key.startswith("_")}
