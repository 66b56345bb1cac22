"""One vendor's part of an order: its attempts, each reserved before it is sent and settled after."""

import time
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from audit.jsonl import timestamp
from delegate.config import VENDORS
from delegate.costs import without_snapshot_date
from delegate.keys import VARIABLES
from delegate.ledger import UNSETTLED, Row, new_id
from delegate.messages import NotSent
from delegate.order import Order
from delegate.results import Result, save_answer
from delegate.retry import retry_after
from delegate.vendors.outcome import NOT_BILLED, Failure, Outcome, Request
from delegate.vendors.transport import exchange, load_sender


class Call:
    def __init__(self, order: Order, vendor: str) -> None:
        self._order, self._desk, self._say = order, order.desk, order.desk.say
        self._key = order.desk.keys.require(vendor)
        self._send = load_sender(vendor)
        self._model = order.models[vendor]
        self.result = Result(vendor=vendor, model=self._model, notices=order.warnings(self._model))
        self.alerts: list[str] = []

    def reservation(self, deadline: float) -> Row:
        """The ledger's row for the next attempt, as it will stand if we never hear back."""
        ends = datetime.now(UTC) + timedelta(seconds=deadline - time.monotonic() + 1)
        return {
            "id": new_id(),
            "timestamp": timestamp(),
            "vendor": self.result.vendor,
            "model": self._model,
            "status": UNSETTLED,
            "outcome": "sent",
            "deadline": f"{ends:%Y-%m-%dT%H:%M:%SZ}",
            **asdict(NOT_BILLED),
            **self._desk.costs.ledger_fields(self._order.worst_case_usd(self._model)),
        }

    def run(self, reserved: Row, deadline: float) -> None:
        failures: list[Failure] = []
        while (outcome := self._attempt(reserved, deadline)).failure:
            assert outcome.failure
            known = self._desk.config["routes"]["models"].get(self._model)
            successor, wait = known["successor"] if known else "", self._desk.config["retry_wait_seconds"]
            retry = retry_after(outcome.failure, failures, self._model, successor=successor, wait_seconds=wait)
            failures.append(outcome.failure)
            self.result.error_kind, self.result.error = outcome.failure, self._explain(outcome.failure, outcome.detail)
            if retry is None or time.monotonic() + retry.wait_seconds >= deadline:
                return
            time.sleep(retry.wait_seconds)
            notice = self._say(f"after_{outcome.failure}", model=self._model, next=retry.model, seconds=f"{wait:g}")
            self._model = retry.model
            try:
                reserved = self.reservation(deadline)
                self._desk.ledger.reserve([reserved], past_the_limit="budget" in self._order.consents)
            except NotSent as refusal:
                self.result.error += f"\n{refusal}"
                return
            self.result.notices += [
                notice,
                *(w for w in self._order.warnings(retry.model) if w not in self.result.notices),
            ]

    def _attempt(self, reserved: Row, deadline: float) -> Outcome:
        def note_vendors_id(response_id: str) -> None:
            reserved["response_id"] = self._desk.keys.redact(str(response_id))[:100]
            with suppress(NotSent):  # the reservation is there, and the answer is still worth collecting
                self._desk.ledger.update(reserved)

        url, packet = self._desk.config["endpoints"][self.result.vendor], self._order.packet(self._model)
        request = Request(self._model, packet, self._key, url, self._order.max_output_tokens, deadline, note_vendors_id)
        outcome = exchange(self._send, request, self._desk.keys)
        row = self._settlement(reserved, outcome)
        self._add_to_result(row, outcome)
        try:
            self.alerts += self._desk.ledger.close(row)
        except NotSent:
            self.result.notices.append(self._say("unsettled", id=row["id"], krw=Decimal(reserved["cost_krw"])))
        return outcome

    def _settlement(self, reserved: Row, outcome: Outcome) -> Row:
        costs = self._desk.costs
        row = reserved | {
            "model": without_snapshot_date(outcome.model) or self._model,
            "outcome": outcome.failure or "ok",
        }
        if outcome.usage is None:
            return row
        usd = costs.usd(outcome.usage, outcome.model, self._model, service_tier=outcome.service_tier)
        del row["deadline"]
        return row | {"status": "settled", **asdict(outcome.usage), **costs.ledger_fields(usd)}

    def _add_to_result(self, row: Row, outcome: Outcome) -> None:
        result = self.result
        result.id, result.model = row["id"], row["model"]
        result.input_tokens += row["input_tokens"]
        result.output_tokens += row["output_tokens"]
        result.cost_usd += Decimal(row["cost_usd"])
        result.cost_krw += Decimal(row["cost_krw"])
        if row["status"] == UNSETTLED:
            result.notices.append(self._say("unsettled", id=row["id"], krw=Decimal(row["cost_krw"])))
        if not outcome.failure:
            result.status, result.text, result.error, result.error_kind = "ok", outcome.text, None, None
            result.notices += [self._say("truncated")] * outcome.is_truncated
            try:
                save_answer(self._desk.vault, result)
            except OSError as error:
                result.notices.append(self._say("unsaved", path=self._desk.vault.results, reason=error.strerror))

    def _explain(self, failure: Failure, detail: str) -> str:
        (other_vendor,) = set(VENDORS) - {self.result.vendor}
        return self._say(
            failure,
            detail=f" ({detail})" if detail else "",
            model=self._model,
            path=self._desk.vault.keys,
            variable=VARIABLES[self.result.vendor][0],
            other=self._order.command_for(other_vendor),
        )
