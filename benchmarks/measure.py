"""Time whole processes in alternation, so that a busy moment slows each of them equally."""

import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from tests.support.sandbox import Sandbox

UNIQUE = "<unique>"  # in a command's stdin, becomes another text at each run


@dataclass(frozen=True)
class Command:
    words: Sequence[object]
    stdin: bytes = b""
    env: dict[str, str] | None = None


@dataclass(frozen=True)
class Result:
    name: str
    value: float
    unit: str
    at_most: float | None = None
    detail: str = ""

    @property
    def is_met(self) -> bool:
        return self.at_most is None or self.value <= self.at_most

    def __str__(self) -> str:
        target = "" if self.at_most is None else f"{'met' if self.is_met else 'MISSED'} (at most {self.at_most:.3g})"
        return f"{self.name:52}{self.value:8.2f} {self.unit:3} {target:22}{self.detail}"


def ratio(name: str, ours: float, theirs: float, at_most: float | None = None) -> Result:
    return Result(name, ours / theirs, "x", at_most, f"{1000 * ours:,.1f} ms against {1000 * theirs:,.1f} ms")


def variables_for(claude_folder: Path) -> dict[str, str]:
    """Each Claude folder gets a cache of its own. With one for two, every round would validate the config again."""
    return {"CLAUDE_CONFIG_DIR": str(claude_folder), "XDG_CACHE_HOME": str(claude_folder / "cache")}


def median_seconds(box: Sandbox, commands: Sequence[Command], rounds: int) -> list[float]:
    """After a warming round. Each is scaled from its median ratio to the first, which cancels the machine's drift."""
    samples = [[_seconds(box, command) for command in commands] for _ in range(rounds + 1)][1:]
    first = median(sample[0] for sample in samples)
    return [first * median(sample[index] / sample[0] for sample in samples) for index in range(len(commands))]


def peak_megabytes(box: Sandbox, command: Command) -> float:
    """The most that the process and its workers hold at once, with each shared page counted once. Linux only."""
    peak = 0
    with box.start(*command.words, env=command.env, stdout=subprocess.DEVNULL, stderr=None) as process:
        process.stdin.write(command.stdin)
        process.stdin.close()
        while process.poll() is None:
            with suppress(OSError, IndexError):  # it has just ended
                workers = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
                together = sum(_kilobytes(f"/proc/{pid}/smaps_rollup", "Pss:") for pid in (process.pid, *workers))
                peak = max(peak, together, _kilobytes(f"/proc/{process.pid}/status", "VmHWM:"))
            time.sleep(0.01)
    return peak / 1024


def _kilobytes(path: str, label: str) -> int:
    return int(Path(path).read_text().split(label)[1].split()[0])


def _seconds(box: Sandbox, command: Command) -> float:
    started = time.perf_counter()
    with box.start(*command.words, env=command.env) as process:
        _, errors = process.communicate(command.stdin.replace(UNIQUE.encode(), str(started).encode()))
    seconds = time.perf_counter() - started
    if process.returncode:
        raise RuntimeError(f"{command.words[0]} failed: {errors.decode()}")
    return seconds
