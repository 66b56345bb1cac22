"""Build a spawn's log row from the facts that the hooks and the server have recorded."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hooks.spawns.shapes import Facts, SpawnRow
    from resolver.verdicts import Changes


def spawn_row(facts: Facts) -> SpawnRow | None:
    """Return the spawn's log row, or None if it was never judged.

    The row claims only the changes that were seen to reach the agent.
    """
    called = facts.get("called")
    judged = facts.get("decided") or called
    if not judged:
        return None
    row = judged.copy()
    if called:  # only the hook knows the call as the model typed it, and only the hook can advise
        row["timestamp"] = called["timestamp"]
        row["agent"] = called["agent"]
        row["action"] = called["action"]
    elif "chosen_effort" in facts:
        row["declared_effort"] = facts["chosen_effort"]
    if "tool_use_id" not in row:
        row["agent_id"] = facts.get("agent_id") or facts.get("key", "")
    if "refused_at" in facts:
        row["action"] = "limited"
        row["limit"] = facts["refused_at"]
        return row
    return _with_changes(row, facts)


def changes_made(facts: Facts) -> Changes:
    """Return the changes that reached the agent.

    A teammate in a pane of its own makes no step here, so the model that it was given is all that we see.
    """
    if "made" in facts:
        return facts["made"]
    return {"model": facts["given_model"]} if facts.get("given_model") else {}


def changes_wanted(facts: Facts) -> Changes:
    """Return what an agent's steps should carry. Once it has run, it keeps what it was given."""
    if "made" in facts:
        return facts["made"]
    proposed = facts.get("proposed", {})
    is_effort_taken = bool(facts.get("chosen_effort"))
    return {setting: value for setting, value in proposed.items() if setting == "model" or not is_effort_taken}


def _with_changes(row: SpawnRow, facts: Facts) -> SpawnRow:
    changes = changes_made(facts)
    if changes:
        row["action"] = "injected"
    if "model" in changes:
        row["injected_model"] = changes["model"]
        if facts.get("unaided_model"):
            row["unaided_model"] = facts["unaided_model"]
    if "effort" in changes:
        row["injected_effort"] = changes["effort"]
        if facts.get("unaided_effort", "") not in ("", changes["effort"]):
            row["unaided_effort"] = facts["unaided_effort"]
    return row
