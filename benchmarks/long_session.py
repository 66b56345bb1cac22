"""Measure whether a request under a total limit, or a hook, costs more late in a session of 20,000 requests."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from statistics import median

from benchmarks.hooks import AS_WIRED
from benchmarks.measure import UNIQUE, Command, Result, median_seconds, ratio
from hooks.mod_variables import SERVED_VARIABLE
from tests.support.replay import OPUS, usage_on
from tests.support.sandbox import Sandbox

_EARLY, _LATE = 500, 20_000
_ROUNDS, _REQUESTS_A_ROUND = 25, 20


def late_against_early(box: Sandbox) -> Iterator[Result]:
    box.write(box.user_config, {"limits": {"total_session_usd": 10**6, "total_day_usd": 10**6}})
    with _session(box, "early") as early, _session(box, "late") as late:
        late(_LATE)
        early(_EARLY)
        samples = [(early(_REQUESTS_A_ROUND), late(_REQUESTS_A_ROUND)) for _ in range(_ROUNDS)]
    if box.rows("errors"):
        raise RuntimeError("the guard failed open, so the times mean nothing")
    base = median(first for first, _ in samples)
    slowed = base * median(second / first for first, second in samples)
    yield ratio("A request after 20,000 / after 500", slowed, base, at_most=1.2)

    yardstick = Command([sys.executable, "-c", "import json"])
    bare, *hooks = median_seconds(box, [yardstick, _spawn(box, "early"), _spawn(box, "late")], rounds=40)
    for requests, seconds in zip((_EARLY, _LATE), hooks, strict=True):
        yield ratio(f"PreToolUse after {requests:,} requests / import json", seconds, bare, at_most=1.5)


@contextmanager
def _session(box: Sandbox, session_id: str) -> Iterator[Callable[[int], float]]:
    """Yield a function that plays some requests of the main conversation, and returns the mean seconds of one."""
    transcript = box.write(box.claude_folder / "projects/-work" / f"{session_id}.jsonl", "")
    info = {"session_id": session_id, "folder": str(box.project), "client": "2.1.358", "can_ask": False, "running": []}
    numbers, usage = count(1), usage_on(OPUS)
    with box.start("agent-model-guard", "--serve") as server, transcript.open("a", buffering=1) as rows:

        def play(requests: int) -> float:
            started = time.perf_counter()
            for _ in range(requests):
                number = next(numbers)
                reply = {"id": f"msg_{number}", "model": OPUS, "content": [], "usage": usage}
                print(json.dumps({"type": "assistant", "sessionId": session_id, "message": reply}), file=rows)
                report = {"session_id": session_id, "usage": usage, "reporter": "mod", "number": number}
                messages = [{"type": "MainAnswered", **report}, {"type": "MainStepping", "turn_id": "t"}]
                batch = {"info": {**info, "bill": {"started_at": 1, "usd": number}}, "messages": messages}
                server.stdin.write(json.dumps(batch).encode() + b"\n")
                server.stdin.flush()
                server.stdout.readline()
            return (time.perf_counter() - started) / requests

        yield play


def _spawn(box: Sandbox, session_id: str) -> Command:
    call = {"tool_name": "Agent", "tool_input": {"subagent_type": "Explore"}, "tool_use_id": f"toolu_{UNIQUE}"}
    event = {"hook_event_name": "PreToolUse", "session_id": session_id, "cwd": str(box.project), **call}
    return Command([*AS_WIRED, "agent-model-guard"], json.dumps(event).encode(), {SERVED_VARIABLE: session_id})
