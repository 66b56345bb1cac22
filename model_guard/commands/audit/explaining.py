"""What `audit why` does: show the answer, apply its fixes, or undo them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property

from audit.analysis.causes.answer import Answer, answer, ids_starting_with, loss_on
from audit.analysis.causes.explanation import Explanation, explain
from audit.analysis.causes.plan_shares import WindowShares, shares_of
from audit.history import History, Selection
from audit.plan_readings import Window, latest_windows
from claude_code.cost_settings import AGENT_CACHE, LIFETIMES, MAIN_CACHE
from claude_code.project import Project
from claude_code.settings import settings_path
from common.errors import UserError
from model_guard.commands.audit.sources import scanned_history
from model_guard.install.cache_lifetimes import set_lifetimes
from model_guard.output import writing_to
from model_guard.terminal import one_line, say, say_json
from model_guard.views import why_json, why_text, why_words
from model_guard.views.report_notes import gap_notes, price_note


@dataclass(frozen=True)
class Question:
    project: Project
    selection: Selection
    run_id: str = ""
    all_projects: bool = False
    use_store: bool = True

    def answer(self) -> Answer:
        """An ID that this project lacks is looked for in the others."""
        history = self._everywhere if self.all_projects else self._here()
        if self.run_id and not ids_starting_with(self.run_id, history):
            history = self._everywhere
        is_known = self.run_id and ids_starting_with(self.run_id, history)
        if is_known and not ids_starting_with(self.run_id, self.selection.of(history)):
            raise UserError(f"The filters leave out {self.run_id}. Drop them, or widen them.")
        found = answer(self._period.of(history), self.project, self.selection, self.run_id)
        return replace(found, plan=self._plan_shares(found.history))

    def of_all_projects(self) -> Explanation:
        return explain(self._period.of(self._everywhere))

    @property
    def _period(self) -> Selection:
        """A setting also reaches the runs that the other filters leave out."""
        return Selection(self.selection.since, self.selection.until)

    @cached_property
    def _everywhere(self) -> History:
        return self._scanned(all_projects=True)

    @cached_property
    def _windows(self) -> list[Window]:
        now = datetime.now(UTC)
        return latest_windows(min(now, self.selection.until or now))

    def _here(self) -> History:
        """All projects draw on a plan. Where there is one they are read anyway, and so this one is not read twice."""
        if not self._windows:
            return self._scanned(all_projects=False)
        whole = self._everywhere
        runs, main = (
            [run for run in records if run.project_folder == self.project.main] for records in (whole.runs, whole.main)
        )
        return replace(whole, runs=runs, main=main)

    def _scanned(self, *, all_projects: bool) -> History:
        """Read only the period and the plan's windows, unless an ID must be looked for."""
        opened = [window.opened_at - timedelta(days=1) for window in self._windows if window.opened_at]
        since = self.selection.since and min([self.selection.since, *opened])
        period = Selection() if self.run_id else Selection(since, self.selection.until)
        return scanned_history(self.project, period, all_projects=all_projects, use_store=self.use_store)

    def _plan_shares(self, chosen: History) -> list[WindowShares]:
        so_far = Selection(until=self.selection.until)
        shares = (shares_of(window, chosen, so_far.of(self._everywhere)) for window in self._windows)
        return [each for each in shares if each.agents]


def show(question: Question, form: str, output: str | None, apply_command: str) -> None:
    found = question.answer()
    if found.close_up and (output or form == "html"):
        found = replace(found, close_up=found.close_up.without_words())
    notes = _notes(found, question)
    if form != "json" and found.explanation.runs:
        notes.append(price_note(found.history.prices))
    with writing_to(output, found.history.paths):
        if form == "json":
            say_json(why_json.as_json(found))
        elif form == "html":
            from model_guard.views.why_page import write_page

            write_page(found, notes + gap_notes(found.history.gaps))
        elif found.explanation.runs:
            why_text.write_terminal(found, settings_path("user", question.project), apply_command)
        if form != "html":
            why_text.say_notes(notes, gap_notes(found.history.gaps), err=form == "json")
    if output:
        say(f"Wrote {output}", err=True)


def apply(question: Question, *, as_json: bool) -> None:
    """The user's settings hold in every project, so a fix that would lose on all of them is not written."""
    found = question.answer()
    fixes = found.fixes.applicable
    everything = question.of_all_projects() if fixes else found.explanation
    losses = {fix: loss for fix in fixes if (loss := loss_on(everything, fix))}
    fixes = [fix for fix in fixes if fix not in losses]
    change = set_lifetimes({fix.setting: str(fix.value) for fix in fixes}, question.project) if fixes else None
    if as_json:
        say_json(why_json.as_json(found) | {"applied": change and why_json.change_as_json(change)})
    else:
        why_text.say_applied(change, fixes, found.fixes)
    why_text.say_notes([], gap_notes(found.history.gaps), err=True)
    if losses:
        local = settings_path("local", question.project)
        raise UserError("\n".join(why_words.refusal(fix, loss, one_line(local)) for fix, loss in losses.items()))


def undo(settings: Sequence[str], project: Project, *, as_json: bool) -> None:
    """Each is a key, to take it out, or `key=value` to put that value back."""
    lifetimes: dict[str, str | None] = {}
    for setting in settings:
        key, _, value = setting.partition("=")
        if key not in (MAIN_CACHE.key, AGENT_CACHE.key) or value not in ("", *LIFETIMES):
            raise UserError(
                f"--undo takes {MAIN_CACHE.key} or {AGENT_CACHE.key}, alone or with =5m or =1h, and not {setting}."
            )
        lifetimes[key] = value or None
    change = set_lifetimes(lifetimes, project)
    if as_json:
        say_json(why_json.change_as_json(change))
    else:
        why_text.say_change(change)


def _notes(found: Answer, question: Question) -> list[str]:
    notes = list(why_words.notes(found))
    if found.explanation.runs:
        return notes
    remedy = (
        "set CLAUDE_CONFIG_DIR if Claude Code's folder has moved" if question.all_projects else "add --all-projects"
    )
    if question.selection.narrows:
        return [f"No cost was found with these filters. Widen them, or {remedy}.", *notes]
    return [f"No cost was found. Run this in a project where you have used Claude Code, or {remedy}.", *notes]
