"""A made-up Claude Code session, played to the real hook executable. No model is called."""

import json
import subprocess
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from audit.pricing.price_list import alias_model
from common.executables import executable
from common.jsonl import timestamp
from model_guard.install.wiring import GUARD

_PARENT_MODEL, _PARENT_EFFORT = "fable", "high"


@dataclass
class SampleSession:
    project: Path
    environment: dict[str, str]
    _numbers: "count[int]" = field(default_factory=count)

    def spawn(self, agent: str, model: str, requests: int) -> str:
        """Returns what became of it."""
        number = next(self._numbers)
        call = {"subagent_type": agent, "prompt": "A sample task", **({"model": model} if model else {})}
        answer = self._send("PreToolUse", tool_name="Agent", tool_input=call, tool_use_id=f"toolu_{number}")
        if "permissionDecision" in answer:
            return "blocked"
        call = answer.get("updatedInput", call)
        served, effort = call.get("model", _PARENT_MODEL), call.get("effort", _PARENT_EFFORT)
        transcript = self.project / "session" / "subagents" / f"agent-{number}.jsonl"
        transcript.parent.mkdir(parents=True, exist_ok=True)
        transcript.write_text("".join(_reply(f"{number}-{step}", step, served, effort) for step in range(requests)))
        transcript.with_suffix(".meta.json").write_text(
            json.dumps({"agentType": agent, "toolUseId": f"toolu_{number}"})
        )
        self._send("SubagentStop", agent_id=str(number), agent_type=agent, agent_transcript_path=str(transcript))
        action = "corrected, " if "updatedInput" in answer else "advised, " if answer else ""
        return f"{action}ran on {served}/{effort}"

    def _send(self, name: str, **fields: object) -> dict[str, Any]:
        event = {"hook_event_name": name, "session_id": "demo", "cwd": str(self.project), **fields}
        stdin = json.dumps({**event, "model": alias_model(_PARENT_MODEL)}).encode()
        done = subprocess.run([executable(GUARD)], input=stdin, env=self.environment, capture_output=True, check=True)
        return dict(json.loads(done.stdout or "{}").get("hookSpecificOutput", {}))


def _reply(reply_id: str, step: int, model: str, effort: str) -> str:
    usage = {
        "input_tokens": 40,
        "output_tokens": 900,
        "cache_read_input_tokens": 18_000 + 2_500 * step,
        "cache_creation_input_tokens": 2_500,
    }
    message = {"id": reply_id, "model": alias_model(model), "usage": usage}
    return json.dumps({"type": "assistant", "timestamp": timestamp(), "effort": effort, "message": message}) + "\n"
