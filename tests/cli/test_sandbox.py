"""The other tests run our executables as forks. These check that a fork behaves as a new process does."""

import json

import pytest

from tests.support.records import write_sample_logs

SPAWN = {
    "hook_event_name": "PreToolUse",
    "tool_name": "Agent",
    "tool_input": {"subagent_type": "Explore", "model": "opus"},
}


@pytest.mark.parametrize(
    ("command", "stdin", "code"),
    [
        ("agent-model-guard", json.dumps(SPAWN), 0),
        ("delegate-hook", json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": "GPT한테 물어봐"}), 0),
        ("model-guard profile", "", 0),
        ("audit report --by day --format csv", "", 0),
        ("audit report --max-cost 1", "", 1),
        ("delegate --no-such-option", "", 2),
    ],
    ids=["guard hook", "delegate hook", "a table", "csv", "a failed gate", "a usage error"],
)
def test_a_fork_gives_what_the_executable_gives(box, command, stdin, code):
    write_sample_logs(box)
    box.switch(enabled=True)
    box.env |= {"TZ": "KST-9", "CLAUDE_PROJECT_DIR": str(box.project)}

    forked = box.run(*command.split(), stdin=stdin, code=code)
    box.forks = False
    real = box.run(*command.split(), stdin=stdin, code=code)

    assert forked.text
    assert (forked.out, forked.err) == (real.out, real.err)


def test_a_fork_leaves_no_variable_to_the_next(box):
    elsewhere = box.write(box.top / "elsewhere/model-guard.yaml", "llm: {ceiling: haiku}").parent

    assert box.resolved(env={"CLAUDE_CONFIG_DIR": str(elsewhere)})["Explore"].startswith("haiku")
    assert box.resolved()["Explore"].startswith("sonnet")
