"""Give IDs to the parts of main conversations, so that overlapping exports count each part once."""

from collections import Counter
from collections.abc import Iterator
from functools import cache

from msgspec import structs

from audit.history import Archive, History, PricedRun
from audit.store.records import digest
from audit.usage import Request, grouped
from claude_code.transcript_paths import session_of

_Conversation = tuple[str, str]  # its transcript and its key


def with_part_ids(history: History) -> Iterator[PricedRun]:
    """Yield each part with an ID from its first request, which stays when the part grows or a fork takes it over."""
    samples = {_conversation(part): part for part in history.main}
    marks_of = cache(lambda conversation: _marks(conversation, samples[conversation], history.archive))
    seen: Counter[str] = Counter()
    for part in history.main:
        if part.part_id:
            yield part
            continue
        opening, marks = marks_of(_conversation(part))
        moment = "end" if part.kind == "unsaved" else int(part.timestamp.timestamp())
        mark = opening if part.kind == "unsaved" or not marks else marks[part.part]
        seen[name := f"{moment}/{part.served_model}/{mark}"] += 1
        yield structs.replace(part, part_id=f"{name}/{seen[name]}")


def _conversation(part: PricedRun) -> _Conversation:
    """Return the conversation that a part belongs to. Unsaved requests belong to their session's main one."""
    return session_of(part.transcript) if part.kind == "unsaved" else part.transcript, part.agent_id


def _marks(conversation: _Conversation, sample: PricedRun, archive: Archive) -> tuple[str, list[str]]:
    """Return the marks of the first request, which forks share, and of each part. Without requests, use the key."""
    transcript, key = conversation
    run = structs.replace(sample, kind="main", transcript=transcript)
    requests = archive.requests(run)
    whole = archive.inherited(run) or requests
    return mark_of(whole[0]) if whole else key, [mark_of(requests[places[0]]) for _, places in grouped(requests)]


def mark_of(request: Request) -> str:
    """Return a hash of a request's ID and time, since a relay may give every reply the same ID."""
    return f"{digest(ascii((request.id, request.time)).encode()) % 2**64:016x}"
