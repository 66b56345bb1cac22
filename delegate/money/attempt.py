"""A row of the ledger. docs/logs.md describes each field."""

import os
from datetime import datetime
from decimal import Decimal

from msgspec import Struct, structs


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
    status: str = "settled"
    outcome: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cost_usd: Decimal = Decimal(0)
    usd_krw: Decimal = Decimal(0)
    response_id: str = ""

    def as_row(self) -> dict[str, object]:
        """Money is written as text, since a JSON number would come back as a float."""
        fields = structs.asdict(self).items()
        return {name: f"{value:f}" if isinstance(value, Decimal) else value for name, value in fields if value != ""}


def new_id() -> str:
    return f"{datetime.now().astimezone():%Y%m%d-%H%M%S}-{os.urandom(3).hex()}"
