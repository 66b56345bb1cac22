"""Correct a cost that the ledger only estimated."""

from contextlib import suppress
from datetime import datetime
from decimal import Decimal

from msgspec.structs import replace

from common.i18n import tr
from delegate.account import Account
from delegate.amounts import amount
from delegate.errors import NotSent
from delegate.money.attempt import Attempt
from delegate.money.costs import HIGH_DEFAULT, cost_usd
from delegate.money.tokens import TokenUsage
from delegate.vault.answers import load_answer, save_answer


def settle(account: Account, call_id: str, krw: Decimal | None) -> list[str]:
    """Settle a call, and return the messages for the user. With no amount, its tokens are priced again."""
    attempt = next((attempt for attempt in account.ledger.attempts() if attempt.id == call_id), None)
    if not attempt or not _is_guessed(attempt):
        raise NotSent(
            tr(
                "{id} is not an unsettled call, or one charged at the default price. `delegate usage` lists the "
                "unsettled calls.",
                id=call_id,
            )
        )
    usd_krw = attempt.usd_krw or account.costs.usd_krw
    if krw is None:
        rates = account.rates(attempt.vendor, attempt.model, moment=datetime.fromisoformat(attempt.timestamp))
        if attempt.status == "unsettled" or not rates:
            raise NotSent(
                tr(
                    "The token count or price of {id} is unknown. Pass the amount that the vendor billed as --krw N.",
                    id=call_id,
                )
            )
        usd = cost_usd(_usage(attempt), rates)
        krw = usd * usd_krw
    else:
        usd = round(krw / usd_krw, 6)
    settled = replace(attempt, status="settled", outcome="settled_by_hand", cost_krw=krw, cost_usd=usd, deadline="")
    alerts = account.ledger.close(settled)
    if answer := load_answer(account.vault, call_id):
        answer.cost_usd += usd - attempt.cost_usd
        answer.cost_krw += krw - attempt.cost_krw
        with suppress(OSError):  # the ledger is the record
            save_answer(account.vault, answer)
    return [tr("Settled {id} at {krw} won.", id=call_id, krw=amount(krw)), *alerts]


def _is_guessed(attempt: Attempt) -> bool:
    """Return whether the cost is still the reservation, or the default price for a model that had none."""
    if attempt.status == "unsettled":
        return True
    return attempt.outcome != "settled_by_hand" and 0 < attempt.cost_usd == cost_usd(_usage(attempt), HIGH_DEFAULT)


def _usage(attempt: Attempt) -> TokenUsage:
    return TokenUsage(
        attempt.input_tokens, attempt.output_tokens, attempt.cache_read_tokens, attempt.cache_write_tokens
    )
