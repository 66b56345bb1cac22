"""Carrying out an order: every vendor at once, each recorded as soon as it ends."""

import time
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from delegate.announcements import announce
from delegate.attempt import Attempt
from delegate.budget import Spending, this_month
from delegate.call import Call
from delegate.desk import Desk
from delegate.messages import NotSent
from delegate.order import Order
from delegate.providers.transport import in_background
from delegate.report import summary_lines
from delegate.results import Result


@dataclass(frozen=True)
class Delivery:
    results: list[Result]
    alerts: list[str]
    spending: Spending | None


def dispatch(order: Order, on_wait: Callable[[float], None]) -> Delivery:
    """`on_wait` is told how many seconds have passed, about once a second."""
    desk = order.desk
    order.check_packets()
    for vendor in order.models:
        desk.keys.require(vendor)  # before the person is asked to consent to a call that cannot be made
    order.check_consents()
    calls = [Call(order, vendor) for vendor in order.models]
    started = time.monotonic()
    deadline = started + order.timeout_seconds
    reservations = [call.reservation(deadline) for call in calls]
    desk.ledger.reserve(reservations, past_the_limit="budget" in order.consents)

    def tell_the_hook(call: Call) -> None:
        lines = [*summary_lines(call.result, spending_so_far(desk), desk), *call.alerts]
        announce(call.result.id, lines, is_answered=call.result.status == "ok", language=desk.say.language)

    def run(call: Call, reserved: Attempt) -> None:
        if skipped := desk.ledger.skipped_lines:
            call.result.notices.append(desk.say("skipped_lines", count=skipped, path=desk.ledger.path))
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
    return Delivery([call.result for call in calls], [a for call in calls for a in call.alerts], spending_so_far(desk))


def spending_so_far(desk: Desk) -> Spending | None:
    """An answer that is paid for gets printed even if the ledger has just become unreadable."""
    try:
        return desk.ledger.spending(this_month())
    except NotSent:
        return None
