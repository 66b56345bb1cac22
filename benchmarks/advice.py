"""Time `model-guard suggest`, and the advice at the top of a report, against a repeated scan."""

from collections.abc import Iterator

from benchmarks.generate import Sessions
from benchmarks.measure import Command, Result, median_seconds, ratio
from tests.support.sandbox import BIN, Sandbox


def suggest(box: Sandbox) -> Iterator[Result]:
    Sessions(box.claude_folder, box.project).write(450)
    advice = box.run("model-guard", "suggest", "--json").json
    if not advice["suggestions"]:
        raise RuntimeError("suggest found nothing, so its work would not be timed")
    scan, suggestions = [BIN / "audit", "scan"], [BIN / "model-guard", "suggest"]
    commands = [Command(words) for words in (scan, [*scan, "--json"], suggestions, [*suggestions, "--json"])]
    scan_table, scan_json, suggest_table, suggest_json = median_seconds(box, commands, rounds=7)
    yield ratio("suggest on 450 MB / a repeated scan", suggest_table, scan_table, at_most=2)
    yield ratio("suggest / a repeated scan, both as JSON", suggest_json, scan_json, at_most=2)
    yield ratio("a repeated scan, as a table / as JSON", scan_table, scan_json)
