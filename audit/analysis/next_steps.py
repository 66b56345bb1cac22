"""The one command that carries a person on: through scan, suggest, init and report, and then to what is left."""

from datetime import datetime
from typing import NamedTuple

from audit.analysis.advice.outlook import Outlook
from audit.analysis.report import Report
from resolver.policy_data import Policy


class Step(NamedTuple):
    command: str
    purpose: str  # completes "Next, ..."


class Setting(NamedTuple):
    """How things stand today, and how much of the history the person asked about."""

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


def next_step(report: Report, outlook: Outlook, setting: Setting) -> Step | None:
    """None where nothing is left to mend."""
    if setting.policy["fault"]:
        return Step("model-guard check", "find the fault that switches the policy off")
    if report.is_empty:
        return None
    if outlook.advice.suggestions:
        since = f" --since {setting.since:%Y-%m-%d}" if setting.since else ""
        return Step(f"model-guard suggest{setting.reach_flag}{since}", "get rules for the agents that have none")
    if setting.is_enforced and report.knows_the_guard:
        return _step_to_tighten(report, outlook, setting)
    return step_to_enforce(setting)


def step_to_enforce(setting: Setting) -> Step:
    """What follows once the rules are there."""
    if not setting.is_wired:
        return Step(f"model-guard init --inject{setting.scope_flag}", "wire the guard, to put agents on the policy")
    if not setting.is_enforced:
        return Step(f"model-guard mode --inject{setting.scope_flag}", "have the guard put agents on the policy")
    return Step(f"audit report{setting.reach_flag}", "see what the guard has saved")


def step_to_adopt(profile: str, setting: Setting) -> Step:
    """What follows a what-if scan under a profile."""
    if profile == setting.policy["profile"]:
        return step_to_enforce(setting)
    return Step(f"model-guard profile set {profile}{setting.scope_flag}", "if you like it, choose this profile")


def _step_to_tighten(report: Report, outlook: Outlook, setting: Setting) -> Step | None:
    if outlook.off_policy_runs and report.total["mismatch"] and not setting.policy["block"]:
        return Step(f"model-guard mode --block{setting.scope_flag}", "refuse a spawn that names the wrong model")
    if outlook.off_policy_runs or report.total["unguarded"]:
        return Step("model-guard doctor", "look for what lets runs past the policy")
    if outlook.advice.run_limit and not setting.policy["limits"]:
        command = f"model-guard limits set run_usd {outlook.advice.run_limit.usd}{setting.scope_flag}"
        return Step(command, "set a limit that winds down a runaway agent")
    return None
