"""Implement `model-guard limits`."""

import click
from pydantic import BaseModel, ValidationError

from claude_code.agents import Agents
from claude_code.project import Project, current_project
from common.errors import unknown
from delegate.session import current_session
from hooks.evidence import last_session
from hooks.server.limits.day import use_the_users_zone
from hooks.server.limits.spending import SessionSpending
from model_guard.commands.arguments import known_agent
from model_guard.commands.base import edit_scope_option, json_option
from model_guard.commands.guard.editing import save
from model_guard.doctor.mod_status import ModStatus, limits_status, mod_status
from model_guard.terminal import say, say_json
from model_guard.views.limits import Lifted, limits_as_json, show_limits, show_use
from model_guard.views.policy import warn_of_problems
from resolver.config.edits import ConfigEdits
from resolver.config.schema import LimitKeys, PlanLimits
from resolver.config.validation import explain_error
from resolver.config.yaml_edit import AgentName, Key
from resolver.policy import load_policy
from resolver.policy_data import Policy

_KEYS = (*LimitKeys.model_fields, *(f"plan.{name}" for name in PlanLimits.model_fields))


def _complete_key(_ctx: click.Context, _param: click.Parameter, incomplete: str) -> list[str]:
    return [key for key in _KEYS if key.startswith(incomplete)]


_key_argument = click.argument("key", shell_complete=_complete_key)


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def limits(ctx: click.Context, as_json: bool) -> None:
    """Show or set spending limits, and show today's spending."""
    if ctx.invoked_subcommand:
        return
    project = current_project()
    policy = load_policy(project)
    status = _status(project, policy)
    use_the_users_zone(project)
    lifted = _lifted(project, policy)
    if as_json:
        say_json(limits_as_json(policy["limits"], status, lifted))
    else:
        show_limits(policy["limits"], status, lifted)
        show_use()
    warn_of_problems(policy, Agents(project))


# A negative VALUE would otherwise be taken for an option, and get a message about options.
@limits.command("set", context_settings={"ignore_unknown_options": True})
@_key_argument
@click.argument("value")
@edit_scope_option
def set_limit(key: str, value: str, scope: str) -> None:
    """Save a limit. The lowest of any scope applies.

    \b
    KEY is one of:
      run_usd              dollars for one agent, across its resumes
      agents.NAME.run_usd  the same for one agent, or for a glob
      session_usd          dollars for the agents of one session
      day_usd              dollars for the agents of all your sessions in a day
      total_session_usd    dollars for one session, its agents included
      total_day_usd        dollars for all your sessions and agents in a day
      session_agents       agents started in one session
      plan.economy_at      percent of the plan from which the low profile applies
      plan.ask_at          percent of the plan from which you are asked first
      plan.wind_down_at    percent of the plan at which running agents report
    """
    edits = ConfigEdits(current_project(), scope)
    parts = _parse_key(key)
    _require_known(parts)
    if parts[0] == "agents":
        parts = ("agents", AgentName(known_agent(parts[1], edits, "KEY")), parts[2])
    figure = _parse_figure(parts, value)
    path = edits.set_limit(parts, figure)
    save(edits)
    say(f"Saved {'.'.join(parts)} {figure} in {path}\n")
    _show_after(edits)


@limits.command("unset")
@_key_argument
@edit_scope_option
def unset_limit(key: str, scope: str) -> None:
    """Remove a limit from this scope's model-guard.yaml."""
    edits = ConfigEdits(current_project(), scope)
    parts = _parse_key(key)
    if paths := edits.unset_limit(parts):  # any key, so that a misspelt one can be taken out
        save(edits)
        say(f"Removed from {', '.join(paths)}\n")
    else:
        _require_known(parts)
        say(f"{'.'.join(parts)} is not set in the {scope} scope's model-guard.yaml.\n")
    _show_after(edits)


def _status(project: Project, policy: Policy) -> ModStatus:
    return limits_status(mod_status(project)) if policy["limits"] else ModStatus()


def _lifted(project: Project, policy: Policy) -> Lifted:
    this_session = current_session()
    session_id = this_session or (last_session(project) if policy["limits"] else "")
    limits = list(filter(SessionSpending(session_id).is_lifted, policy["limits"])) if session_id else []
    return Lifted(limits, is_this_session=bool(this_session))


def _show_after(edits: ConfigEdits) -> None:
    project, policy = current_project(), edits.policy()
    show_limits(policy["limits"], _status(project, policy), _lifted(project, policy))


def _parse_key(text: str) -> Key:
    """Return the path under `limits:`. An agent's name may contain dots of its own."""
    section, *rest = text.strip().removeprefix("limits.").split(".")
    if section.lower() == "agents" and len(rest) > 1:
        return "agents", AgentName(".".join(rest[:-1])), rest[-1].lower()
    parts = tuple(part.lower() for part in (section, *rest))
    return ("plan", *parts) if parts[0] in PlanLimits.model_fields else parts


def _require_known(key: Key) -> None:
    agent = key[1] if key[0] == "agents" and key[1:] else "NAME"
    choices = (*_KEYS, f"agents.{agent}.run_usd")
    if ".".join(key) not in choices:
        raise click.BadParameter(unknown("limit", ".".join(key), choices), param_hint="KEY")


def _parse_figure(key: Key, text: str) -> float:
    """Return the figure as the file would take it, without a needless `.0`."""
    section: type[BaseModel] = PlanLimits if key[0] == "plan" else LimitKeys
    try:
        figure: float = getattr(section.model_validate({key[-1]: text}), key[-1])
    except ValidationError as error:
        raise click.BadParameter(explain_error(error), param_hint="VALUE") from error
    return int(figure) if figure == int(figure) else figure
