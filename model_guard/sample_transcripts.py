"""Made-up transcripts, where and as Claude Code would save them."""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from audit.pricing.price_list import alias_model
from common.jsonl import append_row, timestamp

_FIRST_PROMPT_TOKENS = 18_000
_TOKENS_A_STEP = 2_500
_OUTPUT_TOKENS = 900
_CACHE_SECONDS = 300
_MOST_STEPS = 16


@dataclass
class SampleTranscripts:
    claude_folder: Path
    project: Path
    session_id: str

    @property
    def main(self) -> Path:
        return self.claude_folder / "projects" / self.project.name / f"{self.session_id}.jsonl"

    def of_agent(self, agent_id: str) -> Path:
        return self.main.with_suffix("") / "subagents" / f"agent-{agent_id}.jsonl"

    def begin(self, agent_id: str, agent: str) -> None:
        sidecar = self.of_agent(agent_id).with_suffix(".meta.json")
        sidecar.parent.mkdir(parents=True, exist_ok=True)
        sidecar.write_text(json.dumps({"agentType": agent, "toolUseId": call_id(agent_id)}))
        self.main.touch()

    def save_run(self, agent_id: str, model: str, effort: str, requests: int, pause_seconds: int = 6) -> None:
        """It is over by now. When it began says nothing of its length."""
        for step in range(requests):
            usage = usage_at(step, is_cached=pause_seconds < _CACHE_SECONDS)
            self.save_reply(agent_id, step, model, effort, usage, seconds_ago=pause_seconds * (_MOST_STEPS - step))

    def save_reply(
        self, agent_id: str, step: int, model: str, effort: str, usage: dict[str, int], seconds_ago: int = 0
    ) -> None:
        message = {"id": f"{agent_id}-{step}", "model": alias_model(model), "stop_reason": "end_turn", "usage": usage}
        self._append(self.of_agent(agent_id), "assistant", message, seconds_ago, effort=effort)

    def save_prompt(self, agent_id: str, model: str, seconds_ago: int) -> None:
        """Save a prompt of the user's, and the reply that calls an agent."""
        self._append(self.main, "user", {"content": "A sample task"}, seconds_ago, uuid=f"prompt-{agent_id}")
        call = {"type": "tool_use", "id": call_id(agent_id), "name": "Agent", "input": {}}
        self._append(self.main, "assistant", _main_reply(f"call-{agent_id}", model) | {"content": [call]}, seconds_ago)

    def save_answer(self, agent_id: str, model: str, seconds_ago: int) -> None:
        """Save the agent's report, and the reply that ends the turn."""
        result = {"type": "tool_result", "tool_use_id": call_id(agent_id)}
        self._append(self.main, "user", {"content": [result]}, seconds_ago)
        self._append(self.main, "assistant", _main_reply(f"answer-{agent_id}", model), seconds_ago)

    def _append(self, path: Path, kind: str, message: Mapping[str, object], seconds_ago: int, **fields: str) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        place = {
            "timestamp": timestamp(time.time() - seconds_ago),
            "sessionId": self.session_id,
            "cwd": str(self.project),
        }
        append_row(str(path), {"type": kind, **place, **fields, "message": message})


def _main_reply(reply_id: str, model: str) -> dict[str, object]:
    return {"id": reply_id, "model": alias_model(model), "stop_reason": "end_turn", "usage": usage_at(1)}


def call_id(agent_id: str) -> str:
    return f"toolu_{agent_id}"


def usage_at(step: int, *, is_cached: bool = True) -> dict[str, int]:
    prompt = _FIRST_PROMPT_TOKENS + _TOKENS_A_STEP * step
    written = _TOKENS_A_STEP if step and is_cached else prompt
    return {
        "input_tokens": 40,
        "output_tokens": _OUTPUT_TOKENS,
        "cache_read_input_tokens": prompt - written,
        "cache_creation_input_tokens": written,
    }
