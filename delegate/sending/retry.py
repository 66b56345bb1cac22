"""Decide when to retry. The SDKs' own retries are off, so these are the only repeated requests."""

from collections.abc import Collection
from dataclasses import dataclass

from common.i18n import N_
from delegate.money.attempt import Failure

FREE_TIER_MODEL = "gemini-3.1-flash-lite"
EXPLANATIONS: dict[Failure, str] = {
    "key_refused": N_(
        "Stopped: the key was refused{detail}. Revoke and reissue it, then put it in {path} as {variable}."
    ),
    "forbidden": N_("Stopped: access was denied{detail}. Check the account's region and its access to the model."),
    "rate_limit": N_("Stopped: rate limited{detail}. Run it again in a few minutes."),
    "quota": N_(
        "Stopped: the quota or credit is used up{detail}. Waiting will not help. Check the account's billing and "
        "limits."
    ),
    "free_tier": N_("Stopped: the free-tier quota is used up{detail}. Turn on billing for the project."),
    "not_found": N_("Stopped: {model} was not found{detail}. Pick another from `delegate models`."),
    "bad_request": N_("Stopped: the request was rejected{detail}. Inspect it with --dry-run and fix it."),
    "server": N_("Stopped: the vendor's server failed{detail}. {resend}"),
    "timeout": N_("Stopped: no answer within the timeout. Raise --timeout. {resend}"),
    "no_connection": N_("Stopped: the connection failed{detail}. Check the network and any proxy. {resend}"),
    "malformed": N_("Stopped: the reply is not a valid API response{detail}. Check {setting} and any proxy. {resend}"),
    "empty": N_("Stopped: the answer was empty. Reword the mission. {resend}"),
    "refusal": N_("Stopped without a retry: the model declined to answer{detail}. Reword the mission."),
    "residency": N_(
        "Stopped: the API address does not match the project's data-residency region{detail}. Put the region's "
        "address in {setting}."
    ),
    "too_large": N_(
        "Stopped: the request is too large for the model or the account{detail}. Waiting will not help. Send "
        "less, or lower --max-output-tokens."
    ),
    "interrupted": N_("Interrupted. A request that was already sent may be billed. See `delegate usage`."),
    "reasoning_deadline": N_(
        "Stopped without a retry: the model ran out of reasoning time before answering. Lower --effort, or split "
        "the mission."
    ),
    "unfinished": N_(
        "Stopped without a retry: the model quit before answering{detail}. Another try may work. {resend}"
    ),
    "token_cap": N_(
        "Stopped without a retry: the model used up its output tokens before answering. Run it again with a "
        "higher --max-output-tokens."
    ),
}


@dataclass(frozen=True)
class Retry:
    model: str
    notice: str
    wait_seconds: float = 0


def retry_after(
    failure: Failure, earlier: Collection[Failure], model: str, *, successor: str, wait_seconds: float
) -> Retry | None:
    """Return the retry for a failure, or None to stop. Each kind is tried once, and never with another vendor."""
    if failure in earlier:
        return None
    remedies: dict[Failure, Retry | None] = {
        "rate_limit": Retry(model, N_("Rate limited: waited {seconds} s and retried once."), wait_seconds),
        "empty": Retry(model, N_("The answer was empty, so it was retried once.")),
        "free_tier": Retry(
            FREE_TIER_MODEL,
            N_(
                "{model} has no free-tier quota left, so the mission went to {next}. Google may use free-tier "
                "prompts to improve its products."
            ),
        ),
        "not_found": Retry(successor, N_("{model} was not found, so the mission went to its successor, {next}."))
        if successor
        else None,
    }
    return remedies.get(failure)
