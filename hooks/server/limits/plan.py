"""A subscription's usage windows."""

import time
from collections.abc import Iterable

from hooks.server.messages import PlanWindow


def fullest_percent(windows: Iterable[PlanWindow]) -> float | None:
    """How full the fullest window is, of those that have not reset since they were read."""
    now = time.time() * 1000
    return max((window.percent for window in windows if (window.resets_at or now) >= now), default=None)
