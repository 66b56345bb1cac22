import os

import pytest

from tests.support.sandbox import LLM


def resolved_for_plan(box):
    box.spawn("Plan")
    return box.rows()[-1]["resolved_model"]


@pytest.fixture(autouse=True)
def _policy(box):
    box.write(LLM, "llm: {agent_overrides: {Plan: haiku}}")


def test_an_edit_that_keeps_size_and_time_is_followed(box):
    assert resolved_for_plan(box) == "haiku"
    before = (box.project / LLM).stat()

    os.utime(box.write(LLM, "llm: {agent_overrides: {Plan: fable}}"), ns=(before.st_atime_ns, before.st_mtime_ns))

    assert resolved_for_plan(box) == "fable"


@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda data: data[:-40], lambda _: b"\xff\n\n[]", lambda d: d.replace(b"haiku", b"fable")]
)
def test_a_damaged_cache_is_built_again(box, damage):
    resolved_for_plan(box)
    (entry,) = (box.home / ".cache" / "agent-model-guard").glob("policy-*")
    sound = entry.read_bytes()

    entry.write_bytes(damage(sound))

    assert resolved_for_plan(box) == "haiku"
    assert entry.read_bytes() == sound


def test_without_a_cache_folder_the_policy_holds_and_the_person_is_told_once(box):
    box.write(box.home / ".cache", "a file, not a folder")

    assert ["systemMessage" in box.spawn("Plan") for _ in range(2)] == [True, False]
    assert resolved_for_plan(box) == "haiku"
