"""Leave an agent alone where the client will not run it as the policy asks, and tell the user."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from claude_code.names import agent_key, family, plain_name, remapped_aliases, serves
from common.i18n import Translatable

if TYPE_CHECKING:
    from hooks.session import Session


def stop_assigning(session: Session, agent: str, model: str) -> None:
    session.note_refused_model(agent, model)
    finding = Translatable(
        "Claude Code refused the policy's model for {agent}, so that agent keeps its usual model in this session. Run "
        "`model-guard doctor` to find the cause.",
        agent=plain_name(agent),
    )
    if session.tell_once(f"refusal {agent_key(agent)}", finding):
        session.record_error("refused rewrite", "a spawn")


def is_served_another(asked_model: str, served_model: str) -> bool:
    asked = family(asked_model)
    return bool(asked) and serves(served_model, asked, remapped_aliases(os.environ)) is False


def tell_of_overruling(session: Session, agent: str, asked_model: str, served_model: str) -> None:
    name, asked, served = plain_name(agent), family(asked_model), plain_name(served_model)
    finding = Translatable(
        "{name} should run on {asked}, but Claude Code started it on {actual}. Run `model-guard doctor` to find the "
        "cause.",
        name=name,
        asked=asked,
        actual=served,
    )
    session.tell_once(f"overruled {agent_key(agent)}", finding)
