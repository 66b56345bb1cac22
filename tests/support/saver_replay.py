"""A session in a terminal, played to the server on a clock of its own, with a mod that carries out the saver's orders.

On Opus, 100,000 tokens cost $0.02 to read, $0.50 to write for five minutes, and $0.80 for an hour.
"""

from audit import saver_ledger
from audit.pricing.price_list import usd
from tests.support.replay import OPUS
from tests.unit.machine import write

FIRST_PROMPT = 20_000
SUMMARY_TOKENS = 6000

_START = 1_800_000_000_000
_IDLE = {"status": "idle", "has_draft": False, "requesting": [], "model": OPUS, "is_compaction_off": False}


class SaverReplay:
    def __init__(self, mod):
        self.mod = mod
        self.activity = {**_IDLE, "active_at": 0}
        self.orders = []
        self.sent = []  # the source of each order and its agent, after the seconds since the start
        self.pings_miss = False
        self.unmatched_tokens = 0  # at the end of the conversation, which a ping pays for as input
        self.orders_fail = False
        self.failure = "overloaded"
        self._cached = {}
        self._reports = 0
        mod.info = {"now": _START, "is_interactive": True}

    @property
    def now(self):
        return self.mod.info["now"]

    def configure(self, limits=None, **saver):
        write(self.mod.home / ".claude/model-guard.yaml", {"saver": saver, "limits": limits or {}})

    def begin(self, session_id="s1", first_prompt=FIRST_PROMPT, first_read=0):
        self.mod.session_id = session_id
        self.mod.send("Hello")
        self.mod.save_request("", input_tokens=first_prompt - first_read, cache_read_input_tokens=first_read)

    def start_agent(self, agent_id):
        self.mod.spawn(agent_id, "Plan")
        self.mod.step(agent_id)

    def request(self, written, read=0, *, agent_id="", lifetime="5m", model=OPUS, served=OPUS, effort="high"):
        self._reports += 1
        self._cached[agent_id] = read + written
        usage = _usage(served, read, written) | {f"ephemeral_{lifetime}_input_tokens": written}
        sent = {"at": self.now, "model": model, "effort": effort}
        report = {"reporter": "mod", "number": self._reports, "usage": usage, "sent": sent}
        if agent_id:
            self.mod.send("Answered", agent_id=agent_id, changes={}, **report)
        else:
            self.mod.send("MainAnswered", session_id=self.mod.session_id, **report)

    def wait(self, seconds):
        end = self.now + seconds * 1000
        while self.mod.check_in_ms and self.now + self.mod.check_in_ms <= end:
            self.sleep(self.mod.check_in_ms / 1000)
        self.mod.info["now"] = end
        self.mod.send("Measured")

    def sleep(self, seconds):
        """Let time pass with no timer firing, and then send the check that is overdue."""
        self.mod.info["now"] += round(seconds * 1000)
        for order in self.check():
            self.carry_out(order)

    def check(self):
        return self.mod.exchange({"type": "Check", **self.activity})["orders"]

    def carry_out(self, order):
        source, cached = order["source"], self._cached[order["agent_id"]]
        self.orders.append(order)
        self.sent.append(f"{(self.now - _START) // 1000} {source} {order['agent_id']}".strip())
        if self.orders_fail:
            self.mod.send("OrderFailed", source=source, follows=order["follows"], reason=self.failure)
            return
        read, written = (0, cached) if self.pings_miss else (cached - self.unmatched_tokens, 0)
        usage = _usage(order["served_model"], read, written) | {"input_tokens": self.unmatched_tokens}
        if source == "compaction":
            usage["output_tokens"] = SUMMARY_TOKENS
            self.mod.send("Compacted")
        subject = {name: order[name] for name in ("id", "source", "session_id", "agent_id", "effort", "follows")}
        self.mod.send("SideRequest", **subject, sent_at=self.now, usage=usage)

    def pings(self):
        """Return the count, the cost, the rewrites avoided and the saving."""
        done = saver_ledger.totals(saver_ledger.SaverLedger().entries)
        return done.pings, usd(done.ping_cost), done.rewrites_avoided, usd(done.ping_saving)

    def compactions(self):
        """Return the count, the cost and the estimated saving."""
        done = saver_ledger.totals(saver_ledger.SaverLedger().entries)
        return done.compactions, usd(done.compaction_cost), usd(done.compaction_saving)


def _usage(model, read, written):
    counts = {"cache_read_input_tokens": read, "cache_creation_input_tokens": written}
    return {"model": model, "input_tokens": 0, "output_tokens": 0, **counts}
