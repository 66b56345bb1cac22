"""The whole answer to "why was it dear?", for a history, a run or a session."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from audit.analysis.causes import lifetimes
from audit.analysis.causes.close_up import CloseUp, close_up
from audit.analysis.causes.explanation import Explanation, explain
from audit.analysis.causes.fixes import Fix, Fixes, fixes_for
from audit.analysis.causes.plan_shares import WindowShares
from audit.history import History, PricedRun, Selection
from audit.pricing.price_list import Picodollars
from claude_code.cost_settings import AGENT_CACHE, MAIN_CACHE
from claude_code.project import Project
from common.errors import UserError

_MOST_NAMED = 5
_EVERYTHING = Selection()


@dataclass(frozen=True)
class Answer:
    history: History  # what is explained
    explanation: Explanation
    fixes: Fixes
    close_up: CloseUp | None = None
    plan: Sequence[WindowShares] = ()


def answer(whole: History, project: Project, selection: Selection = _EVERYTHING, run_id: str = "") -> Answer:
    """For the selected part of a history. `run_id` is the start of a run's or a session's ID."""
    history = selection.of(whole)
    if run_id:
        history = _only(run_id, history)
    explanation = explain(history)
    is_whole = len(history.runs) == len(whole.runs) and len(history.main) == len(whole.main)
    fixes = fixes_for(explanation, project, None if is_whole else explain(whole))
    return Answer(history, explanation, fixes, close_up(explanation, history) if run_id and explanation.runs else None)


def ids_starting_with(start: str, history: History) -> list[str]:
    """Of runs and sessions. A whole ID names itself alone, and may be spelt as its transcript's file is."""
    start = start.strip().lower().removeprefix("agent-").removesuffix(".jsonl")
    ids = {each for run in (*history.runs, *history.main) for each in (run.agent_id, run.session_id)}
    found = sorted(each for each in ids if each.lower().startswith(start))
    return [each for each in found if each.lower() == start] or found


def loss_on(explanation: Explanation, fix: Fix) -> Picodollars:
    """What a fix of the cache's lifetime would have cost more there, or 0."""
    setting = MAIN_CACHE if fix.setting == MAIN_CACHE.key else AGENT_CACHE
    return max(-lifetimes.leads(explanation, setting, str(fix.value)).total(), 0)


def _only(start: str, history: History) -> History:
    found = ids_starting_with(start, history)
    if not found:
        raise UserError(f"No run or session has an ID that starts with {start}. `audit why` lists the dearest ones.")
    if len(found) > 1:
        named = ", ".join(found[:_MOST_NAMED]) + (", ..." if len(found) > _MOST_NAMED else "")
        raise UserError(f"{len(found):,} IDs start with {start}: {named}. Give more of the one that you mean.")

    def of_it(runs: list[PricedRun]) -> list[PricedRun]:
        return [run for run in runs if found[0] in (run.agent_id, run.session_id)]

    chosen = replace(history, runs=of_it(history.runs), main=of_it(history.main))
    sessions = sorted({run.session_id for run in (*chosen.runs, *chosen.main)})
    if len(sessions) > 1:
        raise UserError(f"Several sessions have a run {found[0]}. Add --session with one of: {', '.join(sessions)}.")
    return chosen
