"""The figures of one row of a report."""

from collections import Counter
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from audit.records import Run
from resolver.verdicts import VERDICTS

Figures = dict[str, Any]

TOKEN_KINDS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_5m_tokens", "cache_write_1h_tokens")
_RUN_SUMS = ("off_policy", "off_effort", "unguarded", "failed", "requests", *TOKEN_KINDS)


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    cost: Decimal = Decimal(0)
    excess: Decimal | None = None

    def add_spawns(self, verdict: str, action: str, count: int) -> None:
        self.counts.update({"spawns": count, verdict: count})
        if action in ("injected", "blocked"):
            self.counts[action] += count
        elif verdict in ("missing", "mismatch"):
            self.counts["uncorrected"] += count

    def add_run(self, run: Run) -> None:
        counts = self.counts
        counts["runs"] += 1
        for name in _RUN_SUMS:
            counts[name] += getattr(run, name)
        if run.cost_usd is not None:
            counts["priced_runs"] += 1
            self.cost += run.cost_usd
        if run.excess_usd is not None:
            self.excess = (self.excess or 0) + run.excess_usd

    def figures(self, *, knows_the_guard: bool) -> Figures:
        counts = self.counts
        judged = counts["ok"] + counts["missing"] + counts["mismatch"]
        prompt_tokens = sum(counts[kind] for kind in TOKEN_KINDS) - counts["output_tokens"]
        figures: Figures = {
            **{name: counts[name] for name in ("spawns", *VERDICTS)},
            "drift_rate": _ratio(counts["missing"] + counts["mismatch"], judged),
            "injected": counts["injected"],
            "blocked": counts["blocked"],
            "uncorrected_rate": _ratio(counts["uncorrected"], judged),
            **{name: counts[name] for name in ("runs", *_RUN_SUMS)},
            "off_policy_rate": _ratio(counts["off_policy"], counts["runs"]),
            "cache_hit_rate": _ratio(counts["cache_read_tokens"], prompt_tokens),
            "requests_per_run": _ratio(counts["requests"], counts["runs"]),
            "cost_usd": float(self.cost) if counts["priced_runs"] else None,
            "cost_per_run_usd": _ratio(self.cost, counts["priced_runs"]),
            "excess_usd": None if self.excess is None else float(self.excess),
        }
        return figures if knows_the_guard else figures | dict.fromkeys(("injected", "blocked", "unguarded"))

    def badness(self) -> tuple[Decimal | int, ...]:
        counts = self.counts
        return max(self.excess or 0, 0), counts["off_policy"], counts["uncorrected"], self.cost, counts["spawns"]


def _ratio(part: Decimal | int, whole: int) -> float | None:
    return float(part / whole) if whole else None
