"""What `--compare` adds to a report."""

from audit.analysis.comparison import CostChange, PeriodComparison
from model_guard.views import why_words
from model_guard.views.columns import Table, money, percent
from model_guard.views.report_headline import Fact, Headline


def with_comparison(headline: Headline, comparison: PeriodComparison) -> Headline:
    """Return a headline with the change after its first fact, and with the table of what changed most."""
    bill = comparison.bill
    detail = "nothing is recorded for the period before"
    if bill.previous:
        share = f"{percent(abs(bill.rise) / bill.previous)} {'more' if bill.rise > 0 else 'less'} than"
        detail = f"{share if bill.rise else 'the same as'} {money(bill.previous)}"
        if leader := next((change for change in comparison.changes if change.rise * bill.rise > 0), None):
            detail += f", led by {_name(leader)} {_signed(leader)}"
    since, until = (f"{moment.astimezone():%Y-%m-%d %H:%M}" for moment in (comparison.since, comparison.until))
    table = Table(
        f"What changed most, against {since} to {until}",
        ["What", "Before", "Now", "Change"],
        [[f"{change.by.capitalize()}: {_name(change)}", *_figures(change)] for change in comparison.changes],
        ["Total", *_figures(bill)],
    )
    facts = [*headline.facts[:1], Fact("Change", _signed(bill), detail), *headline.facts[1:]]
    return headline._replace(facts=facts, tables=[table] if table.rows else [])


def _name(change: CostChange) -> str:
    return why_words.label(change.name).lower() if change.by == "cause" else change.name


def _figures(change: CostChange) -> list[str]:
    return [money(change.previous), money(change.cost), _signed(change)]


def _signed(change: CostChange) -> str:
    return ("+" if change.rise > 0 else "") + money(change.rise)
