"""Time `audit why` against a repeated scan, and against itself on ten times the history."""

import shutil
from collections.abc import Iterator

from benchmarks.generate import LongSessions
from benchmarks.measure import Command, Result, median_seconds, ratio, variables_for
from tests.support.sandbox import BIN, Sandbox

_WHY = Command([BIN / "audit", "why"])


def beside_a_scan(box: Sandbox) -> Iterator[Result]:
    LongSessions(box.claude_folder, box.project).write(450)
    total = box.report(command="scan")["total"]
    store = box.claude_folder / "agent-model-guard"
    unexplained = shutil.copytree(store, box.top / "store")
    if abs(box.run("audit", "why", "--json").json["cost_usd"] - total["cost_usd"] - total["main_cost_usd"]) > 1e-6:
        raise RuntimeError("the causes do not add up to the bill")
    scan = Command([BIN / "audit", "scan", "--json"])
    first = Command(["sh", "-c", 'cp "$0"/*.sqlite3 "$1" && exec "$2" why', unexplained, store, BIN / "audit"])
    scanning, for_the_first_time, again = median_seconds(box, [scan, first, _WHY], rounds=5)
    yield ratio("audit why, 450 MB / a repeated scan", again, scanning, at_most=2)
    yield ratio("audit why, 450 MB, no run explained yet / the same", for_the_first_time, scanning)


def growth(box: Sandbox) -> Iterator[Result]:
    LongSessions(box.claude_folder, box.project).write(450)
    LongSessions(larger := box.top / "larger", box.project).write(4500)
    of_larger = Command(_WHY.words, env=variables_for(larger))
    yield ratio("audit why, 4.5 GB / 450 MB", *median_seconds(box, [of_larger, _WHY], rounds=3), at_most=10)
