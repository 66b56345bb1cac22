"""Building a report's headline and notes, and passing them to the chosen view."""

from dataclasses import replace
from typing import Any

from audit.analysis.advice.outlook import outlook_of
from audit.analysis.advice.review import review
from audit.analysis.causes.explanation import Explanation, explain
from audit.analysis.causes.fixes import Fixes, fixes_for
from audit.analysis.comparison import PeriodComparison
from audit.analysis.next_steps import StepContext, next_step, step_to_adopt
from audit.analysis.report import CostReport
from audit.history import History, Selection
from audit.sources.log_paths import is_export
from claude_code.project import Project
from common.i18n import Translatable
from model_guard.commands.audit.options import selection_from
from model_guard.install.scopes import wired_scopes
from model_guard.views import report_text
from model_guard.views.comparison import with_comparison
from model_guard.views.report_headline import Headline, headline_of, what_if_headline_of
from model_guard.views.report_notes import figure_notes
from model_guard.views.report_tables import agents_are_minor
from model_guard.views.saver import update_needed
from resolver.policy import load_policy

_AGENT_OPTIONS = ("agents", "profile", "policy")


def write_report(
    report: CostReport,
    form: str,
    project: Project,
    options: dict[str, Any],
    notes: list[str],
    comparison: PeriodComparison | None,
) -> None:
    setting = StepContext(load_policy(project), wired_scopes(project), options["all_projects"], options["since"])
    headline = _headline(report, project, setting, options)
    if comparison:
        headline = with_comparison(headline, comparison)
    asks_about_agents = options["by"] == "agent" or any(map(options.get, _AGENT_OPTIONS))
    with_agents = asks_about_agents or not agents_are_minor(report)
    notes = notes + figure_notes(report, is_enforced=setting.is_enforced, with_agents=with_agents)
    if form == "html":
        from model_guard.views.report_page import write_page

        write_page(report, headline, notes, with_agents=with_agents)
    elif form == "markdown":
        report_text.write_markdown(report, headline, notes, with_agents=with_agents)
    else:
        report_text.write_terminal(report, headline, notes, with_agents=with_agents)


def _headline(report: CostReport, project: Project, setting: StepContext, options: dict[str, Any]) -> Headline:
    profile, policy_file = options.get("profile") or "", options.get("policy") or ""
    if profile or policy_file:
        step = None if policy_file else step_to_adopt(profile, setting)
        return what_if_headline_of(report, profile, policy_file, step)
    history = report.history
    explanation = explain(_with_known_causes(history))
    if _is_pool(history):  # every step would change this machine, and not those that the runs are from
        return headline_of(report, explanation, None)
    advice = review(history.scanned_runs, history.prices, project)
    blocks = setting.is_wired and setting.policy["block"]
    outlook = outlook_of(history, advice, injects=setting.is_enforced, blocks=blocks)
    # A fix is offered only where `audit why` would find it in the same runs.
    is_whole = selection_from(options) == Selection(setting.since) and _is_local(explanation, project, setting)
    fixes = fixes_for(explanation, project) if is_whole else Fixes([], [])
    step = next_step(report, outlook, setting, fixes.offered, fixes.saver)
    if step and step.saver and update_needed(project):
        step = step._replace(purpose=Translatable("run `claude update`, which the saver needs, and see its proposal"))
    return headline_of(report, explanation, step)


def _is_pool(history: History) -> bool:
    logs = history.paths if history.knows_the_guard else ()  # a scan's paths are transcripts
    return any(run.label for run in (*history.runs, *history.main)) or any(map(is_export, logs))


def _with_known_causes(history: History) -> History:
    runs, main = ([run for run in each if run.transcript or run.causes] for each in (history.runs, history.main))
    return replace(history, runs=runs, main=main)


def _is_local(explanation: Explanation, project: Project, setting: StepContext) -> bool:
    firsts = (run.first for run in explanation.runs)
    return all(run.transcript and (setting.all_projects or run.project_folder == project.main) for run in firsts)
