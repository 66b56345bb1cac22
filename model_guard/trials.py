"""Start and stop trials, for any command that offers to. Nothing here prints."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from audit.analysis.command_lines import guard_command
from audit.analysis.trials.pace import Pace, past_pace
from audit.analysis.trials.results import ModelChoice, TrialResult
from audit.history import History, PricedRun
from claude_code.agents import Agents
from claude_code.model_lists import forbids
from claude_code.names import FORK, INHERIT, MODELS, agent_key, family, is_glob
from claude_code.overrules import Overrule, find_overrules
from claude_code.settings import ClientSettings
from common.errors import UserError, unknown
from common.jsonl import timestamp
from resolver.catalog import catalog, proper_name
from resolver.policy_data import Policy, Trial
from resolver.problems import require_valid
from resolver.resolution import Resolution, resolve
from resolver.trials import obstacle

if TYPE_CHECKING:  # the YAML libraries load only for an edit
    from resolver.config.edits import ConfigEdits


class StartedTrial(NamedTuple):
    trial: Trial
    file: str
    control: Resolution
    pace: Pace
    overrules: list[Overrule]  # settings of the client's that may keep the candidate from running


def start(edits: ConfigEdits, agent: str, candidate: ModelChoice, history: History, share: float = 50) -> StartedTrial:
    """Add a trial to edits that the caller saves."""
    policy, agents = require_valid(edits.policy()), Agents(edits.project)
    own_runs = [run for run in history.agent_runs if agent_key(run.agent) == agent_key(agent)]
    name = _name_to_try(agent, own_runs, policy, agents)
    if (earlier := policy["trials"].get(agent_key(name))) and not earlier["ended"]:
        raise UserError(f"{name} has a trial already. Stop that one first:\n  {guard_command('trial stop', name)}")
    control = resolve(policy, name, agents.pins_model)
    if candidate.model in ("", control.model) and candidate.effort in ("", control.effort):
        raise UserError(f"{name} gets {control} already, so there is nothing to compare. Try another model or effort.")

    file = edits.start_trial(name, candidate.model, candidate.effort, share, timestamp())
    policy = require_valid(edits.policy())
    trial = policy["trials"][agent_key(name)]
    if trial["ended"]:
        raise UserError(f"An ended trial at {trial['place']} would hide this one. Delete it, or use --scope project.")
    if reason := obstacle({**policy, "inject": True}, trial):
        raise UserError(f"The trial could not run, since {reason}. `model-guard explain` has the details.")
    settings = ClientSettings(edits.project)
    if candidate.model and forbids(candidate.model, settings.merged(), settings.environment):
        raise UserError(f"Claude Code's model lists rule out {candidate.model}. Try another model.")
    model = candidate.model or control.model
    overrules = [each for each in find_overrules(settings) if each.is_error and each.touches(model, candidate.effort)]
    return StartedTrial(trial, file, control, past_pace(history, name), overrules)


def start_command(agent: str, candidate: ModelChoice, *, is_for_user: bool = False) -> str:
    model = family(candidate.model)
    flags = [f"--{name} {value}" for name, value in (("model", model), ("effort", candidate.effort)) if value]
    return guard_command("trial start", agent, is_for_user=is_for_user, options=" ".join(flags))


def find(agent: str, results: Sequence[TrialResult]) -> tuple[list[TrialResult], Trial]:
    """Return the results of an agent's trial in the policy, and its entry."""
    entries = {agent_key(result.agent): result.entry for result in results if result.entry}
    if not entries:
        raise UserError("There is no trial here. `model-guard trial start` begins one.")
    if (entry := entries.get(agent_key(agent))) is None:
        raise UserError(unknown("trial", agent, [entry["agent"] for entry in entries.values()]))
    return [result for result in results if result.entry == entry], entry


def adopt(edits: ConfigEdits, trial: Trial, result: TrialResult) -> str:
    """Give every spawn what the candidate arm had, and return the file that gets the rule."""
    control = resolve(require_valid(edits.policy()), trial["agent"], Agents(edits.project).pins_model)
    model = trial["model"] or (result.candidate.model if control.model == INHERIT else control.model)
    if model not in MODELS:
        command = guard_command("override set", trial["agent"], then="MODEL", options=f"--effort {trial['effort']}")
        raise UserError(f"A rule needs a model, and no run of this trial shows one. Choose it:\n  {command}")
    return edits.set_override(trial["agent"], model, trial["effort"] or control.effort or None, reason="From a trial")


def _name_to_try(agent: str, own_runs: Sequence[PricedRun], policy: Policy, agents: Agents) -> str:
    """Return the agent's proper name. One of another project is known by its runs."""
    if is_glob(agent):
        raise UserError(f"A trial is of one agent, and {agent!r} is a glob. Start one for each.")
    if agent_key(agent) == FORK:
        raise UserError("A fork always runs on its parent's model, so it cannot be tried on another.")
    if own_runs and agent_key(agent) not in catalog(policy, agents):
        return own_runs[-1].agent
    try:
        return proper_name(agent, policy, agents)
    except ValueError as error:
        raise UserError(str(error)) from error
