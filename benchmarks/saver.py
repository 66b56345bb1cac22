"""Time `model-guard saver` against a repeated scan, on a month of long sessions."""

from collections.abc import Iterator

from benchmarks.generate import START, LongSessions
from benchmarks.measure import Command, Result, median_seconds, ratio
from tests.support.sandbox import BIN, Sandbox


def beside_a_scan(box: Sandbox) -> Iterator[Result]:
    LongSessions(box.claude_folder, box.project).write(450)
    arguments = ["saver", "--json", "--since", f"{START:%Y-%m-%d}"]
    if not box.run("model-guard", *arguments).json["proposal"]:
        raise RuntimeError("the saver has no proposal for long sessions")
    commands = [Command([BIN / "audit", "scan", "--json"]), Command([BIN / "model-guard", *arguments])]
    scanning, proposing = median_seconds(box, commands, rounds=5)
    yield ratio("model-guard saver, 450 MB / a repeated scan", proposing, scanning, at_most=2)
