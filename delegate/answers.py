"""What came of a mission to one vendor, and the saved answers, which keep any from being paid for twice."""

from decimal import Decimal
from typing import Any

from pydantic import BaseModel

from common import files
from delegate.budget import as_number
from delegate.language import rounded
from delegate.vault import Vault, prepare_folder


class Result(BaseModel):
    """Tokens and costs are those of all its attempts together."""

    v: int = 1
    id: str = ""
    vendor: str
    model: str
    status: str = "error"
    text: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: Decimal = Decimal(0)
    cost_krw: Decimal = Decimal(0)
    notices: list[str] = []
    error: str | None = None
    error_kind: str | None = None

    def as_json(self) -> dict[str, Any]:
        money = {"cost_usd": as_number(self.cost_usd), "cost_krw": as_number(rounded(self.cost_krw))}
        return self.model_dump(exclude={"v"}) | money


def save_answer(vault: Vault, result: Result) -> None:
    prepare_folder(vault.results)
    files.replace(str(vault.results / f"{result.id}.json"), result.model_dump_json(indent=2).encode(), 0o600)


def load_answer(vault: Vault, answer_id: str) -> Result | None:
    """The last one for an empty ID."""
    saved = [path for path in vault.results.glob("*.json") if answer_id in ("", path.stem)]
    for path in sorted(saved, key=lambda path: path.stat().st_mtime_ns, reverse=True):
        try:
            return Result.model_validate_json(path.read_bytes())
        except ValueError:  # a vault that we adopted may hold other files
            continue
    return None
