"""A replay's result is stored until anything that it depends on changes."""

import json
import sqlite3
from contextlib import closing
from datetime import datetime

import pytest

from audit.analysis.causes import outcomes
from audit.analysis.causes.baseline import baseline_of
from audit.analysis.causes.explanation import MAIN, explain
from audit.analysis.causes.fixes import fixes_for
from audit.history import Selection
from claude_code.project import Project
from tests.support.histories import temporary_home
from tests.support.planting import Talk, days_ago, with_an_expiring_cache, with_long_tasks
from tests.support.records import Transcripts

home = pytest.fixture(temporary_home, name="home")


@pytest.fixture
def replayed(monkeypatch):
    """The first prompts' sizes of the conversations that were replayed."""
    sizes, replay = set(), outcomes.replay

    def counting(conversations, *arguments):
        sizes.update(conversation.startup for conversation in conversations)
        return replay(conversations, *arguments)

    monkeypatch.setattr(outcomes, "replay", counting)
    return sizes


def fixes(home, *, use_store=True):
    return fixes_for(explain(home.scan(use_store=use_store).history), Project(str(home.project)))


def test_only_the_day_that_changed_is_replayed_again(home, replayed):
    with_long_tasks(Transcripts(home, "old"), start=days_ago(5)).as_main()
    talk = with_an_expiring_cache(Transcripts(home, "new"), start=days_ago(1))
    talk.as_main()
    first = fixes(home)
    assert replayed == {20_000, 100_000}

    replayed.clear()
    assert (fixes(home), replayed) == (first, set())

    talk.request(write=100_000, after=600).as_main()
    later = fixes(home)
    assert replayed == {100_000}
    assert first != later == fixes(home, use_store=False)


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("settings.json", {"promptCacheTtl": "1h"}),
        ("settings.json", {"autoCompactWindow": 200_000}),
        ("model-guard.yaml", {"saver": {"keep_warm": 2}}),
        ("../.delegate/_logs/llm_pricing.json", {"claude-opus-5-6": {"input": 9, "output": 9, "cache_read": 0.1}}),
    ],
)
def test_a_stored_result_is_not_used_under_other_settings_or_prices(home, path, content):
    with_long_tasks(Transcripts(home)).as_main()
    before = fixes(home)
    home.write(home.claude_folder / path, content)

    assert before != fixes(home) == fixes(home, use_store=False)


def stored(home):
    with closing(sqlite3.connect(home.store)) as store:
        return store.execute("SELECT content FROM derived WHERE name = 'replays'").fetchall()


def test_another_build_replays_again(home, replayed, monkeypatch):
    with_long_tasks(Transcripts(home)).as_main()
    fixes(home)
    replayed.clear()
    monkeypatch.setattr("audit.store.results.build_stamp", lambda: "the next build")

    fixes(home)

    assert replayed == {20_000}


def test_only_the_latest_settings_are_stored(home, monkeypatch):
    with_long_tasks(Transcripts(home)).as_main()
    monkeypatch.setattr(outcomes, "_MOST_SETTINGS", 3)

    assert fixes(home) == fixes(home) == fixes(home, use_store=False)

    [(content,)] = stored(home)
    assert list(map(len, json.loads(content).values())) == [3]


def test_a_locked_store_is_neither_waited_for_nor_reported(home):
    with_long_tasks(Transcripts(home)).as_main()
    history = home.scan(use_store=True).history
    explanation = explain(history)

    with closing(sqlite3.connect(home.store)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        found = fixes_for(explanation, Project(str(home.project)))

    assert (found, history.gaps.notes, stored(home)) == (fixes(home, use_store=False), [], [])


def test_forgetting_removes_the_results_and_a_running_report_writes_no_name_back(home):
    with_an_expiring_cache(Transcripts(home)).as_agent("a1", "secret-reviewer")
    fixes(home)
    running = explain(home.scan(use_store=True).history)
    assert stored(home)

    home.forget()
    assert stored(home) == []

    fixes_for(running, Project(str(home.project)))
    assert b"secret-reviewer" not in home.store.read_bytes()


def test_a_branch_that_was_abandoned_before_the_period_is_not_replayed(home):
    talk = Talk(Transcripts(home), days_ago(9)).request(write=60_000).request(60_000, 6_000).request(60_000, 7_000)
    rows = talk.request(write=72_000, after=8 * 86400).rows
    for row, parent in zip(rows[1:], rows, strict=False):
        row["parentUuid"] = parent["uuid"]
    rows[4]["parentUuid"] = rows[1]["uuid"]  # the third prompt rewinds to the first reply
    talk.as_main()

    def branches(days):
        history = home.scan(selection=Selection(datetime.fromisoformat(days_ago(days)))).history
        return len(baseline_of(explain(history), Project(str(home.project))).conversations[MAIN])

    assert (branches(days=10), branches(days=4)) == (2, 1)
