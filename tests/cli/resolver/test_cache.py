import os
import shutil
import sys
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from tests.support.sandbox import LLM

ROOT = Path(__file__).parents[3]
PACKAGES = ("resolver", "claude_code", "common")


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


def test_without_a_cache_folder_the_policy_applies_and_the_user_is_told_once(box):
    box.write(box.home / ".cache", "a file, not a folder")

    assert ["systemMessage" in box.spawn("Plan") for _ in range(2)] == [True, False]
    assert resolved_for_plan(box) == "haiku"


def test_a_rule_expires_although_no_file_has_changed(box):
    """These two zones are 26 hours apart, so the first one's today is always past in the second."""
    last_day = datetime.now(ZoneInfo("Etc/GMT+12")).date()
    box.write(LLM, f"llm: {{agent_overrides: {{Explore: {{model: haiku, until: {last_day}}}}}}}")

    models = [box.resolved(env={"TZ": zone})["Explore"] for zone in ("Etc/GMT+12", "Etc/GMT-14")]

    assert models == ["haiku/ override", "sonnet/low default"]


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("resolver/matrix.yaml", "sonnet/low", "haiku/high"),
        ("resolver/config/rules.py", "effort=effort", 'effort="high"'),
    ],
)
def test_installing_other_data_or_code_under_the_same_version_outdates_the_cache(box, file, old, new):
    copy = box.top / "copy"
    for package in PACKAGES:
        shutil.copytree(ROOT / package, copy / package)
    script = (
        "from claude_code.project import current_project; from resolver.policy import load_policy; "
        "print(load_policy(current_project())['rules']['explore'][0]['effort'])"
    )

    def effort():
        return box.run(sys.executable, "-c", script, cwd=copy).out.strip()

    assert effort() == "low"
    for package in PACKAGES:
        shutil.copytree(ROOT / package, copy / package, copy_function=shutil.copy, dirs_exist_ok=True)
    (copy / file).write_text((copy / file).read_text().replace(old, new))
    assert effort() == "high"
