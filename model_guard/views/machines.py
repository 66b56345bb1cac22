"""`audit machines`, in a terminal and as JSON."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from audit.analysis.machines import MachineStatus
from audit.pricing.price_list import usd
from common.jsonl import timestamp
from model_guard.terminal import one_line, say, say_table, say_wrapped
from model_guard.views.columns import counted, dollars

_SILENT_DAYS = 7
_DETAILS = ("version", "client_version", "mod", "managed", "ceiling")
_LEGEND = (
    "Guarded: Model Guard was running in the machine's last session. Managed: set by your organization. "
    "Ceiling: the most expensive model allowed for agents. Limits: how many spending limits are set."
)
_MOD_STATES = {
    "no mod": "the plugin did not run in the last session, so no spending limit was enforced",
    "lapsed": "the plugin stopped answering in the last session",
}


def as_json(status: MachineStatus) -> dict[str, Any]:
    latest = status.latest
    return {
        "label": status.label,
        "guarded": status.guarded,
        **{name: getattr(latest, name) if latest else None for name in _DETAILS},
        "limits": _listed(latest.limits) if latest else None,
        "config_errors": _listed(latest.config_errors) if latest else None,
        "last_seen": timestamp(status.last_seen.timestamp()),
        "off_policy_usd": _off_policy_usd(status),
    }


def write_terminal(machines: list[MachineStatus]) -> None:
    guarded = sum(bool(status.guarded) for status in machines)
    say(f"Guarded: {guarded:,} of {counted(len(machines), 'machine')}\n")
    headers = ["Label", "Guarded", "Version", "Claude Code", "Ceiling", "Limits", "Last seen"]
    say_table(headers, map(_row, machines), text_columns=len(headers))
    say_wrapped(f"\n{_LEGEND}")
    if notes := [f"{status.label}: {note}." for status in machines for note in _notes(status)]:
        say_wrapped("\n" + "\n".join(map(one_line, notes)))


def _row(status: MachineStatus) -> list[str]:
    guarded = {True: "yes", False: "no", None: "unknown"}[status.guarded]
    details = ["-"] * 4
    if latest := status.latest:
        guarded += ", managed" if latest.managed else ""
        limits = str(len(_listed(latest.limits)) or "none")
        details = [latest.version, latest.client_version or "-", latest.ceiling or "none", limits]
    return [status.label, guarded, *details, f"{status.last_seen.astimezone():%Y-%m-%d}"]


def _notes(status: MachineStatus) -> Iterator[str]:
    if not (latest := status.latest):
        seen = "" if status.guarded is None else ". The guard did not see its last agent"
        yield f"its exports do not say how it is set up (that needs Model Guard 0.4 or later){seen}"
    elif latest.mod in _MOD_STATES:
        yield f"{_MOD_STATES[latest.mod]}. Run `model-guard doctor` there"
    if latest and latest.config_errors:
        yield f"config errors in {latest.config_errors}. Run `model-guard check` there"
    if cost := _off_policy_usd(status):
        yield f"{dollars(cost)} was spent on agents that ran on a different model than the config sets or allows"
    if (days := (datetime.now(UTC) - status.last_seen).days) >= _SILENT_DAYS:
        yield f"no exports for {days:,} days"


def _off_policy_usd(status: MachineStatus) -> float:
    return usd(sum(run.cost or 0 for run in status.runs if run.off_policy))


def _listed(text: str) -> list[str]:
    return text.split(", ") if text else []
