"""Suggest the most useful next command, out of those that would have changed something."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from audit.analysis.advice.outlook import Outlook
from audit.analysis.causes.fixes import Fix, is_better_than
from audit.analysis.causes.proposal import Proposal, default_since
from audit.analysis.report import CostReport
from audit.history import History
from audit.pricing.price_list import usd
from common.i18n import Translatable
from resolver.policy_data import Policy


class NextStep(NamedTuple):
    command: str
    purpose: str  # completes "Next, ..."
    worth_usd: float = 0  # how much less the history would have cost
    basis: str = ""  # how that figure was found: replayed, estimated or repriced
    saver: Proposal | None = None  # where the figure is the saver's


class StepContext(NamedTuple):
    """The current setup, and how much of the history the user asked about."""

    policy: Policy
    wired_scopes: list[str]
    all_projects: bool
    since: datetime | None = None

    @property
    def is_wired(self) -> bool:
        if self.all_projects:
            return "user" in self.wired_scopes or "managed" in self.wired_scopes
        return bool(self.wired_scopes)

    @property
    def is_enforced(self) -> bool:
        return self.is_wired and self.policy["inject"]

    @property
    def scope_flag(self) -> str:
        return " --scope user" if self.all_projects else ""

    @property
    def reach_flag(self) -> str:
        return " --all-projects" if self.all_projects else ""

    @property
    def since_flag(self) -> str:
        return f" --since {self.since.astimezone():%Y-%m-%d}" if self.since else ""

    @property
    def history_flags(self) -> str:
        return self.reach_flag + self.since_flag


def next_step(
    report: CostReport,
    outlook: Outlook,
    setting: StepContext,
    fixes: Sequence[Fix] = (),
    saver: Proposal | None = None,
) -> NextStep | None:
    """Return None where nothing is left to fix."""
    if setting.policy["error"]:
        return NextStep("model-guard check", Translatable("find the config error that turns the guard off"))
    steps = [_step_to_fix(fix, report, setting) for fix in fixes if not saver or is_better_than(saver, fix)]
    if saver:
        purpose = Translatable("see what the saver proposes for long sessions (this changes nothing)")
        command = saver_command(report.history, setting.since)
        steps.append(NextStep(command, purpose, usd(saver.best.saving), "estimated", saver))
    steps += _steps_of_the_guard(report, outlook, setting)
    return max(steps, key=lambda step: step.worth_usd, default=None)


def saver_command(history: History, since: datetime | None = None) -> str:
    """Return the command that shows the saver's proposal for the same period as this history."""
    usual = default_since()
    since = since or min([usual, *(run.timestamp for run in (*history.runs, *history.main))])
    return "model-guard saver" + ("" if since == usual else f" --since {since.astimezone():%Y-%m-%d}")


def step_to_enforce(setting: StepContext) -> NextStep:
    """Return the next step towards having the policy enforced."""
    if not setting.is_wired:
        return NextStep(
            f"model-guard init --inject{setting.scope_flag}",
            Translatable("install the guard, so that each agent gets the model set for it"),
        )
    if not setting.is_enforced:
        return NextStep(
            f"model-guard mode --inject{setting.scope_flag}",
            Translatable("let the guard give each agent the model set for it"),
        )
    return NextStep(f"audit report{setting.reach_flag}", Translatable("see what the guard has done"))


def step_to_adopt(profile: str, setting: StepContext) -> NextStep:
    """Return the next step after a scan under another profile."""
    if profile == setting.policy["profile"]:
        return step_to_enforce(setting)
    return NextStep(
        f"model-guard profile set {profile}{setting.scope_flag}", Translatable("if you like it, choose this profile")
    )


def _step_to_fix(fix: Fix, report: CostReport, setting: StepContext) -> NextStep:
    if report.knows_the_guard:  # its logs begin later than the transcripts do
        setting = setting._replace(since=min(run.timestamp for run in (*report.history.runs, *report.history.main)))
    command = f"audit why{setting.history_flags}"
    if fix.can_be_applied and fix.basis == "replayed":
        return NextStep(f"{command} --apply", fix.purpose, usd(fix.saving), fix.basis)
    return NextStep(command, Translatable("see how to {purpose}", purpose=fix.purpose), usd(fix.saving), fix.basis)


def _steps_of_the_guard(report: CostReport, outlook: Outlook, setting: StepContext) -> Iterator[NextStep]:
    """Yield the steps that concern agents. Among those without a figure, the most urgent comes first."""
    advice, unnamed, misnamed = outlook
    total = report.total
    if advice.suggestions:
        command = f"model-guard suggest{setting.history_flags}"
        yield NextStep(
            command, Translatable("see which agents could try a cheaper model"), advice.saving_usd, "repriced"
        )
    if not setting.is_enforced and (unnamed.runs or total["off_effort"] or (total["missing"] and not total["runs"])):
        yield step_to_enforce(setting)._replace(worth_usd=unnamed.excess_usd, basis="repriced")
    if misnamed.runs:
        command = f"model-guard {'mode' if setting.is_wired else 'init'} --block{setting.scope_flag}"
        yield NextStep(
            command, Translatable("block agents that ask for the wrong model"), misnamed.excess_usd, "repriced"
        )
    if setting.is_enforced and (unnamed.runs or total["unguarded"]):
        yield NextStep(
            "model-guard doctor",
            Translatable("find out why some agents ran on the wrong model"),
            unnamed.excess_usd,
            "repriced",
        )
    if setting.is_enforced and not report.knows_the_guard and total["runs"]:
        yield step_to_enforce(setting)
    limit = advice.run_limit
    if setting.is_wired and limit and limit.would_have_stopped and not setting.policy["limits"]:
        command = f"model-guard limits set run_usd {limit.usd}{setting.scope_flag}"
        purpose = Translatable(
            "set a limit that would have stopped {stopped:,} of {runs:,} runs",
            stopped=limit.would_have_stopped,
            runs=limit.runs,
        )
        yield NextStep(command, purpose)
