"""A replay's result is stored until anything that it depends on changes."""

import pytest

from audit.analysis.causes import outcomes
from audit.analysis.causes.explanation import explain
from audit.analysis.causes.fixes import fixes_for
from claude_code.project import Project
from tests.support.histories import temporary_home
from tests.support.planting import days_ago, with_an_expiring_cache, with_long_tasks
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


def test_forgetting_removes_the_results_which_name_agents(home):
    with_an_expiring_cache(Transcripts(home)).as_agent("a1", "secret-reviewer")
    fixes(home)
    assert b'{"secret-reviewer":{' in home.store.read_bytes()

    home.forget()

    assert b"secret-reviewer" not in home.store.read_bytes()
