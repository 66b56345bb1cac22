"""Define a row of the ledger. docs/reference/files.md describes each field."""

import os
from datetime import datetime
from decimal import Decimal
from typing import Literal

from msgspec import Struct, structs

Failure = Literal[
    "key_refused",
    "forbidden",
    "residency",
    "rate_limit",
    "quota",
    "free_tier",
    "not_found",
    "bad_request",
    "too_large",
    "server",
    "timeout",
    "interrupted",
    "no_connection",
    "malformed",
    "empty",
    "refusal",
    "token_cap",
    "reasoning_deadline",
    "unfinished",
]
Status = Literal["settled", "unsettled"]
Ending = Literal["sent", "ok", "settled_by_hand", Failure]


class Charge(Struct, kw_only=True, gc=False):
    """The part of a row that the budget needs. Decoding no more than this keeps a long ledger quick."""

    id: str
    timestamp: str
    cost_krw: Decimal  # the reserved cost, until it is settled
    deadline: str = ""  # while the request is out

    def is_in_flight(self, now: str) -> bool:
        return self.deadline > now


class Attempt(Charge, kw_only=True):
    """One request to a vendor."""

    vendor: str = ""
    model: str = ""
    project: str = ""
    status: Status = "settled"
    outcome: Ending | Literal[""] = ""
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cost_usd: Decimal = Decimal(0)
    usd_krw: Decimal = Decimal(0)
    response_id: str = ""

    def as_row(self) -> dict[str, object]:
        """Return the ledger row. Money is written as text, since a JSON number would be read back as a float."""
        fields = structs.asdict(self).items()
        return {name: f"{value:f}" if isinstance(value, Decimal) else value for name, value in fields if value != ""}


def new_id() -> str:
    return f"{datetime.now().astimezone():%Y%m%d-%H%M%S}-{os.urandom(3).hex()}"
