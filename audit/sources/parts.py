"""Split usage that is no agent's into priced parts, since a session can last for days and change branch."""

from collections.abc import Iterable, Iterator

from msgspec import structs

from audit.analysis.assessment import assess
from audit.history import History, PricedRun, RunFacts, parse_time
from audit.sources.reconciling import FoundRun
from audit.sources.scan import Scan
from audit.store.places import display_name
from audit.usage import Kind, Subtotal


def priced_parts(
    kind: Kind, found: FoundRun, usage: Iterable[Subtotal], scan: Scan, history: History
) -> Iterator[PricedRun]:
    """Yield a part for each subtotal. Those of the kind "unsaved" belong to the session of `found`."""
    session_id, project = found.record.session_id, scan.project_of[found.path]
    name, repository = display_name(project.name), scan.repository_of(found.path)
    for part, subtotal in enumerate(usage):
        try:
            time = parse_time(subtotal.time)
        except ValueError:
            history.gaps.skipped_lines += 1
            continue
        facts = RunFacts(
            timestamp=time,
            project=name,
            session_id=session_id,
            agent_id=session_id if kind == "unsaved" else found.record.key,
            agent="",
            kind=kind,
            project_folder=project.main,
            repository=repository,
            branch=subtotal.branch,
            transcript=found.path,
            part=part,
        )
        run = assess(facts, [subtotal], history.prices)
        yield structs.replace(run, served_model=subtotal.terms.model) if subtotal.terms.is_advisor else run
