"""Estimate the saver's savings on recorded histories. Settings are chosen on the first half and scored on the second.

Run it with `python -m benchmarks.saver_savings REQUESTS.csv`. docs/reference/saver.md describes the file.
"""

import argparse
import csv
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from audit.analysis.causes.baseline import Baseline, typical_compaction
from audit.analysis.causes.explanation import MAIN
from audit.analysis.causes.proposal import propose
from audit.analysis.causes.replay import ReplayConversation, ReplaySettings, conversations_of
from audit.pricing.price_list import PriceList, usd
from claude_code.billing import Request, Tokens

MODEL = "claude-opus-5-6"  # this model's prices apply to every request
START = datetime(2026, 12, 25, tzinfo=UTC)
LONG_SESSIONS = "entire-"  # begins the name of each history that has them
CHOICES = ("pings alone", "the proposal", "fixed 4/150k/100k", "window of 200,000")


class User(NamedTuple):
    name: str
    lifetime: str
    is_subscriber: bool = True
    is_in_a_terminal: bool = True
    reads_are_free: bool = False


USERS = (
    User("API key, 5-minute cache", "5m", is_subscriber=False),
    User("Subscription, desktop app", "1h", is_in_a_terminal=False),
    User("Subscription, terminal", "1h"),
    User("The same, if reads are free", "1h", reads_are_free=True),
)

Session = list[Request]


def read_histories(path: Path) -> dict[str, list[Session]]:
    """Return each history's sessions, the oldest first."""
    sessions: dict[str, dict[str, Session]] = defaultdict(lambda: defaultdict(list))
    with path.open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            sessions[row["history"]][row["session"]].append(_request(row))
    return {name: sorted(each.values(), key=lambda session: session[0].sent) for name, each in sessions.items()}


def halves(sessions: Sequence[Session]) -> tuple[Sequence[Session], Sequence[Session]]:
    """Split a history between two sessions, as near as possible to half of its requests."""
    half = sum(map(len, sessions)) / 2
    place = min(range(1, len(sessions)), key=lambda place: abs(sum(map(len, sessions[:place])) - half), default=0)
    return sessions[:place], sessions[place:]


def scores(
    first: Sequence[ReplayConversation], second: Sequence[ReplayConversation], user: User
) -> Iterator[tuple[str, Counter[str]]]:
    """Yield the chosen keys and the second half's figures, with no change and for each of CHOICES."""
    training, test = _baseline(first, user), _baseline(second, user)
    proposal = propose(training)
    plans = (proposal.pings_alone, proposal.best) if proposal else (None, None)
    chosen = [test.settings._replace(**plan.settings) if plan else test.settings for plan in plans]
    fixed = test.settings._replace(keep_warm=4, compact_at=150_000, compact_idle_at=100_000)
    for settings in (test.settings, *chosen, fixed, test.settings._replace(window=200_000)):
        outcome = test.outcome(MAIN, settings)
        cost = outcome.cost_without_reads if user.reads_are_free else outcome.cost
        keys = f"{settings.keep_warm}/{settings.compact_at // 1000}k/{settings.compact_idle_at // 1000}k"
        yield keys, Counter(cost=cost, idle=outcome.compactions, mid_task=outcome.mid_task_compactions)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("requests", type=Path, help="a CSV file with a row for each request")
    parser.add_argument("--whole", action="store_true", help="choose and score on the whole of each history")
    options = parser.parse_args()
    prices = PriceList()
    print("Each cell has the change in the bill, then compactions while idle + in mid-task.")
    print(f"{'':30}{'Bill':>8}{'Today':>8}" + "".join(f"{choice:>19}" for choice in CHOICES) + "  keep_warm/at/idle_at")
    totals: dict[str, dict[User, list[Counter[str]]]] = defaultdict(
        lambda: {user: [Counter() for _ in range(1 + len(CHOICES))] for user in USERS}
    )
    for name, sessions in read_histories(options.requests).items():
        print(name)
        group = totals["Long sessions" if name.startswith(LONG_SESSIONS) else "Short sessions"]
        parts = (sessions, sessions) if options.whole else halves(sessions)
        first, second = ([each for session in part for each in conversations_of(session, prices)] for part in parts)
        for user in USERS:
            keys, figures = zip(*scores(first, second, user), strict=True)
            print(_line(user, figures), "", keys[2])
            for total, figure in zip(group[user], figures, strict=True):
                total.update(figure)
    for name, group in totals.items():
        print(f"{name} together", *(_line(user, group[user]) for user in USERS), sep="\n")


def _request(row: dict[str, str]) -> Request:
    written, for_an_hour = int(row["cache_write"]), int(row["cache_write_1h"])
    tokens = Tokens(int(row["input"]), int(row["output"]), int(row["cache_read"]), written - for_an_hour, for_an_hour)
    sent, answered = ((START + timedelta(seconds=float(row[key]))).isoformat() for key in ("sent_s", "answered_s"))
    return Request(
        id="",
        time=answered,
        model=MODEL,
        effort="",
        tokens=tokens,
        sent=sent,
        follows_compaction=bool(row["follows_compaction"]),
        additions=(("prompt" if row["follows_prompt"] == "1" else "messages", "", 1),),
    )


def _baseline(conversations: Sequence[ReplayConversation], user: User) -> Baseline:
    theirs = [
        each._replace(
            lifetime=user.lifetime, has_idle_compaction=user.is_in_a_terminal, is_in_a_terminal=user.is_in_a_terminal
        )
        for each in conversations
    ]
    return Baseline({MAIN: theirs}, ReplaySettings(compaction=typical_compaction(theirs)), user.is_subscriber)


def _line(user: User, figures: Sequence[Counter[str]]) -> str:
    today, *others = figures
    cells = (f"{each['cost'] / (today['cost'] or 1) - 1:+.1%} {_compactions(each):>7}" for each in others)
    return f"  {user.name:28}{usd(today['cost']):8.2f}{_compactions(today):>8}" + "".join(
        f"{cell:>19}" for cell in cells
    )


def _compactions(figures: Counter[str]) -> str:
    return f"{figures['idle']}+{figures['mid_task']}"


if __name__ == "__main__":
    main()
