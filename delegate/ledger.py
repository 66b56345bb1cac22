"""The ledger: a row when a request is reserved, and one when it is settled. An attempt's last row stands."""

import os
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from decimal import Decimal
from typing import Any

import orjson
from filelock import FileLock

from audit.jsonl import append_line, append_row, timestamp
from delegate.budget import Spending, alerts_due, month_bounds, this_month
from delegate.messages import Messages, NeedsConsent, NotSent, amount
from delegate.vault import Vault, prepare_folder
from resolver.files import reading

FORMAT_VERSION = 1
UNSETTLED = "unsettled"

Row = dict[str, Any]

_LOCK_SECONDS = 30
_TABLE_HEAD = "| Time | ID | Model | Tokens in | Tokens out | USD | KRW | Outcome |\n|---|---|---|--:|--:|--:|--:|---|"


def new_id() -> str:
    return f"{datetime.now().astimezone():%Y%m%d-%H%M%S}-{os.urandom(3).hex()}"


class Ledger:
    """Remembers how far it has read, so that a call reads a long ledger only once."""

    def __init__(self, vault: Vault, limit_krw: Decimal, say: Messages) -> None:
        self.path = str(vault.ledger)
        self.skipped_lines = 0
        self._vault = vault
        self._limit_krw = limit_krw
        self._say = say
        self._offset = 0
        self._attempts: dict[str, tuple[str, Decimal]] = {}  # ID to time and won
        self._unsettled: dict[str, Row] = {}
        self._alerts: set[tuple[str, Decimal, int]] = set()

    def reserve(self, rows: Sequence[Row], *, past_the_limit: bool) -> None:
        """All or none, under one lock, so that calls in parallel cannot overshoot together."""
        with self._locked():
            krw = sum((Decimal(row["cost_krw"]) for row in rows), Decimal(0))
            if not past_the_limit and (objection := self.objection_to(krw)):
                raise NeedsConsent(objection)
            for row in rows:
                self._append(row)

    def objection_to(self, krw: Decimal) -> str:
        """Why that much more needs the person's consent, or ""."""
        spending = self.spending(this_month())
        if spending.has_room_for(krw):
            return ""
        return self._say("confirm_budget", spent=spending.spent_krw, krw=krw, limit=self._limit_krw)

    def update(self, row: Row) -> None:
        with self._locked():
            self._append(row)

    def close(self, row: Row) -> list[str]:
        """Write how an attempt ended. Returns the budget alerts that it sets off."""
        with self._locked():
            self._append(row)
            with suppress(OSError):  # the table only repeats the ledger
                self._append_to_table(row)
            self._catch_up()
            return self._give_alerts()

    def spending(self, month: str) -> Spending:
        with self._reading():
            return self._spending(month)

    def unsettled(self) -> dict[str, Row]:
        with self._reading():
            return dict(self._unsettled)

    def attempts(self, month: str) -> list[Row]:
        start, end = month_bounds(month)
        with self._reading():
            rows = {row["id"]: row for row, _ in self._rows(0) if isinstance(row, dict) and _is_attempt(row)}
        return [row for row in rows.values() if start <= row["timestamp"] < end]

    def _spending(self, month: str) -> Spending:
        start, end = month_bounds(month)
        amounts = [krw for time, krw in self._attempts.values() if start <= time < end]
        return Spending(month, len(amounts), sum(amounts, Decimal(0)), self._limit_krw)

    def _give_alerts(self) -> list[str]:
        """A request still in flight will mostly cost far less than its reservation, so it sets off no alert."""
        month, now = this_month(), timestamp()
        in_flight = (row for row in self._unsettled.values() if row["outcome"] == "sent" and row["deadline"] > now)
        spent = self._spending(month).spent_krw - sum(Decimal(row["cost_krw"]) for row in in_flight)
        given = [percent for when, limit, percent in self._alerts if (when, limit) == (month, self._limit_krw)]
        due = alerts_due(spent, self._limit_krw, given)
        for percent in due:
            self._append({"timestamp": now, "alert": percent, "month": month, "limit_krw": str(self._limit_krw)})
        return [self._say("budget_alert", threshold=percent, spent=spent, limit=self._limit_krw) for percent in due]

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with self._failing_closed():
            prepare_folder(self._vault.ledger.parent)
            with FileLock(f"{self.path}.lock", timeout=_LOCK_SECONDS):
                self._catch_up()
                yield

    @contextmanager
    def _reading(self) -> Iterator[None]:
        with self._failing_closed():
            self._catch_up()
            yield

    @contextmanager
    def _failing_closed(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:  # filelock's Timeout is one
            raise NotSent(self._say("no_ledger", path=self.path, reason=error.strerror or error)) from None

    def _catch_up(self) -> None:
        garbled = 0
        for row, self._offset in self._rows(self._offset):  # noqa: B020
            try:
                self._take(row)
            except (LookupError, TypeError, ArithmeticError):
                self.skipped_lines += 1
                garbled += row is None
        if garbled > max(len(self._attempts), 2):  # a crash tears a line; a new encoding garbles them all
            raise NotSent(self._say("garbled_ledger", path=self.path))

    def _take(self, row: Row) -> None:
        if "alert" in row:
            self._alerts.add((row["month"], Decimal(row["limit_krw"]), row["alert"]))
        elif not _is_attempt(row):
            raise TypeError
        else:
            self._attempts[row["id"]] = (row["timestamp"], Decimal(str(row["cost_krw"])))
            if row["status"] == UNSETTLED:
                self._unsettled[row["id"]] = row
            elif row["id"] in self._unsettled:
                del self._unsettled[row["id"]]

    def _rows(self, offset: int) -> Iterator[tuple[Any, int]]:
        """Each row from that offset on, None for a line that is not JSON, with the offset after it."""
        with suppress(FileNotFoundError), reading(self.path) as file:
            file.seek(offset)
            for line in file:
                offset += len(line)
                try:
                    yield orjson.loads(line.removeprefix(BOM_UTF8)), offset
                except orjson.JSONDecodeError:
                    if line.strip():
                        yield None, offset

    def _append(self, row: Row) -> None:
        append_row(self.path, {"v": FORMAT_VERSION, **row}, durable=True)

    def _append_to_table(self, row: Row) -> None:
        outcome = f"{row['outcome']} ({UNSETTLED})" if row["status"] == UNSETTLED else row["outcome"]
        time = f"{datetime.fromisoformat(row['timestamp']).astimezone():%Y-%m-%d %H:%M:%S}"
        tokens = (f"{row[name]:,}" for name in ("input_tokens", "output_tokens"))
        cells = (
            time,
            row["id"],
            row["model"],
            *tokens,
            f"{Decimal(row['cost_usd']):.6f}",
            amount(Decimal(row["cost_krw"])),
        )
        head = "" if self._vault.ledger_table.exists() else f"{_TABLE_HEAD}\n"
        append_line(str(self._vault.ledger_table), f"{head}| {' | '.join((*cells, outcome))} |")


def _is_attempt(row: Row) -> bool:
    return "status" in row and "cost_krw" in row and "id" in row and isinstance(row.get("timestamp"), str)
