"""The real Claude Code client, talking to a scripted Messages API.

    session = claude.run(spawn("Explore", "scout"), scout=["found it"])
    assert session.served("scout") == ("sonnet", "low")

The positional arguments are the main conversation's script, and other keywords script the other conversations.
`claude.open` takes the same, and gives the interactive client in a terminal.
"""

import importlib.util
import json
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from tests.support.loopback import Response, serve
from tests.support.messages_api import MessagesApi
from tests.support.terminal import Terminal

BUNDLED = Path("claude_agent_sdk", "_bundled", "claude")
CLAUDE = Path(importlib.util.find_spec("claude_agent_sdk").origin).parents[1] / BUNDLED
_SDKS = {"2.1.330": "0.2.187", "2.1.309": "0.2.173", "2.1.294": "0.2.165", "2.1.257": "0.2.150", "2.1.97": "0.1.58"}
OLDER_CLIENTS = {client: Path(sys.prefix, "older-clients", sdk, BUNDLED) for client, sdk in _SDKS.items()}
API_KEY = "not-a-key"
# With a key and the default address, each `claude plugin` command spends 17 s retrying to fetch managed settings.
_NO_API = {"ANTHROPIC_BASE_URL": "http://127.0.0.1:0"}


def tool(name, /, **arguments):
    return {"type": "tool_use", "name": name, "input": arguments}


def spawn(agent, name, /, **arguments):
    """A foreground Agent call whose conversation is called `name`."""
    call = {"description": "a task", "prompt": f"[[{name}]]", "run_in_background": False, **arguments}
    return tool("Agent", **call, **({"subagent_type": agent} if agent else {}))


def workflow(*agents):
    """A Workflow call that runs each (name, options) pair in turn."""
    steps = "\n".join(f"await agent('[[{name}]]', {json.dumps(options)})" for name, options in agents)
    return workflow_script(f"{steps}\nreturn 'ok'")


def workflow_script(body):
    return tool("Workflow", script=f"export const meta = {{name:'w', description:'d'}}\n{body}")


def define_skill(box, name, **fields):
    """Writes a forked skill whose conversation is called `name`, and returns a call of it."""
    lines = "".join(f"{key}: {value}\n" for key, value in {"name": name, "description": "d", **fields}.items())
    box.write(f".claude/skills/{name}/SKILL.md", f"---\n{lines}context: fork\n---\n[[{name}]]\n")
    return tool("Skill", skill=name)


def resume(box, agent):
    """A reply that sends a message to the last agent of this type that the guard has logged a run of."""

    def reply(_request):
        agent_id = [run["agent_id"] for run in box.rows("runs") if run["agent"] == agent][-1]
        return tool("SendMessage", to=agent_id, message="more", summary="more")

    return reply


def wait_until(condition):
    """A Bash call that returns once a shell condition holds."""
    return tool("Bash", command=f"for _ in $(seq 600); do {condition} && break; sleep .1; done")


def api_error(status, kind, message):
    return Response({"type": "error", "error": {"type": kind, "message": message}}, status)


def plan_headers(percent_used):
    """What the API says to a subscriber whose five-hour window is that full."""
    limits = {"status": "allowed", "5h-utilization": percent_used / 100, "5h-reset": int(time.time()) + 3600}
    return {f"anthropic-ratelimit-unified-{name}": value for name, value in limits.items()}


@dataclass
class Session(MessagesApi):
    """What the client sent to the API, and what it printed."""

    output: list = field(default_factory=list)
    terminal: Terminal | None = None

    @property
    def told_user(self):
        return json.dumps([line for line in self.output if line["type"] == "system"], ensure_ascii=False)

    @property
    def result(self):
        return next(line for line in reversed(self.output) if line["type"] == "result")


class Client:
    def __init__(self, sandbox, executable=CLAUDE, mode="auto"):
        self.sandbox = sandbox
        self.executable = executable
        self.mode = mode
        self.prefix = ()  # a command that runs the client, such as `unshare`

    def run(
        self, *replies, prompt="go", model="opus", mode=None, args=(), env=None, cwd=None, marked=True, **conversations
    ):
        """A headless session. `usage` and `headers` among the keywords go to the API."""
        session = _session(replies, **conversations)
        command = ["-p", prompt + " [[main]]" * marked, "--output-format", "stream-json", "--verbose"]
        command += [*_options(model, mode or self.mode), *args]
        self.sandbox.warm_caches(cwd)
        with serve(session.answer) as url:
            done = self.command(*command, env={"ANTHROPIC_BASE_URL": url, **(env or {})}, cwd=cwd)
        assert done.returncode == 0, done.stdout[-2000:] + done.stderr
        session.output = [json.loads(line) for line in done.stdout.splitlines()]
        return session

    @contextmanager
    def open(self, *replies, prompt="go", model="opus", mode=None, args=(), env=None, **conversations):
        """An interactive session, with the prompt typed. With no `mode`, it starts in the client's own default."""
        session = _session(replies, **conversations)
        self.skip_onboarding()
        self.sandbox.warm_caches()
        command = [*self.prefix, self.executable, *_options(model, mode), *args]
        with serve(session.answer) as url:
            environment = self.environment({"ANTHROPIC_BASE_URL": url, **(env or {})})
            with Terminal(self.sandbox, command, environment) as session.terminal:
                session.terminal.wait_for("❯")
                if prompt:
                    session.terminal.enter(f"{prompt} [[main]]")
                yield session

    def command(self, *args, env=None, cwd=None):
        return subprocess.run(
            [*self.prefix, self.executable, *args],
            env=self.environment(env or {}),
            cwd=cwd or self.sandbox.project,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
            check=False,
        )

    def environment(self, extra):
        """A subscriber has a token in place of the key."""
        key = {} if "CLAUDE_CODE_OAUTH_TOKEN" in extra else {"ANTHROPIC_API_KEY": API_KEY}
        return _NO_API | self.sandbox.env | key | extra

    def skip_onboarding(self):
        path = self.sandbox.home / ".claude.json"
        state = json.loads(path.read_bytes()) if path.exists() else {}
        state["hasCompletedOnboarding"] = True
        state["customApiKeyResponses"] = {"approved": [API_KEY]}
        state["projects"] = {str(self.sandbox.project): {"hasTrustDialogAccepted": True}}
        self.sandbox.write(path, state)


def _session(replies, usage=None, headers=None, **scripts):
    return Session({"main": replies, **scripts}, usage or {}, headers or {})


def _options(model, mode):
    return ["--model", model, "--allowedTools", "Bash,Skill,Workflow", *(["--permission-mode", mode] if mode else [])]
