"""Apply the limits to a spawn, a running agent and the main conversation."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from resolver.resolution import matches

if TYPE_CHECKING:
    from resolver.policy_data import Limit, LimitKey


WARNING_SHARE = 0.8  # as a share of `run_usd`
REQUESTS_TO_REPORT = 2  # the requests that an agent may still make once a limit is reached
MAX_REQUEST_USD = 25  # a million tokens written to the cache of the most expensive model, and a long reply
MAX_REQUEST_PERCENT = 20  # of a plan's window
TOTAL_KEYS: tuple[LimitKey, ...] = ("total_session_usd", "total_day_usd")  # these limit the main conversation too
MAIN_KEYS: tuple[LimitKey, ...] = (*TOTAL_KEYS, "ask_at")  # asked about before the main conversation's next request
DAY_KEYS: tuple[LimitKey, ...] = ("day_usd", "total_day_usd")
MONEY_KEYS: tuple[LimitKey, ...] = ("run_usd", "session_usd", "day_usd", *TOTAL_KEYS)
PLAN_KEYS: tuple[LimitKey, ...] = ("economy_at", "ask_at", "wind_down_at")
_WINDING_DOWN_KEYS: tuple[LimitKey, ...] = (*MONEY_KEYS, "wind_down_at")


class Used(NamedTuple):
    """The usage of each limit. None means that it cannot be measured, so that limit is not enforced."""

    run_usd: float | None = None
    session_usd: float | None = None
    day_usd: float | None = None
    session_agents: int | None = None
    plan_percent: float | None = None
    total_session_usd: float | None = None
    total_day_usd: float | None = None

    def of(self, key: LimitKey) -> float | None:
        figures: dict[LimitKey, float | None] = {
            "run_usd": self.run_usd,
            "session_usd": self.session_usd,
            "day_usd": self.day_usd,
            "total_session_usd": self.total_session_usd,
            "total_day_usd": self.total_day_usd,
            "session_agents": self.session_agents,
            "economy_at": self.plan_percent,
            "ask_at": self.plan_percent,
            "wind_down_at": self.plan_percent,
        }
        return figures[key]


def run_limit(limits: Iterable[Limit], agent: str) -> Limit | None:
    """Return the lowest `run_usd` that applies to an agent."""
    own = (limit for limit in _applying(limits, agent) if limit["key"] == "run_usd")
    return min(own, key=lambda limit: limit["value"], default=None)


def blocking(limits: Iterable[Limit], agent: str, used: Used) -> list[Limit]:
    """Return the limits that block a spawn or resume, with those that the user cannot lift first."""
    reached = [limit for limit in _reached(limits, agent, used) if limit["key"] != "economy_at"]
    return sorted(reached, key=lambda limit: (can_be_lifted(limit), limit["value"]))


def exhausted(limits: Iterable[Limit], agent: str, used: Used) -> Limit | None:
    """Return the limit, if any, for which a running agent must wind down."""
    return next((limit for limit in blocking(limits, agent, used) if limit["key"] in _WINDING_DOWN_KEYS), None)


def totals(limits: Iterable[Limit]) -> list[Limit]:
    return [limit for limit in limits if limit["key"] in TOTAL_KEYS]


def nearly_spent(limits: Iterable[Limit], agent: str, used: Used) -> Limit | None:
    """Return the agent's `run_usd`, once it has used enough of it to be warned."""
    limit = run_limit(limits, agent)
    if limit and used.run_usd is not None and used.run_usd >= WARNING_SHARE * limit["value"]:
        return limit
    return None


def requests_to_spare(limits: Iterable[Limit], agent: str, used: Used, running: int) -> int | None:
    """Return how many maximum-cost requests fit in the agent's share of its limits, or None if it has no limit.

    All the `running` agents share each limit but `run_usd`.
    """
    counts = []
    for limit in _applying(limits, agent):
        if (key := limit["key"]) in _WINDING_DOWN_KEYS:
            left = max(limit["value"] - (used.of(key) or 0), 0)
            share = left if key == "run_usd" else left / max(running, 1)
            counts.append(int(share // (MAX_REQUEST_USD if key in MONEY_KEYS else MAX_REQUEST_PERCENT)))
    return min(counts, default=None)


def calls_for_economy(limits: Iterable[Limit], plan_percent: float | None) -> bool:
    return any(limit["key"] == "economy_at" for limit in _reached(limits, "", Used(plan_percent=plan_percent)))


def nearest(limits: Iterable[Limit], agent: str, used: Used) -> tuple[float, Limit] | None:
    """Return the largest share that is used of any limit, with that limit."""
    shares = []
    for limit in _applying(limits, agent):
        figure = used.of(limit["key"])
        if figure is not None and limit["key"] != "economy_at":
            shares.append((figure / limit["value"] if limit["value"] else 1, limit))
    return max(shares, key=lambda share: share[0], default=None)


def can_be_lifted(limit: Limit) -> bool:
    return limit["layer"] != "managed"


def identity(limit: Limit) -> str:
    """Return the key under which the user's answer is stored. A limit that has changed gets a new key."""
    return f"{limit['key']} {limit['agent']} {limit['value']:g}"


def _applying(limits: Iterable[Limit], agent: str) -> list[Limit]:
    return [limit for limit in limits if not limit["agent"] or matches(limit["agent"], agent)]


def _reached(limits: Iterable[Limit], agent: str, used: Used) -> list[Limit]:
    figures = ((limit, used.of(limit["key"])) for limit in _applying(limits, agent))
    return [limit for limit, figure in figures if figure is not None and figure >= limit["value"]]
