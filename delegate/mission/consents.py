"""Check that the user has given each consent that a delegation needs."""

from __future__ import annotations

from typing import TYPE_CHECKING

from common.i18n import N_, tr
from delegate import messages
from delegate.amounts import amount
from delegate.environment import with_sandbox_advice
from delegate.errors import NeedsConsent
from delegate.mission.delegation import Delegation
from delegate.session import current_session, leave_objections

if TYPE_CHECKING:
    from delegate.session import Agreement, Consent, Objection, Objections

_ESTIMATE_LEEWAY = 1.1  # Claude may reword its digest between the question and the call
_HOW_TO_AGREE = {
    "secrets": N_("Remove it, or add --confirm secrets to send only the ones listed."),
    "parallel": N_("To agree, add --confirm parallel."),
}


def check_consents(delegation: Delegation) -> None:
    """Raise NeedsConsent with every missing consent at once, so that the user is asked only once."""
    agreement = delegation.agreement
    objections = _objections(delegation)
    missing = [
        f"{objection['text']} {tr(_HOW_TO_AGREE[consent])}"
        for consent, objection in objections.items()
        if not is_covered(consent, objection, agreement)
    ]
    if "budget" not in agreement and (over_budget := delegation.account.ledger.objection_to(delegation.worst_case_krw)):
        missing.append(over_budget)
    if not missing:
        return
    if delegation.was_not_asked:
        missing.append(with_sandbox_advice(tr(messages.NOT_ASKED)))
    leave_objections(objections)
    raise NeedsConsent("\n".join(missing))


def is_covered(consent: Consent, objection: Objection, agreement: Agreement) -> bool:
    if consent not in agreement:
        return False
    if told := agreement[consent]:
        return set(objection["names"]) <= set(told["names"]) and objection["krw"] <= told["krw"] * _ESTIMATE_LEEWAY
    # In a terminal the user chose the files. In a session Claude did, and the question named none.
    return consent != "secrets" or not current_session()


def _objections(delegation: Delegation) -> Objections:
    objections: Objections = {}
    if exposures := delegation.exposures:
        text = tr(
            "This would send what looks like a password or key off this machine: {places}.",
            places=", ".join(exposures.values()),
        )
        objections["secrets"] = {"text": text, "names": list(exposures), "krw": 0}
    if len(delegation.threads) > 1:
        names, krw = list(map(str, delegation.threads)), delegation.worst_case_krw
        text = tr(
            "This goes to {count} models at once ({models}), for at most {krw} won in total.",
            models=", ".join(names),
            count=len(names),
            krw=amount(krw),
        )
        objections["parallel"] = {"text": text, "names": names, "krw": float(krw)}
    return objections
