"""Estimate the price of a comparison that Claude confirms before `delegate` has stated one."""

from decimal import Decimal
from itertools import pairwise

from common.i18n import tr
from delegate.account import Account
from delegate.amounts import amount
from delegate.mission.model_choice import choose_models
from delegate.mission.threads import answers_to_follow
from delegate.money.costs import cost_usd
from delegate.money.tokens import TokenUsage


def price_of_answers(arguments: list[str], account: Account) -> str:
    """Return the maximum price of the answers. The input is not known yet, but output is most of a reservation."""
    words = [part for word in arguments for part in (word.split("=", 1) if word.startswith("--") else [word])]
    last = dict(pairwise(words))
    models = [value for option, value in pairwise(words) if option == "--model"]
    if "--continue" in words and not models:
        recipients = [answer.recipient for answer in answers_to_follow(account, "", ())]
    else:
        recipients = choose_models(last.get("--vendor"), models, account.config["routes"])
    cap = TokenUsage(output_tokens=int(last.get("--max-output-tokens", account.config["max_output_tokens"])))
    usd = sum((cost_usd(cap, account.rates(*recipient)) for recipient in recipients), Decimal(0))
    names = ", ".join(map(str, recipients))
    return tr(
        "The answers ({models}) cost at most {krw} won in total, plus the cost of the input.",
        models=names,
        krw=amount(usd * account.costs.usd_krw),
    )
