"""How the mod tells a session's other processes whether it is at work."""

import os

# The mod sets these for the session's hooks. A `claude` that is started from the session has another ID.
SERVED_VARIABLE = "AGENT_MODEL_GUARD_SERVED"  # the session's ID, while the server answers
LAPSE_VARIABLE = "AGENT_MODEL_GUARD_LAPSE"  # the session's ID and the time of the lapse, while it does not


def is_served(session_id: str) -> bool:
    return os.environ.get(SERVED_VARIABLE) == session_id


def current_lapse(session_id: str) -> str:
    """What the mod calls the lapse that the session is in, or ""."""
    lapse = os.environ.get(LAPSE_VARIABLE, "")
    return lapse if lapse.partition(" ")[0] == session_id else ""
