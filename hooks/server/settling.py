"""Bringing the books and the run log up to the transcripts, which also books whatever a lapse or a kill has missed."""

import time

from audit.usage import is_helper
from claude_code.sidecars import read_origin
from claude_code.transcript_paths import agent_transcripts, find_session_transcripts
from hooks.runs import is_recorded, record_run
from hooks.server.messages import Progress
from hooks.server.strangers import identify
from hooks.server.visit import Visit
from resolver.limits import totals

_SECONDS = 0.5  # agents may be waiting for the server meanwhile


def settle(visit: Visit, seconds: float = _SECONDS) -> Progress:
    deadline = time.monotonic() + seconds
    if totals(visit.policy["limits"]):
        visit.books().settle_main(visit, visit.scene.entered_at)
    for session_transcript in find_session_transcripts(visit.session_id):
        for agent_id, transcript in agent_transcripts(session_transcript).items():
            if time.monotonic() > deadline:
                return Progress(is_settled=False)
            _settle_agent(visit, agent_id, transcript)
    return Progress(is_settled=True)


def _settle_agent(visit: Visit, agent_id: str, transcript: str) -> None:
    record = visit.record_of(agent_id)
    books = visit.books(record)
    if record and books.is_settled(record, transcript) and is_recorded(visit, agent_id, transcript):
        return
    agent = read_origin(transcript).agent
    if is_helper(agent_id, agent):
        return
    record = identify(visit, agent_id, transcript)
    visit.books(record).settle(visit, record, agent, transcript)
    if agent_id not in visit.scene.running:
        record_run(visit, agent_id, transcript)
