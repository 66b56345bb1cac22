"""The whole answer to "why did it cost so much?", for a history, a run or a session."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from audit.analysis.causes.close_up import CloseUp, close_up
from audit.analysis.causes.explanation import Explanation, explain
from audit.analysis.causes.fixes import Fixes, fixes_for
from audit.analysis.causes.plan_shares import WindowShares
from audit.history import History, PricedRun, Selection
from claude_code.project import Project
from common.errors import UserError

_MOST_NAMED = 5
_EVERYTHING = Selection()


@dataclass(frozen=True)
class WhyAnswer:
    history: History  # what is explained
    explanation: Explanation
    fixes: Fixes
    close_up: CloseUp | None = None
    plan: Sequence[WindowShares] = ()
    is_pool: bool = False  # of exports, which have causes but no single requests to replay
    saver_notes: Sequence[str] = ()  # what the user must do before the saver can work


def answer(
    whole: History, project: Project, selection: Selection = _EVERYTHING, run_id: str = "", reach: History | None = None
) -> WhyAnswer:
    """Explain the selected part of a history. `run_id` is the start of a run's or a session's ID.

    No fix is offered that would lose on `reach`, which is by default the whole history.
    """
    reach = reach or whole
    history = selection.of(whole)
    if run_id:
        history = _only(run_id, history)
    explanation = explain(history)
    is_whole = len(history.runs) == len(reach.runs) and len(history.main) == len(reach.main)
    fixes = fixes_for(explanation, project, None if is_whole else explain(reach))
    if run_id:  # one run is too little to choose the saver's settings by
        fixes = fixes._replace(saver=None)
    return WhyAnswer(
        history, explanation, fixes, close_up(explanation, history) if run_id and explanation.runs else None
    )


def answer_for_pool(history: History, run_id: str = "") -> WhyAnswer:
    history = _only(run_id, history) if run_id else history
    return WhyAnswer(history, explain(history), Fixes([], []), is_pool=True)


def ids_starting_with(start: str, history: History) -> list[str]:
    """Return the IDs of runs and sessions. A whole ID names itself alone, and may be its transcript's file name."""
    start = start.strip().lower().removeprefix("agent-").removesuffix(".jsonl")
    ids = {each for run in (*history.runs, *history.main) for each in (run.agent_id, run.session_id)}
    found = sorted(each for each in ids if each.lower().startswith(start))
    return [each for each in found if each.lower() == start] or found


def _only(start: str, history: History) -> History:
    found = ids_starting_with(start, history)
    if not found:
        raise UserError(f"No run or session has an ID that starts with {start}. `audit why` lists the most expensive.")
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
