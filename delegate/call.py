"""One vendor's part of a delegation: its attempts, each reserved before it is sent and settled after."""

import time
from contextlib import suppress
from dataclasses import asdict

from msgspec.structs import replace

from common.jsonl import timestamp
from delegate import messages
from delegate.answers import Result, save_answer
from delegate.attempt import Attempt, new_id
from delegate.costs import without_snapshot_date
from delegate.delegation import Delegation
from delegate.errors import NotSent
from delegate.keys import VARIABLES
from delegate.providers.outcome import Failure, Outcome, Request
from delegate.providers.transport import exchange, load_vendor
from delegate.retry import EXPLANATIONS, retry_after
from delegate.schema import VENDORS


class Call:
    def __init__(self, delegation: Delegation, vendor: str) -> None:
        self._delegation, self._account, self._say = delegation, delegation.account, delegation.account.say
        self._key = delegation.account.keys.require(vendor)
        self._vendor = load_vendor(vendor)
        self._model = delegation.models[vendor]
        self.result = Result(vendor=vendor, model=self._model, notices=delegation.warnings(self._model))
        self.alerts: list[str] = []

    def abandon(self, reserved: Attempt, reason: str) -> None:
        """For a call that we stopped waiting for. What it has reserved stays on the ledger."""
        if self.result.status != "ok":
            self.result.id, self.result.error_kind, self.result.error = (
                reserved.id,
                reason,
                self._say(messages.INTERRUPTED),
            )

    def reservation(self, deadline: float) -> Attempt:
        """The next attempt, as it will stand on the ledger if we never hear back."""
        usd, usd_krw = self._delegation.worst_case_usd(self._model), self._account.costs.usd_krw
        return Attempt(
            id=new_id(),
            timestamp=timestamp(),
            vendor=self.result.vendor,
            model=self._model,
            status="unsettled",
            outcome="sent",
            cost_usd=usd,
            cost_krw=usd * usd_krw,
            usd_krw=usd_krw,
            deadline=timestamp(time.time() + deadline - time.monotonic() + 1),
        )

    def run(self, reserved: Attempt, deadline: float) -> None:
        failures: list[Failure] = []
        while failure := self._attempt(reserved, deadline):
            known = self._account.config["routes"]["models"].get(self._model)
            successor, wait = known["successor"] if known else "", self._account.config["retry_wait_seconds"]
            retry = retry_after(failure, failures, self._model, successor=successor, wait_seconds=wait)
            failures.append(failure)
            if retry is None:
                return
            if time.monotonic() + retry.wait_seconds >= deadline:
                self.result.notices.append(self._say(messages.NO_TIME_TO_RETRY))
                return
            time.sleep(retry.wait_seconds)
            notice = self._say(retry.notice, model=self._model, next=retry.model, seconds=f"{wait:g}")
            self._model = retry.model
            reserved = self.reservation(deadline)
            try:
                self._account.ledger.reserve([reserved], past_the_limit="budget" in self._delegation.consents)
            except NotSent as refusal:
                self.result.error = self._say(
                    messages.RETRY_REFUSED, failure=failure, model=retry.model, reason=refusal
                )
                return
            self.result.notices = list(
                dict.fromkeys((*self.result.notices, notice, *self._delegation.warnings(retry.model)))
            )

    def _attempt(self, reserved: Attempt, deadline: float) -> Failure | None:
        def note_vendors_id(response_id: str) -> None:
            reserved.response_id = self._account.keys.redact(str(response_id))[:100]
            with suppress(NotSent):  # the reservation is there, and the answer is still worth collecting
                self._account.ledger.update(reserved)

        url, packet = self._account.config["endpoints"][self.result.vendor], self._delegation.packet(self._model)
        request = Request(
            self._model, packet, self._key, url, self._delegation.max_output_tokens, deadline, note_vendors_id
        )
        outcome = exchange(self._vendor, request, self._account.keys)
        ended = self._settlement(reserved, outcome)
        self._add_to_result(ended, outcome)
        try:
            self.alerts += self._account.ledger.close(ended)
        except NotSent:
            self.result.notices.append(self._say(messages.UNSETTLED, id=reserved.id, krw=reserved.cost_krw))
        return outcome.failure

    def _settlement(self, reserved: Attempt, outcome: Outcome) -> Attempt:
        model = without_snapshot_date(outcome.model) or self._model
        ended = replace(reserved, model=model, outcome=str(outcome.failure or "ok"), deadline="")
        if outcome.usage is None:
            return ended
        usd = self._account.costs.usd(outcome.usage, outcome.model, self._model, service_tier=outcome.service_tier)
        return replace(ended, status="settled", cost_usd=usd, cost_krw=usd * ended.usd_krw, **asdict(outcome.usage))

    def _add_to_result(self, ended: Attempt, outcome: Outcome) -> None:
        result = self.result
        result.id, result.model, result.error_kind = ended.id, ended.model, outcome.failure
        result.error = outcome.failure and self._explain(outcome.failure, outcome.detail)
        result.input_tokens += ended.input_tokens
        result.output_tokens += ended.output_tokens
        result.cost_usd += ended.cost_usd
        result.cost_krw += ended.cost_krw
        if ended.status == "unsettled":
            result.notices.append(self._say(messages.UNSETTLED, id=ended.id, krw=ended.cost_krw))
        if not outcome.failure:
            result.status, result.text = "ok", outcome.text
            if outcome.is_truncated:
                result.notices.append(self._say(messages.TRUNCATED))
            try:
                save_answer(self._account.vault, result)
            except OSError as error:
                result.notices.append(
                    self._say(messages.UNSAVED, path=self._account.vault.results, reason=error.strerror)
                )

    def _explain(self, failure: Failure, detail: str) -> str:
        (other_vendor,) = set(VENDORS) - {self.result.vendor}
        has_other = other_vendor in self._delegation.models  # it has this mission already
        command = self._delegation.command_for(self.result.vendor if has_other else other_vendor)
        return self._say(
            EXPLANATIONS[failure],
            detail=f" ({detail})" if detail else "",
            model=self._model,
            path=self._account.vault.keys,
            variable=VARIABLES[self.result.vendor][0],
            resend=self._say(messages.RESEND_ALONE if has_other else messages.RESEND_TO_OTHER, command=command),
        )
