"""Track a subscription's usage windows."""

import time
from collections.abc import Iterable

from hooks.server.messages import PlanWindow


def fullest(windows: Iterable[PlanWindow]) -> PlanWindow | None:
    """Return the fullest window that has not reset since it was read."""
    now = time.time() * 1000
    still_open = (window for window in windows if (window.resets_at or now) >= now)
    return max(still_open, key=lambda window: window.percent, default=None)


def fullest_percent(windows: Iterable[PlanWindow]) -> float | None:
    window = fullest(windows)
    return window.percent if window else None
