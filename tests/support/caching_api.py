"""A Messages API that keeps a prompt cache as the real one does, and bills by it, on a clock that can be put forward.

    clock = Clock(box)
    session = run_with_cache(claude, clock, spawn("Explore", "scout"), scout=[clock.wait(400), "found it"])

The scout's second request comes 400 seconds after its first, for the API and in the transcripts, and nobody sleeps.
"""

import hashlib
import json
import re
import shutil
import threading
import time
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import count

from tests.support.client import Session, tool
from tests.support.loopback import serve
from tests.support.messages_api import MessagesApi

LIFETIMES = {"5m": 300, "1h": 3600}
OUTPUT_TOKENS = 50

_CHARACTERS_PER_TOKEN = 4


class Clock:
    """Real time, plus every wait that has been carried out. A wait is a file, whose date says when it was."""

    def __init__(self, box):
        self._box = box
        self._folder = box.project / "waits"
        self._folder.mkdir(exist_ok=True)
        self._numbers = count()

    def wait(self, seconds):
        """A Bash call that takes so long."""
        return tool("Bash", command=f"touch waits/{seconds}.{next(self._numbers)}")

    def at(self, real_time):
        return real_time + sum(int(wait.stem) for wait in self._folder.iterdir() if wait.stat().st_mtime <= real_time)

    def redate_transcripts(self, session_id):
        """Puts a session's rows on this clock, which then goes back to real time."""

        def redated(match):
            moment = datetime.fromtimestamp(self.at(datetime.fromisoformat(match[0]).timestamp()), UTC)
            return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")

        for path in (self._box.claude_folder / "projects").rglob("*.jsonl"):
            if session_id in str(path):
                path.write_text(re.sub(r'(?<="timestamp":")[^"]+', redated, path.read_text("utf-8")), "utf-8")
        shutil.rmtree(self._folder)
        self._folder.mkdir()


class PromptCache:
    """A request reads the longest living prefix, and writes on to its last `cache_control`. Use renews a prefix."""

    def __init__(self):
        self._entries = {}  # a prefix's digest to its lifetime, and when it was last used

    def usage(self, request, now):
        prefixes = list(_prefixes(request))
        read = 0
        for digest, tokens, _ in prefixes:
            lifetime, used = self._entries.get(digest, (0, 0))
            if now < used + lifetime:
                self._entries[digest] = (lifetime, now)
                read = tokens
        written, cached = dict.fromkeys(LIFETIMES, 0), read
        for digest, tokens, ttl in prefixes:
            if ttl and tokens > cached:
                written[ttl] += tokens - cached
                cached = tokens
                self._entries[digest] = (LIFETIMES[ttl], now)
        return {
            "input_tokens": prefixes[-1][1] - cached,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": sum(written.values()),
            "cache_creation": {f"ephemeral_{ttl}_input_tokens": tokens for ttl, tokens in written.items()},
            "output_tokens": OUTPUT_TOKENS,
        }


@dataclass
class CachingSession(Session):
    clock: Clock | None = None
    cache: PromptCache = field(default_factory=PromptCache)
    lock: threading.Lock = field(default_factory=threading.Lock)

    def answer(self, request):
        if request.path.partition("?")[0] != "/v1/messages":
            return super().answer(request)
        with self.lock:
            usage = self.cache.usage(request.json, self.clock.at(time.time()))
        return MessagesApi.answer(replace(self, usage=usage), request)

    def lifetimes(self, name):
        """Those that a conversation's requests asked for."""
        return {ttl for request in self.requests[name] for _, _, ttl in _prefixes(request) if ttl}


def run_with_cache(claude, clock, *replies, args=(), env=None, **conversations):
    """A headless session that starts with nothing cached."""
    session = CachingSession({"main": replies, **conversations}, clock=clock)
    command = ["-p", "go [[main]]", "--output-format", "stream-json", "--verbose", "--model", "opus"]
    with serve(session.answer) as url:
        done = claude.command(*command, "--allowedTools", "Bash", *args, env={"ANTHROPIC_BASE_URL": url, **(env or {})})
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr
    session.output = [json.loads(line) for line in done.stdout.splitlines()]
    clock.redate_transcripts(session.result["session_id"])
    return session


def _prefixes(request):
    """For each block, the digest and the tokens of the prompt up to its end, and the lifetime that it asks for."""
    digest, tokens = hashlib.sha256(request["model"].encode()), 0
    contents = [request.get("tools", ()), request.get("system", ()), *(each["content"] for each in request["messages"])]
    for content in contents:
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            if block.get("text", "").startswith("x-anthropic-billing-header"):  # the API takes it out of the prompt
                continue
            text = json.dumps({key: value for key, value in block.items() if key != "cache_control"}, sort_keys=True)
            digest.update(text.encode())
            tokens += len(text) // _CHARACTERS_PER_TOKEN
            yield digest.digest(), tokens, block["cache_control"].get("ttl", "5m") if "cache_control" in block else ""
