"""Calculate the figures of one row of a report. docs/reference/reports.md describes each."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Literal, TypedDict

from msgspec import Struct, field

from audit.analysis.intervals import figures_of
from audit.analysis.savings import Saving
from audit.guard_logs import MAIN_AGENT
from audit.history import PricedRun, SpawnGroup, Turn
from audit.pricing.price_list import PER_USD, Picodollars, usd_if_known
from resolver.verdicts import Action, Verdict


class Figures(TypedDict):
    """The figures of one report row. They are in the order of the CSV columns, so a new one goes last."""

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
    saved_low_usd: float | None
    saved_high_usd: float | None
    saved_basis: Literal["trial"] | None
    repriced_usd: float | None
    turns_ended: int | None


class Tally(Struct):
    """The sums behind one row. An amount is None until something has a price."""

    verdicts: Counter[Verdict] = field(default_factory=Counter)
    actions: Counter[Action] = field(default_factory=Counter)
    uncorrected: int = 0
    runs: int = 0
    priced_runs: int = 0
    off_policy: int = 0
    off_effort: int = 0
    unguarded: int = 0
    failed: int = 0
    stopped: int = 0
    requests: int = 0
    incomplete_requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_5m_tokens: int = 0
    cache_write_1h_tokens: int = 0
    cost: Picodollars | None = None
    excess: Picodollars | None = None
    repriced: Picodollars | None = None
    main_cost: Picodollars | None = None
    turns_ended: int = 0
    turns: list[Turn] = field(default_factory=list)

    @classmethod
    def total_of(cls, tallies: Iterable[Tally]) -> Tally:
        total = cls()
        for tally in tallies:
            for name in cls.__struct_fields__:
                part, so_far = getattr(tally, name), getattr(total, name)
                if part is not None:
                    setattr(total, name, part if so_far is None else so_far + part)
        return total

    def add_spawns(self, group: SpawnGroup, count: int) -> None:
        if group.agent == MAIN_AGENT:
            self.turns_ended += count
            return
        self.verdicts[group.verdict] += count
        self.actions[group.action] += count
        if group.verdict in ("missing", "mismatch") and not group.is_corrected:
            self.uncorrected += count

    def add_run(self, run: PricedRun) -> None:
        self.runs += 1
        self.off_policy += run.off_policy
        self.off_effort += run.off_effort
        self.unguarded += run.unguarded
        self.failed += run.failed
        self.stopped += run.stopped != ""
        self.requests += run.requests
        self.incomplete_requests += run.incomplete_requests
        fresh, output, read, written_5m, written_1h = run.tokens
        self.input_tokens += fresh
        self.output_tokens += output
        self.cache_read_tokens += read
        self.cache_write_5m_tokens += written_5m
        self.cache_write_1h_tokens += written_1h
        if run.cost is not None:
            self.priced_runs += 1
            self.cost = (self.cost or 0) + run.cost
        if run.excess is not None:
            self.excess = (self.excess or 0) + run.excess
        if run.repriced is not None:
            self.repriced = (self.repriced or 0) + run.repriced

    def add_main(self, part: PricedRun) -> None:
        if part.cost is not None:
            self.main_cost = (self.main_cost or 0) + part.cost

    def figures(self, saving: Saving, *, knows_the_guard: bool) -> Figures:
        """Return the row. `saving` is that of its `turns`."""
        saved, saved_low, saved_high = figures_of(saving.usd)
        verdicts = self.verdicts
        drifted = verdicts["missing"] + verdicts["mismatch"]
        judged = verdicts["ok"] + drifted
        cached = self.cache_read_tokens + self.cache_write_5m_tokens + self.cache_write_1h_tokens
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
            "runs": self.runs,
            "off_policy": self.off_policy,
            "off_effort": self.off_effort,
            "unguarded": self.unguarded if knows_the_guard else None,
            "failed": self.failed,
            "requests": self.requests,
            "input_tokens": self.input_tokens,
            "output_tokens": self.output_tokens,
            "cache_read_tokens": self.cache_read_tokens,
            "cache_write_5m_tokens": self.cache_write_5m_tokens,
            "cache_write_1h_tokens": self.cache_write_1h_tokens,
            "off_policy_rate": _ratio(self.off_policy, self.runs),
            "cache_hit_rate": _ratio(self.cache_read_tokens, self.input_tokens + cached),
            "requests_per_run": _ratio(self.requests, self.runs),
            "cost_usd": usd_if_known(self.cost),
            "cost_per_run_usd": _ratio(self.cost or 0, self.priced_runs * PER_USD),
            "excess_usd": usd_if_known(self.excess),
            "saved_usd": saved,
            "incomplete_requests": self.incomplete_requests,
            "limited": self.actions["limited"] if knows_the_guard else None,
            "stopped": self.stopped,
            "main_cost_usd": usd_if_known(self.main_cost),
            "subagent_share": self._subagent_share(),
            "saved_low_usd": saved_low,
            "saved_high_usd": saved_high,
            "saved_basis": "trial" if saving.usd else None,
            "repriced_usd": usd_if_known(self.repriced) if knows_the_guard else None,
            "turns_ended": self.turns_ended if knows_the_guard else None,
        }

    def _subagent_share(self) -> float | None:
        if self.main_cost is None or (self.requests and self.cost is None):
            return None
        return _ratio(self.cost or 0, (self.cost or 0) + self.main_cost)


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None
