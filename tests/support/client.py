"""The real Claude Code client, talking to a scripted Messages API.

    session = claude.run(spawn("Explore", "scout"), scout=["found it"])
    assert session.served("scout") == ("sonnet", "low")

Each positional argument is one reply in the main conversation: a text, a tool call, or a list of calls made at
once. Keywords script the other conversations, which a `[[name]]` in their prompt identifies. A conversation past
the end of its script answers "done".
"""

import importlib.util
import json
import re
import subprocess
import uuid
from dataclasses import dataclass, field
from pathlib import Path

from tests.support.loopback import Response, serve

CLAUDE = Path(importlib.util.find_spec("claude_agent_sdk").origin).parent / "_bundled" / "claude"
USAGE = {
    "input_tokens": 21_000,
    "cache_read_input_tokens": 40_000,
    "cache_creation_input_tokens": 9_000,
    "cache_creation": {"ephemeral_5m_input_tokens": 6_000, "ephemeral_1h_input_tokens": 3_000},
}
OUTPUT_TOKENS = 2_500


def tool(name, **arguments):
    return {"type": "tool_use", "name": name, "input": arguments}


def spawn(agent, name, **arguments):
    """A foreground Agent call whose conversation is called `name`."""
    call = {"description": "a task", "prompt": f"[[{name}]]", "run_in_background": False, **arguments}
    return tool("Agent", **call, **({"subagent_type": agent} if agent else {}))


def workflow(*agents):
    """A Workflow call that runs each (name, options) pair in turn."""
    steps = "\n".join(f"await agent('[[{name}]]', {json.dumps(options)})" for name, options in agents)
    return tool("Workflow", script=f"export const meta = {{name:'w', description:'d'}}\n{steps}\nreturn 'ok'")


def wait_until(condition):
    """A Bash call that returns once a shell condition holds."""
    return tool("Bash", command=f"for _ in $(seq 600); do {condition} && break; sleep .1; done")


def api_error(status, kind, message):
    return Response({"type": "error", "error": {"type": kind, "message": message}}, status)


@dataclass
class Session:
    """What the client sent to the API, by conversation, and what it printed."""

    requests: dict = field(default_factory=dict)
    output: list = field(default_factory=list)

    def served(self, name):
        """The one (model family, effort) that all requests of a conversation asked for."""
        (served,) = {
            (request["model"].removeprefix("claude-").split("-")[0], request.get("output_config", {}).get("effort"))
            for request in self.requests[name]
        }
        return served

    def told_model(self, name="main"):
        return json.dumps(self.requests[name][-1]["messages"], ensure_ascii=False)

    @property
    def told_person(self):
        return json.dumps([line for line in self.output if line["type"] == "system"], ensure_ascii=False)

    @property
    def result(self):
        return next(line for line in reversed(self.output) if line["type"] == "result")


class Client:
    def __init__(self, sandbox):
        self.sandbox = sandbox

    def run(self, *replies, prompt="go", model="opus", args=(), env=None, cwd=None, marked=True, **scripts):
        session = Session()
        scripts = {"main": replies, **scripts}

        def answer(request):
            if request.path.partition("?")[0] != "/v1/messages":
                return Response({}, 404)
            body = request.json
            name, turn = _position(body["messages"])
            session.requests.setdefault(name, []).append(body)
            reply = [*scripts.get(name, ())[turn:], "done"][0]
            reply = reply(body) if callable(reply) else reply
            return reply if isinstance(reply, Response) else _stream(body["model"], reply)

        with serve(answer) as url:
            command = [
                "-p",
                prompt + " [[main]]" * marked,
                "--model",
                model,
                "--output-format",
                "stream-json",
                "--verbose",
            ]
            command += ["--allowedTools", "Bash,Skill,Workflow", *args]
            done = self.command(*command, env={"ANTHROPIC_BASE_URL": url, **(env or {})}, cwd=cwd)
        assert done.returncode == 0, done.stdout[-2000:] + done.stderr
        session.output = [json.loads(line) for line in done.stdout.splitlines()]
        return session

    def command(self, *args, env=None, cwd=None):
        return subprocess.run(
            [CLAUDE, *args],
            env={**self.sandbox.env, "ANTHROPIC_API_KEY": "not-a-key", **(env or {})},
            cwd=cwd or self.sandbox.project,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=180,
            check=False,
        )


def _position(messages):
    """Which conversation this is, and how many replies it has had. A fork inherits markers, so the last one counts."""
    name, turn = "other", 0
    for message in messages:
        if message["role"] == "assistant":
            turn += 1
            continue
        content = message["content"]
        text = content if isinstance(content, str) else " ".join(block.get("text", "") for block in content)
        if (markers := re.findall(r"\[\[([\w.-]+)\]\]", text)) and "<task-notification>" not in text:
            name, turn = markers[-1], 0
    return name, turn


def _stream(model, reply):
    blocks = reply if isinstance(reply, list) else [reply]
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": model, "content": []}
    # The real API starts at 1, but now and then the client saves a row before the final count, which makes tests flaky.
    usage = {**USAGE, "output_tokens": OUTPUT_TOKENS}
    events = [{"type": "message_start", "message": {**message, "usage": usage}}]
    for index, block in enumerate(blocks):
        if isinstance(block, str):
            start, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": block}
        else:
            start = {**block, "id": f"toolu_{uuid.uuid4().hex}", "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        events += [
            {"type": "content_block_start", "index": index, "content_block": start},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    stop_reason = "end_turn" if isinstance(blocks[-1], str) else "tool_use"
    events += [
        {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": {"output_tokens": OUTPUT_TOKENS}},
        {"type": "message_stop"},
    ]
    text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return Response(text.encode(), content_type="text/event-stream")
