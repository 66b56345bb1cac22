"""The mod's side of a session, played to the server in this process."""

import json
import time
import uuid
from datetime import UTC, datetime

from hooks.server.loop import answer_line
from hooks.server.server import Server

OPUS, SONNET = "claude-opus-5-6", "claude-sonnet-5-6"
OUTPUT_TOKENS = 50_000  # $1 on opus, and $0.50 on sonnet


def usage_on(model):
    counts = {"input_tokens": 0, "cache_read_input_tokens": 0, "cache_creation_input_tokens": 0}
    return {"model": model, "output_tokens": OUTPUT_TOKENS, **counts}


class Replay:
    """A `forgetful` server is replaced before each message, and an `echoing` line sends each one twice."""

    def __init__(self, home, temper="steady"):
        self.home = home
        self.project = home / "work/repo"
        self.temper = temper
        self.session_id = "s1"
        self.client = "2.1.358"
        self.can_ask = False
        self.running = []
        self.plan = []
        self.entered_at = 0
        self.bill = None  # as on a client that keeps no running total, until `enter`
        self.agent_totals = {}
        self.info = {}  # more fields for each batch
        self.check_in_ms = None
        self._reports = 0
        self.told = []
        self.status = ""
        self._server = Server()
        self.clock = round(time.time() * 1000)

    def send(self, kind, **fields):
        first = self.exchange({"type": kind, **fields})
        if self.temper == "echoing" and kind != "Answered":
            assert self.exchange({"type": kind, **fields}) == first
        elif self.temper == "echoing":
            self.exchange({"type": kind, **fields})
        return first

    def spawn(self, agent_id, agent="Explore", **fields):
        """Returns the ruling. Unless that stops it, the agent has started."""
        key = f"toolu_{agent_id}"
        spawning = {"key": key, "tool_use_id": key, "agent_type": agent, "parent_model": OPUS, **fields}
        ruling = self.send("Spawning", **spawning)
        if "changes" in ruling:
            given = ruling["changes"].get("model", "")
            self.send("Started", key=key, agent_id=agent_id, model=SONNET if given else OPUS, given_model=given)
        return ruling

    def step(self, agent_id, index=0, model=OPUS, **fields):
        self.running = list({*self.running, agent_id})
        return self.send("Stepping", agent_id=agent_id, index=index, model=model, effort="medium", **fields)

    def request(self, agent_id, model=OPUS, tools=("Bash",), changes=None, saved=True, billed=None, **usage):
        """Returns the orders. The transcript gets the request after the server has heard of it, as in the client.

        `billed` is what the client charges for it, if it lists the agent.
        """
        fields = {"tools": list(tools), "changes": changes or {}, **self._report(model)}
        if billed is not None:
            self.charge(billed)
            fields["total_usd"] = self.agent_totals[agent_id] = self.agent_totals.get(agent_id, 0) + billed
        orders = self.send("Answered", agent_id=agent_id, **fields)
        if saved:
            self.save_request(agent_id, model, **usage)
        return orders

    def main_request(self, saved=True, session_id="", model=OPUS, billed=None):
        if billed is not None:
            self.charge(billed)
        self.send("MainAnswered", session_id=session_id or self.session_id, **self._report(model))
        if saved:
            self.save_request("", model)

    def enter(self, session_id, usd=0, started_at=1):
        """The client's total is at `usd` when the mod first sees the session."""
        self.session_id, self.agent_totals = session_id, {}
        self.bill = {"started_at": started_at, "usd": usd, "entered_usd": usd}
        self.send("Hello")

    def charge(self, usd):
        self.bill["usd"] += usd

    def restart_server(self):
        self._server = Server()

    def _report(self, model):
        self._reports += 1
        return {"reporter": "mod", "number": self._reports, "usage": usage_on(model)}

    def save_request(self, agent_id, model=OPUS, days_ago=0, **usage):
        self.clock += 5
        moment = datetime.fromtimestamp(self.clock / 1000 - days_ago * 86_400, UTC)
        message = {"id": f"msg_{uuid.uuid4().hex}", "model": model, "stop_reason": "tool_use", "content": []}
        row = {
            "type": "assistant",
            "sessionId": self.session_id,
            "timestamp": moment.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            "message": {**message, "usage": {"output_tokens": OUTPUT_TOKENS, **usage}},
        }
        with self._transcript_of(agent_id).open("a") as file:
            file.write(json.dumps(row) + "\n")

    def _transcript_of(self, agent_id):
        """An agent's, or without an ID the main conversation's."""
        if not agent_id:
            self.transcripts.parents[1].mkdir(parents=True, exist_ok=True)
            return self.transcripts.parent.with_suffix(".jsonl")
        sidecar = next(self.transcripts.rglob(f"agent-{agent_id}.meta.json"), None) or self.sidecar(agent_id)
        return sidecar.with_name(f"agent-{agent_id}.jsonl")

    def sidecar(self, agent_id, folder="", **fields):
        path = self.transcripts / folder / f"agent-{agent_id}.meta.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({"agentType": "Explore", **fields}))
        return path

    def end(self, agent_id, **fields):
        self.running = [other for other in self.running if other != agent_id]
        self.send("Ended", agent_id=agent_id, **fields)

    @property
    def transcripts(self):
        sessions = self.home.glob(f".claude/projects/*/{self.session_id}")
        return next(sessions, self.home / ".claude/projects/-work-repo" / self.session_id) / "subagents"

    def rows(self, log="audit"):
        path = self.project / f".moai/logs/agent-model-{log}.jsonl"
        return [json.loads(line) for line in path.read_bytes().splitlines()] if path.exists() else []

    def exchange(self, message):
        if self.temper == "forgetful":
            self.restart_server()
        info = {"session_id": self.session_id, "folder": str(self.project), "client": self.client}
        info |= {"can_ask": self.can_ask, "running": self.running, "plan": self.plan, "entered_at": self.entered_at}
        info |= {"bill": self.bill, **self.info}
        replies = json.loads(answer_line(self._server, json.dumps({"info": info, "messages": [message]}).encode()))
        self.told += replies["tell"]
        self.status, self.check_in_ms = replies["status"], replies["check_in_ms"]
        return replies["answers"][0]
