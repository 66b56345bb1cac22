"""Sessions of the real client in which time passes at once, for the mod's timers, the API's cache and the transcripts.

    with open_in_the_app(claude, answer=["done"]) as session:
        session.say("go [[answer]]")
        session.pass_time(600)

The product has no switch for this. The test's own copy of the mod gets another clock.js.
"""

import json
import shutil
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from tests.support.caching_api import CachingSession, Clock
from tests.support.client import wait_until
from tests.support.loopback import serve
from tests.support.messages_api import MessagesApi
from tests.support.terminal import Terminal

SUMMARY_TOKENS = 6000
LONG_TOOL = wait_until("touch orders/tool-runs && test -e orders/tool-ends")  # see `pass_time_in_the_tool`

_PATIENCE_SECONDS = 120
_APP = {"CLAUDE_CODE_ENTRYPOINT": "claude-desktop"}
_ARGUMENTS = ["--model", "opus", "--allowedTools", "Bash,Workflow"]


@dataclass
class TimedSession(CachingSession):
    project: Path | None = None
    process: subprocess.Popen | None = None
    pings: list = field(default_factory=list)
    summaries: list = field(default_factory=list)
    pings_miss: bool = False
    before_ping: object = None  # called while the API holds the request
    before_summary: object = None

    def answer(self, request):
        body = request.json if request.path.partition("?")[0] == "/v1/messages" else {}
        if body.get("max_tokens") == 1 and body.get("tools"):
            billed = {**body, "model": "another cache"} if self.pings_miss else body
            return self._answer_aside(request, billed, self.pings, self.before_ping, "p", 1)
        ending = json.dumps(body.get("messages", [])[-2:])
        if body.get("tools") and "<summary>" in ending and "<task-notification>" not in ending:
            summary = f"<summary>{'word ' * (SUMMARY_TOKENS * 4 // 5)}</summary>"
            return self._answer_aside(request, body, self.summaries, self.before_summary, summary, SUMMARY_TOKENS)
        return super().answer(request)

    def _answer_aside(self, request, billed, log, before, text, output_tokens):
        with self.lock:
            usage = self.cache.usage(billed, self.clock.at(time.time())) | {"output_tokens": output_tokens}
        log.append({"request": request.json, "usage": usage})
        if before:
            before()
        return MessagesApi.answer(replace(self, usage=usage, scripts=_Always(text), requests={}), request)

    def start_passing_time(self, seconds, *, asleep=False):
        """Return the file that appears once it has passed. While `asleep`, no timer fires."""
        orders = self.project / "orders"
        order = orders / str(len(list(orders.glob("*.done"))))
        draft = orders / "draft"
        draft.write_text(json.dumps({"seconds": seconds, "is_asleep": asleep}))
        draft.rename(order)
        return order.with_suffix(".done")

    def pass_time(self, seconds, *, asleep=False):
        eventually(self.start_passing_time(seconds, asleep=asleep).exists)

    def pass_time_in_the_tool(self, seconds):
        """Wait until `LONG_TOOL` runs, and end it afterwards."""
        eventually((self.project / "orders/tool-runs").exists)
        self.pass_time(seconds)
        (self.project / "orders/tool-ends").touch()

    def send(self, prompt):
        self.process.stdin.write(json.dumps({"type": "user", "message": {"role": "user", "content": prompt}}) + "\n")
        self.process.stdin.flush()

    def finish_turn(self):
        for line in self.process.stdout:
            self.output.append(json.loads(line))
            if self.output[-1]["type"] == "result":
                return
        raise AssertionError(self.process.stderr.read())

    def say(self, prompt):
        self.send(prompt)
        self.finish_turn()


class _Always(dict):
    """Scripts in which every reply of every conversation is the same."""

    def __init__(self, reply):
        self._replies = [reply] * 1000

    def get(self, _name, _default):
        return self._replies


def eventually(condition):
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "Waited in vain."
        time.sleep(0.02)


@contextmanager
def open_in_the_app(claude, *, env=None, headers=None, **scripts):
    """A session as the desktop app runs it, which needs no terminal."""
    formats = ["-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
    with (
        _served(claude, _APP | (env or {}), headers, scripts) as (session, env),
        claude.sandbox.start(claude.executable, *formats, *_ARGUMENTS, env=env, encoding="utf-8") as session.process,
    ):
        try:
            yield session
            session.process.communicate(timeout=_PATIENCE_SECONDS)
        finally:
            session.process.kill()
    session.clock.redate_transcripts(session.result["session_id"])


@contextmanager
def open_in_a_terminal(claude, *, env=None, headers=None, **scripts):
    claude.skip_onboarding()
    with (
        _served(claude, {"CLAUDE_CODE_DISABLE_TERMINAL_TITLE": "1", **(env or {})}, headers, scripts) as (session, env),
        Terminal(claude.sandbox, [claude.executable, *_ARGUMENTS], env) as session.terminal,
    ):
        session.terminal.wait_for("❯")
        yield session


@contextmanager
def _served(claude, env, headers, scripts):
    box = claude.sandbox
    source = Path(__file__).with_name("clock.js").read_text("utf-8").replace("__FOLDER__", str(box.project))
    box.write(box.claude_folder / "agent-model-guard/plugin/hooks/clock.js", source)
    shutil.rmtree(box.project / "orders", ignore_errors=True)
    (box.project / "orders").mkdir()
    session = TimedSession(scripts, headers=headers or {}, clock=Clock(box), project=box.project)
    with serve(session.answer) as url:
        yield session, claude.environment({"ANTHROPIC_BASE_URL": url, **env})
