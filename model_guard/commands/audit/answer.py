"""Working out the answer that heads a report for people, and handing it to a view."""

from typing import Any

from audit.analysis.advice.outlook import outlook_of
from audit.analysis.advice.review import review
from audit.analysis.next_steps import Setting, next_step, step_to_adopt
from audit.analysis.report import Report
from claude_code.project import Project
from model_guard.install.scopes import wired_scopes
from model_guard.views import report_text
from model_guard.views.report_headline import Headline, headline_of, what_if_headline_of
from model_guard.views.report_notes import figure_notes
from resolver.policy import load_policy


def write_for_people(report: Report, form: str, project: Project, options: dict[str, Any], notes: list[str]) -> None:
    headline = _headline(report, project, options)
    notes = notes + figure_notes(report)
    if form == "html":
        from model_guard.views.report_page import write_page

        write_page(report, headline, notes)
    elif form == "markdown":
        report_text.write_markdown(report, headline, notes)
    else:
        report_text.write_terminal(report, headline, notes)


def _headline(report: Report, project: Project, options: dict[str, Any]) -> Headline:
    setting = Setting(load_policy(project), wired_scopes(project), options["all_projects"], options["since"])
    profile, policy_file = options.get("profile") or "", options.get("policy") or ""
    if profile or policy_file:
        step = None if policy_file else step_to_adopt(profile, setting)
        return what_if_headline_of(report, profile, policy_file, step)
    advice = review(report.history.scanned_runs, report.history.prices, project)
    outlook = outlook_of(report.history, advice, is_enforced=setting.is_enforced)
    return headline_of(report, outlook, next_step(report, outlook, setting))
