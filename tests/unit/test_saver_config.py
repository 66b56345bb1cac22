"""The keys under `saver`, and which files may set them."""

import pytest

from tests.unit.test_layers import policy_of

OFF = {"keep_warm": 0, "compact_at": 0, "compact_idle_at": 0}
ON = "saver: {keep_warm: 4, compact_at: 150000, compact_idle_at: 100000}"


def messages(policy):
    return [problem["message"] for problem in policy["problems"]]


def test_the_saver_is_off_by_default():
    assert policy_of()["saver"] == OFF


@pytest.mark.parametrize("layer", ["user", "managed"])
def test_the_user_or_an_administrator_turns_it_on(layer):
    policy = policy_of(**{layer: ON})

    assert policy["saver"] == {"keep_warm": 4, "compact_at": 150_000, "compact_idle_at": 100_000}
    assert not policy["problems"]


def test_a_project_cannot_turn_it_on_or_change_a_figure():
    assert policy_of(ON)["saver"] == OFF
    policy = policy_of("saver: {keep_warm: 40}", user=ON)

    assert (policy["saver"]["keep_warm"], policy["error"]) == (4, None)
    assert messages(policy) == [
        "a project cannot turn on saver.keep_warm. Remove it here, and run `model-guard saver on`."
    ]


def test_a_project_can_turn_a_key_off_unless_it_is_managed():
    policy = policy_of("saver: {keep_warm: 0, compact_at: 0}", user=ON, managed="saver: {keep_warm: 2}")

    assert policy["saver"] == {"keep_warm": 2, "compact_at": 0, "compact_idle_at": 100_000}
    assert policy["places"]["compact_at"] == "project.yaml:1"
    assert not policy["problems"]


@pytest.mark.parametrize("written", ["150000", "150,000", "150_000", "150k", "' 150K '"])
def test_a_size_is_read_as_users_write_it(written):
    assert policy_of(user=f"saver:\n  compact_at: {written}")["saver"]["compact_at"] == 150_000


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("saver: {compact_at: 150}", "not a context size"),
        ("saver: {compact_at: -1}", "not a context size"),
        ("saver: {keep_warm: 150000}", "not a number of pings"),
        ("saver: {keep_warm: true}", "not a number of pings"),
        ("saver: {keep_worm: 4}", "keep_warm"),
        ("saver: on", "indented"),
        ("saver:\nkeep_warm: 4", "Indent it under `saver:`"),
    ],
)
def test_a_mistake_is_named_and_turns_nothing_on(text, message):
    policy = policy_of(user=text)

    assert (policy["saver"], policy["error"]) == (OFF, None)
    (reported,) = messages(policy)
    assert message in reported
