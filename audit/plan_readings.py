"""Store the readings of how full a subscription's windows were, and find each window's status."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import Annotated, Literal, NamedTuple, Protocol

import msgspec
from msgspec import Meta, Struct

from claude_code.names import plain_name
from claude_code.project import claude_folder
from common.files import reading
from common.i18n import N_, tr
from common.jsonl import append_line
from common.lines import lines

_LENGTHS = {"five_hour": timedelta(hours=5), "seven_day": timedelta(days=7)}
_NAMES = {"five_hour": N_("5-hour"), "seven_day": N_("7-day")}
_PRESENT = {"seven_day": timedelta(days=1)}  # a week's pace must include the night
_USUAL_PRESENT = timedelta(hours=1)
_DAYS_READ = 8  # this many days' files cover the longest window
_FULL = 100
_WARNS_FROM = 25  # percent. Below that, one busy hour sets the pace
_WARNS_IF_EARLY_BY = timedelta(hours=6)

_AwareTime = Annotated[datetime, Meta(tz=True)]


class Reported(Protocol):
    """A window as the client reports it."""

    window: str
    percent: float
    resets_at: int | None  # in milliseconds since the epoch


class PlanReading(Struct, frozen=True):
    v: Literal[1]
    time: _AwareTime
    window: str
    percent: Annotated[float, Meta(ge=0)]
    resets_at: _AwareTime | None


class Window(NamedTuple):
    window: str
    percent: float
    resets_at: datetime | None
    full_at: datetime | None  # at the present pace. None where it will not fill before the reset
    opened_at: datetime | None


class Recorder:
    """A recorder of one session's plan readings."""

    def __init__(self) -> None:
        self._noted: dict[str, tuple[float, int | None]] = {}

    def note(self, windows: Iterable[Reported], now: datetime | None = None) -> bool:
        """Store those that have changed, and return whether any has. May raise OSError."""
        now = (now or datetime.now(UTC)).replace(microsecond=0)
        changed = [each for each in windows if self._noted.get(each.window) != (each.percent, each.resets_at)]
        for each in changed:
            resets_at = datetime.fromtimestamp(each.resets_at // 1000, UTC) if each.resets_at else None
            _store(PlanReading(1, now, each.window, each.percent, resets_at))
            self._noted[each.window] = (each.percent, each.resets_at)
        return bool(changed)


def readings(until: datetime) -> list[PlanReading]:
    """Return the readings of the week before `until`, oldest first."""
    found = (each for back in reversed(range(_DAYS_READ)) for each in _of_day(until - timedelta(days=back)))
    return sorted((each for each in found if each.time <= until), key=lambda each: each.time)


def open_windows(now: datetime | None = None) -> list[Window]:
    """Return the windows that have not reset, the fullest first."""
    now = now or datetime.now(UTC)
    return [window for window in latest_windows(now) if window.resets_at is None or window.resets_at > now]


def latest_windows(now: datetime) -> list[Window]:
    """Return the last window of each kind from the past week, the fullest first. It may have reset since."""
    kinds: dict[str, list[PlanReading]] = defaultdict(list)
    for each in readings(now):
        kinds[each.window].append(each)
    windows = (_status([each for each in kind if each.resets_at == kind[-1].resets_at], now) for kind in kinds.values())
    return sorted(windows, key=lambda window: -window.percent)


def has_seen_a_plan() -> bool:
    return bool(readings(datetime.now(UTC)))


def window_name(window: str) -> str:
    return tr(_NAMES[window]) if window in _NAMES else plain_name(window)


def describe(window: Window) -> str:
    """Return text such as "5-hour window 82% used, resets Thu 16:00, full Thu 15:10 at this pace"."""
    parts = [tr("{name} window {percent:.0f}% used", name=window_name(window.window), percent=window.percent)]
    if window.resets_at:
        parts.append(tr("resets {time}", time=_day_and_time(window.resets_at)))
    if window.full_at and window.percent < _FULL:
        parts.append(tr("full {time} at this pace", time=_day_and_time(window.full_at)))
    return ", ".join(parts)


def claim_early_warning() -> Window | None:
    """Return the weekly window if it will run out well before it resets, to one caller only. May raise OSError."""
    for window in open_windows():
        if window.window != "seven_day" or not window.resets_at or not window.full_at:
            continue
        if _WARNS_FROM <= window.percent < _FULL and window.resets_at - window.full_at >= _WARNS_IF_EARLY_BY:
            marker = f"{os.path.splitext(_path(window.resets_at))[0]}.warned"
            with suppress(FileExistsError), open(marker, "x", encoding="utf-8"):
                return window
    return None


def early_warning(window: Window) -> str:
    return tr("Your plan is running out early: {usage}. `/model-guard why` shows what uses it.", usage=describe(window))


def _day_and_time(moment: datetime) -> str:
    return moment.astimezone().strftime(tr("%a %H:%M"))


def _store(new: PlanReading) -> None:
    if new.resets_at and new.resets_at <= new.time:  # an idle session still reports the previous window
        return
    kept = [(each.percent, each.resets_at) for each in _of_day(new.time) if each.window == new.window]
    if kept[-1:] != [(new.percent, new.resets_at)]:
        path = _path(new.time)
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
        append_line(path, msgspec.json.encode(new).decode())


def _of_day(moment: datetime) -> Iterator[PlanReading]:
    with suppress(OSError), reading(_path(moment)) as file:
        for line in lines(file):
            with suppress(ValueError):  # torn, or of a later format
                yield msgspec.json.decode(line, type=PlanReading)


def _path(moment: datetime) -> str:
    return os.path.join(claude_folder(), "agent-model-guard", "plan", f"{moment.astimezone(UTC):%Y-%m-%d}.jsonl")


def _status(alike: Sequence[PlanReading], now: datetime) -> Window:
    """Return a window's status. A session that wakes reports its old figure once, so a fall needs two readings."""
    first, resets_at = alike[0], alike[0].resets_at
    points = [(each.time, max(each.percent, before.percent)) for before, each in pairwise([first, *alike])]
    opened_at = resets_at - _LENGTHS[first.window] if resets_at and first.window in _LENGTHS else None
    if opened_at and opened_at < first.time:
        points.insert(0, (opened_at, 0))
    _, percent = points[-1]
    if percent >= _FULL:
        full_at: datetime | None = next(time for time, reached in points if reached >= _FULL)
    else:
        full_at = _when_full(points, now - _PRESENT.get(first.window, _USUAL_PRESENT), now, resets_at)
    return Window(first.window, percent, resets_at, full_at, opened_at)


def _when_full(
    points: Sequence[tuple[datetime, float]], since: datetime, now: datetime, resets_at: datetime | None
) -> datetime | None:
    """Return when the window will be full, if it goes on rising as it has from `since` to `now`."""
    since = max(since, points[0][0])
    _, percent = points[-1]
    rise = percent - _percent_at(since, points)
    if rise <= 0 or since >= now or resets_at is None:
        return None
    seconds = (now - since).total_seconds() * (_FULL - percent) / rise
    return now + timedelta(seconds=round(seconds)) if seconds < (resets_at - now).total_seconds() else None


def _percent_at(moment: datetime, points: Sequence[tuple[datetime, float]]) -> float:
    for (start, low), (end, high) in pairwise(points):
        if start <= moment < end:
            return low + (high - low) * ((moment - start) / (end - start))
    return points[-1][1]
