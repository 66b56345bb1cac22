"""What the transcripts of some projects say, those that are gone included. No price or policy is in it yet."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from zlib import crc32

from audit.history import Archive, Gaps, PricedRun
from audit.sources.forgotten import Forgotten
from audit.sources.kept_logs import keep_logs
from audit.sources.projects import Projects
from audit.sources.reconciling import Found, counted_once
from audit.sources.sessions import Session, find_sessions
from audit.sources.transcript_reading import Progress, Shelf
from audit.store import losses, packing
from audit.store.database import Store
from audit.store.places import Place
from audit.store.records import DerivedRecord, ForgottenRecord, LogRecord, RequestsRecord, RunRecord, TranscriptRecord
from audit.usage import Request
from claude_code.billing import Bill
from claude_code.conversations import AgentCall, Origin
from claude_code.project import Project
from claude_code.repositories import FIRST_COMMIT
from claude_code.transcripts import READER_VERSION


class Scan:
    """Making one brings the store up to date with the `wanted` projects, or with all."""

    def __init__(self, here: Project, wanted: list[Project] | None, store: Store, progress: Progress | None) -> None:
        self.gaps = Gaps()
        self.store = store
        self.shelf = Shelf(store, *store.together(lambda: (store.read(TranscriptRecord), store.read(RunRecord))))
        self.forgotten = Forgotten(store.read(ForgottenRecord))
        stored = self._stored_places()
        self.projects = Projects(here, wanted, stored.values(), store.read(LogRecord))
        sessions = list(find_sessions(self.projects, stored, self.gaps))
        self.shelf.update(sessions, self.forgotten, self.gaps, progress)
        for project in {self.projects.at(here.main), *(session.project for session in sessions)}:
            if store.path and self.projects.is_wanted(project):
                keep_logs(project, store, self.forgotten)

        self.sessions = {path: session for session in sessions for path in session.transcripts}
        self.calls: dict[str, tuple[str, AgentCall]] = {}  # by tool_use_id, with the transcript's path
        self.bills: dict[str, dict[str, Bill]] = defaultdict(dict)  # by when they were opened, then by session
        self._remotes: dict[Project, str] = {}
        for path, session in self.sessions.items():
            if transcript := self.shelf.transcripts.get(path):
                self._add(path, transcript, session)
        found = [
            Found(path, record, self._origin_of(record), packing.unpack_subtotals(record.subtotals))
            for path in self.sessions
            for record in self.shelf.runs.get(path, {}).values()
        ]
        self.runs, self.relatives = counted_once(found, lambda record: _stored_requests(store, record))

    def repository_of(self, path: str) -> str:
        """A project's remote also names the sessions from before it had one."""
        record = self.shelf.transcripts.get(path) or next(iter(self.shelf.runs[path].values()))
        if record.repository and not record.repository.startswith(FIRST_COMMIT):
            return record.repository
        return self._remotes.get(self.sessions[path].project, record.repository)

    def _stored_places(self) -> dict[str, Place]:
        places = {path: packing.place_in(record) for path, record in self.shelf.transcripts.items()}
        for path in self.shelf.runs.keys() - places.keys():
            places[path] = packing.place_in(next(iter(self.shelf.runs[path].values())))
        return places

    def _add(self, path: str, transcript: TranscriptRecord, session: Session) -> None:
        self.gaps.skipped_lines += transcript.skipped_lines
        if transcript.repository and not transcript.repository.startswith(FIRST_COMMIT):
            self._remotes[session.project] = transcript.repository
        for tool_use_id, call in packing.unpack_calls(transcript.calls).items():
            self.calls.setdefault(tool_use_id, (path, call))
        if bill := packing.unpack_bill(transcript.bill):
            session_id = self._session_id(path)
            if session_id is not None and session_id not in self.forgotten.sessions:
                self.bills[bill.opened][session_id] = bill

    def _session_id(self, path: str) -> str | None:
        """None for a transcript that has no run."""
        runs = self.shelf.runs.get(path)
        return next(iter(runs.values())).session_id if runs else None

    @cached_property
    def _origins(self) -> dict[str, list[tuple[str, Origin]]]:
        """By agent: what each transcript tells of it, with that transcript's session."""
        origins = defaultdict(list)
        for path in self.sessions:
            if (transcript := self.shelf.transcripts.get(path)) and (session_id := self._session_id(path)) is not None:
                for agent_id, origin in packing.unpack_origins(transcript.origins).items():
                    origins[agent_id].append((session_id, origin))
        return origins

    def _origin_of(self, record: RunRecord) -> Origin:
        """Older clients tell of an agent's origin only in its parent's transcript, which /clear may have ended."""
        origin = packing.origin_in(record)
        if record.kind == "agent" and not (origin.agent and origin.tool_use_id):
            by_session: dict[str, Origin] = {}
            for session_id, told in self._origins.get(record.key, ()):
                by_session[session_id] = told.completed_by(by_session.get(session_id, told))
            for other in (by_session.get(record.session_id, origin), *by_session.values()):
                if origin.tool_use_id in ("", other.tool_use_id):
                    origin = origin.completed_by(other)
        return origin


class ScanArchive(Archive):
    def __init__(self, scan: Scan) -> None:
        self._store, self._gaps = scan.store, scan.gaps
        self._runs = {(found.path, found.record.key): found for found in scan.runs}

    def requests(self, run: PricedRun) -> Sequence[Request]:
        found = self._found(run)
        return (self._requests(found) if found else None) or ()

    def inherited(self, run: PricedRun) -> Sequence[Request]:
        return found.inherited if (found := self._found(run)) else ()

    def derived(
        self,
        name: str,
        version: int,
        compute: Callable[[PricedRun, Sequence[Request]], bytes],
        runs: Sequence[PricedRun],
    ) -> list[bytes | None]:
        founds = list(map(self._found, runs))
        parts = [found and f"{found.record.transcript} {found.record.key}" for found in founds]
        wanted = {part: (run, found) for part, run, found in zip(parts, runs, founds, strict=True) if part and found}
        stored = self._store.get(DerivedRecord, [DerivedRecord.id_of("", name, part) for part in wanted]).values()
        contents = {
            record.part: record.content
            for record in stored
            if record.fingerprint == _fingerprint(wanted[record.part][1], version)
        }
        new = []
        for part, (run, found) in wanted.items():
            if part not in contents and (requests := self._requests(found)) is not None:
                contents[part] = compute(run, requests)
                new.append(DerivedRecord("", name, part, _fingerprint(found, version), contents[part]))
        self._store.write(new)
        self._store.close()
        return [contents.get(part) if part else None for part in parts]

    def _found(self, run: PricedRun) -> Found | None:
        return None if run.kind == "unsaved" else self._runs.get((run.transcript, run.agent_id))

    def _requests(self, run: Found) -> Sequence[Request] | None:
        requests = _stored_requests(self._store, run.record) if run.requests is None else run.requests
        if requests is None:  # no figure of a scan needs them, so their damage may show only now
            losses.note(self._store, self._gaps)
        return requests


def _stored_requests(store: Store, run: RunRecord) -> Sequence[Request] | None:
    """None for a run whose single requests were lost."""
    records = store.get(RequestsRecord, [RequestsRecord.id_of(run.transcript, run.key)], are_expected=True)
    return next(map(packing.requests_in, records.values()), None)


def _fingerprint(found: Found, version: int) -> int:
    facts = (version, READER_VERSION, found.record.ended, found.origin, found.usage, len(found.inherited))
    return crc32(packing.pack(facts), crc32(found.record.identities))
