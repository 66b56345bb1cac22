"""The `trials` section, and the draw."""

from collections import Counter

import pytest

from claude_code.project import Project
from resolver.config.edits import ConfigEdits
from resolver.config.locations import managed_config
from resolver.config.merge import build_policy
from resolver.resolution import Resolution
from resolver.trials import candidate, draw, obstacle, running_trial

INJECT = "workflow: {agent_model_guard: {inject: true}}\n"


def policy_of(project_file, managed_file=""):
    return build_policy({"/p/.claude/model-guard.yaml": project_file.encode(), managed_config(): managed_file.encode()})


def trial_of(settings, agent="reviewer"):
    return running_trial(policy_of(f"{INJECT}trials:\n  {agent}: {{{settings}}}"), "reviewer")


@pytest.mark.parametrize(
    ("agent", "settings"),
    [
        ("Reviewer", "model: Sonnet, started: '2027-01-31T09:00:00Z'"),
        ("reviewer", "model: claude-sonnet-5-6, started: 2027-01-31 18:00:00 +09:00"),
        ("reviewer", "model: sonnet, started: 2027-01-31 09:00, share: 20%"),
    ],
)
def test_every_spelling_of_a_trial_has_one_id(agent, settings):
    assert trial_of(settings, agent)["id"] == "sonnet/@2027-01-31T09:00:00Z"


def test_another_model_effort_or_start_is_another_trial():
    settings = ("model: sonnet", "model: haiku", "model: sonnet, effort: low", "model: sonnet, started: 2027-01-31")

    assert len({trial_of(each)["id"] for each in settings}) == 4


@pytest.mark.parametrize(("share", "low", "high"), [(50, 1900, 2100), (10, 340, 460)])
def test_the_candidate_gets_its_share(share, low, high):
    trial = trial_of(f"model: sonnet, share: {share}")

    arms = Counter(draw(trial, f"toolu_{number}") for number in range(4000))

    assert low < arms["candidate"] < high


def test_two_trials_draw_independently():
    one, other = trial_of("model: sonnet"), trial_of("model: haiku")

    agreements = sum(draw(one, str(number)) == draw(other, str(number)) for number in range(4000))

    assert 1900 < agreements < 2100


@pytest.mark.parametrize(
    ("settings", "control", "expected"),
    [
        ("model: haiku", Resolution("opus", "high"), "haiku/high"),
        ("effort: low", Resolution("opus", "high"), "opus/low"),
        ("effort: low", Resolution(), "inherit/low"),
    ],
)
def test_the_candidate_differs_only_in_what_is_tried(settings, control, expected):
    assert str(candidate(trial_of(settings), control)) == expected


@pytest.mark.parametrize(
    ("project_file", "managed_file", "reason"),
    [
        ("", "", "inject is off"),
        (INJECT + "llm: {ceiling: sonnet}\n", "", "opus is above the ceiling, sonnet"),
        (INJECT, "llm: {profiles: {all: {'rev*': haiku}}}", "a managed rule decides what reviewer gets"),
    ],
)
def test_a_trial_gives_way_to_the_policy(project_file, managed_file, reason):
    policy = policy_of(project_file + "trials: {reviewer: {model: opus}}", managed_file)

    assert running_trial(policy, "reviewer") is None
    assert obstacle(policy, policy["trials"]["reviewer"]) == reason


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("reviewer: {model: sonet}", "Did you mean 'sonnet'?"),
        ("reviewer: {model: sonnet, efort: low}", "Did you mean 'effort'?"),
        ("reviewer: {model: sonnet, share: 0.5}", "from 1 to 99"),
        ("reviewer: {model: sonnet, share: 100}", "from 1 to 99"),
        ("reviewer: {model: sonnet, started: 31/01/2027}", "is not a time"),
        ("reviewer: {share: 20}", "tries nothing"),
        ("'rev*': {model: sonnet}", "is a glob"),
        ("fork: {model: sonnet}", "its parent's model"),
    ],
)
def test_an_invalid_trial_is_named_and_costs_nothing_else(entry, message):
    policy = policy_of(f"{INJECT}trials:\n  {entry}\n  Plan: {{effort: low}}")

    assert [message in problem["message"] for problem in policy["problems"]] == [True]
    assert list(policy["trials"]) == ["plan"]
    assert running_trial(policy, "Plan")


def test_a_trial_is_started_stopped_and_started_anew(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    edits = ConfigEdits(Project(str(tmp_path)), "user")
    edits.set_switch("inject", True)

    edits.start_trial("reviewer", "sonnet", "low", 50.0, "2027-01-31T09:00:00Z")
    first = running_trial(edits.policy(), "reviewer")
    edits.end_trial("Reviewer", "dearer")
    stopped = edits.policy()
    edits.start_trial("reviewer", "haiku", "", 20, "2027-02-08T09:00:00Z")
    second = running_trial(edits.policy(), "reviewer")

    assert running_trial(stopped, "reviewer") is None
    assert stopped["trials"] == {"reviewer": first | {"ended": "dearer"}}
    assert (second["model"], second["effort"], second["share"]) == ("haiku", "", 20)
    assert edits.policy()["problems"] == []
