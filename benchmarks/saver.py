"""`model-guard saver` beside a repeated scan, on a month of long sessions."""

from collections.abc import Iterator
from typing import Any

from benchmarks.generate import START, Sessions
from benchmarks.measure import Command, Result, median_seconds, ratio
from tests.support.sandbox import BIN, Sandbox

_FIRST_PROMPT = 25_000
_REQUESTS_IN_A_TURN = 9


class LongSessions(Sessions):
    """Contexts grow, the user prompts and pauses, and the cache expires, so that every setting has work to do."""

    def turns(self, count: int, model: str, agent_id: str = "") -> Iterator[dict[str, Any]]:
        context = 0
        for _ in range(count):
            pause = 0.0
            if not agent_id and self._rng.random() < 1 / _REQUESTS_IN_A_TURN:
                pause = min(self._rng.lognormvariate(5, 1.8), 86400)  # half are longer than two and a half minutes
                self._clock += pause
            rows = list(super().turns(1, model, agent_id))
            read = context if pause < 300 else 0
            context += self._rng.randint(200, 4_000) if context else _FIRST_PROMPT
            for row in rows[:2]:
                row["message"]["usage"] |= {
                    "input_tokens": 1,
                    "cache_read_input_tokens": read,
                    "cache_creation_input_tokens": context - read,
                    "cache_creation": {"ephemeral_5m_input_tokens": context - read},
                }
            if pause:
                yield rows[-1] | {"uuid": self._id(), "message": {"role": "user", "content": self._text(200)}}
            yield from rows


def beside_a_scan(box: Sandbox) -> Iterator[Result]:
    LongSessions(box.claude_folder, box.project).write(450)
    arguments = ["saver", "--json", "--since", f"{START:%Y-%m-%d}"]
    if not box.run("model-guard", *arguments).json["proposal"]:
        raise RuntimeError("the saver has no proposal for long sessions")
    commands = ([BIN / "audit", "scan", "--json"], [BIN / "model-guard", *arguments], [BIN / "audit", "why"])
    scanning, proposing, explaining = median_seconds(box, list(map(Command, commands)), rounds=5)
    yield ratio("model-guard saver, 450 MB / a repeated scan", proposing, scanning, at_most=2)
    yield ratio("audit why, the same long sessions / the same", explaining, scanning, at_most=2)
