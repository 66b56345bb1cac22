"""Name the branch of a run on a detached HEAD, from the CI service's variables."""

import msgspec
from msgspec import structs

from audit.history import History
from audit.store.records import DecisionRecord
from audit.store.tables import Tables
from claude_code.ci import DETACHED, ci_branch
from claude_code.project import Project


def name_detached_branches(history: History, tables: Tables, here: Project) -> None:
    """Use the branch in a session's journal. One of this project that has no journal gets the present job's."""
    sessions = {run.session_id for run in (*history.runs, *history.main) if run.branch == DETACHED}
    starts = (each for each in tables.read(DecisionRecord, sessions) if each.kind == "session")
    noted = {each.session_id: str(msgspec.json.decode(each.content).get("branch", "")) for each in starts}
    present = ci_branch()
    for runs in (history.runs, history.main) if sessions else ():
        for place, run in enumerate(runs):
            if run.branch == DETACHED and (
                branch := noted.get(run.session_id, present if run.project_folder == here.main else "")
            ):
                runs[place] = structs.replace(run, branch=branch)
