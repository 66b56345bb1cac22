"""Run a delegation: call every model at once, and record each call as soon as it ends."""

import signal
import time
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from threading import Event

from common.i18n import tr
from delegate import messages
from delegate.account import Account
from delegate.background import in_background
from delegate.mission.consents import check_consents
from delegate.mission.delegation import Delegation
from delegate.money.attempt import Attempt, new_id
from delegate.money.budget import Spending
from delegate.sending.model_call import ModelCall
from delegate.sending.report import summary_lines
from delegate.session import announce
from delegate.vault.answers import ComparisonSlot, Result, whole_text_file

_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]


@dataclass(frozen=True)
class Delivery:
    results: list[Result]
    alerts: list[str]
    spending: Spending | None

    def as_json(self) -> dict[str, object]:
        month = self.spending.as_json() if self.spending else None
        return {"results": [result.as_json() for result in self.results], "alerts": self.alerts, "month": month}


def dispatch(delegation: Delegation, on_wait: Callable[[float], None]) -> Delivery:
    """Send the delegation and return its results. `on_wait` gets the elapsed seconds, about once a second."""
    account = delegation.account
    delegation.check_content()
    for recipient in delegation.threads:
        account.keys.require(recipient.vendor)  # before the user is asked to consent to a call that cannot be made
    check_consents(delegation)
    interrupt = Event()
    calls = _calls(delegation, interrupt)
    started = time.monotonic()
    deadline = started + delegation.timeout_seconds
    reservations = [call.reservation(deadline) for call in calls]
    with _signals_setting(interrupt):
        account.ledger.reserve(reservations, past_the_limit="budget" in delegation.agreement)
        running = [
            in_background(partial(_run, call, reserved, deadline, account))
            for call, reserved in zip(calls, reservations, strict=True)
        ]
        while wait(running, timeout=1).not_done:
            on_wait(time.monotonic() - started)
    spending = account.spending_so_far()  # read once, with no reservation of ours still in it
    for call in calls:
        _announce(call, spending, account)
    alerts = [alert for call in calls for alert in call.alerts]
    return Delivery([call.result for call in calls], alerts, spending)


def _calls(delegation: Delegation, interrupt: Event) -> list[ModelCall]:
    shared_id, size = new_id(), len(delegation.threads)
    return [
        ModelCall(
            delegation, recipient, ComparisonSlot(id=shared_id, position=n, size=size) if size > 1 else None, interrupt
        )
        for n, recipient in enumerate(delegation.threads)
    ]


def _run(call: ModelCall, reserved: Attempt, deadline: float, account: Account) -> None:
    result = call.result
    if skipped := account.ledger.skipped_lines:
        result.notices.append(tr(messages.SKIPPED_LINES, count=skipped, path=account.ledger.path))
    try:
        call.run(reserved, deadline)
    except Exception as error:  # the other answers are still to be delivered
        call.abandon(reserved, error)


def _announce(call: ModelCall, spending: Spending | None, account: Account) -> None:
    result = call.result
    announce(
        {
            "id": result.id,
            "lines": [*summary_lines(result, spending, account), *call.alerts],
            "is_answered": result.status == "ok",
            "language": account.config["language"],
            "whole_text": whole_text_file(account.vault, result),
        }
    )


@contextmanager
def _signals_setting(interrupt: Event) -> Iterator[None]:
    """Turn signals into `interrupt`, so that the call is still cancelled, logged and shown. `nohup` is respected."""
    heeded = [number for number in _SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    handlers = {number: signal.signal(number, lambda *_: interrupt.set()) for number in heeded}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
