"""Only the person lifts a limit: on the real client, Claude's own attempts are put to them."""

import pytest

from tests.support.client import spawn, tool
from tests.support.sandbox import LLM, PROJECT_FILE

LIMITED = "limits:\n  run_usd: 5\n"
REASON = "can lift a spending limit"


@pytest.fixture(autouse=True)
def _wired(box, claude):
    box.run("model-guard", "init")
    box.write(LLM, LIMITED)


def shell(command):
    return tool("Bash", command=command)


@pytest.mark.parametrize("mode", ["auto", "default"])
def test_with_nobody_to_ask_a_change_is_refused_and_reading_passes(box, claude, mode):
    session = claude.run(
        shell(f"cat {LLM}; python3 -m json.tool .claude/settings.local.json"),
        shell("model-guard limits set run_usd 500"),
        shell(f"echo > {LLM}"),
        tool("Write", file_path=str(box.project / LLM), content=""),
        spawn("general-purpose", "helper"),
        helper=[shell("model-guard ceiling fable")],
        mode=mode,
        args=["--allowedTools", "Write"],
    )

    assert box.read(LLM) == LIMITED
    assert not (box.project / PROJECT_FILE).exists()
    assert "run_usd: 5" in session.told_model()
    assert (session.told_model().count(REASON), session.told_model("helper").count(REASON)) == (3, 1)


def test_the_person_sees_why_and_may_allow_it(box, claude):
    with claude.open(shell("model-guard limits set run_usd 500"), "all done") as session:
        session.terminal.wait_for("spending limit")
        assert not (box.project / PROJECT_FILE).exists()
        session.terminal.answer("Do you want to proceed?", "Enter")
        session.terminal.wait_for("all done")

    assert "run_usd: 500" in box.read(PROJECT_FILE)


def test_with_no_limit_only_a_trial_or_the_history_is_asked_about(box, claude):
    box.write(LLM, "")

    session = claude.run(shell("model-guard ceiling opus"), shell("model-guard trial start Plan --model haiku"))

    assert "ceiling: opus" in box.read(PROJECT_FILE)
    assert "this starts a trial" in session.told_model()
