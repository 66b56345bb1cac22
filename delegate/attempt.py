"""A row of the ledger. docs/logs.md describes each field."""

import os
from datetime import datetime
from decimal import Decimal
from typing import Literal

from msgspec import Struct, structs


class Attempt(Struct, kw_only=True, gc=False):
    """One request to a vendor. While it is unsettled, its costs are the reserved ones."""

    id: str
    timestamp: str
    vendor: str = ""
    model: str = ""
    status: Literal["settled", "unsettled"]
    outcome: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cost_usd: Decimal = Decimal(0)
    cost_krw: Decimal
    usd_krw: Decimal = Decimal(0)
    deadline: str = ""
    response_id: str = ""

    def is_in_flight(self, now: str) -> bool:
        return self.outcome == "sent" and self.deadline > now

    def as_row(self) -> dict[str, object]:
        """Money is written as text, since a JSON number would come back as a float."""
        fields = structs.asdict(self).items()
        return {name: f"{value:f}" if isinstance(value, Decimal) else value for name, value in fields if value != ""}


def new_id() -> str:
    return f"{datetime.now().astimezone():%Y%m%d-%H%M%S}-{os.urandom(3).hex()}"
