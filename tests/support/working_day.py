"""One person's interactive session under the README's quick start, and what must be true of it at any time.

    with WorkingDay(box, claude) as day:
        agent = day.start_an_agent()
        day.terminal.enter("/clear")
        day.see_it_wound_down(agent)
        day.check()

`interruptions.py` has the things that happen in such a day.
"""

import itertools
import json
import threading
from contextlib import ExitStack

import pytest

from tests.support.client import define_skill, spawn, tool
from tests.support.sandbox import BIN

RUN_USD = 0.35
ON_POLICY = ("sonnet", "low")
REQUESTS = 5  # four at $0.098 reach the limit, and one reports
HELD_AT = 3
MOST_REQUESTS = 12  # of an agent that nothing stops
WORK = tool("Bash", command="echo worked")
SKILL = "look-around"
_COMPLAINTS = ("did not answer", "not working", "not active in", "not enforced", "An internal error")
_PATIENCE_SECONDS = 300


class Agent:
    """Works until its tools are refused, and then reports. The API holds back its request number `held_at`."""

    def __init__(self, name, held_at=None):
        self.name = name
        self.findings = f"the findings of {name}."
        self.replies = 0  # that were paid for
        self.is_held = threading.Event()
        self.has_reported = threading.Event()
        self._held_at = held_at
        self._is_released = threading.Event()
        self._is_abandoned = False

    def reply(self, request):
        if self.replies + 1 == self._held_at and not self.is_held.is_set():
            self.is_held.set()
            self._is_released.wait(_PATIENCE_SECONDS)
            if self._is_abandoned:
                return None
        self.replies += 1
        if "AGENT_LIMIT" in json.dumps(request["messages"]) or self.replies >= MOST_REQUESTS:
            self.has_reported.set()
            return self.findings
        return WORK

    def release(self):
        self._is_released.set()

    def abandon(self):
        """The request that is held gets no reply."""
        self._is_abandoned = True
        self.release()


class WorkingDay:
    def __init__(self, box, claude):
        self.box = box
        self.claude = claude
        self.agents = []  # one for each spawn
        self.is_in_a_worktree = False
        self.has_a_broken_config = False
        self._numbers = itertools.count(1)
        self._open = ExitStack()
        define_skill(box, SKILL, agent="Explore", background="false")
        box.commit()
        box.run("model-guard", "init", "--inject", "--scope", "user")
        box.run("model-guard", "limits", "set", "run_usd", RUN_USD, "--scope", "user")

    def __enter__(self):
        self.open()
        return self

    def __exit__(self, *_):
        self.close()

    def open(self, *args):
        self.session = self._open.enter_context(self.claude.open(prompt=None, mode="auto", args=args))
        self.terminal = self.session.terminal

    def close(self):
        for agent in self.agents:
            agent.abandon()
        self._open.close()

    def name(self, kind):
        return f"{kind}-{next(self._numbers)}"

    def say(self, *replies):
        """Types a prompt to which Claude gives these replies. Returns the name of that part of the conversation."""
        name = self.name("prompt")
        self.session.scripts[name] = replies
        self.terminal.enter(f"go on [[{name}]]")
        return name

    def have_claude(self, *replies):
        """The same, and waits for the turn to end."""
        last_words = f"{self.name('turn')} is over"
        name = self.say(*replies, last_words)
        self.terminal.wait_for(last_words)
        return name

    def command(self, line, files, mark):
        """Types a command, and waits until it has left one more mark in some files of the Claude folder."""

        def marks():
            return sum(path.read_bytes().count(mark) for path in self.box.claude_folder.glob(files))

        before = marks()
        self.terminal.enter(line)
        self.terminal.wait_until(lambda: marks() > before)

    def reload_the_mod(self):
        """Only a mod whose files have changed is loaded afresh. `doctor` would notice the change, so it is undone."""
        module = self.box.claude_folder / "agent-model-guard/plugin/hooks/register.js"
        original = module.read_text()
        module.write_text(f"{original}// {self.name('change')}\n")
        self.command("/reload-plugins", "agent-model-guard/journal/*.jsonl", b'"state":"served"')
        module.write_text(original)

    def new_agent(self, held_at=None):
        agent = Agent(self.name("agent"), held_at)
        self.agents.append(agent)
        self.session.scripts[agent.name] = [agent.reply] * MOST_REQUESTS
        return agent

    def start_an_agent(self):
        """An Explore in the background, in the middle of its third request."""
        agent = self.new_agent(held_at=HELD_AT)
        self.have_claude(spawn("Explore", agent.name, run_in_background=True))
        self.terminal.wait_until(agent.is_held.is_set)
        return agent

    def see_it_wound_down(self, agent, requests=REQUESTS, served=ON_POLICY):
        """`requests` is how many it must have made, with the one in which it reports."""
        agent.release()
        self.terminal.wait_until(agent.has_reported.is_set)
        assert self.session.served(agent.name) == served, self.terminal.screen()
        assert agent.replies == requests, f"{agent.replies} requests. The screen shows:\n{self.terminal.screen()}"
        self.wait_until_claude_hears(agent.findings)

    def see_it_stopped(self, agent):
        self.terminal.wait_until(lambda: "running)" not in self._footer())
        agent.abandon()
        self.wait_until_idle()
        assert (self.session.served(agent.name), agent.replies) == (ON_POLICY, HELD_AT - 1)

    def wait_until_claude_hears(self, text):
        def has_heard():
            conversations = self.session.requests.keys() - {agent.name for agent in self.agents}
            latest = [request for name in conversations for request in self.session.requests[name][-3:]]
            return any(text in json.dumps(request["messages"]) for request in latest)

        self.terminal.wait_until(has_heard)
        self.wait_until_idle()

    def wait_until_idle(self):
        self.terminal.wait_until(lambda: "esc to interrupt" not in self._footer())

    def _footer(self):
        return self.terminal.screen().rpartition("❯")[2]

    def check(self):
        """The next agent is on policy and held to the limit, each spawn has one row, and the counts agree."""
        agent = self.new_agent()
        self.have_claude(spawn("Explore", agent.name))
        self.see_it_wound_down(agent)
        self.wait_until_the_counts_agree()

    def wait_until_the_counts_agree(self):
        self.terminal.expect(self._records, self._right_records())

    def assert_no_complaint(self):
        screen = " ".join(self.terminal.screen().split())
        assert not [words for words in _COMPLAINTS if words in screen], self.terminal.screen()
        assert {row["kind"] for row in self.box.rows("errors")} <= ({"config"} if self.has_a_broken_config else set())

    def assert_the_commands_say_that_it_holds(self):
        limits = self.box.run(*self.claude.prefix, "model-guard", "limits", "--json").json
        assert [limit["holds"] for limit in limits["limits"]] == [True], limits["cause"]
        self.box.run(*self.claude.prefix, "model-guard", "doctor", code=int(self.has_a_broken_config))

    def _right_records(self):
        spawns, requests = len(self.agents), sum(agent.replies for agent in self.agents)
        return {"rows": spawns, "spawns": spawns, "requests": requests, "not counted": pytest.approx(0, abs=1e-6)}

    def _records(self):
        no_client = {"PATH": str(BIN)}  # on which `limits` would try the mod each time
        counted = self.box.run("model-guard", "limits", "--json", env=no_client).json["spent_today_usd"]
        total = self.box.report()["total"]
        found = {"rows": len(self.box.rows()), "spawns": total["spawns"], "requests": total["requests"]}
        return found | {"not counted": total["cost_usd"] - counted}
