"""Describe spawns and priced runs as a report sees them, whether they come from logs, exports or transcripts."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache
from typing import NamedTuple
from unicodedata import normalize

from msgspec import Struct, msgpack, structs

from audit.pricing.price_list import Picodollars, PriceList, usd_if_known
from audit.usage import Kind, Request, Subtotal, Tokens
from claude_code.names import agent_key
from resolver.verdicts import Action, Verdict

UNKNOWN = "(unknown)"
SEVERAL = " + "
FIRST_YEAR, LAST_YEAR = 1971, 2999  # beyond these, local time can overflow

_NOT_OURS = "no line is in a known format. A log or export has a row on each line, and a CSV file has a header"

Compute = Callable[["PricedRun", Sequence[Request]], bytes]

cached_key = cache(agent_key)


class SpawnKey(Struct, array_like=True, gc=False):
    """The fields that distinguish a spawn from the others in its group."""

    timestamp: datetime
    session_id: str
    own_id: str  # MoAI-ADK's rows have none
    line: int = 0
    row: dict[str, str] | None = None  # the texts of its row, which only an export needs

    @property
    def id(self) -> str:
        """Return an ID that is unique in its session. Logs only grow, so it stays the same between exports."""
        return self.own_id or f"{int(self.timestamp.timestamp())}#{self.line}"


class Draw(NamedTuple):
    """A spawn's assignment in a trial."""

    trial: str
    arm: str
    turn_id: str
    control_model: str


class SpawnGroup(Struct, array_like=True, gc=False):
    """Spawns with the same decision. Most reports only count them, so they stay packed until they are needed."""

    agent: str
    verdict: Verdict
    action: Action
    is_corrected: bool  # it was refused, or put on the policy's model
    project: str
    label: str = ""
    is_ours: bool = True  # False for MoAI-ADK's rows
    unguarded: bool = False  # only a transcript shows these spawns
    draw: Draw | None = None
    count: int = 0
    packed: bytes = b""

    def with_spawns(self, spawns: Sequence[SpawnKey | tuple[object, ...]]) -> SpawnGroup:
        return structs.replace(self, count=len(spawns), packed=msgpack.encode(spawns))

    def spawns(self) -> list[SpawnKey]:
        return _unpack_spawns(self.packed)

    def where(self, is_wanted: Callable[[SpawnKey], bool]) -> SpawnGroup:
        wanted = list(filter(is_wanted, self.spawns()))
        return self if len(wanted) == self.count else self.with_spawns(wanted)


_unpack_spawns = msgpack.Decoder(list[SpawnKey]).decode


class RunFacts(Struct, array_like=True, gc=False, frozen=True):
    """A run's agent, location, rule and outcome. Unknown fields are empty."""

    timestamp: datetime
    project: str
    session_id: str
    agent_id: str  # for a main conversation, this is the session's ID
    agent: str
    kind: Kind = "agent"
    label: str = ""
    project_folder: str = ""
    repository: str = ""
    branch: str = ""
    transcript: str = ""  # its path, although the file may be gone
    part: int = 0  # the index of this subtotal, since a main conversation is split into subtotals
    part_id: str = ""  # see sources/part_ids.py
    seconds: float = 0

    tool_use_id: str = ""
    via: str = ""  # for an "unsaved" part, the source of its requests if known, such as "ping"
    retry_of: str = ""  # in a log's row, the ID of the first attempt, which the row is added to
    parent: str = ""  # the ID of the agent that spawned it, unless the main conversation did
    is_fork: bool = False  # it began with its parent's context
    unguarded: bool = False

    failed: bool = False
    stopped: str = ""  # the key of the limit that wound it down
    interrupted: bool = False  # by the user
    redone_by: str = ""  # the tool_use_id of the call that started its task again
    rating: str = ""

    profile: str = ""
    source: str = ""
    resolved_model: str = ""
    resolved_effort: str = ""
    ceiling: str = ""
    unaided_model: str = ""  # what it would have had without the guard, if that is another
    unaided_effort: str = ""
    trial: str = ""
    arm: str = ""
    turn_id: str = ""  # the user's turn that it was drawn in
    control_model: str = ""  # the alias that it gets in the control arm
    unfinished: bool = False  # it was drawn, and was not seen to end
    running: bool = False  # it is unfinished, and nothing shows that it is over
    turn_cost: Picodollars | None = None  # from an export, on the first run of a turn
    aliases: dict[str, str] = {}


class PricedRun(RunFacts, frozen=True):
    """A run with the models that it used and their cost, as `assess` returns it."""

    served_model: str = ""
    served_effort: str = ""
    off_policy: bool = False
    off_effort: bool = False
    requests: int = 0
    incomplete_requests: int = 0
    tokens: Tokens = Tokens()
    cost: Picodollars | None = None
    excess: Picodollars | None = None
    repriced: Picodollars | None = None  # the same tokens on `unaided_model`, less `cost`
    unpriced_models: str = ""
    causes: str = ""  # as an export has them: a JSON object of dollars by "cause/part"
    usage: Sequence[Subtotal] = ()  # where it comes from transcripts, and so can be priced as another model

    @property
    def cost_usd(self) -> float | None:
        return usd_if_known(self.cost)


class Turn(NamedTuple):
    """One observation in a trial: an agent's spawns after one user prompt, or in one workflow."""

    runs: list[PricedRun]  # the drawn ones, in order
    own_cost: Picodollars | None  # includes the agents that they started, and those that redid them
    whole_cost: Picodollars | None  # includes everything else from the first spawn to the user's next prompt
    is_running: bool = False

    @property
    def first(self) -> PricedRun:
        return self.runs[0]


class Machine(Struct, kw_only=True, gc=False, frozen=True):
    """How one session was guarded, as reported in its machine's export."""

    timestamp: datetime  # of the session's last activity
    project: str = ""
    session_id: str = ""
    label: str = ""
    version: str
    client_version: str = ""
    mod: str  # "served", "lapsed" or "no mod"
    managed: bool = False
    ceiling: str = ""
    limits: str = ""
    config_errors: str = ""


@dataclass
class Gaps:
    """The input that a report could not read."""

    skipped_lines: int = 0
    unreadable_rows: int = 0  # those of the skipped lines that are whole rows, and neither torn nor foreign
    unreadable: dict[str, str] = field(default_factory=dict)  # path to reason
    notes: list[str] = field(default_factory=list)

    def add_file(self, path: str, lines: int, skipped_lines: int, unreadable_rows: int) -> None:
        self.skipped_lines += skipped_lines
        self.unreadable_rows += unreadable_rows
        if path and skipped_lines and skipped_lines == lines:
            self.unreadable[path] = _NOT_OURS


class Archive:
    """The individual requests of a history's runs. This base class has none, as is the case for logs and exports."""

    def requests(self, run: PricedRun) -> Sequence[Request]:
        """Return the requests of the whole run, each counted once."""
        return ()

    def inherited(self, run: PricedRun) -> Sequence[Request]:
        """Return the requests that a forked or resumed session repeats from its original."""
        return ()

    def derived(self, name: str, version: int, compute: Compute, runs: Sequence[PricedRun]) -> list[bytes | None]:
        """Return what `compute` makes of each run, or None if its requests are not known. Stored until it changes.

        `compute` may be sent to other processes, so it must be picklable.
        """
        return [None] * len(runs)

    def results(self, name: str, inputs: Mapping[int, int]) -> dict[int, bytes]:
        """Return what was saved for each group of runs whose inputs still have this fingerprint."""
        return {}

    def save_results(self, name: str, results: Mapping[int, tuple[int, bytes]]) -> None:
        """Save each group's result with the fingerprint of its inputs, if that can be done at once."""


@dataclass
class History:
    """The spawns and runs that a report covers. Each run is in exactly one of `runs`, `main` and `unseen`."""

    prices: PriceList
    knows_the_guard: bool
    spawns: list[SpawnGroup] = field(default_factory=list)
    ended_turns: list[SpawnGroup] = field(default_factory=list)  # main conversations' turns that a limit ended
    runs: list[PricedRun] = field(default_factory=list)
    main: list[PricedRun] = field(default_factory=list)  # the runs of every other kind than "agent"
    unseen: list[PricedRun] = field(default_factory=list)  # runs left out because the guard never saw them
    sessions_cut: set[str] = field(default_factory=set)  # sessions whose main conversation may be filtered out
    paths: list[str] = field(default_factory=list)  # the files that were read
    billed_sessions: set[str] = field(default_factory=set)  # sessions topped up to the client's own total
    archive: Archive = field(default_factory=Archive)
    gaps: Gaps = field(default_factory=Gaps)
    turns: list[Turn] = field(default_factory=list)  # the turns that trials assigned to an arm
    machines: list[Machine] = field(default_factory=list)

    @property
    def scanned_runs(self) -> list[PricedRun]:
        """Return the agents' runs whose usage is known from transcripts, and so can be priced as another model."""
        return [run for run in self.agent_runs if run.transcript]

    @property
    def agent_runs(self) -> list[PricedRun]:
        """Return the agents' runs, guarded or not."""
        return self.runs + [run for run in self.unseen if run.kind == "agent"]

    @property
    def unpriced_models(self) -> list[str]:
        listed = {run.unpriced_models for run in (*self.runs, *self.main) if run.unpriced_models}
        return sorted({model for models in listed for model in models.split(SEVERAL)})

    @property
    def sessions_without_main(self) -> int:
        """Return how many sessions have a cost for their agents only. A skill or teammate may have had no caller."""
        called = (run for run in self.runs if run.via != "skill" and run.agent_id != run.session_id)
        return len({run.session_id for run in called} - {part.session_id for part in self.main} - self.sessions_cut)


@dataclass(frozen=True)
class Selection:
    since: datetime | None = None
    until: datetime | None = None
    agents: frozenset[str] = frozenset()  # keys
    sessions: tuple[str, ...] = ()  # IDs, or their beginnings
    labels: frozenset[str] = frozenset()  # keys
    branches: frozenset[str] = frozenset()
    repositories: tuple[str, ...] = ()  # in lower case: whole names, or their last parts

    @property
    def narrows(self) -> bool:
        return self != Selection()

    def of(self, history: History) -> History:
        """Return the selected part of a history. Naming agents leaves out the main conversation."""
        if not self.narrows:
            return history
        cut = history.runs if self.agents else history.main
        admits_spawn = self._in_a_chosen_place(history) if self.branches or self.repositories else self._admits
        return replace(
            history,
            spawns=self._groups(history.spawns, admits_spawn),
            ended_turns=self._groups(history.ended_turns, admits_spawn),
            machines=[each for each in history.machines if self._admits(each) and self._has_label(each.label)],
            runs=self._runs(history.runs),
            main=self._runs(history.main),
            unseen=self._runs(history.unseen),
            sessions_cut=history.sessions_cut.union(run.session_id for run in cut),
            turns=[turn for turn in history.turns if self._runs([turn.first])],
        )

    def _groups(self, groups: list[SpawnGroup], admits: Callable[[SpawnKey], bool]) -> list[SpawnGroup]:
        narrowed = (
            group.where(admits) for group in groups if self._names(group.agent) and self._has_label(group.label)
        )
        return [group for group in narrowed if group.count]

    def _runs(self, runs: list[PricedRun]) -> list[PricedRun]:
        named = [run for run in runs if run.kind == "agent" and self._names(run.agent)] if self.agents else runs
        if self.labels or self.branches or self.repositories:
            named = [run for run in named if self._has_label(run.label) and self._has_place(run)]
        return list(filter(self._admits, named))

    def _has_label(self, label: str) -> bool:
        return not self.labels or label_key(label) in self.labels

    def _has_place(self, run: PricedRun) -> bool:
        return (not self.branches or run.branch in self.branches) and (
            not self.repositories or any(f"/{run.repository}".endswith(f"/{name}") for name in self.repositories)
        )

    def _in_a_chosen_place(self, history: History) -> Callable[[SpawnKey], bool]:
        """Return a test for spawns. One goes with its run, or with its session if it never ran."""
        by_run = {spawn: self._has_place(run) for run in history.runs for spawn in spawn_identities(run)}
        sessions = {run.session_id for run in (*history.runs, *history.main) if self._has_place(run)}
        return lambda spawn: self._admits(spawn) and by_run.get(identity(spawn), spawn.session_id in sessions)

    def _names(self, agent: str) -> bool:
        return not self.agents or cached_key(agent) in self.agents

    def _admits(self, record: SpawnKey | PricedRun | Machine) -> bool:
        return (
            (self.since is None or record.timestamp >= self.since)
            and (self.until is None or record.timestamp < self.until)
            and (not self.sessions or record.session_id.startswith(self.sessions))
        )


@cache
def label_key(label: str) -> str:
    """Return a label without case, and the same however the system composes Hangul."""
    return normalize("NFC", label.strip()).casefold()


def spawn_identities(run: PricedRun) -> tuple[int, int]:
    """Return the two identities that a run's spawn may have: an Agent call's, or a workflow's or skill's."""
    return hash((run.session_id, run.tool_use_id)), hash((run.session_id, run.agent_id))


def identity(spawn: SpawnKey) -> int:
    """Return a spawn's identity as a number, which takes less memory than text."""
    return hash((spawn.session_id, spawn.own_id or spawn.id))


def parse_time(timestamp: str) -> datetime:
    time = datetime.fromisoformat(timestamp)
    if time.tzinfo is None or not FIRST_YEAR <= time.year <= LAST_YEAR:
        raise ValueError(timestamp)
    return time
