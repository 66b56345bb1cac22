"""`audit why` in a terminal, with the answer first."""

from collections.abc import Sequence
from math import ceil

from audit.analysis.causes.answer import WhyAnswer
from audit.analysis.causes.close_up import CloseUp, Moment
from audit.analysis.causes.fixes import Fix, Fixes
from claude_code.cost_settings import AGENT_CACHE
from common.i18n import localize, tr
from model_guard.install.cost_fixes import FileChange
from model_guard.terminal import is_utf8, one_line, say, say_table, say_wrapped
from model_guard.views import why_words as words
from model_guard.views.columns import Table, count, money

_MOST_FIXES = 4
_MOST_ROWS = 5
_CHART_ROWS = 10
_BAR_WIDTH = 20


def write_terminal(answer: WhyAnswer, user_file: str, apply_command: str) -> None:
    say_wrapped(one_line(words.headline(answer)) + "\n")
    _say_rows(words.causes(answer.explanation))
    say_wrapped(tr("Every request resends the whole context, so you pay for its text each time."))
    say("\n".join(words.legend(answer.explanation)) + "\n")
    if answer.is_pool:
        _say_titled(words.by_label(answer.explanation))
        _say_titled(words.most_expensive_runs(answer.explanation, _MOST_ROWS))
        say_wrapped(tr("For fixes and single requests, run `audit why` on the machine that they ran on.") + "\n")
        return
    _say_fixes(answer, user_file, apply_command)
    for shares in answer.plan:
        say_wrapped(one_line(words.plan_note(shares)) + "\n")
    if answer.close_up:
        _say_close_up(answer.close_up)
    if len(answer.explanation.runs) > 1:
        _say_titled(words.most_expensive_runs(answer.explanation, _MOST_ROWS))
    if others := [run for run in answer.explanation.runs if not answer.close_up or run is not answer.close_up.run]:
        say(tr("To see one in detail:"))
        say(f"  audit why {one_line(words.short_id(others[0]))}\n")


def say_change(change: FileChange) -> None:
    file = one_line(change.path)
    for key, value in change.after.items():
        if value == change.before[key]:
            say(tr("{key} is already {value} in {file}", key=key, value="unset" if value is None else value, file=file))
        elif value is None:
            say(tr("Removed {key} from {file}", key=key, file=file))
        else:
            say(tr("Set {key} to {value} in {file}", key=key, value=value, file=file))


def say_applied(change: FileChange | None, applied: Sequence[Fix], fixes: Fixes) -> None:
    """Say what was written, and then which exact fixes the user must write by hand."""
    if change:
        say_change(change)
        saving = money(sum(fix.saving for fix in applied))
        if any(fix.basis != "replayed" for fix in applied):
            saving = tr("about {amount}", amount=saving) if len(applied) == 1 else tr("up to {amount}", amount=saving)
        message = tr(
            "On this history that would have saved {saving}. It applies to new sessions, in every project.",
            saving=saving,
        )
        say_wrapped(message)
        for risk in dict.fromkeys(fix.risk for fix in applied if fix.risk):
            say_wrapped(localize(risk))
        say(tr("To undo it:") + f"\n  {change.undo}")
    elif not fixes.applicable:
        say(tr("Nothing was changed: no fix for your settings has an exact saving."))
        for fix in fixes.offered:
            if fix.can_be_applied:
                say_wrapped(f"{words.offer(fix)} " + tr("To write it, add --fix {setting}", setting=fix.setting))
    for fix in fixes.offered:
        if fix.basis == "replayed" and fix.place:
            is_overruled = fix.agent and any(each.setting == AGENT_CACHE.key for each in applied)
            say("\nOr undo that, since it overrides an agent's file, and add this:" if is_overruled else "")
            _say_fix(fix)
    for withheld in fixes.withheld:
        if withheld.reason != "loses_elsewhere":  # that is reported as an error
            say_wrapped(one_line(words.withheld_note(withheld)))


def say_notes(notes: Sequence[str], gap_notes: Sequence[str], *, err: bool) -> None:
    for note in map(one_line, notes):
        if err:
            say(note, err=True)
        else:
            say_wrapped(note)
    for note in gap_notes:
        say(note, err=err)  # a path stays whole, to be copied


def _say_fix(fix: Fix, user_file: str = "", apply_command: str = "") -> None:
    """Print a fix. Paths and settings are not wrapped, so that they can be copied."""
    say_wrapped(one_line(words.offer_and_risk(fix)))
    if fix.can_be_applied:
        option = "" if fix.basis == "replayed" else f" --fix {fix.setting}"
        say("  " + tr("To set {setting}, run:", setting=words.line_of(fix)))
        say(f"  {one_line(apply_command)}{option}")
    else:
        say(f"  {words.line_of(fix)}\n  " + tr("in {file}", file=one_line(fix.place or user_file)))


def _say_fixes(answer: WhyAnswer, user_file: str, apply_command: str) -> None:
    fixes = answer.fixes
    shown = [fix for place, fix in enumerate(fixes.offered) if place < _MOST_FIXES or fix in fixes.applicable]
    notes = [words.withheld_note(each) for each in fixes.withheld if each.reason != "subscription"]
    if offers := len(shown) + bool(fixes.saver):
        say(
            tr("What a setting would have saved, each on its own")
            if offers > 1
            else tr("What a setting would have saved")
        )
    elif not notes:
        say(tr("No Claude Code setting would have saved much here."))
    if fixes.saver:
        say_wrapped(words.saver_offer(fixes.saver))
        say(f"  {words.saver_command(answer)}")
        for note in answer.saver_notes:
            say_wrapped(note)
    for fix in shown:
        _say_fix(fix, user_file, apply_command)
    if len(shown) < len(fixes.offered):
        say(tr("--json has {count:,} more.", count=len(fixes.offered) - len(shown)))
    for note in notes:
        say_wrapped(one_line(note))
    say()


def _say_close_up(close_up: CloseUp) -> None:
    marks = "█▓▒░" if is_utf8() else "#=+."
    if close_up.moments:
        layers = zip(marks, close_up.moments[0].context, strict=True)
        say(tr("Context: {layers}", layers=", ".join(f"{mark} {words.label(cause).lower()}" for mark, cause in layers)))
    _say_rows(_chart(close_up.moments, marks))
    _say_titled(words.most_expensive_steps(close_up, _MOST_ROWS))
    _say_titled(words.repeats(close_up, _MOST_ROWS))


def _chart(moments: Sequence[Moment], marks: str) -> Table:
    """Return a chart in which each row covers consecutive requests, and shows the longest of their prompts."""
    longest = max((moment.step.prompt for moment in moments), default=0) or 1
    size = ceil(len(moments) / _CHART_ROWS) or 1
    rows = []
    for start in range(0, len(moments), size):
        group = moments[start : start + size]
        fullest = max(group, key=lambda moment: moment.step.prompt)
        bar, tokens = "", 0
        for mark, layer in zip(marks, fullest.context.values(), strict=True):
            tokens += layer
            bar = bar.ljust(round(_BAR_WIDTH * tokens / longest), mark)
        numbers = "-".join(dict.fromkeys(str(moment.number) for moment in (group[0], group[-1])))
        cost = money(sum(moment.cost for moment in group))
        rows.append([numbers, words.clock(group[0].step.sent), bar, count(tokens), cost])
    return Table("", [tr("Request"), tr("Sent"), "", tr("Tokens"), tr("Cost")], rows, [], text_columns=3)


def _say_titled(table: Table) -> None:
    if table.rows:
        say(table.title)
    _say_rows(table)


def _say_rows(table: Table) -> None:
    if table.rows:
        say_table(table.headers, table.rows, text_columns=table.text_columns)
        say()
