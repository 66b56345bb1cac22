"""The report for people to read, in a terminal or as Markdown."""

import re

from audit.history import Gaps
from audit.next_steps import next_steps
from audit.report import Report
from claude_code.agents import Agents
from claude_code.project import Project
from model_guard.terminal import one_line, say, say_table, say_wrapped
from model_guard.views.columns import tables
from resolver.policy import load_policy

Steps = list[tuple[str, str]]


def steps_for(report: Report, project: Project) -> Steps:
    return next_steps(report, load_policy(project), Agents(project))


def gap_notes(gaps: Gaps) -> list[str]:
    skipped = [f"Skipped lines, torn or not ours: {gaps.skipped_lines:,}."] if gaps.skipped_lines else []
    return (
        gaps.notes
        + skipped
        + [one_line(f"Could not read {path}: {reason}") for path, reason in gaps.unreadable.items()]
    )


def notes(report: Report, no_data: str) -> list[str]:
    total, found = report.total, [no_data] if report.is_empty else []
    if total["runs"]:
        found.append(
            f"Costs are estimates at list price, for {total['output_tokens']:,} output tokens and their prompts. "
            "Excess is what off-policy runs cost beyond the same tokens on the policy's model, which may take more "
            "or fewer requests."
        )
    if total["unguarded"]:
        found.append(f"Unguarded runs, whose spawn the guard never saw: {total['unguarded']:,}.")
    if report.unpriced_models:
        models = one_line(", ".join(report.unpriced_models))
        found.append(
            f"Left out of the costs, having no price: {models}. Add prices to the vault's _logs/llm_pricing.json."
        )
    return found


def write_tables(report: Report, steps: Steps, no_data: str) -> None:
    for table in tables(report):
        say(table.title)
        say_table(table.narrow_headers, table.rows, footer=table.footer)
        say()
    for note in notes(report, no_data):
        say_wrapped(note)
    for note in gap_notes(report.gaps):
        say(note)  # a path stays whole, to be copied
    if steps:
        say("\nNext:")
    for command, effect in steps:
        say(f"  # {effect}\n  {one_line(command)}")


def write_markdown(report: Report, steps: Steps, no_data: str) -> None:
    say("# Subagent model report\n")
    for table in tables(report):
        say(f"## {table.title}\n")
        rule = ["---", *["--:"] * (len(table.headers) - 1)]
        rows = ([_escaped(name), *figures] for name, *figures in table.rows)
        say("".join(f"| {' | '.join(row)} |\n" for row in (table.headers, rule, *rows, table.footer)))
    for note in notes(report, no_data) + gap_notes(report.gaps):
        say(f"{_escaped(note)}\n")
    if steps:
        say("## Next\n")
    for command, effect in steps:
        say(f"    # {effect}\n    {one_line(command)}")


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]|~$#@!]|:(?=//)", r"\\\g<0>", one_line(text)).replace("&", "&amp;").replace("<", "&lt;")
