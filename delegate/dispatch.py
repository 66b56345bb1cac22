"""Carrying out a delegation: every vendor at once, each recorded as soon as it ends."""

import time
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from delegate import messages
from delegate.account import Account
from delegate.answers import Result
from delegate.attempt import Attempt
from delegate.budget import Spending, this_month
from delegate.call import Call
from delegate.delegation import Delegation
from delegate.errors import NotSent
from delegate.providers.transport import in_background
from delegate.report import summary_lines
from delegate.session import announce


@dataclass(frozen=True)
class Delivery:
    results: list[Result]
    alerts: list[str]
    spending: Spending | None


def dispatch(delegation: Delegation, on_wait: Callable[[float], None]) -> Delivery:
    """`on_wait` is told how many seconds have passed, about once a second."""
    account = delegation.account
    delegation.check_packets()
    for vendor in delegation.models:
        account.keys.require(vendor)  # before the person is asked to consent to a call that cannot be made
    delegation.check_consents()
    calls = [Call(delegation, vendor) for vendor in delegation.models]
    started = time.monotonic()
    deadline = started + delegation.timeout_seconds
    reservations = [call.reservation(deadline) for call in calls]
    account.ledger.reserve(reservations, past_the_limit="budget" in delegation.consents)

    def tell_the_hook(call: Call) -> None:
        lines = [*summary_lines(call.result, spending_so_far(account), account), *call.alerts]
        announce(
            {
                "id": call.result.id,
                "lines": lines,
                "is_answered": call.result.status == "ok",
                "language": account.say.language,
                "whole_text": "",
            }
        )

    def run(call: Call, reserved: Attempt) -> None:
        if skipped := account.ledger.skipped_lines:
            call.result.notices.append(account.say(messages.SKIPPED_LINES, count=skipped, path=account.ledger.path))
        call.run(reserved, deadline)
        tell_the_hook(call)

    running = [in_background(partial(run, *pair)) for pair in zip(calls, reservations, strict=True)]
    with suppress(KeyboardInterrupt):  # an answer that has come is still delivered
        while wait(running, timeout=1).not_done:
            on_wait(time.monotonic() - started)
    for call, reserved, future in zip(calls, reservations, running, strict=True):
        if not future.done() or future.exception():
            call.abandon(reserved, type(future.exception()).__name__ if future.done() else "interrupted")
            tell_the_hook(call)
    return Delivery(
        [call.result for call in calls], [a for call in calls for a in call.alerts], spending_so_far(account)
    )


def spending_so_far(account: Account) -> Spending | None:
    """An answer that is paid for gets printed even if the ledger has just become unreadable."""
    try:
        return account.ledger.spending(this_month())
    except NotSent:
        return None
