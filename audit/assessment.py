"""Holding what a run was served against its policy, and pricing it."""

from datetime import UTC
from decimal import Decimal
from typing import Annotated, Any

from msgspec import Meta, convert

from audit.prices import ALIAS_MODELS, PriceList
from audit.records import SEVERAL, UNKNOWN, Run, parse_time
from audit.transcripts import TOKEN_KINDS, text
from resolver.names import MODELS, serves

_Count = Annotated[int, Meta(ge=0, le=10**12)]
_Requests = list[tuple[_Count, _Count, _Count, _Count, _Count]]
_COPIED = ("session_id", "agent_id", "tool_use_id", "via", "profile", "source")


def assess(row: dict[str, Any], prices: PriceList, project: str) -> Run:
    """`row` is in the shape of the run log's."""
    time = parse_time(row.get("started") or row["timestamp"])
    day = time.astimezone(UTC).date()
    policy_model, policy_effort, remaps = text(row, "resolved_model"), text(row, "resolved_effort"), row["aliases"]
    costs, excesses, unpriced, is_off_policy = [], [], set(), False
    for served in row["served"]:
        served["requests"] = convert(served["requests"], _Requests, strict=False)
        is_off = policy_model in MODELS and serves(served["model"], policy_model, remaps) is False
        is_off_policy |= is_off
        wanted = remaps.get(policy_model, ALIAS_MODELS[policy_model]) if is_off else served["model"]
        rates, wanted_rates = prices.rates(served["model"], day), prices.rates(wanted, day)
        unpriced |= {model for model, found in ((served["model"], rates), (wanted, wanted_rates)) if not found}
        if rates:
            costs.append(rates.cost(*served["requests"]))
        if rates and wanted_rates:
            excesses.append(costs[-1] - wanted_rates.cost(*served["requests"]) if is_off else Decimal(0))
    requests = [tokens for served in row["served"] for tokens in served["requests"]]
    totals = map(sum, zip(*requests, (0,) * len(TOKEN_KINDS), strict=True))
    efforts = {served["effort"] for served in row["served"]} - {""}
    copied: dict[str, Any] = {key: text(row, key) for key in _COPIED} | dict(zip(TOKEN_KINDS, totals, strict=True))
    return Run(
        timestamp=time,
        project=project,
        label="",
        agent=text(row, "agent") or UNKNOWN,
        resolved_model=policy_model,
        resolved_effort=policy_effort,
        served_model=SEVERAL.join(sorted({served["model"] for served in row["served"]})),
        served_effort=SEVERAL.join(sorted(efforts)),
        off_policy=is_off_policy,
        off_effort=bool(policy_effort and efforts - {policy_effort}),
        failed=bool(row.get("failed")),
        requests=len(requests),
        cost_usd=sum(costs, Decimal(0)) if costs else None,
        excess_usd=sum(excesses, Decimal(0)) if excesses else None,
        unpriced_models=SEVERAL.join(sorted(unpriced)),
        **copied,
    )
