"""Format stored codes and long lists for the user."""

from collections.abc import Sequence

from common.i18n import N_, tr

LABELS = {
    # The ledger's outcomes and statuses
    "sent": N_("sent"),
    "settled": N_("settled"),
    "ok": N_("succeeded"),
    "error": N_("failed"),
    "unsettled": N_("unsettled"),
    "settled_by_hand": N_("settled by hand"),
    "key_refused": N_("key refused"),
    "forbidden": N_("access denied"),
    "residency": N_("wrong data region"),
    "rate_limit": N_("rate limited"),
    "quota": N_("quota used up"),
    "free_tier": N_("free quota used up"),
    "not_found": N_("model not found"),
    "bad_request": N_("bad request"),
    "too_large": N_("request too large"),
    "server": N_("server error"),
    "timeout": N_("timed out"),
    "interrupted": N_("interrupted"),
    "no_connection": N_("connection failed"),
    "malformed": N_("invalid response"),
    "empty": N_("empty answer"),
    "refusal": N_("answer declined"),
    "token_cap": N_("out of output tokens"),
    "reasoning_deadline": N_("out of reasoning time"),
    "unfinished": N_("unfinished answer"),
    # The kinds of credential
    "private key": N_("private key"),
    "API key": N_("API key"),
    "access token": N_("access token"),
    "password in a URL": N_("password in a URL"),
    "password or secret": N_("password or secret"),
}


def label(code: str) -> str:
    """Return the label of a code in the user's language, or the code itself if it has none."""
    return tr(LABELS[code]) if code in LABELS else code


def short_list(items: Sequence[str], most: int) -> str:
    """Join the first `most` items, and say how many are left."""
    rest = [tr("and {count} more", count=len(items) - most)] if len(items) > most else []
    return ", ".join((*items[:most], *rest))
