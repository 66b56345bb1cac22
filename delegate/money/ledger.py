"""Write a ledger row when a request is reserved, and another when it is settled. An attempt's last row counts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from decimal import Decimal
from io import BytesIO
from itertools import chain
from operator import attrgetter
from threading import RLock
from typing import Any

from filelock import FileLock
from msgspec.json import Decoder

from common.errors import system_reason
from common.files import reading
from common.i18n import tr
from common.jsonl import append_line, append_row, timestamp
from common.row_batches import BLANK, json_batches_in
from delegate import messages
from delegate.amounts import amount
from delegate.environment import with_sandbox_advice
from delegate.errors import NeedsConsent, NotSent
from delegate.labels import label
from delegate.money.attempt import Attempt, Charge
from delegate.money.budget import Spending, alerts_due, month_bounds, this_month
from delegate.vault.layout import Vault, prepare_folder

FORMAT_VERSION = 1

_DECODER = Decoder(Charge)
_LOCK_SECONDS = 30
_WIDE_QUOTE = b'\0"\0'  # as UTF-16 and UTF-32 write it, and no crash does
_TABLE_RULE = "|---|---|---|--:|--:|--:|--:|---|"


class Ledger:
    """The ledger file. It remembers how far it has read, so that a call reads a long ledger only once."""

    def __init__(self, vault: Vault, limit_krw: Decimal) -> None:
        self.path = str(vault.ledger)
        self.skipped_lines = 0
        self._vault = vault
        self._limit_krw = limit_krw
        self._offset = self._skipped_before_offset = 0
        self._charges: dict[str, Charge] = {}
        self._alerts: set[tuple[str, Decimal, int]] = set()
        self._turn = RLock()  # for the threads of one call; the file lock is for other processes

    def reserve(self, attempts: Sequence[Attempt], *, past_the_limit: bool) -> None:
        """Reserve all the attempts or none, under one lock, so that parallel calls cannot exceed the limit together."""
        with self._locked():
            if not past_the_limit and (objection := self.objection_to(total_krw(attempts))):
                raise NeedsConsent(objection)
            for attempt in attempts:
                self._append(attempt.as_row())

    def objection_to(self, krw: Decimal) -> str:
        """Return why spending this much more needs the user's consent, or "" if it does not."""
        spending = self.spending(this_month())
        if spending.has_room_for(krw):
            return ""
        return tr(
            "With {spent} won used this month, this call (at most {krw} won) could exceed the limit of {limit} "
            "won. To go ahead, add --confirm budget.",
            spent=amount(spending.spent_krw),
            krw=amount(krw),
            limit=amount(self._limit_krw),
        )

    def update(self, attempt: Attempt) -> None:
        with self._locked():
            self._append(attempt.as_row())

    def close(self, attempt: Attempt) -> list[str]:
        """Record how an attempt ended, and return the budget alerts that it triggers."""
        with self._locked():
            self._append(attempt.as_row())
            with suppress(OSError):  # the table only repeats the ledger
                self._append_to_table(attempt)
            return self._give_alerts()

    def spending(self, month: str) -> Spending:
        charges = self._charges_in(month)
        return Spending(month, len(charges), total_krw(charges), self._limit_krw)

    def attempts(self) -> list[Attempt]:
        """Return every attempt in full, from all months."""
        with self._caught_up():
            lines = BytesIO(self._lines_from(0))
            rows = chain.from_iterable(json_batches_in(lines, Decoder(Attempt, strict=False).decode))
            return list({row.id: row for row in rows if type(row) is Attempt and row.id in self._charges}.values())

    def _charges_in(self, month: str) -> list[Charge]:
        start, end = month_bounds(month)
        with self._caught_up():
            return [charge for charge in self._charges.values() if start <= charge.timestamp < end]

    def _give_alerts(self) -> list[str]:
        """Record and return the alerts that are due.

        A running request usually costs far less than reserved, so is skipped.
        """
        month, now = this_month(), timestamp()
        spent = total_krw(charge for charge in self._charges_in(month) if not charge.is_in_flight(now))
        given = [percent for when, limit, percent in self._alerts if (when, limit) == (month, self._limit_krw)]
        due = alerts_due(spent, self._limit_krw, given)
        for percent in due:
            self._append({"timestamp": now, "alert": percent, "month": month, "limit_krw": str(self._limit_krw)})
        return [
            tr(
                "🔔 This month's spending has reached {threshold}% of the limit ({spent} of {limit} won).",
                threshold=percent,
                spent=amount(spent),
                limit=amount(self._limit_krw),
            )
            for percent in due
        ]

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with self._caught_up():  # most of the reading is done before others have to wait
            prepare_folder(self._vault.ledger.parent)
            with FileLock(f"{self.path}.lock", timeout=_LOCK_SECONDS):
                yield

    @contextmanager
    def _caught_up(self) -> Iterator[None]:
        """Read any new rows before the block. Spending fails closed: any error with the file stops the call."""
        try:
            with self._turn:
                self._read_new_rows()
                yield
        except OSError as error:  # filelock's Timeout is one
            refusal = tr(
                "No call was made: the ledger {path} is not usable ({reason}). Make it a regular, writable file.",
                path=self.path,
                reason=system_reason(error),
            )
            raise NotSent(with_sandbox_advice(refusal)) from None

    def _read_new_rows(self) -> None:
        """Read the new rows. An unfinished last line may still be in progress, so it is read again next time."""
        whole_lines, line_end, unfinished = self._lines_from(self._offset).rpartition(b"\n")
        self._skipped_before_offset += self._take_rows(whole_lines)
        self._offset += len(whole_lines) + len(line_end)
        self.skipped_lines = self._skipped_before_offset + self._take_rows(unfinished)

    def _lines_from(self, offset: int) -> bytes:
        """Return the file from an offset, with each CR replaced by LF so that offsets stay valid."""
        try:
            with reading(self.path) as file:
                file.seek(offset)
                return file.read().replace(b"\r", b"\n")
        except FileNotFoundError:
            return b""

    def _take_rows(self, lines: bytes) -> int:
        """Load rows, and return how many lines were unusable."""
        if _WIDE_QUOTE in lines:
            raise NotSent(tr(messages.GARBLED_LEDGER, path=self.path))
        taken = skipped = garbled = 0
        for row in chain.from_iterable(json_batches_in(BytesIO(lines), _DECODER.decode)):
            if type(row) is Charge and row.cost_krw.is_finite():
                self._charges[row.id] = row
                taken += 1
            elif row is not BLANK and not self._take_alert(row):
                skipped += 1
                garbled += row is None
        unread = max(garbled, lines.count(b'"cost_krw"') - taken) if skipped else 0  # one line may contain them all
        if unread > max(len(self._charges), 2):  # a crash tears a line; a new encoding garbles them all
            raise NotSent(tr(messages.GARBLED_LEDGER, path=self.path))
        return skipped

    def _take_alert(self, row: Any) -> bool:
        with suppress(LookupError, TypeError, ArithmeticError):
            self._alerts.add((row["month"], Decimal(row["limit_krw"]), row["alert"]))
            return True
        return False

    def _append(self, row: Mapping[str, object]) -> None:
        append_row(self.path, {"v": FORMAT_VERSION, **row}, durable=True)

    def _append_to_table(self, attempt: Attempt) -> None:
        outcome = label(attempt.outcome)
        cells = (
            f"{datetime.fromisoformat(attempt.timestamp).astimezone():%Y-%m-%d %H:%M:%S}",
            *(attempt.id, attempt.model, f"{attempt.input_tokens:,}", f"{attempt.output_tokens:,}"),
            *(f"{attempt.cost_usd:.6f}", amount(attempt.cost_krw)),
            outcome if attempt.status == "settled" else f"{outcome} ({label(attempt.status)})",
        )
        columns = tr("| Time | ID | Model | Tokens in | Tokens out | USD | KRW | Outcome |")
        head = "" if self._vault.ledger_table.exists() else f"{columns}\n{_TABLE_RULE}\n"
        append_line(str(self._vault.ledger_table), f"{head}| {' | '.join(cells)} |")


def total_krw(charges: Iterable[Charge]) -> Decimal:
    return sum(map(attrgetter("cost_krw"), charges), Decimal(0))
