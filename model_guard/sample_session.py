"""Play a made-up Claude Code session to the real guard executable. No model is called."""

import json
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from secrets import token_hex
from typing import Any

import msgspec

from audit.pricing.price_list import alias_model
from claude_code.versions import MOD_FLOOR, dotted
from common.executables import command_line
from hooks.server import messages as m
from model_guard.install.hook_commands import GUARD
from model_guard.sample_transcripts import SampleTranscripts, call_id, usage_at

PARENT_MODEL = "opus"

_PARENT_EFFORT = "high"
_MOST_REQUESTS = 200
_REQUESTS_IN_A_RUN = 12


@dataclass
class SampleSession:
    transcripts: SampleTranscripts
    environment: dict[str, str]

    def spawn(self, agent: str, model: str) -> str:
        """Start an agent as a client without the mod would, and return what happened to it."""
        agent_id = _new_id()
        call, answer = self._call(agent_id, agent, model)
        if "permissionDecision" in answer:
            return "blocked"
        served, effort = call.get("model", PARENT_MODEL), call.get("effort", _PARENT_EFFORT)
        self.transcripts.begin(agent_id, agent)
        self.transcripts.save_run(agent_id, served, effort, _REQUESTS_IN_A_RUN)
        action = "corrected, " if "updatedInput" in answer else "warned, " if answer else ""
        return f"{action}ran on {served} at {effort} effort"

    def runaway(self, agent: str) -> Iterator[str]:
        """Act as the mod for an agent that never stops by itself, and yield what the guard does about it."""
        agent_id, parent = _new_id(), alias_model(PARENT_MODEL)
        key = call_id(agent_id)
        self._call(agent_id, agent)
        self.transcripts.begin(agent_id, agent)
        with self._server(agent_id) as send:
            send(m.Spawning(key, agent, parent, tool_use_id=key))
            send(m.Started(key, agent_id, parent))
            for step in range(_MOST_REQUESTS):
                if send(m.Stepping(agent_id, step, parent, _PARENT_EFFORT)).answers[0]["orders"].get("is_over"):
                    yield f"request {step + 1}: it is stopped, and Claude is told that its report is incomplete"
                    break
                usage = usage_at(step)
                self.transcripts.save_reply(agent_id, step, PARENT_MODEL, _PARENT_EFFORT, usage)
                served = m.Usage(parent, **usage)
                replies = send(m.Answered(agent_id, m.StepChanges(), served, ["Bash"], reporter=key, number=step))
                if "warning" in replies.answers[0]:
                    yield f"request {step + 1}: the agent is told how much it has left"
                if replies.tell:
                    yield f"request {step + 1}: it is told to wrap up, and you are notified"
            send(m.Ended(agent_id))

    def end(self) -> None:
        """End the session, so that the guard logs its runs."""
        self._hook("SessionEnd")

    @contextmanager
    def _server(self, agent_id: str) -> Iterator[Callable[[m.Message], m.Replies]]:
        session_id, project = self.transcripts.session_id, str(self.transcripts.project)
        info = m.SessionInfo(session_id, project, client=dotted(MOD_FLOOR), can_ask=False, running=[agent_id])
        pipe = subprocess.PIPE
        with subprocess.Popen(
            [*command_line(GUARD), "--serve"], stdin=pipe, stdout=pipe, env=self.environment
        ) as server:

            def send(message: m.Message) -> m.Replies:
                assert server.stdin
                assert server.stdout
                server.stdin.write(msgspec.json.encode({"info": info, "messages": [message]}) + b"\n")
                server.stdin.flush()
                return msgspec.json.decode(server.stdout.readline(), type=m.Replies)

            yield send

    def _call(self, agent_id: str, agent: str, model: str = "") -> tuple[dict[str, str], dict[str, Any]]:
        """Return the call as the guard left it, and the guard's answer."""
        call = {"subagent_type": agent, "prompt": "A sample task", **({"model": model} if model else {})}
        answer = self._hook("PreToolUse", tool_name="Agent", tool_input=call, tool_use_id=call_id(agent_id))
        return answer.get("updatedInput", call), answer

    def _hook(self, name: str, **fields: object) -> dict[str, Any]:
        event = {
            "hook_event_name": name,
            "session_id": self.transcripts.session_id,
            "transcript_path": str(self.transcripts.main),
            "cwd": str(self.transcripts.project),
            "model": alias_model(PARENT_MODEL),
            **fields,
        }
        text = json.dumps(event).encode()
        done = subprocess.run(command_line(GUARD), input=text, env=self.environment, capture_output=True, check=True)
        return dict(json.loads(done.stdout or "{}").get("hookSpecificOutput", {}))


def _new_id() -> str:
    return f"a{token_hex(8)}"
