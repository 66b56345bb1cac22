"""The report for people to read, in a terminal or as Markdown."""

import re
import sys
from collections.abc import Sequence

from audit.analysis.next_steps import Step
from audit.analysis.report import BY_TIME, Report
from model_guard.terminal import WIDTH, is_utf8, one_line, say, say_table, say_wrapped
from model_guard.views import columns
from model_guard.views.columns import Table, dollars
from model_guard.views.report_headline import Fact, Headline, worth_of
from model_guard.views.report_notes import gap_notes
from model_guard.views.report_periods import timeline
from model_guard.views.why_words import cut

_CAUSES = "The largest causes"
_PERIODS = 8
_DEAREST_RUNS = 3
_BAR_WIDTH = 28


def write_terminal(report: Report, headline: Headline, notes: list[str]) -> None:
    if headline.facts:
        _say_answer(headline)
    if headline.step:
        say_step(headline.step)
        say()
    for table in (*headline.tables, *_tables(report)):
        say(table.title)
        say_table(table.narrow_headers, table.rows, text_columns=table.text_columns, footer=table.footer)
        say()
    for note in notes:
        say_wrapped(note)
    for note in gap_notes(report.gaps):
        say(note)  # a path stays whole, to be copied
    if headline.step and headline.facts and sys.stdout.isatty():  # by now the headline may be off the screen
        say()
        say_step(headline.step)


def say_step(step: Step) -> None:
    say_wrapped(one_line(f"Next, {step.purpose}:"))
    say(f"  {one_line(step.command)}")
    if step.worth_usd:
        say(worth_of(step))


def write_markdown(report: Report, headline: Headline, notes: list[str]) -> None:
    say(f"# What Claude Code cost\n\n{_escaped(headline.caption)}\n")
    for fact in headline.facts:
        say(_item(fact))
    if headline.causes:
        say(f"\n{_CAUSES}:\n\n" + "\n".join(map(_item, headline.causes)))
    if headline.unusual_day:
        say(f"\n{_escaped(headline.unusual_day)}")
    if step := headline.step:
        say(f"\nNext, {_escaped(step.purpose)}:\n\n    {one_line(step.command)}")
        if step.worth_usd:
            say(f"\n{_escaped(worth_of(step))}")
    for table in (*headline.tables, *_tables(report)):
        words = table.text_columns
        rule = ["---"] * words + ["--:"] * (len(table.headers) - words)
        rows = ([*map(_escaped, row[:words]), *row[words:]] for row in table.rows)
        say(f"\n## {table.title}\n")
        say("\n".join(f"| {' | '.join(row)} |" for row in (table.headers, rule, *rows, table.footer) if row))
    for note in notes + gap_notes(report.gaps):
        say(f"\n{_escaped(note)}")


def _say_answer(headline: Headline) -> None:
    say(one_line(headline.caption) + "\n")
    _say_facts(headline.facts)
    if headline.causes:
        say(f"{_CAUSES} (`audit why` has more)")
        _say_facts(headline.causes)
    if headline.unusual_day:
        say_wrapped(one_line(headline.unusual_day) + "\n")


def _say_facts(facts: Sequence[Fact]) -> None:
    label_width = max(len(fact.label) for fact in facts)
    figure_width = max(len(fact.stated) for fact in facts)
    for fact in facts:
        start = f"{fact.label:{label_width}}  {fact.stated:>{figure_width}}  "
        say(start + cut(fact.detail, WIDTH - len(start)))
    say()


def _item(fact: Fact) -> str:
    return f"- **{fact.label}: {_escaped(fact.stated)}**, {_escaped(fact.detail)}"


def _tables(report: Report) -> list[Table]:
    return [
        *_cost_over_time(report),
        *columns.cost_tables(report),
        *columns.dearest_runs(report, _DEAREST_RUNS),
        *columns.policy_tables(report),
    ]


def _cost_over_time(report: Report) -> list[Table]:
    """Left out where there is one period, or where the other tables are by time themselves."""
    costs = timeline(report.rows.get("day", {}), _PERIODS)
    if costs is None or len(costs.periods) == 1 or report.by in BY_TIME:
        return []
    agents_mark, main_mark = "█░" if is_utf8() else "#."
    rows = []
    for period in costs.periods:
        agents_width = round(_BAR_WIDTH * period.agents_usd / costs.highest_usd)
        width = round(_BAR_WIDTH * period.total_usd / costs.highest_usd)
        bar = (agents_mark * agents_width).ljust(width, main_mark)
        main = "-" if report.total["main_cost_usd"] is None else dollars(period.main_usd)
        rows.append([period.label, bar, dollars(period.agents_usd), main])
    headers = [costs.unit, "", f"{agents_mark} Agents", f"{main_mark} Main"]
    return [Table("Cost over time", headers, rows, [], text_columns=2)]


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]|~$#@!]|:(?=//)", r"\\\g<0>", one_line(text)).replace("&", "&amp;").replace("<", "&lt;")
