"""Time `audit report` against jq and the first release, and `audit scan` against ccusage."""

import io
import json
import shutil
import subprocess
import sys
import tarfile
import time
from collections.abc import Iterator
from pathlib import Path

from audit.guard_logs import RUNS, SPAWNS
from benchmarks.generate import Sessions, moai_rows, run_rows, spawn_rows, write_rows
from benchmarks.measure import UNIQUE, Command, Result, median_seconds, peak_megabytes, ratio
from tests.support.sandbox import BIN, Sandbox

_CCUSAGE = "ccusage@20.0.24"
_RELEASE_THAT_KEPT_NO_SESSION = "5082dee"
_TOOLS = Path(__file__).parent / ".tools"
_REDUCE = "reduce inputs as $row ({}; .[$row.agent][$row.verdict] += 1)"
_MEMORY_MB = 300


def report(box: Sandbox) -> Iterator[Result]:
    write_rows(log := box.top / "moai.jsonl", moai_rows(500_000))
    if box.report(log)["total"]["spawns"] != 500_000:
        raise RuntimeError("the report lost rows")
    named = Command([BIN / "audit", "report", log])
    jq, ours = median_seconds(box, [Command([_tool("jq"), "-n", _REDUCE, log]), named], rounds=3)
    yield ratio("audit report, a file of 500,000 rows / jq", ours, jq, at_most=0.33)

    (logs := box.project / ".moai" / "logs").mkdir(parents=True, exist_ok=True)
    log.rename(logs / SPAWNS)
    own = Command([BIN / "audit", "report"])
    started = time.perf_counter()
    memory = peak_megabytes(box, _first(box, own))
    yield ratio("the same as the project's log, imported / jq", time.perf_counter() - started, jq)
    yield ratio("the same, a repeat / jq", *median_seconds(box, [own], rounds=3), jq, at_most=0.15)
    yield Result("audit report, 500,000 rows, memory", memory, "MB", _MEMORY_MB)


def many_runs(box: Sandbox) -> Iterator[Result]:
    write_rows(box.project / ".moai" / "logs" / SPAWNS, spawn_rows(100_000))
    write_rows(box.project / ".moai" / "logs" / RUNS, run_rows(100_000))
    memory = peak_megabytes(box, Command([BIN / "audit", "report"]))
    yield Result("audit report, 100,000 runs, imported, memory", memory, "MB", _MEMORY_MB)


def session_end(box: Sandbox) -> Iterator[Result]:
    """Time a session's end at its worst, with no agent logged yet, against the time that the client gives a plugin."""
    sessions, session = Sessions(box.claude_folder, box.project), box.top / "session"
    for number in range(1000):
        write_rows(session / "subagents" / f"agent-a{number}.jsonl", sessions.turns(5, "opus", f"a{number}"))
    event = {"hook_event_name": "SessionEnd", "session_id": UNIQUE, "cwd": str(box.project)}
    stdin = json.dumps(event | {"transcript_path": f"{session}.jsonl"}).encode()
    (seconds,) = median_seconds(box, [Command([BIN / "agent-model-guard"], stdin)], rounds=3)
    if box.rows("errors") or not box.rows("runs"):
        raise RuntimeError("the hook failed open, so the time means nothing")
    yield Result("SessionEnd, 1,000 agents still to log", seconds, "s", at_most=1.5)


def keeping(box: Sandbox) -> Iterator[Result]:
    """The end of a session of about 3 MB, all of which is read again, beside a store of 450 MB."""
    Sessions(box.claude_folder, box.project).write(450)
    box.report(command="scan")
    session = min(box.claude_folder.glob("projects/*/*.jsonl"))
    event = {"hook_event_name": "SessionEnd", "session_id": UNIQUE, "cwd": str(box.project)}
    stdin = json.dumps(event | {"transcript_path": str(session)}).encode()
    touching = ["sh", "-c", 'touch "$0".jsonl "$0"/subagents/* && exec "$@"', session.with_suffix("")]
    hooks = ([BIN / "agent-model-guard"], released(box, _RELEASE_THAT_KEPT_NO_SESSION, "guard_hook"))
    ours, without = median_seconds(box, [Command([*touching, *hook], stdin) for hook in hooks], rounds=11)
    yield ratio("SessionEnd, keeping the session / without", ours, without)


def scan(box: Sandbox) -> Iterator[Result]:
    repeat = Command([BIN / "audit", "scan"])
    theirs = Command([_ccusage(), "claude", "session", "--offline"])
    sessions = Sessions(box.claude_folder, box.project)

    sessions.write(450)
    if box.report(command="scan")["total"]["runs"] != len(list(box.claude_folder.rglob("agent-*.jsonl"))):
        raise RuntimeError("the scan lost runs")
    commands = [theirs, _first(box, repeat), repeat, _after_a_request(box, repeat)]
    ccusage, first, again, grown = median_seconds(box, commands, rounds=7)
    yield ratio("audit scan, 450 MB, a first run / ccusage", first, ccusage, at_most=2)
    yield ratio("audit scan, 450 MB, a repeat / ccusage", again, ccusage, at_most=0.5)
    yield ratio("the same, after one more request / ccusage", grown, ccusage)
    stored = _store(box).stat().st_size
    read = sum(path.stat().st_size for path in box.claude_folder.glob("projects/**/*.jsonl"))
    yield Result("the store, of the transcripts' size", 100 * stored / read, "%", at_most=3)


def large_scan(box: Sandbox) -> Iterator[Result]:
    repeat = Command([BIN / "audit", "scan"])
    theirs = Command([_ccusage(), "claude", "session", "--offline"])
    Sessions(box.claude_folder, box.project).write(4500)
    memory = peak_megabytes(box, _first(box, repeat))
    yield ratio("audit scan, 4.5 GB, a repeat / ccusage", *median_seconds(box, [repeat, theirs], 7), at_most=0.5)
    yield Result("audit scan, 4.5 GB, memory with its workers", memory, "MB", _MEMORY_MB)


def _first(box: Sandbox, command: Command) -> Command:
    """The command with no store yet. The rest of its folder stays, or each round would validate the config again."""
    return Command(["sh", "-c", 'rm -f "$0" "$0".backup && exec "$@"', _store(box), *command.words])


def _after_a_request(box: Sandbox, command: Command) -> Command:
    """The command once a session has gone on, as it usually has between two scans."""
    transcript = min(box.claude_folder.glob("projects/*/*.jsonl"))
    reply = json.loads(transcript.read_bytes().splitlines()[-2])
    reply["uuid"] = reply["requestId"] = reply["message"]["id"] = UNIQUE
    return Command(
        ["sh", "-c", 'cat >> "$0" && exec "$@"', transcript, *command.words], f"{json.dumps(reply)}\n".encode()
    )


def _store(box: Sandbox) -> Path:
    return box.claude_folder / "agent-model-guard" / "usage.sqlite3"


def released(box: Sandbox, commit: str, entry: str) -> list[object]:
    """The words that start one of an earlier release's executables, on today's libraries."""
    archive = subprocess.check_output(["git", "archive", commit], cwd=Path(__file__).parents[1])
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder := box.top / commit)
    start = f"import sys; sys.path.insert(0, {str(folder)!r}); from model_guard.entry import {entry}; {entry}()"
    return ["env", f"XDG_CACHE_HOME={folder}", sys.executable, "-c", start]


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
