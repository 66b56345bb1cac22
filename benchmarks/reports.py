"""`audit report` beside jq, and `audit scan` beside ccusage."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.generate import Sessions, run_rows, spawn_rows, write_rows
from benchmarks.measure import Command, Result, median_seconds, peak_megabytes, ratio
from tests.support.sandbox import BIN, Sandbox

_CCUSAGE = "ccusage@20.0.24"
_TOOLS = Path(__file__).parent / ".tools"
_REDUCE = "reduce inputs as $row ({}; .[$row.agent][$row.verdict] += 1)"


def report(box: Sandbox) -> Iterator[Result]:
    large, small = box.top / "large.jsonl", box.top / "small.jsonl"
    write_rows(large, spawn_rows(1_000_000))
    write_rows(small, spawn_rows(100_000))
    if box.report(large)["total"]["spawns"] != 1_000_000:
        raise RuntimeError("the report lost rows")
    ours, tenth = (Command([BIN / "audit", "report", path]) for path in (large, small))
    seconds, tenth_seconds, jq = median_seconds(box, [ours, tenth, Command([_tool("jq"), "-n", _REDUCE, large])], 3)
    yield ratio("audit report on 1,000,000 rows / jq", seconds, jq, at_most=1 / 3)
    yield ratio("audit report, ten times the rows", seconds, tenth_seconds, at_most=10)
    yield Result("audit report, memory", peak_megabytes(box, ours), "MB", 200)
    write_rows(runs := box.top / "runs.jsonl", run_rows(100_000))
    with_runs = Command([*tenth.words, runs])
    yield ratio("100,000 spawns with their runs / without", *median_seconds(box, [with_runs, tenth], 3))
    yield Result("100,000 spawns with their runs, memory", peak_megabytes(box, with_runs), "MB")


def scan(box: Sandbox) -> Iterator[Result]:
    small = box.top / "small"
    Sessions(box.claude_folder, box.project).write(450)
    Sessions(small, box.project).write(45)
    if box.report(command="scan")["total"]["runs"] != len(list(box.claude_folder.rglob("agent-*.jsonl"))):
        raise RuntimeError("the scan lost runs")
    ours = Command([BIN / "audit", "scan", "--json"])
    tenth = Command(ours.words, env={"CLAUDE_CONFIG_DIR": str(small)})
    theirs = Command([_ccusage(), "claude", "session", "--offline", "--json"])
    seconds, tenth_seconds, ccusage = median_seconds(box, [ours, tenth, theirs], rounds=7)
    yield ratio("audit scan on 450 MB / ccusage", seconds, ccusage, at_most=3)
    yield ratio("audit scan, ten times the transcripts", seconds, tenth_seconds, at_most=10)
    yield Result("audit scan, memory with its workers", peak_megabytes(box, ours), "MB", 300)


def _tool(name: str) -> str:
    return shutil.which(name) or sys.exit(f"This benchmark needs {name}. Install it, or name the other benchmarks.")


def _ccusage() -> Path:
    """The native binary, without the Node.js launcher's start-up."""
    if not _TOOLS.exists():
        subprocess.run(
            [_tool("npm"), "install", "--silent", "--no-package-lock", "--prefix", _TOOLS, _CCUSAGE], check=True
        )
    binary = next(_TOOLS.glob("node_modules/@ccusage/*/bin/ccusage"))
    binary.chmod(0o755)
    return binary
