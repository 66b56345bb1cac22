"""Holding what a run was served against its policy, and pricing it."""

from datetime import UTC
from decimal import Decimal
from typing import Annotated, Any

from msgspec import Meta, Struct, convert

from audit.prices import ALIAS_MODELS, PriceList
from audit.records import SEVERAL, UNKNOWN, Run, parse_time
from claude_code.names import MODELS, serves

_Count = Annotated[int, Meta(ge=0, le=10**12)]


class _Served(Struct):
    model: str
    effort: str
    requests: list[tuple[_Count, _Count, _Count, _Count, _Count]]


class _RunRow(Struct, kw_only=True):
    timestamp: str
    started: str = ""
    session_id: str
    agent_id: str
    tool_use_id: str = ""
    agent: str = ""
    via: str = ""
    profile: str = ""
    source: str = ""
    resolved_model: str = ""
    resolved_effort: str = ""
    aliases: dict[str, str] = {}
    failed: bool = False
    served: list[_Served]


def assess(fields: dict[str, Any], prices: PriceList, project: str) -> Run:
    """`fields` are those of a row of the run log."""
    row = convert(fields, _RunRow, strict=False)
    time = parse_time(row.started or row.timestamp)
    day, policy_model = time.astimezone(UTC).date(), row.resolved_model
    costs, excesses, unpriced, is_off_policy = [], [], set(), False
    for served in row.served:
        is_off = policy_model in MODELS and serves(served.model, policy_model, row.aliases) is False
        is_off_policy |= is_off
        wanted = row.aliases.get(policy_model, ALIAS_MODELS[policy_model]) if is_off else served.model
        rates, wanted_rates = prices.rates(served.model, day), prices.rates(wanted, day)
        unpriced |= {model for model, found in ((served.model, rates), (wanted, wanted_rates)) if not found}
        if rates:
            costs.append(rates.cost(*served.requests))
        if rates and wanted_rates:
            excesses.append(costs[-1] - wanted_rates.cost(*served.requests) if is_off else Decimal(0))
    requests = [tokens for served in row.served for tokens in served.requests]
    fresh, output, read, written_5m, written_1h = map(sum, zip(*requests, (0, 0, 0, 0, 0), strict=True))
    efforts = {served.effort for served in row.served} - {""}
    return Run(
        timestamp=time,
        project=project,
        label="",
        session_id=row.session_id,
        agent_id=row.agent_id,
        tool_use_id=row.tool_use_id,
        agent=row.agent or UNKNOWN,
        via=row.via,
        profile=row.profile,
        source=row.source,
        resolved_model=policy_model,
        resolved_effort=row.resolved_effort,
        served_model=SEVERAL.join(sorted({served.model for served in row.served})),
        served_effort=SEVERAL.join(sorted(efforts)),
        off_policy=is_off_policy,
        off_effort=bool(row.resolved_effort and efforts - {row.resolved_effort}),
        failed=row.failed,
        requests=len(requests),
        input_tokens=fresh,
        output_tokens=output,
        cache_read_tokens=read,
        cache_write_5m_tokens=written_5m,
        cache_write_1h_tokens=written_1h,
        cost_usd=sum(costs, Decimal(0)) if costs else None,
        excess_usd=sum(excesses, Decimal(0)) if excesses else None,
        unpriced_models=SEVERAL.join(sorted(unpriced)),
    )
