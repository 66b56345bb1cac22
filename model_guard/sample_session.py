"""A made-up Claude Code session, played to the real guard executable. No model is called."""

import json
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from audit.pricing.price_list import alias_model
from common.executables import executable
from common.jsonl import timestamp
from model_guard.install.hook_commands import GUARD

_PARENT_MODEL = "fable"
_PARENT_EFFORT = "high"
_SESSION = "demo"
_MOST_REQUESTS = 200


@dataclass
class SampleSession:
    project: Path
    environment: dict[str, str]
    _numbers: "count[int]" = field(default_factory=count)

    def spawn(self, agent: str, model: str, requests: int) -> str:
        """Calls an agent as a client with no mod would. Returns what became of it."""
        agent_id = f"a{next(self._numbers)}"
        call = {"subagent_type": agent, "prompt": "A sample task", **({"model": model} if model else {})}
        answer = self._hook("PreToolUse", tool_name="Agent", tool_input=call, tool_use_id=f"toolu_{agent_id}")
        if "permissionDecision" in answer:
            return "blocked"
        call = answer.get("updatedInput", call)
        served = call.get("model", _PARENT_MODEL)
        effort = call.get("effort", _PARENT_EFFORT)
        for step in range(requests):
            self._save_reply(agent_id, step, served, effort)
        self._stop(agent_id, agent)
        action = "corrected, " if "updatedInput" in answer else "advised, " if answer else ""
        return f"{action}ran on {served}/{effort}"

    def runaway(self, agent: str) -> Iterator[str]:
        """Plays the mod for an agent that never stops by itself. Yields what the guard does about it."""
        agent_id = f"a{next(self._numbers)}"
        facts = {"agent_id": agent_id, "agent_type": agent, "spawn_key": agent_id, "tool_use_id": f"toolu_{agent_id}"}
        pipe = subprocess.PIPE
        with subprocess.Popen([executable(GUARD), "--serve"], stdin=pipe, stdout=pipe, env=self.environment) as guard:

            def ask(name: str, **fields: object) -> dict[str, Any]:
                assert guard.stdin
                assert guard.stdout
                guard.stdin.write(self._event(name, **facts, **fields) + b"\n")
                guard.stdin.flush()
                return dict(json.loads(guard.stdout.readline()))

            parent = alias_model(_PARENT_MODEL)
            ask("AgentTurn", model=parent, parent_model=parent)
            for step in range(_MOST_REQUESTS):
                usage = self._save_reply(agent_id, step, _PARENT_MODEL, _PARENT_EFFORT) | {"model": parent}
                answer = ask("AgentAnswered", usage=usage, tools=["Bash"], is_obeyed=True)
                if "warning" in answer["orders"]:
                    yield f"request {step + 1}: it is told what is left   [{answer['status']}]"
                if answer["tell"]:
                    yield f"request {step + 1}: it is told to report      [{answer['status']}]"
                if ask("AgentStep")["orders"].get("is_over"):
                    yield f"request {step + 1}: it is ended, and its parent is told that the report is partial"
                    break
        self._stop(agent_id, agent)

    def _transcript(self, agent_id: str) -> Path:
        return self.project / _SESSION / "subagents" / f"agent-{agent_id}.jsonl"

    def _save_reply(self, agent_id: str, step: int, model: str, effort: str) -> dict[str, Any]:
        """Returns its usage."""
        usage = {
            "input_tokens": 40,
            "output_tokens": 900,
            "cache_read_input_tokens": 18_000 + 2_500 * step,
            "cache_creation_input_tokens": 2_500,
        }
        message = {"id": f"{agent_id}-{step}", "model": alias_model(model), "usage": usage}
        row = {"type": "assistant", "timestamp": timestamp(), "effort": effort, "message": message}
        self._transcript(agent_id).parent.mkdir(parents=True, exist_ok=True)
        with self._transcript(agent_id).open("a") as transcript:
            transcript.write(json.dumps(row) + "\n")
        return usage

    def _stop(self, agent_id: str, agent: str) -> None:
        transcript = self._transcript(agent_id)
        sidecar = {"agentType": agent, "toolUseId": f"toolu_{agent_id}"}
        transcript.with_suffix(".meta.json").write_text(json.dumps(sidecar))
        self._hook("SubagentStop", agent_id=agent_id, agent_type=agent, agent_transcript_path=str(transcript))

    def _hook(self, name: str, **fields: object) -> dict[str, Any]:
        event = self._event(name, model=alias_model(_PARENT_MODEL), **fields)
        done = subprocess.run([executable(GUARD)], input=event, env=self.environment, capture_output=True, check=True)
        return dict(json.loads(done.stdout or "{}").get("hookSpecificOutput", {}))

    def _event(self, name: str, **fields: object) -> bytes:
        session = {"session_id": _SESSION, "transcript_path": str(self.project / f"{_SESSION}.jsonl")}
        return json.dumps({"hook_event_name": name, **session, "cwd": str(self.project), **fields}).encode()
