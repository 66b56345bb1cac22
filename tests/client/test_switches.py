"""Whether `doctor` knows when settings switch our hooks off, held against the real client."""

import pytest

from tests.support.client import spawn
from tests.support.managed import managed_machine

OFF = {"disableAllHooks": True}
WIRING = {
    "hooks": {"PreToolUse": [{"matcher": "Agent", "hooks": [{"type": "command", "command": "agent-model-guard"}]}]}
}


@pytest.mark.parametrize(
    ("managed", "project", "is_off"),
    [
        (OFF | WIRING, {}, True),
        ({"allowManagedHooksOnly": True}, {}, True),
        ({"strictPluginOnlyCustomization": ["hooks"]}, {}, True),
        ({"strictPluginOnlyCustomization": ["skills"], "disableAllHooks": False}, OFF, False),
        ({"allowManagedHooksOnly": True, "strictPluginOnlyCustomization": True} | WIRING, OFF, False),
    ],
)
def test_doctor_says_that_the_hooks_are_off_just_when_they_do_not_run(box, claude, managed, project, is_off):
    folder, claude.prefix = managed_machine(box)
    box.write(box.claude_folder / "settings.json", WIRING)
    box.write(".claude/settings.json", project)
    box.write(folder / "managed-settings.d/policy.json", managed)

    claude.run(spawn("Explore", "scout"))
    doctor = box.run(*claude.prefix, "model-guard", "doctor", code=None).out

    assert (box.rows() == []) == is_off
    assert ("switches our hooks off" in doctor) == is_off
