"""Render the report as text, for a terminal or as Markdown."""

import re
import sys
from collections.abc import Sequence

from rich.cells import cell_len

from audit.analysis.next_steps import NextStep
from audit.analysis.report import CostReport
from common.i18n import tr
from model_guard.terminal import WIDTH, one_line, say, say_table, say_wrapped
from model_guard.views.columns import Table
from model_guard.views.report_headline import Fact, Headline, heading_of, worth_of
from model_guard.views.report_notes import gap_notes
from model_guard.views.report_tables import RowLimits, tables_of
from model_guard.views.why_words import cut, padded

_ROW_LIMITS = RowLimits(sessions=5, days=10, runs=3)


def write_terminal(report: CostReport, headline: Headline, notes: list[str], *, with_agents: bool) -> None:
    if headline.facts:
        _say_answer(headline)
    if headline.step:
        say_step(headline.step)
        say()
    for table in _tables(report, headline, with_agents=with_agents):
        say(table.title)
        say_table(table.narrow_headers, table.rows, text_columns=table.text_columns, footer=table.footer)
        if table.note:
            say_wrapped(table.note)
        say()
    for note in notes:
        say_wrapped(note)
    for note in gap_notes(report.gaps):
        say(note)  # not wrapped, so that a path can be copied
    if headline.step and headline.facts and sys.stdout.isatty():  # by now the headline may be off the screen
        say()
        say_step(headline.step)


def say_step(step: NextStep) -> None:
    say_wrapped(one_line(f"{heading_of(step)}:"))
    say(f"  {one_line(step.command)}")
    if step.worth_usd:
        say_wrapped(worth_of(step))


def write_markdown(report: CostReport, headline: Headline, notes: list[str], *, with_agents: bool) -> None:
    say(f"# {tr('What Claude Code cost')}\n\n{_escaped(headline.caption)}\n")
    for fact in headline.facts:
        say(_item(fact))
    if headline.causes:
        say(f"\n{tr('What you paid for')}:\n\n" + "\n".join(map(_item, headline.causes)))
    if headline.unusual_day:
        say(f"\n{_escaped(headline.unusual_day)}")
    if step := headline.step:
        say(f"\n{_escaped(heading_of(step))}:\n\n    {one_line(step.command)}")
        if step.worth_usd:
            say(f"\n{_escaped(worth_of(step))}")
    for table in _tables(report, headline, with_agents=with_agents):
        words = table.text_columns
        rule = ["---"] * words + ["--:"] * (len(table.headers) - words)
        rows = ([*map(_escaped, row[:words]), *row[words:]] for row in table.rows)
        say(f"\n## {table.title}\n")
        say("\n".join(f"| {' | '.join(row)} |" for row in (table.headers, rule, *rows, table.footer) if row))
        if table.note:
            say(f"\n{_escaped(table.note)}")
    for note in notes + gap_notes(report.gaps):
        say(f"\n{_escaped(note)}")


def _say_answer(headline: Headline) -> None:
    say_wrapped(one_line(headline.caption) + "\n")
    _say_facts(headline.facts)
    if headline.causes:
        say(tr("What you paid for (`audit why` has the details)"))
        _say_facts(headline.causes)
    if headline.unusual_day:
        say_wrapped(one_line(headline.unusual_day) + "\n")


def _say_facts(facts: Sequence[Fact]) -> None:
    label_width = max(cell_len(fact.label) for fact in facts)
    figure_width = max(cell_len(fact.stated) for fact in facts)
    for fact in facts:
        start = f"{padded(fact.label, label_width)}  {' ' * (figure_width - cell_len(fact.stated))}{fact.stated}  "
        say(start + cut(fact.detail, WIDTH - cell_len(start)))
    say()


def _item(fact: Fact) -> str:
    return f"- **{fact.label}: {_escaped(fact.stated)}**, {_escaped(fact.detail)}"


def _tables(report: CostReport, headline: Headline, *, with_agents: bool) -> list[Table]:
    return [*headline.tables, *tables_of(report, _ROW_LIMITS, with_agents=with_agents)]


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]|~$#@!]|:(?=//)", r"\\\g<0>", one_line(text)).replace("&", "&amp;").replace("<", "&lt;")
