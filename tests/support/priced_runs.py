"""Priced runs built in memory, for the tests of savings and trials."""

from datetime import UTC, datetime, timedelta
from itertools import count, cycle, islice

from audit.history import PricedRun
from audit.pricing.price_list import PER_USD
from resolver.config.locations import PROJECT_FILE
from resolver.config.merge import build_policy

TRIAL = "sonnet/@"

_numbers = count()
_BEGINNING = datetime.now(UTC) - timedelta(days=10)


def run(usd, model="opus", agent="reviewer", **fields):
    number = next(_numbers)
    facts = {"timestamp": _BEGINNING + timedelta(seconds=number), "project": "p", "session_id": "s", "requests": 4}
    served = {"served_model": f"claude-{model}-5-6", "cost": None if usd is None else round(usd * PER_USD)}
    return PricedRun(**{"agent": agent, "agent_id": f"a{number}", **facts, **served, **fields})


def runs(number, *costs, **fields):
    """The costs repeat in turn."""
    return [run(usd, **fields) for usd in islice(cycle(costs), number)]


def moved(number, *costs, **fields):
    return runs(number, *costs, **{"model": "sonnet", "unaided_model": "opus", **fields})


def control(number, *costs, **fields):
    return runs(number, *costs, **{"trial": TRIAL, "arm": "control", **fields})


def candidate(number, *costs, **fields):
    return moved(number, *costs, **{"trial": TRIAL, "arm": "candidate", **fields})


def policy_of(text, path=f"/p/{PROJECT_FILE}"):
    return build_policy({path: text.encode()})
