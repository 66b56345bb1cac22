"""Measure the credential check: what it misses, how often it raises a false alarm, and how long it takes."""

import json
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Command, Result, median_seconds
from delegate.credentials.scanning import find_credential
from delegate.mission.packet import MAX_TEXT_BYTES
from delegate.text import as_text
from tests.support.sandbox import BIN, Sandbox

# A model wrote these without sight of the rules. All are made up; "¦" keeps scanners from reporting a leak.
_SAMPLES = Path(__file__).with_suffix(".jsonl")
_LIBRARIES = Path(sysconfig.get_path("purelib"))
_DRY_RUN = [BIN / "delegate", "--mission", "Review this", "--dry-run", "--json", "--file"]


def check(box: Sandbox) -> Iterator[Result]:
    yield misses()
    yield false_alarms()
    yield largest_packet(box)


def misses() -> Result:
    """By the text alone: no file's name helps."""
    texts = [json.loads(row)["text"].replace("¦", "") for row in _SAMPLES.read_bytes().splitlines()]
    missed = sum(not find_credential(text) for text in texts)
    return Result(
        "model-written credentials that are missed", 100 * missed / len(texts), "%", 10, f"{missed} of {len(texts)}"
    )


def false_alarms() -> Result:
    """Every hit counts, though some libraries do hold sample keys."""
    hits = [bool(find_credential(text)) for text in _library_texts()]
    share = 100 * sum(hits) / len(hits)
    return Result("installed libraries' files that raise the question", share, "%", 2, f"{sum(hits)} of {len(hits):,}")


def largest_packet(box: Sandbox) -> Result:
    """Code with no hit is the worst case, since the first hit ends a file's check."""
    code = bytearray()
    for text in _library_texts():
        if len(code) + len(text.encode()) < MAX_TEXT_BYTES - 2000 and not find_credential(text):
            code += text.encode()
    commands = [Command([*_DRY_RUN, box.write(name, bytes(part))]) for name, part in (("a", code[:99]), ("b", code))]
    small, large = median_seconds(box, commands, 3)
    return Result("a packet of 4 MiB adds", large - small, "s", 5, f"{large / small:.1f} x a dry run with one line")


def _library_texts() -> Iterator[str]:
    for path in sorted(_LIBRARIES.rglob("*.py")):
        if (text := as_text(path.read_bytes())) and text.strip():
            yield text
