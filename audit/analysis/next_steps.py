"""The one command that is worth most to the user, of those that would have changed something."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from audit.analysis.advice.outlook import Outlook
from audit.analysis.causes.fixes import Fix, is_better_than
from audit.analysis.causes.proposal import Proposal
from audit.analysis.report import Report
from audit.pricing.price_list import usd
from resolver.policy_data import Policy


class Step(NamedTuple):
    command: str
    purpose: str  # completes "Next, ..."
    worth_usd: float = 0  # how much less the history would have cost
    basis: str = ""  # of that figure: replayed, estimated or repriced


class Setting(NamedTuple):
    """How things stand today, and how much of the history the user asked about."""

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
    report: Report,
    outlook: Outlook,
    setting: Setting,
    fixes: Sequence[Fix] = (),
    saver: Proposal | None = None,
) -> Step | None:
    """Return None where nothing is left to fix."""
    if setting.policy["fault"]:
        return Step("model-guard check", "find the error that switches the policy off")
    steps = [_step_to_fix(fix, report, setting) for fix in fixes if not saver or is_better_than(saver, fix)]
    if saver:
        purpose = "see what the saver would take off your long sessions"
        steps.append(Step("model-guard saver" + setting.since_flag, purpose, usd(saver.best.saving), "estimated"))
    steps += _steps_of_the_guard(report, outlook, setting)
    return max(steps, key=lambda step: step.worth_usd, default=None)


def step_to_enforce(setting: Setting) -> Step:
    """What follows once the rules are there."""
    if not setting.is_wired:
        return Step(f"model-guard init --inject{setting.scope_flag}", "wire the guard, to put agents on the policy")
    if not setting.is_enforced:
        return Step(f"model-guard mode --inject{setting.scope_flag}", "have the guard put agents on the policy")
    return Step(f"audit report{setting.reach_flag}", "see what the guard has done")


def step_to_adopt(profile: str, setting: Setting) -> Step:
    """What follows a what-if scan under a profile."""
    if profile == setting.policy["profile"]:
        return step_to_enforce(setting)
    return Step(f"model-guard profile set {profile}{setting.scope_flag}", "if you like it, choose this profile")


def _step_to_fix(fix: Fix, report: Report, setting: Setting) -> Step:
    if report.knows_the_guard:  # its logs begin later than the transcripts do
        setting = setting._replace(since=min(run.timestamp for run in (*report.history.runs, *report.history.main)))
    command = f"audit why{setting.history_flags}"
    if fix.can_be_applied and fix.basis == "replayed":
        return Step(f"{command} --apply", fix.purpose, usd(fix.saving), fix.basis)
    return Step(command, f"see how to {fix.purpose}", usd(fix.saving), fix.basis)


def _steps_of_the_guard(report: Report, outlook: Outlook, setting: Setting) -> Iterator[Step]:
    """Where they have no figure, the more pressing comes first."""
    advice, unnamed, misnamed = outlook
    total = report.total
    if advice.suggestions:
        command = f"model-guard suggest{setting.history_flags}"
        yield Step(command, "see which agents could try a cheaper model", advice.saving_usd, "repriced")
    if not setting.is_enforced and (unnamed.runs or total["off_effort"] or (total["missing"] and not total["runs"])):
        yield step_to_enforce(setting)._replace(worth_usd=unnamed.excess_usd, basis="repriced")
    if misnamed.runs:
        command = f"model-guard {'mode' if setting.is_wired else 'init'} --block{setting.scope_flag}"
        yield Step(command, "refuse a spawn that names the wrong model", misnamed.excess_usd, "repriced")
    if setting.is_enforced and (unnamed.runs or total["unguarded"]):
        yield Step("model-guard doctor", "look for what lets runs past the policy", unnamed.excess_usd, "repriced")
    if setting.is_enforced and not report.knows_the_guard and total["runs"]:
        yield step_to_enforce(setting)
    limit = advice.run_limit
    if setting.is_wired and limit and limit.would_have_stopped and not setting.policy["limits"]:
        command = f"model-guard limits set run_usd {limit.usd}{setting.scope_flag}"
        yield Step(command, f"set a limit that would have stopped {limit.would_have_stopped:,} of {limit.runs:,} runs")
