"""Show the limits of every layer, in a terminal or as JSON."""

from typing import NamedTuple

from audit.plan_readings import Window, describe, has_seen_a_plan, open_windows
from claude_code.names import is_glob
from common.i18n import tr
from hooks.server.limits.day import main_spent_today, spent_today
from model_guard.doctor.mod_status import ModStatus
from model_guard.terminal import say, say_table
from resolver.config.schema import PlanLimits
from resolver.policy_data import Limit
from resolver.resolution import matches, rule_key


class Lifted(NamedTuple):
    """The limits that the user has lifted in this session or, outside a session, in the project's last one."""

    limits: list[Limit]
    is_this_session: bool


def limits_as_json(limits: list[Limit], status: ModStatus, lifted: Lifted) -> dict[str, object]:
    return {
        "limits": [
            {**limit, "holds": not _obstacle(limit, limits, status, lifted), "lifted": limit in lifted.limits}
            for limit in limits
        ],
        "spent_today_usd": spent_today(),
        "main_spent_today_usd": main_spent_today(),
        "plan": list(map(_window_as_json, open_windows())),
        "cause": status.cause,
        "fix": status.fix,
    }


def show_use() -> None:
    agents, main = spent_today(), main_spent_today()
    say(
        "\n"
        + tr("Today, at list price: agents ${agents:,.2f}, main conversations ${main:,.2f}.", agents=agents, main=main)
    )
    for window in open_windows():
        say(tr("Plan: {usage}", usage=describe(window)) + ".")


def show_limits(limits: list[Limit], status: ModStatus, lifted: Lifted) -> None:
    if not limits:
        say(tr("No limits are set. To stop any agent at $5, run `model-guard limits set run_usd 5`."))
        return
    rows = [
        (_name(limit), _figure(limit), limit["layer"], _obstacle(limit, limits, status, lifted) or tr("yes"))
        for limit in sorted(limits, key=_name)
    ]
    say_table((tr("Limit"), tr("Value"), tr("Scope"), tr("Enforced")), rows, text_columns=4)
    say()
    for layer, path in dict.fromkeys((limit["layer"], limit["place"].rpartition(":")[0]) for limit in limits):
        say(f"{layer}: {path}")
    if lifted.limits and not lifted.is_this_session:
        say(
            "\n"
            + tr(
                "Turned off in this project's last session, also if you resume it: {limits}.",
                limits=", ".join(map(_name, lifted.limits)),
            )
        )
    if not status.seen:
        say("\n" + tr("No limit is enforced here. {cause}\nFix: {fix}", cause=status.cause, fix=status.fix))


def describe_limit(limit: Limit) -> str:
    return f"{_name(limit)} {_figure(limit)} ({limit['place']})"


def _window_as_json(window: Window) -> dict[str, object]:
    times = {"resets_at": window.resets_at, "full_at": window.full_at}
    written = {name: moment and f"{moment:%Y-%m-%dT%H:%M:%SZ}" for name, moment in times.items()}
    return {"window": window.window, "percent": window.percent, **written}


def _obstacle(limit: Limit, limits: list[Limit], status: ModStatus, lifted: Lifted) -> str:
    """Return why it is not enforced, as its cell says it, or ""."""
    if not status.seen:
        return tr("no")
    if lifted.is_this_session and limit in lifted.limits:
        return tr("no, turned off for this session")
    if limit["key"] in PlanLimits.model_fields and not has_seen_a_plan():
        return tr("no plan seen yet")
    return "" if _is_the_lowest(limit, limits) else tr("no, another is lower")


def _is_the_lowest(limit: Limit, limits: list[Limit]) -> bool:
    """Return whether no lower figure reaches every agent that this one does."""
    lower = (other for other in limits if other["key"] == limit["key"] and other["value"] < limit["value"])
    return not any(_covers(other["agent"] or "*", limit["agent"] or "*") for other in lower)


def _covers(wider: str, narrower: str) -> bool:
    if is_glob(narrower):
        return wider == "*" or rule_key(wider) == rule_key(narrower)
    return matches(wider, narrower)


def _name(limit: Limit) -> str:
    """Return the key as `limits set` takes it."""
    if limit["agent"]:
        return f"agents.{limit['agent']}.{limit['key']}"
    return f"plan.{limit['key']}" if limit["key"] in PlanLimits.model_fields else limit["key"]


def _figure(limit: Limit) -> str:
    value = limit["value"]
    if limit["key"] in PlanLimits.model_fields:
        return f"{value:g}%"
    if limit["key"] == "session_agents":
        return f"{value:,}"
    return f"${value:,.2f}" if value == round(value, 2) else f"${value}"
