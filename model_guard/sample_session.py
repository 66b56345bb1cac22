"""A made-up Claude Code session, played to the real guard executable. No model is called."""

import json
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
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
_MOST_TURNS = 200
_SECONDS_A_TURN = 20


@dataclass
class SampleSession:
    transcripts: SampleTranscripts
    environment: dict[str, str]

    def run_unguarded(self, agent: str, requests: int, pause_seconds: int) -> None:
        """As from before the guard was installed."""
        agent_id = _new_id()
        self.transcripts.begin(agent_id, agent)
        self.transcripts.save_run(agent_id, PARENT_MODEL, _PARENT_EFFORT, requests, pause_seconds)

    def spawn(self, agent: str, model: str, requests: int) -> str:
        """Calls an agent as a client with no mod would. Returns what became of it."""
        agent_id = _new_id()
        call, answer = self._call(agent_id, agent, model)
        if "permissionDecision" in answer:
            return "blocked"
        served, effort = call.get("model", PARENT_MODEL), call.get("effort", _PARENT_EFFORT)
        self.transcripts.begin(agent_id, agent)
        self.transcripts.save_run(agent_id, served, effort, requests)
        action = "corrected, " if "updatedInput" in answer else "advised, " if answer else ""
        return f"{action}ran on {served}/{effort}"

    def take_turns(self, agent: str, requests: Mapping[str, Sequence[int]]) -> None:
        """Play the mod for turns that each start an agent, until each model has had a run of each of its lengths."""
        runs, parent = dict.fromkeys(requests, 0), alias_model(PARENT_MODEL)
        with self._server("") as send:
            for turn in range(_MOST_TURNS):
                agent_id, seconds_ago = _new_id(), _SECONDS_A_TURN * (_MOST_TURNS - turn)
                key = call_id(agent_id)
                self.transcripts.save_prompt(agent_id, PARENT_MODEL, seconds_ago)
                given = send(m.Spawning(key, agent, parent, tool_use_id=key)).answers[0]["changes"].get("model", "")
                served = given or PARENT_MODEL
                self.transcripts.begin(agent_id, agent)
                send(m.Started(key, agent_id, alias_model(served), given))
                for step in range(requests[served][runs[served] % len(requests[served])]):
                    self.transcripts.save_reply(
                        agent_id, step, served, _PARENT_EFFORT, usage_at(step), seconds_ago - 1 - step
                    )
                send(m.Ended(agent_id))
                self.transcripts.save_answer(agent_id, PARENT_MODEL, seconds_ago - _SECONDS_A_TURN + 1)
                runs[served] += 1
                if all(runs[model] >= len(requests[model]) for model in requests):
                    return

    def runaway(self, agent: str) -> Iterator[str]:
        """Plays the mod for an agent that never stops by itself. Yields what the guard does about it."""
        agent_id, parent = _new_id(), alias_model(PARENT_MODEL)
        key = call_id(agent_id)
        self._call(agent_id, agent)
        self.transcripts.begin(agent_id, agent)
        with self._server(agent_id) as send:
            send(m.Spawning(key, agent, parent, tool_use_id=key))
            send(m.Started(key, agent_id, parent))
            for step in range(_MOST_REQUESTS):
                if send(m.Stepping(agent_id, step, parent, _PARENT_EFFORT)).answers[0]["orders"].get("is_over"):
                    yield f"request {step + 1}: it is ended, and its parent is told that the report is partial"
                    break
                usage = usage_at(step)
                self.transcripts.save_reply(agent_id, step, PARENT_MODEL, _PARENT_EFFORT, usage)
                served = m.Usage(parent, **usage)
                replies = send(m.Answered(agent_id, m.StepChanges(), served, ["Bash"], reporter=key, number=step))
                if "warning" in replies.answers[0]:
                    yield f"request {step + 1}: it is told what is left"
                if replies.tell:
                    yield f"request {step + 1}: it is told to report, and you are told why"
            send(m.Ended(agent_id))

    def end(self) -> None:
        """The guard logs the runs, and judges the trials."""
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
        """Returns the call as the guard left it, and the guard's answer."""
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
