"""Conversations whose every token is chosen, for bills that are worked out by hand.

On Opus a million tokens cost $4 as input, $20 as output, $0.20 to read from the cache, and $5 or $8 to write to it.
"""

from datetime import UTC, datetime, timedelta
from itertools import count

from tests.support.records import NOON

OPUS, SONNET = "claude-opus-5-6", "claude-sonnet-5-6"

_ids = count()


class Talk:
    """The rows of one conversation, request by request."""

    def __init__(self, session, start=NOON, lifetime="5m"):
        self.rows = []
        self._session = session
        self._time = datetime.fromisoformat(start)
        self._lifetime = lifetime
        self._is_in_a_turn = False

    def request(self, read=0, write=0, output=0, *, after=10, calls=(), model=OPUS, usage=(), **fields):
        """Sent `after` so many seconds. Each call is a tool's name, its result's size and, if wanted, its input."""
        self._time += timedelta(seconds=after)
        now = {"timestamp": self._time.strftime("%Y-%m-%dT%H:%M:%S.000Z")}
        counts = {"cache_read_input_tokens": read, "cache_creation_input_tokens": write}
        counts["cache_creation"] = {f"ephemeral_{self._lifetime}_input_tokens": write}
        uses, results = [], []
        for tool, size, *given in calls:
            call_id = f"toolu_{next(_ids)}"
            uses.append({"type": "tool_use", "id": call_id, "name": tool, "input": dict(*given) or {"n": call_id}})
            results.append({"type": "tool_result", "tool_use_id": call_id, "content": "x" * size})
        reply_id = f"msg_{next(_ids)}"
        self.rows += [
            self._session.row("user", {"content": "" if self._is_in_a_turn else "go on"}, **now),
            self._session.reply(reply_id, output, model, uses, counts | dict(usage), **now, **fields),
            *(self._session.row("user", {"content": [result]}, **now) for result in results),
        ]
        self._is_in_a_turn = bool(calls)
        return self

    def add(self, kind, **fields):
        """Add a row that is neither a reply nor a tool's result."""
        self.rows.append(self._session.row(kind, fields.pop("message", None), **fields))
        return self

    def attach(self, kind, **fields):
        return self.add("attachment", attachment={"type": kind, **fields})

    def compact(self):
        self.rows.append({"type": "system", "subtype": "compact_boundary", **self._session.common})
        return self

    def as_agent(self, agent_id, agent, **sidecar):
        return self._session.write_agent(agent_id, *self.rows, agentType=agent, toolUseId=f"t-{agent_id}", **sidecar)

    def as_main(self):
        return self._session.write_main(*self.rows)


def with_an_expiring_cache(session, start=NOON, pause=600):
    """Ten requests that each write the same 100,000 tokens: $5.00."""
    talk = Talk(session, start)
    for _ in range(10):
        talk.request(write=100_000, after=pause)
    return talk


def with_a_warm_cache(session, start=NOON, tokens=100_000, lifetime="5m"):
    """One write, and nine reads."""
    talk = Talk(session, start, lifetime).request(write=tokens)
    for _ in range(9):
        talk.request(read=tokens)
    return talk


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).replace(hour=12, minute=0, second=0).isoformat()


def with_long_tasks(session, lifetime="5m", pause=600, start=None):
    """Six tasks of 20 requests, each of which adds 2,500 tokens to a first prompt of 20,000."""
    talk, context = Talk(session, start or days_ago(2), lifetime), 0
    for number in range(120):
        added, is_first, is_last = 2_500 if number else 20_000, number % 20 == 0, number % 20 == 19
        read = 0 if is_first and pause > {"5m": 300, "1h": 3600}[lifetime] else context
        context += added
        talk.request(read, context - read, after=pause if is_first else 10, calls=[] if is_last else [("Grep", 9_000)])
    return talk
