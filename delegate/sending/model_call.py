"""Call one model of a delegation. Each attempt is reserved before it is sent, and settled afterwards."""

import time
from contextlib import suppress
from dataclasses import asdict
from datetime import datetime
from threading import Event

from msgspec.structs import replace

from audit.pricing.price_list import Rates
from common.errors import system_reason
from common.i18n import N_, tr
from common.jsonl import timestamp
from delegate import messages
from delegate.amounts import amount
from delegate.environment import with_sandbox_advice
from delegate.errors import NotSent
from delegate.labels import label
from delegate.mission.delegation import Delegation
from delegate.mission.threads import keep_mission
from delegate.money.attempt import Attempt, Failure, new_id
from delegate.money.costs import cost_usd, without_snapshot_date
from delegate.money.tokens import NOT_BILLED
from delegate.providers import BUILT_IN, Recipient
from delegate.sending.protocols.outcome import Outcome, was_read_in_part
from delegate.sending.protocols.request import VendorRequest
from delegate.sending.protocols.transport import exchange, load_protocol
from delegate.sending.retry import EXPLANATIONS, Retry, retry_after
from delegate.vault.answers import ComparisonSlot, SavedAnswer, save_answer


class ModelCall:
    def __init__(
        self, delegation: Delegation, recipient: Recipient, comparison: ComparisonSlot | None, interrupt: Event
    ) -> None:
        self._delegation = delegation
        self._account = account = delegation.account
        self._first_asked = recipient
        self._thread = delegation.threads[recipient]
        self._provider = account.providers[recipient.vendor]
        self._key = account.keys.require(recipient.vendor)
        self._protocol = load_protocol(self._provider.protocol)
        self._model = recipient.model
        self._interrupt = interrupt
        self.alerts: list[str] = []
        self.result = SavedAnswer(
            vendor=recipient.vendor,
            model=self._model,
            notices=delegation.warnings(self._thread, recipient),
            project=account.project_name,
            project_path=account.project_path,
            follows=self._thread.last_id,
            comparison=comparison,
        )

    @property
    def _recipient(self) -> Recipient:
        """Return the current recipient, since a retry can change the model."""
        return Recipient(self._provider.name, self._model)

    def reservation(self, deadline: float) -> Attempt:
        """Return the next attempt, as it will stay in the ledger if no response arrives."""
        usd = self._delegation.worst_case_usd(self._thread, self._recipient)
        usd_krw = self._account.costs.usd_krw
        return Attempt(
            id=new_id(),
            timestamp=timestamp(),
            vendor=self._provider.name,
            model=self._model,
            project=self._account.project_name,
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
            known = self._account.known_model(self._provider.name, self._model)
            successor = known["successor"] if known else ""
            wait_seconds = self._account.config["retry_wait_seconds"]
            retry = retry_after(failure, failures, self._model, successor=successor, wait_seconds=wait_seconds)
            failures.append(failure)
            if not retry or not (again := self._prepare(retry, failure, deadline)):
                return
            reserved = again

    def abandon(self, reserved: Attempt, error: BaseException) -> None:
        """Record that an internal error ended the call. Its reservation stays in the ledger."""
        result = self.result
        if result.status != "ok":
            result.id = result.id or reserved.id
            result.cost_usd = result.cost_usd or reserved.cost_usd
            result.cost_krw = result.cost_krw or reserved.cost_krw
            result.error_kind = type(error).__name__
            result.error = tr(
                "Stopped by an internal error ({kind}). A request that was already sent stays unsettled. See "
                "`delegate usage`.",
                kind=result.error_kind,
            )

    def _prepare(self, retry: Retry, failure: Failure, deadline: float) -> Attempt | None:
        """Wait for a retry and reserve it. If it cannot be made, put the reason in the result and return None."""
        if time.monotonic() + retry.wait_seconds >= deadline:
            self.result.notices.append(tr("Not retried, because --timeout left no time."))
            return None
        if self._interrupt.wait(retry.wait_seconds):
            return None
        notice = tr(retry.notice, model=self._model, next=retry.model, seconds=f"{retry.wait_seconds:g}")
        self._model = retry.model
        reserved = self.reservation(deadline)
        try:
            self._account.ledger.reserve([reserved], past_the_limit="budget" in self._delegation.agreement)
        except NotSent as refusal:
            cause = label(failure)
            self.result.error = tr(
                "The first attempt failed ({failure}), and the retry on {model} was not sent. {reason}",
                failure=cause,
                model=retry.model,
                reason=refusal,
            )
            return None
        warnings = self._delegation.warnings(self._thread, self._recipient)
        self.result.notices = list(dict.fromkeys((*self.result.notices, notice, *warnings)))
        return reserved

    def _attempt(self, reserved: Attempt, deadline: float) -> Failure | None:
        def note_vendors_id(response_id: str) -> None:
            reserved.response_id = self._account.keys.redact(str(response_id))[:100]
            with suppress(NotSent):  # the reservation is there, and the answer is still worth collecting
                self._account.ledger.update(reserved)

        request = VendorRequest(
            provider=self._provider,
            model=self._model,
            turns=self._delegation.turns(self._thread, self._model),
            key=self._key,
            max_output_tokens=self._delegation.max_output_tokens,
            effort=self._delegation.effort,
            deadline=deadline,
            interrupt=self._interrupt,
            on_queued=note_vendors_id,
        )
        outcome = exchange(self._protocol, request, self._account.keys.redact)
        ended = self._settlement(reserved, outcome)
        self._add_to_result(ended, outcome)
        self._add_notices(ended, outcome, request)
        if not outcome.failure:
            self._save(request)
        try:
            self.alerts += self._account.ledger.close(ended)
        except NotSent:
            self.result.notices.append(tr(messages.UNSETTLED, id=reserved.id, krw=amount(reserved.cost_krw)))
        return outcome.failure

    def _settlement(self, reserved: Attempt, outcome: Outcome) -> Attempt:
        model = without_snapshot_date(outcome.model) or self._model
        ended = replace(reserved, model=model, outcome=outcome.failure or "ok", deadline="")
        usage, usd = outcome.counted_usage, outcome.stated_usd
        if usd is None:
            if usage is None and not self._provider.is_free:
                return ended
            usd = cost_usd(usage or NOT_BILLED, self._rates(reserved, outcome))
        counts = asdict(usage or NOT_BILLED)
        return replace(ended, status="settled", cost_usd=usd, cost_krw=usd * ended.usd_krw, **counts)

    def _rates(self, attempt: Attempt, outcome: Outcome) -> Rates | None:
        started, models = datetime.fromisoformat(attempt.timestamp), (outcome.model, self._model)
        return self._account.rates(self._provider.name, *models, moment=started, service_tier=outcome.service_tier)

    def _add_to_result(self, ended: Attempt, outcome: Outcome) -> None:
        result = self.result
        result.id = ended.id
        result.timestamp = ended.timestamp
        result.model = ended.model
        result.requested_model = self._model
        result.input_tokens += ended.input_tokens
        result.output_tokens += ended.output_tokens
        result.cost_usd += ended.cost_usd
        result.cost_krw += ended.cost_krw
        result.status = "error" if outcome.failure else "ok"
        result.text = outcome.text
        result.error_kind = outcome.failure
        result.error = outcome.failure and self._explain(outcome.failure, outcome.detail)
        if (ended.status, ended.outcome) != ("settled", "no_connection"):
            result.files = self._delegation.file_names(self._thread)

    def _add_notices(self, ended: Attempt, outcome: Outcome, request: VendorRequest) -> None:
        notices = self.result.notices
        if ended.cost_usd and outcome.stated_usd is None and not self._rates(ended, outcome):
            notices.append(tr(messages.UNPRICED, model=self._model, path=self._account.vault.prices))
        if ended.status == "unsettled":
            notices.append(tr(messages.UNSETTLED, id=ended.id, krw=amount(ended.cost_krw)))
        if outcome.is_truncated:
            notices.append(tr("The answer was cut short. If its length was the cause, raise --max-output-tokens."))
        if outcome.text and was_read_in_part(request.turns, ended.input_tokens):
            notices.append(
                tr(
                    "The prompt seems to have been cut short: the server counted only {tokens} tokens of it. Raise "
                    "the server's context length, or send less.",
                    tokens=f"{ended.input_tokens:,}",
                )
            )

    def _save(self, request: VendorRequest) -> None:
        vault = self._account.vault
        try:
            save_answer(vault, self.result)
            if self._account.config["keep_missions"]:
                keep_mission(vault, self.result.id, request.turns[-1])
        except OSError as error:
            self.result.notices.append(tr(messages.UNSAVED, path=vault.root, reason=system_reason(error)))

    def _explain(self, failure: Failure, detail: str) -> str:
        variables = self._provider.key_variables
        needs_key = failure == "key_refused" and not variables
        explanation = tr(
            N_(
                "Stopped: the server needs a key{detail}. Set a variable name in "
                "delegate.providers.{vendor}.key, and put the key in {path}."
            )
            if needs_key
            else EXPLANATIONS[failure],
            detail=f" ({detail})" if detail else "",
            model=self._model,
            vendor=self._provider.name,
            path=self._account.vault.keys,
            variable=variables[0] if variables else "",
            setting="delegate.endpoints" if self._provider.name in BUILT_IN else "delegate.providers",
            resend=self._account.keys.redact(self._resend()),
        )
        is_blocked = failure in ("no_connection", "forbidden")
        return with_sandbox_advice(explanation) if is_blocked else explanation

    def _resend(self) -> str:
        """Return advice on resending.

        GPT and Gemini can replace each other; another provider's mission may be private.
        """
        vendor, delegation = self._provider.name, self._delegation
        others = BUILT_IN.keys() - {recipient.vendor for recipient in delegation.threads}
        if vendor in BUILT_IN and others and not self._thread.turns:
            return tr(
                "To send it to the other vendor: {command}", command=delegation.command_for(Recipient(others.pop(), ""))
            )
        return tr("To send it again to this vendor only: {command}", command=delegation.command_for(self._first_asked))
