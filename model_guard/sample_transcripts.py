"""Write made-up transcripts, in the location and format that Claude Code uses."""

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
_SECONDS_A_STEP = 6
_TASKS = 12
_STEPS_IN_A_TASK = 9
_SECONDS_A_TASK = 600  # the break after each is long enough for the cache to expire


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

    def save_run(self, agent_id: str, model: str, effort: str, requests: int) -> None:
        """Save a run that has just ended."""
        for step in range(requests):
            self.save_reply(agent_id, step, model, effort, usage_at(step), _SECONDS_A_STEP * (requests - step))

    def save_reply(
        self, agent_id: str, step: int, model: str, effort: str, usage: dict[str, int], seconds_ago: int = 0
    ) -> None:
        message = {"id": f"{agent_id}-{step}", "model": alias_model(model), "stop_reason": "end_turn", "usage": usage}
        self._append(self.of_agent(agent_id), "assistant", message, seconds_ago, effort=effort)

    def save_long_session(self, model: str) -> None:
        """Save a main conversation that grows over many tasks, with a break after each."""
        for step in range(_TASKS * _STEPS_IN_A_TASK):
            task, step_in_task = divmod(step, _STEPS_IN_A_TASK)
            seconds_ago = _SECONDS_A_TASK * (_TASKS - task) - _SECONDS_A_STEP * step_in_task
            if not step_in_task:
                self._append(self.main, "user", {"content": "A sample task"}, seconds_ago, uuid=f"prompt-{task}")
            usage = usage_at(step, is_cached=bool(step_in_task))
            reply = {"id": f"main-{step}", "model": alias_model(model), "stop_reason": "end_turn", "usage": usage}
            self._append(self.main, "assistant", reply, seconds_ago)

    def _append(self, path: Path, kind: str, message: Mapping[str, object], seconds_ago: int, **fields: str) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        place = {
            "timestamp": timestamp(time.time() - seconds_ago),
            "sessionId": self.session_id,
            "cwd": str(self.project),
        }
        append_row(str(path), {"type": kind, **place, **fields, "message": message})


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
