"""Generate seeded data in the shapes that the guard and Claude Code write."""

import random
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import msgspec

from audit.pricing.price_list import alias_model
from claude_code.names import MODELS
from resolver.matrix import MATRIX

AGENTS = [*MATRIX, "general-purpose", "Plan"]
START = datetime(2026, 11, 25, tzinfo=UTC)

_FIRST_PROMPT = 25_000
_REQUESTS_IN_A_TURN = 9
_PROSE = 'def total(cart):\n    return sum(item["price"] for item in cart)  # 장바구니 합계, in won\n' * 2000


def write_rows(path: Path, rows: Iterator[dict[str, Any]]) -> int:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        return sum(file.write(msgspec.json.encode(row) + b"\n") for row in rows)


def timestamp(seconds: float) -> str:
    return f"{START + timedelta(seconds=seconds):%Y-%m-%dT%H:%M:%SZ}"


def spawn_rows(count: int) -> Iterator[dict[str, Any]]:
    rng = random.Random(1)
    for number in range(count):
        verdict = rng.choice(("ok", "missing", "missing", "mismatch", "unmapped"))
        yield {
            "timestamp": timestamp(number * 2.5),
            "session_id": str(uuid.UUID(int=number // 40)),
            "agent": rng.choice(AGENTS),
            "declared_model": "" if verdict == "missing" else "opus",
            "resolved_model": "sonnet",
            "verdict": verdict,
            "v": 1,
            "action": rng.choice(("advised", "injected")) if verdict == "missing" else "none",
            "tool_use_id": f"toolu_{rng.getrandbits(96):024x}",
            "profile": "medium",
            "source": "default",
            "declared_effort": "",
            "resolved_effort": "low",
            "parent_model": "claude-opus-5-6",
        }


def moai_rows(count: int) -> Iterator[dict[str, Any]]:
    fields = ("timestamp", "session_id", "agent", "declared_model", "resolved_model", "verdict")
    return ({key: row[key] for key in fields} for row in spawn_rows(count))


def run_rows(count: int) -> Iterator[dict[str, Any]]:
    """One for each of the first spawns, with 20 requests."""
    rng = random.Random(3)
    for spawn in spawn_rows(count):
        requests = [[rng.randint(1, 9_000) for _ in range(5)] for _ in range(20)]
        served = {"model": alias_model(rng.choice(MODELS)), "effort": "low", "requests": requests}
        copied = {key: spawn[key] for key in ("timestamp", "session_id", "agent", "tool_use_id", "resolved_model", "v")}
        yield copied | {"agent_id": f"a{rng.getrandbits(64):016x}", "aliases": {}, "served": [served]}


class Sessions:
    """A generator of session transcripts.

    A turn is a reply, written as two rows, and a tool result whose size has a long tail: 9 KB a turn in all.
    """

    def __init__(self, claude_folder: Path, project: Path, *, first_day: int = 0, text_share: float = 1) -> None:
        """The sessions start within 30 days of `first_day`, counted from START."""
        self._folder = claude_folder / "projects" / "-project"
        self._project = project
        self._rng = random.Random(f"day {first_day}" if first_day else 2)
        self._first_day, self._text_share = first_day, text_share
        self._common: dict[str, Any] = {}
        self._clock = 0.0

    def write(self, megabytes: int) -> None:
        written = 0
        while written < megabytes * 10**6:
            written += self._write_session()

    def _write_session(self) -> int:
        rng, session = self._rng, self._id()
        self._common = {"cwd": str(self._project), "sessionId": session, "version": "2.1.358", "gitBranch": "main"}
        self._clock = (self._first_day + rng.uniform(0, 30)) * 86400
        written, rows = 0, list(self.turns(rng.randint(40, 200), "fable"))
        for agent in rng.choices(AGENTS, k=rng.randint(2, 12)):
            agent_id, tool_use_id = self._id()[:17].replace("-", "a"), f"toolu_{self._id()}"
            model = rng.choice(("", "", "sonnet", "opus"))
            arguments = {"subagent_type": agent, "prompt": self._text(800), **({"model": model} if model else {})}
            rows += self._turn({"id": tool_use_id, "name": "Agent", "input": arguments}, "fable", "")
            rows[-1]["toolUseResult"] = {"status": "completed", "agentId": agent_id, "agentType": agent}
            path = self._folder / session / "subagents" / f"agent-{agent_id}.jsonl"
            written += write_rows(path, self.turns(rng.randint(5, 50), model or "fable", agent_id))
            path.with_suffix(".meta.json").write_bytes(
                msgspec.json.encode({"agentType": agent, "toolUseId": tool_use_id})
            )
        return written + write_rows(self._folder / f"{session}.jsonl", iter(rows))

    def turns(self, count: int, model: str, agent_id: str = "") -> Iterator[dict[str, Any]]:
        for _ in range(count):
            call = {"id": f"toolu_{self._id()}", "name": "Read", "input": {"file_path": "src/cart.py"}}
            yield from self._turn(call, model, agent_id)

    def _turn(self, call: dict[str, Any], model: str, agent_id: str) -> list[dict[str, Any]]:
        rng = self._rng
        self._clock += rng.uniform(2, 20)
        self._common["timestamp"] = timestamp(self._clock)
        usage = {"input_tokens": rng.randint(1, 900), "cache_read_input_tokens": rng.randint(9_000, 150_000)}
        usage |= {"cache_creation_input_tokens": (writes := rng.randint(0, 9_000)), "service_tier": "standard"}
        usage |= {"cache_creation": {"ephemeral_5m_input_tokens": writes, "ephemeral_1h_input_tokens": 0}}
        reply = {"id": f"msg_{self._id()}", "type": "message", "role": "assistant", "model": alias_model(model)}
        blocks = (({"type": "text", "text": self._text(200)}, 1), ({"type": "tool_use", **call}, rng.randint(50, 2000)))
        result = {"tool_use_id": call["id"], "type": "tool_result", "content": self._text(2500)}
        messages = [reply | {"content": [block], "usage": usage | {"output_tokens": out}} for block, out in blocks]
        head = {"parentUuid": self._id(), "isSidechain": bool(agent_id), **({"agentId": agent_id} if agent_id else {})}
        return [
            {**head, "message": message, "type": message["role"], "uuid": self._id(), "effort": "low", **self._common}
            | ({"requestId": f"req_{reply['id']}"} if "id" in message else {})
            for message in (*messages, {"role": "user", "content": [result]})
        ]

    def _id(self) -> str:
        return str(uuid.UUID(int=self._rng.getrandbits(128)))

    def _text(self, median_length: int) -> str:
        return _PROSE[: int(self._text_share * median_length * self._rng.lognormvariate(0, 1.2))]


class LongSessions(Sessions):
    """A generator of long sessions.

    Contexts grow, the user prompts and pauses, and the cache expires, so that every setting has an effect.
    """

    def __init__(self, claude_folder: Path, project: Path) -> None:
        super().__init__(claude_folder, project)
        self._last: dict[str, tuple[int, float]] = {}  # each conversation's context, and when it was cached

    def _turn(self, call: dict[str, Any], model: str, agent_id: str) -> list[dict[str, Any]]:
        is_prompted = not agent_id and self._rng.random() < 1 / _REQUESTS_IN_A_TURN
        if is_prompted:
            self._clock += min(self._rng.lognormvariate(5, 1.8), 86400)  # half the pauses exceed 2.5 minutes
        *reply, result = super()._turn(call, model, agent_id)
        conversation = agent_id or result["sessionId"]
        context, cached_at = self._last.get(conversation, (0, 0))
        read = context if self._clock - cached_at < 300 else 0
        context += self._rng.randint(200, 4_000) if context else _FIRST_PROMPT
        self._last[conversation] = (context, self._clock)
        for row in reply:
            row["message"]["usage"] |= {
                "input_tokens": 1,
                "cache_read_input_tokens": read,
                "cache_creation_input_tokens": context - read,
                "cache_creation": {"ephemeral_5m_input_tokens": context - read},
            }
        prompt = result | {"uuid": self._id(), "message": {"role": "user", "content": self._text(200)}}
        return [*[prompt] * is_prompted, *reply, result]
