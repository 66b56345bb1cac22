"""Run a trial on the real client, with a candidate that halves an agent's cost."""

from collections.abc import Iterator
from itertools import pairwise

from benchmarks.measure import Result
from tests.support.client import CLAUDE, Client, spawn
from tests.support.sandbox import Sandbox
from tests.support.trials import start, take_turns, trials

_TURNS = 60


def sixty_turns(box: Sandbox) -> Iterator[Result]:
    (box.bin / "claude").symlink_to(CLAUDE)
    box.run("model-guard", "init")
    start(box)
    session = take_turns(Client(box), _TURNS, spawn("Plan", "task"))
    [trial], total = trials(box), box.report()["total"]
    counted = trial["control"]["turns"] + trial["candidate"]["turns"]
    if (trial["verdict"], counted) != ("cheaper", _TURNS):
        raise RuntimeError(f"after {counted} of {_TURNS} turns: {trial['summary']}")
    bills = [later - earlier for earlier, later in pairwise([0, *(each["total_cost_usd"] for each in session.output)])]
    fall = _TURNS * max(bills) - sum(bills)  # every control turn costs the same
    low, high = total["saved_low_usd"], total["saved_high_usd"]
    detail = f"it fell ${fall:.2f}; saved ${total['saved_usd']:.2f}, from ${low:.2f} to ${high:.2f}"
    yield Result("the client's bill, outside the interval of Saved by", max(low - fall, fall - high, 0), "$", 0, detail)
