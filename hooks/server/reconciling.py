"""Update the spending and the run log from the transcripts, to count whatever an outage or a kill missed."""

import time

from audit.usage import is_helper
from claude_code.sidecars import read_origin
from claude_code.transcript_paths import agent_transcripts, find_session_transcripts
from hooks.runs import is_recorded, record_run
from hooks.server.context import BatchContext
from hooks.server.messages import Progress
from hooks.server.untracked import identify
from resolver.limits import totals

_SECONDS = 0.5  # agents may be waiting for the server meanwhile
FEWEST_AGENTS = 5  # a pass handles this many even when late, so that a slow machine makes progress


def reconcile(context: BatchContext, seconds: float = _SECONDS) -> Progress:
    deadline, done = time.monotonic() + seconds, 0
    if totals(context.policy["limits"]):
        context.tracker().reconcile_main(context)
    for session_transcript in find_session_transcripts(context.session_id):
        for agent_id, transcript in agent_transcripts(session_transcript).items():
            if done >= FEWEST_AGENTS and time.monotonic() > deadline:
                return Progress(is_reconciled=False)
            done += _reconcile_agent(context, agent_id, transcript)
    return Progress(is_reconciled=True)


def _reconcile_agent(context: BatchContext, agent_id: str, transcript: str) -> bool:
    """Return whether there was anything to do."""
    record = context.record_of(agent_id)
    tracker = context.tracker(record)
    if record and tracker.is_reconciled(record, transcript) and is_recorded(context, agent_id, transcript):
        return False
    agent = read_origin(transcript).agent
    if is_helper(agent_id, agent):
        return False
    record = identify(context, agent_id, transcript)
    tracker = context.tracker(record)
    if agent_id in context.info.running:
        with context.billing_here(tracker):
            tracker.reconcile(context, record, agent, transcript)
    else:
        tracker.reconcile(context, record, agent, transcript)
        record_run(context, agent_id, transcript)
    return True
