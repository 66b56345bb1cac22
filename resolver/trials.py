"""Find a spawn's trial, assign it to an arm, and resolve the candidate's model and effort."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from claude_code.names import agent_key, is_above
from common.i18n import Translatable
from resolver.resolution import Resolution, matches

if TYPE_CHECKING:
    from resolver.policy_data import Policy, Trial


Arm = Literal["control", "candidate"]

_DRAWS = 2**64


def running_trial(policy: Policy, agent: str) -> Trial | None:
    """Return the trial for which a new spawn of this agent is drawn."""
    trial = policy["trials"].get(agent_key(agent))
    return trial if trial and not trial["ended"] and not obstacle(policy, trial) else None


def obstacle(policy: Policy, trial: Trial) -> str:
    """Return what keeps a trial from drawing any spawn, or ""."""
    if policy["error"]:
        return Translatable("the config has an error at {place}", place=policy["error"]["place"])
    if _has_managed_rule(policy, trial["agent"]):
        return Translatable("a managed rule decides what {agent} gets", agent=trial["agent"])
    if is_above(trial["model"], policy["ceiling"]):
        return Translatable("{model} is above the ceiling, {ceiling}", model=trial["model"], ceiling=policy["ceiling"])
    return "" if policy["inject"] else Translatable("inject is off")


def draw(trial: Trial, turn_id: str) -> Arm:
    """Return the same arm for the same turn, whoever asks and whenever."""
    from hashlib import blake2b  # it loads OpenSSL, which only a spawn in a trial should wait for

    seed = f"{agent_key(trial['agent'])} {trial['id']} {turn_id}"
    lot = int.from_bytes(blake2b(seed.encode(errors="replace"), digest_size=8).digest())
    return "candidate" if lot < trial["share"] / 100 * _DRAWS else "control"


def candidate(trial: Trial, control: Resolution) -> Resolution:
    """Return the trial's model and effort, with the control's for whichever the trial leaves out."""
    return Resolution(trial["model"] or control.model, trial["effort"] or control.effort, "trial", rules=control.rules)


def _has_managed_rule(policy: Policy, agent: str) -> bool:
    globs = [rule for rule in policy["globs"] if matches(rule["name"], agent)]
    return any(rule["is_managed"] for rule in (*policy["rules"].get(agent_key(agent), ()), *globs))
