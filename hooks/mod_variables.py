"""Read the variables with which the mod tells a session's other processes whether it is active."""

import os

# The mod sets these for the session's hooks. A `claude` that is started from the session has another ID.
SERVED_VARIABLE = "AGENT_MODEL_GUARD_SERVED"  # the session's ID, while the server answers
OUTAGE_VARIABLE = "AGENT_MODEL_GUARD_LAPSE"  # the session's ID and the time of the outage, while it does not


def is_served(session_id: str) -> bool:
    return os.environ.get(SERVED_VARIABLE) == session_id


def current_outage(session_id: str) -> str:
    """Return what the mod calls the outage that the session is in, or ""."""
    outage = os.environ.get(OUTAGE_VARIABLE, "")
    return outage if outage.partition(" ")[0] == session_id else ""
