"""Measure what the guard adds to a busy session of the real client, against an API that answers at once."""

import time
from collections.abc import Iterator
from statistics import median

from benchmarks.measure import Result, ratio
from tests.support.client import CLAUDE, Client, tool, workflow_script
from tests.support.sandbox import Sandbox

_AGENTS = [f"w{number}" for number in range(40)]
_REQUESTS_EACH = 5
_ROUNDS = 25  # one round's ratio can be a fifth off


def forty_agents(box: Sandbox) -> Iterator[Result]:
    bare = Sandbox(box.top / "bare")
    (box.bin / "claude").symlink_to(CLAUDE)
    box.run("model-guard", "init", "--inject")
    limits = {"run_usd": 100, "session_usd": 1000, "day_usd": 100_000, "session_agents": 100}
    box.write(box.user_config, {"limits": limits})
    samples = [(_seconds(bare, ("opus", "medium")), _seconds(box, ("sonnet", "low"))) for _ in range(_ROUNDS + 1)][1:]
    if box.rows("errors") or box.report()["total"]["off_policy"]:
        raise RuntimeError("the guard failed open, so the times mean nothing")
    unguarded = median(without for without, _ in samples)
    guarded = unguarded * median(with_guard / without for without, with_guard in samples)
    yield ratio("A workflow, inject and limits on / no guard", guarded, unguarded, at_most=1.5)


def _seconds(box: Sandbox, expected: tuple[str, str]) -> float:
    calls = ", ".join(f"agent('[[{name}]]', {{agentType: 'Explore'}})" for name in _AGENTS)
    script = workflow_script(f"await Promise.all([{calls}])\nreturn 'ok'")
    work = [tool("Read", file_path=str(box.write("cart.py", "total = 0")))] * (_REQUESTS_EACH - 1)
    started = time.perf_counter()
    session = Client(box).run(script, **dict.fromkeys(_AGENTS, work))
    seconds = time.perf_counter() - started
    if any(session.served(name) != expected or len(session.requests[name]) != _REQUESTS_EACH for name in _AGENTS):
        raise RuntimeError("an agent ran off policy, or did not finish")
    return seconds
