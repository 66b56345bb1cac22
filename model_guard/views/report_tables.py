"""Build the tables of a report, which the terminal, Markdown and the HTML page all show."""

from collections.abc import Callable, Iterable, Mapping
from operator import itemgetter
from typing import NamedTuple

from audit.analysis.figures import Figures
from audit.analysis.report import BY_TIME, CostReport, Dimension, Spend, day_of
from audit.history import SEVERAL
from common.i18n import N_, tr, tr_n
from model_guard.views.columns import ABSENT, Table, count, dollars, money, percent, short_count

_SHORT_ID = 8
_MINOR_SHARE = 0.1
_MAJOR_SHARE = 0.5
_DIMENSIONS: dict[Dimension, tuple[str, str]] = {
    "agent": (N_("Agent"), N_("Cost by agent")),
    "block": (N_("Block"), N_("Cost by five-hour block")),
    "branch": (N_("Branch"), N_("Cost by branch")),
    "day": (N_("Day"), N_("Cost by day")),
    "label": (N_("Label"), N_("Cost by label")),
    "model": (N_("Model"), N_("Cost by model")),
    "month": (N_("Month"), N_("Cost by month")),
    "project": (N_("Project"), N_("Cost by project")),
    "repo": (N_("Repo"), N_("Cost by repository")),
    "session": (N_("Session"), N_("Cost by session")),
    "week": (N_("Week"), N_("Cost by week")),
}


class RowLimits(NamedTuple):
    sessions: int
    days: int
    runs: int


class _Column(NamedTuple):
    header: str
    value: Callable[[Figures], float | None]
    show: Callable[[float], str] = count

    def cell(self, figures: Figures) -> str:
        value = self.value(figures)
        return ABSENT if value is None else self.show(value)


def _measured_saving(row: Figures) -> float | None:
    """Return None while its interval still contains zero."""
    low, high = row["saved_low_usd"] or 0, row["saved_high_usd"] or 0
    return row["saved_usd"] if low > 0 or high < 0 else None


_STARTS = _Column(N_("Starts"), itemgetter("spawns"))
_REQUESTED = [
    _STARTS,
    _Column(N_("OK"), itemgetter("ok")),
    _Column(N_("No model"), itemgetter("missing")),
    _Column(N_("Wrong model"), itemgetter("mismatch")),
    _Column(N_("Not in policy"), itemgetter("unmapped")),
    _Column(N_("Drift"), itemgetter("drift_rate"), percent),
]
_CORRECTED = [
    _Column(N_("Saved"), _measured_saving, dollars),
    _STARTS,
    _Column(N_("Model set"), itemgetter("injected")),
    _Column(N_("Blocked"), itemgetter("blocked")),
    _Column(N_("Drift left"), itemgetter("uncorrected_rate"), percent),
]
_LIMITED = [_Column(N_("Starts refused"), itemgetter("limited")), _Column(N_("Runs stopped"), itemgetter("stopped"))]
_ENDED = _Column(N_("Turns ended"), itemgetter("turns_ended"))
_AGENT_COSTS = [
    _Column(N_("Cost"), itemgetter("cost_usd"), dollars),
    _Column(N_("Extra\ncost"), itemgetter("excess_usd"), dollars),
    _Column(N_("Runs"), itemgetter("runs")),
    _Column(N_("Other\nmodel"), itemgetter("off_policy")),
    _Column(N_("Other\neffort"), itemgetter("off_effort")),
    _Column(N_("Requests\nper run"), itemgetter("requests_per_run"), "{:,.1f}".format),
    _Column(N_("Cache\nhits"), itemgetter("cache_hit_rate"), percent),
    _Column(N_("Cost\nper run"), itemgetter("cost_per_run_usd"), dollars),
]


def agents_are_minor(report: CostReport) -> bool:
    """Return whether agents are known to be too small a part of the bill to need tables of their own."""
    share = report.total["subagent_share"]
    return share is not None and share < _MINOR_SHARE


def agents_are_major(report: CostReport) -> bool:
    """Return whether agents are most of the bill, or the only part of it that is known."""
    share = report.total["subagent_share"]
    return share is None or share >= _MAJOR_SHARE


def tables_of(report: CostReport, limits: RowLimits, *, with_agents: bool) -> list[Table]:
    """Return the tables, starting with the larger part of the bill. What the guard logged is always included."""
    agents = [*_agent_costs(report), *_most_expensive_runs(report, limits.runs)] if with_agents else []
    if report.by != "agent":
        costs = [*_cost_by(report), *agents]
        costs += [] if report.by in BY_TIME else _recent_days(report, limits.days)
    else:
        bill = [*_top_sessions(report, limits.sessions), *_recent_days(report, limits.days)]
        costs = agents + bill if agents_are_major(report) else bill + agents
    return costs + (_policy_tables(report) if with_agents or report.knows_the_guard else [])


def _cost_by(report: CostReport) -> list[Table]:
    spends = report.spend_by(report.by)
    names = sorted(spends) if report.by in BY_TIME else _most_expensive_first(spends)
    return _bill_table(report, report.by, [([name], spends[name]) for name in names])


def _top_sessions(report: CostReport, most: int) -> list[Table]:
    spends = report.spend_by("session")
    names = _most_expensive_first(spends)
    has_projects = len({spend.first_run.project for spend in spends.values()}) > 1
    details = [tr("Started"), *[tr("Project")] * has_projects]
    rows = []
    for name in names[:most]:
        first = spends[name].first_run
        rows.append(([name[:_SHORT_ID], day_of(first), *[first.project] * has_projects], spends[name]))
    if rest := names[most:]:
        label = tr_n("{count:,} other", "{count:,} others", len(rest))
        rows.append(([label, *[""] * len(details)], _sum(spends, rest)))
    return _bill_table(report, "session", rows, details, tr("Add --by session to list them all.") if rest else "")


def _recent_days(report: CostReport, most: int) -> list[Table]:
    spends = report.spend_by("day")
    days = sorted(spends)
    rows = [([day], spends[day]) for day in days[-most:]]
    if earlier := days[:-most]:
        label = tr_n("{count:,} earlier day", "{count:,} earlier days", len(earlier))
        rows.insert(0, ([label], _sum(spends, earlier)))
    return _bill_table(report, "day", rows, note=tr("Add --by day to list them all.") if earlier else "")


def _most_expensive_first(spends: Mapping[str, Spend]) -> list[str]:
    return sorted(spends, key=lambda name: (-spends[name].cost, name))


def _sum(spends: Mapping[str, Spend], names: Iterable[str]) -> Spend:
    return Spend.total_of(spends[name] for name in names)


def _bill_table(
    report: CostReport,
    dimension: Dimension,
    rows: list[tuple[list[str], Spend]],
    details: Iterable[str] = (),
    note: str = "",
) -> list[Table]:
    """Return one table, or none without rows. The cost is split only where both of its parts are known."""
    if not rows:
        return []
    total = Spend.total_of(spend for _, spend in rows)
    is_split = bool(total.agents) and report.total["main_cost_usd"] is not None

    def figures(spend: Spend) -> list[str]:
        split = [money(spend.main), money(spend.agents)] if is_split else []
        return [short_count(spend.tokens), *split, money(spend.cost)]

    name, title = map(tr, _DIMENSIONS[dimension])
    words = [name, *details]
    headers = [*words, tr("Tokens"), *([tr("Main"), tr("Agents")] if is_split else []), tr("Cost")]
    footer = [tr("Total"), *[""] * (len(words) - 1), *figures(total)]
    return [Table(title, headers, [[*cells, *figures(spend)] for cells, spend in rows], footer, len(words), note)]


def _agent_costs(report: CostReport) -> list[Table]:
    note = tr(
        "Your policy sets a model and an effort for each agent. Other model and Other effort count the runs that "
        "used a different one. Extra cost compares them with the same tokens on the policy's model, which might "
        "have needed more or fewer."
    )
    return _table(report, tr("What the agents cost"), _AGENT_COSTS, itemgetter("runs"), note)


def _most_expensive_runs(report: CostReport, most: int) -> list[Table]:
    rows = [
        [
            run.agent,
            SEVERAL.join(model.removeprefix("claude-") for model in run.served_model.split(SEVERAL)),
            f"{run.timestamp.astimezone():%Y-%m-%d}",
            run.agent_id[:_SHORT_ID],
            count(run.requests),
            dollars(run.cost_usd or 0),
        ]
        for run in report.most_expensive_runs(most)
    ]
    headers = [tr("Agent"), tr("Model"), tr("Day"), "ID", tr("Requests"), tr("Cost")]
    return [Table(tr("Most expensive agent runs"), headers, rows, [], text_columns=4)] if rows else []


def _policy_tables(report: CostReport) -> list[Table]:
    """Return the tables of what Claude asked for, and what the guard did about it."""
    total = report.total
    note = tr(
        "Drift is the share of starts in which Claude asked for no model, or not for the one that your policy sets "
        "for that agent. It leaves out agents that are not in the policy."
    )
    tables = _table(report, tr("Which model Claude asked for"), _REQUESTED, itemgetter("spawns"), note)
    if total["injected"] or total["blocked"]:
        note = tr("Drift left is the share of starts that drifted and that the guard did not correct.")
        tables += _table(report, tr("What the guard corrected"), _CORRECTED, itemgetter("spawns"), note)
    limits = [*_LIMITED, _ENDED] if total["turns_ended"] else _LIMITED
    return tables + _table(report, tr("What your spending limits stopped"), limits, _has_reached_a_limit)


def _table(
    report: CostReport, title: str, columns: list[_Column], is_shown: Callable[[Figures], object], note: str = ""
) -> list[Table]:
    """Return one table, or none if no row has anything to show."""
    groups = report.rows[report.by].items()
    rows = [[name, *(column.cell(row) for column in columns)] for name, row in groups if is_shown(row)]
    headers = [tr(_DIMENSIONS[report.by][0]), *(tr(column.header) for column in columns)]
    footer = [tr("Total"), *(column.cell(report.total) for column in columns)]
    return [Table(title, headers, rows, footer, note=note)] if rows else []


def _has_reached_a_limit(row: Figures) -> bool:
    return bool(row["limited"] or row["stopped"] or row["turns_ended"])
