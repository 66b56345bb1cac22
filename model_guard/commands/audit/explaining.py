"""What `audit why` does: show the answer, apply its fixes, or undo them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property

from audit.analysis.causes.answer import WhyAnswer, answer, answer_for_pool, ids_starting_with
from audit.analysis.causes.fixes import Fix
from audit.analysis.causes.plan_shares import WindowShares, shares_of
from audit.history import History, Selection
from audit.plan_readings import Window, latest_windows
from audit.sources.log_paths import project_of
from claude_code.project import Project
from claude_code.settings import settings_path
from common.errors import UserError
from common.i18n import tr
from model_guard.commands.audit.sources import reported_history, scanned_history
from model_guard.install.cost_fixes import parse_setting, setting_named, write_settings
from model_guard.output import writing_to
from model_guard.terminal import one_line, say, say_json
from model_guard.views import why_json, why_text, why_words
from model_guard.views.report_notes import gap_notes, price_note, where_to_look
from model_guard.views.saver import update_needed


@dataclass(frozen=True)
class WhyQuery:
    project: Project
    selection: Selection
    run_id: str = ""
    all_projects: bool = False
    use_store: bool = True
    paths: tuple[str, ...] = ()

    def answer(self, *, judged_on_everything: bool = False) -> WhyAnswer:
        """Return the answer. An ID that this project lacks is looked for in the others."""
        if self.paths:
            pool = reported_history(
                self.project,
                self.paths,
                self.selection,
                all_projects=self.all_projects,
                use_store=self.use_store,
                with_unguarded=any(map(project_of, self.paths)) or self.all_projects,
            )
            return answer_for_pool(pool, self.run_id)
        history = self._everywhere if self.all_projects else self._here()
        if self.run_id and not ids_starting_with(self.run_id, history):
            history = self._everywhere
        is_known = self.run_id and ids_starting_with(self.run_id, history)
        if is_known and not ids_starting_with(self.run_id, self.selection.of(history)):
            raise UserError(f"The filters leave out {self.run_id}. Remove or widen them.")
        reach = self._read(Selection(), all_projects=True) if judged_on_everything else None
        found = answer(self._period.of(history), self.project, self.selection, self.run_id, reach)
        return replace(found, plan=self._plan_shares(found.history))

    @property
    def _period(self) -> Selection:
        """Return only the period of the selection, since a setting also affects runs that other filters leave out."""
        return Selection(self.selection.since, self.selection.until)

    @cached_property
    def _everywhere(self) -> History:
        return self._scanned(all_projects=True)

    @cached_property
    def _windows(self) -> list[Window]:
        now = datetime.now(UTC)
        return latest_windows(min(now, self.selection.until or now))

    def _here(self) -> History:
        """Return this project's history. With a plan, all projects are read anyway, so it is taken from those."""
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
        return self._read(period, all_projects=all_projects)

    def _read(self, period: Selection, *, all_projects: bool) -> History:
        return scanned_history(self.project, period, all_projects=all_projects, use_store=self.use_store)

    def _plan_shares(self, chosen: History) -> list[WindowShares]:
        so_far = Selection(until=self.selection.until)
        shares = (shares_of(window, chosen, so_far.of(self._everywhere)) for window in self._windows)
        return [each for each in shares if each.agents]


def show(question: WhyQuery, form: str, output: str | None, apply_command: str) -> None:
    found = question.answer()
    if found.close_up and (output or form == "html"):
        found = replace(found, close_up=found.close_up.without_words())
    if found.fixes.saver:
        found = replace(found, saver_notes=update_needed(question.project))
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


def apply(question: WhyQuery, settings: Sequence[str], *, as_json: bool) -> None:
    """Write the fixes of these settings, or else the replayed ones.

    The user's settings apply to every project and every day, so a fix that loses on the whole history is refused.
    """
    keys = list(map(setting_named, settings))

    def is_wanted(fix: Fix) -> bool:
        return fix.setting in keys if keys else fix.basis == "replayed"

    found = question.answer(judged_on_everything=True)
    fixes = [fix for fix in found.fixes.offered if fix.can_be_applied and is_wanted(fix)]
    losing = [each for each in found.fixes.withheld if each.reason == "loses_elsewhere" and is_wanted(each.fix)]
    if missing := set(keys) - {fix.setting for fix in fixes} - {each.fix.setting for each in losing}:
        raise UserError(
            f"Nothing was changed: there is no fix of {min(missing)} for your settings. "
            "Run this without --apply and --fix to see the fixes."
        )
    change = write_settings({fix.setting: fix.value for fix in fixes}, question.project) if fixes else None
    if as_json:
        say_json(why_json.as_json(found) | {"applied": change and why_json.change_as_json(change)})
    elif change or not losing:
        why_text.say_applied(change, fixes, found.fixes)
    why_text.say_notes([], gap_notes(found.history.gaps), err=True)
    if losing:
        is_for_project = not (question.all_projects or question.selection.narrows or question.run_id)
        local = one_line(settings_path("local", question.project)) if is_for_project else ""
        raise UserError("\n".join(why_words.refusal(each.fix, each.loss, local) for each in losing))


def undo(settings: Sequence[str], project: Project, *, as_json: bool) -> None:
    """Take out each setting that is a bare key, and put back the value of each `key=value`."""
    change = write_settings(dict(map(parse_setting, settings)), project)
    if as_json:
        say_json(why_json.change_as_json(change))
    else:
        why_text.say_change(change)


def _notes(found: WhyAnswer, question: WhyQuery) -> list[str]:
    notes = list(why_words.notes(found))
    if found.explanation.runs:
        return notes
    if question.paths:
        return [tr("No usage was found there. Check the paths and filters."), *notes]
    nothing = tr("No usage was found with these filters.") if question.selection.narrows else tr("No usage was found.")
    return [f"{nothing} {where_to_look(all_projects=question.all_projects)}", *notes]
