"""Time a report on a team's folder against the last release and DuckDB."""

import json
import random
import re
import sys
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from audit.sources.exports import COLUMNS, FORMAT_VERSION
from benchmarks.generate import AGENTS, timestamp, write_rows
from benchmarks.measure import Command, Result, median_seconds, peak_megabytes, ratio
from benchmarks.reports import released
from tests.support.sandbox import BIN, Sandbox

_PEOPLE, _DAYS, _SESSIONS_A_DAY = 30, 90, 3
_RELEASE_0_3 = "903b9da"
_MANUAL = Path(__file__).parents[1] / "docs/reference/teams.md"
_CAUSES = ("output/high", "startup", "tool_results/Read", "tool_results/Bash", "injected/reminders", "conversation")


def thirty_people(box: Sandbox) -> Iterator[Result]:
    report = ["report", _write_pool(box, _PEOPLE), "--by", "label"]
    if box.report("usage")["total"]["runs"] != 2 * _PEOPLE * _DAYS * _SESSIONS_A_DAY:
        raise RuntimeError("the report lost runs")
    ours = Command([BIN / "audit", *report])
    old = Command([*released(box, _RELEASE_0_3, "audit"), "report", _by_person(box), "--by", "label"])
    now, before, duckdb = median_seconds(box, [ours, _first(box, old), _duckdb()], rounds=1)
    yield ratio("audit report, 30 people for 90 days / 0.3.0", now, before, at_most=1)
    yield ratio("the same / the manual's DuckDB query", now, duckdb)
    yield Result("the same, memory", peak_megabytes(box, ours), "MB", at_most=400)


def growth(box: Sandbox) -> Iterator[Result]:
    seconds = []
    for people in (_PEOPLE, 10 * _PEOPLE):
        command = Command([BIN / "audit", "report", _write_pool(box, people), "--by", "label"])
        started = time.perf_counter()
        memory = peak_megabytes(box, command)
        seconds.append(time.perf_counter() - started)
    yield ratio("audit report, 300 people / 30", seconds[1], seconds[0])
    yield Result("audit report, 300 people, memory", memory, "MB")


def _by_person(box: Sandbox) -> Path:
    """Return a folder with the same rows in one file for each person, as 0.3.0 exported them."""
    (folder := box.project / "by-person").mkdir()
    for path in (box.project / "usage").iterdir():
        with (folder / f"{path.name.partition('.')[0]}.jsonl").open("ab") as file:
            file.writelines(path.read_bytes().splitlines(keepends=True)[:-1])  # without the machine
    return folder


def _first(box: Sandbox, command: Command) -> Command:
    """Return the command with a Claude folder of its own that has no store yet."""
    script = 'rm -rf "$0" && CLAUDE_CONFIG_DIR="$0" exec "$@"'
    return Command(["sh", "-c", script, box.top / "earlier", *command.words])


def _duckdb() -> Command:
    (query,) = re.findall(r"```sql\n(.*?)```", _MANUAL.read_text(encoding="utf-8"), re.DOTALL)
    return Command([sys.executable, "-c", "import duckdb, sys; duckdb.sql(sys.argv[1]).fetchall()", query])


def _write_pool(box: Sandbox, people: int) -> Path:
    folder, rng = box.project / "usage", random.Random(4)
    for number in range(people * _DAYS * _SESSIONS_A_DAY):
        label, session = f"person{number % people}", str(uuid.UUID(int=rng.getrandbits(128)))
        start = (number // (people * _SESSIONS_A_DAY) - _DAYS + rng.random()) * 86_400
        common = {"v": FORMAT_VERSION, "project": "app", "label": label, "session_id": session}
        rows = (dict.fromkeys(COLUMNS) | common | row for row in _session(rng, start))
        write_rows(folder / f"{label}.{session}.jsonl", rows)
    return folder


def _session(rng: random.Random, start: float) -> Iterator[dict[str, Any]]:
    """Yield an hour of a main conversation, two agents with their spawns, and the machine."""
    texts = [
        name for name in COLUMNS[: COLUMNS.index("agent_key")] if name not in ("v", "project", "label", "session_id")
    ]
    texts += ["unpriced_models", "ceiling", "unaided_model", "reason", "stopped", "parent", "unaided_effort"]
    blank = dict.fromkeys([*texts, "trial", "arm", "rating", "redone_by", "turn_id", "control_model"], "")
    flags = dict.fromkeys(
        ("off_policy", "off_effort", "failed", "unguarded", "interrupted", "unfinished", "running"), False
    )
    for place in range(6):
        costs = {cause: round(rng.random() / 4, 7) for cause in _CAUSES}
        cost, own_id = round(sum(costs.values()), 7), f"{rng.getrandbits(64):016x}"
        row = blank | {"timestamp": timestamp(start + 900 * place), "agent_id": own_id}
        usage = {name: rng.randint(0, 90_000) for name in COLUMNS if name.endswith("_tokens")}
        usage |= {"requests": 20, "incomplete_requests": 0}
        served = {"served_model": "claude-opus-5-6", "served_effort": "high", "repository": "example.com/acme/app"}
        served |= {"branch": "main", "causes": json.dumps(costs, separators=(",", ":"))}
        if place < 4:
            yield row | usage | served | {"kind": "main", "via": "main", "part_id": own_id, "main_cost_usd": cost}
        else:
            row |= {"agent": rng.choice(AGENTS), "tool_use_id": f"toolu_{own_id}"}
            yield row | {"kind": "spawn", "spawn_id": f"toolu_{own_id}", "verdict": "ok", "action": "none"}
            yield row | usage | served | flags | {"kind": "run", "cost_usd": cost, "excess_usd": 0, "seconds": 60}
    machine = {"version": "0.4.0", "client_version": "2.1.358", "mod": "served", "managed": True, "limits": ""}
    yield blank | machine | {"kind": "machine", "timestamp": timestamp(start), "config_errors": ""}
