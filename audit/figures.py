"""The figures of one row of a report. docs/reports.md describes each."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypedDict

from audit.history import MainCost, PricedRun, SpawnGroup
from audit.pricing.price_list import Picodollars, usd
from audit.usage import summed
from resolver.verdicts import Action, Verdict


class Figures(TypedDict):
    """In the order of a CSV file's columns, so a new one goes last."""

    spawns: int
    ok: int
    missing: int
    mismatch: int
    unmapped: int
    drift_rate: float | None
    injected: int | None
    blocked: int | None
    uncorrected_rate: float | None
    runs: int
    off_policy: int
    off_effort: int
    unguarded: int | None
    failed: int
    requests: int
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_5m_tokens: int
    cache_write_1h_tokens: int
    off_policy_rate: float | None
    cache_hit_rate: float | None
    requests_per_run: float | None
    cost_usd: float | None
    cost_per_run_usd: float | None
    excess_usd: float | None
    saved_usd: float | None
    incomplete_requests: int
    limited: int | None
    stopped: int
    main_cost_usd: float | None
    subagent_share: float | None


@dataclass
class Tally:
    """All that falls into one row."""

    runs: list[PricedRun] = field(default_factory=list)
    main: list[MainCost] = field(default_factory=list)
    verdicts: Counter[Verdict] = field(default_factory=Counter)
    actions: Counter[Action] = field(default_factory=Counter)
    uncorrected: int = 0

    def add_spawns(self, group: SpawnGroup, count: int) -> None:
        self.verdicts[group.verdict] += count
        self.actions[group.action] += count
        if group.verdict in ("missing", "mismatch") and not group.is_corrected:
            self.uncorrected += count

    def figures(self, *, knows_the_guard: bool) -> Figures:
        runs, verdicts = self.runs, self.verdicts
        drifted = verdicts["missing"] + verdicts["mismatch"]
        judged = verdicts["ok"] + drifted
        tokens = summed([run.tokens for run in runs])
        requests = sum(run.requests for run in runs)
        off_policy = sum(run.off_policy for run in runs)
        costs = [run.cost for run in runs if run.cost is not None]
        cost = _total_usd(costs)
        main_cost = _total_usd(part.cost for part in self.main)
        is_share_known = main_cost is not None and (cost is not None or not requests)
        return {
            "spawns": verdicts.total(),
            "ok": verdicts["ok"],
            "missing": verdicts["missing"],
            "mismatch": verdicts["mismatch"],
            "unmapped": verdicts["unmapped"],
            "drift_rate": _ratio(drifted, judged),
            "injected": self.actions["injected"] if knows_the_guard else None,
            "blocked": self.actions["blocked"] if knows_the_guard else None,
            "uncorrected_rate": _ratio(self.uncorrected, judged),
            "runs": len(runs),
            "off_policy": off_policy,
            "off_effort": sum(run.off_effort for run in runs),
            "unguarded": sum(run.unguarded for run in runs) if knows_the_guard else None,
            "failed": sum(run.failed for run in runs),
            "requests": requests,
            "input_tokens": tokens.input,
            "output_tokens": tokens.output,
            "cache_read_tokens": tokens.cache_read,
            "cache_write_5m_tokens": tokens.cache_write_5m,
            "cache_write_1h_tokens": tokens.cache_write_1h,
            "off_policy_rate": _ratio(off_policy, len(runs)),
            "cache_hit_rate": _ratio(tokens.cache_read, sum(tokens) - tokens.output),
            "requests_per_run": _ratio(requests, len(runs)),
            "cost_usd": cost,
            "cost_per_run_usd": usd(sum(costs) // len(costs)) if costs else None,
            "excess_usd": _total_usd(run.excess for run in runs),
            "saved_usd": _total_usd(run.saved for run in runs) if knows_the_guard else None,
            "incomplete_requests": sum(run.incomplete_requests for run in runs),
            "limited": self.actions["limited"] if knows_the_guard else None,
            "stopped": sum(1 for run in runs if run.stopped),
            "main_cost_usd": main_cost,
            "subagent_share": _ratio(cost or 0, (cost or 0) + (main_cost or 0)) if is_share_known else None,
        }


def _total_usd(amounts: Iterable[Picodollars | None]) -> float | None:
    known = [amount for amount in amounts if amount is not None]
    return usd(sum(known)) if known else None


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None
