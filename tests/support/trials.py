"""The transcripts and logs that a trial's turns leave behind."""

import json
import subprocess
from datetime import UTC, datetime, timedelta
from itertools import count

from tests.support.client import API_KEY, Session
from tests.support.loopback import serve
from tests.support.records import RUNS, SPAWNS, Transcripts, lines, run_row, spawn_row

MODELS = {"fable": ("claude-fable-5-2", 40), "opus": ("claude-opus-5-6", 20), "sonnet": ("claude-sonnet-5-6", 10)}

_numbers = count()


def trials(box, *arguments, **options):
    return box.run("model-guard", "trial", *arguments, "--json", **options).json["trials"]


def screen(box, *command, **options):
    """Return a command's output on one line."""
    return " ".join(box.run(*(command or ("model-guard", "trial")), **options).out.split())


def start(box, *flags):
    """Put Plan on trial, and return the trial's ID."""
    box.switch(inject=True)
    box.run("model-guard", "trial", "start", "Plan", "--model", "sonnet", *flags)
    return trials(box)[0]["id"]


def take_turns(claude, number, *replies, mode="auto", results_a_turn=1, **scripts):
    """Run one headless session of the real client, in which each of the user's prompts gets the same replies."""
    session = Session({"main": replies, **scripts})
    options = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose", "--model", "opus"]
    options += ["--permission-mode", mode, "--allowedTools", "Bash,Skill,Workflow"]
    prompt = json.dumps({"type": "user", "message": {"role": "user", "content": "go [[main]]"}}).encode() + b"\n"
    with serve(session.answer) as url:
        env = {"ANTHROPIC_API_KEY": API_KEY, "ANTHROPIC_BASE_URL": url}
        with claude.sandbox.start(claude.executable, "-p", *options, env=env, stderr=subprocess.DEVNULL) as client:
            results = (line for line in map(json.loads, client.stdout) if line["type"] == "result")
            for _ in range(number):
                client.stdin.write(prompt)
                client.stdin.flush()
                session.output += [next(results) for _ in range(results_a_turn)]
            client.communicate(timeout=60)
    return session


class Turns:
    """One session, which is saved on leaving the `with` block. Costs are in dollars."""

    def __init__(self, box, trial, *, days_ago=1, control="opus", project="", session=""):
        self.box, self.trial, self.control = box, trial, control
        self.project = box.project / project
        self.session = session or f"s{next(_numbers)}"
        self.transcripts = Transcripts(box, self.session, self.project)
        self.clock = datetime.now(UTC) - timedelta(days=days_ago)
        self.main, self.spawns, self.runs = [], [], []
        self.turn_id = ""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.transcripts.write_main(*self.main)
        for log, rows in ((SPAWNS, self.spawns), (RUNS, self.runs)):
            path = self.project / log
            self.box.write(path, (path.read_bytes() if path.exists() else b"") + lines(*rows))

    def pairs(self, number, control, candidate, parent=(1, 1)):
        """Add turns for each arm in alternation. `parent` is what the main conversation spends afterwards in each."""
        for _ in range(number):
            self.turn("control", control, parent=parent[0])
            self.turn("candidate", candidate, parent=parent[1])

    def turn(self, arm, *costs, parent=1, **fields):
        """Add a prompt, an agent for each cost, and the parent's answer. The $5 before the spawn is no trial's."""
        self.prompt()
        self.reply(5)
        for usd in costs:
            self.agent(arm, usd, **fields)
        if parent:
            self.reply(parent)

    def prompt(self, text="go on"):
        self.main.append(self.transcripts.row("user", {"content": text}, timestamp=self._tick()))
        self.turn_id = self.turn_id if text.startswith("<") else self.main[-1]["uuid"]

    def reply(self, usd):
        self.main.append(self._reply(usd, "opus"))

    def agent(self, arm, usd, *, is_logged=True, agent="Plan", model="", **fields):
        """Add an agent, and return its ID. With no arm it is not drawn, and a killed one's run is not logged."""
        number = next(_numbers)
        agent_id, call = f"{arm or 'other'}-{number}-", f"toolu_t{number}"
        model = model or ("sonnet" if arm == "candidate" else self.control)
        block = {"type": "tool_use", "id": call, "name": "Agent", "input": {"subagent_type": agent}}
        self.main.append(self._reply(0, "opus", content=[block]))
        draw = {"trial": self.trial, "arm": arm, "turn_id": self.turn_id, "control_model": self.control} if arm else {}
        place = {"session_id": self.session, "tool_use_id": call, "timestamp": self._tick(), **draw, **fields}
        self.spawns.append(spawn_row(agent, "ok", "none", resolved_model="inherit", **place))
        reply = self._reply(usd, model, effort="low")
        self.transcripts.write_agent(agent_id, reply, agentType=agent, toolUseId=call)
        if is_logged:
            tokens = [[0, reply["message"]["usage"]["output_tokens"], 0, 0, 0]]
            place["timestamp"] = reply["timestamp"]
            self.runs.append(run_row(self.spawns[-1], MODELS[model][0], tokens, agent_id=agent_id, **place))
            self.main.append(self.transcripts.result(call) | {"timestamp": self._tick()})
        return agent_id

    def _reply(self, usd, model, **fields):
        name, price = MODELS[model]
        return self.transcripts.reply(
            f"m{next(_numbers)}", round(1e6 * usd / price), name, timestamp=self._tick(), **fields
        )

    def _tick(self):
        self.clock += timedelta(milliseconds=10)
        return self.clock.isoformat(timespec="milliseconds").replace("+00:00", "Z")
