"""Only the user lifts a limit: on the real client, Claude's own attempts are put to them."""

import pytest

from tests.support.client import spawn, tool
from tests.support.installs import install_from_a_clone
from tests.support.managed import managed_machine
from tests.support.sandbox import LLM, PROJECT_FILE

LIMITED = "limits:\n  run_usd: 5\n"
REASON = "can lift a spending limit"


@pytest.fixture(autouse=True)
def _wired(box, claude):
    box.run("model-guard", "init")
    box.write(LLM, LIMITED)


def shell(command):
    return tool("Bash", command=command)


def manage(box, client):
    folder, client.prefix = managed_machine(box)
    box.write(folder / "managed-settings.json", {"cleanupPeriodDays": 30})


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


def test_the_user_sees_why_and_may_allow_it(box, claude):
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


def test_lowering_a_limit_and_reading_the_settings_pass_unasked(box, claude):
    session = claude.run(
        shell("python3 -m json.tool .claude/settings.local.json"), shell("model-guard limits set run_usd 2")
    )

    assert "enabledPlugins" in session.told_model()
    assert "run_usd: 2" in box.read(PROJECT_FILE)


@pytest.mark.parametrize("mode", ["auto", "default"])
def test_under_any_managed_settings_the_model_cannot_unset_a_limit(box, claude, mode):
    manage(box, claude)
    box.write(PROJECT_FILE, LIMITED)

    session = claude.run(
        shell("model-guard limits unset run_usd"),
        tool("Write", file_path=str(box.project / LLM), content=""),
        shell("model-guard limits"),
        mode=mode,
        args=["--allowedTools", "Write"],
    )

    assert box.read(PROJECT_FILE) == box.read(LLM) == LIMITED
    assert session.told_model().count(REASON) == 2
    assert "$5.00" in session.told_model()


@pytest.mark.parametrize("version", ["2.1.309", "2.1.330"])
def test_older_clients_ask_too(box, claude_of, version):
    (box.bin / "claude").unlink()
    older = claude_of(version)
    manage(box, older)

    session = older.run(shell(f"echo > {LLM}"))

    assert box.read(LLM) == LIMITED
    assert REASON in session.told_model()


def test_the_plugin_from_a_marketplace_asks_too(box, claude):
    box.run("model-guard", "uninstall")
    install_from_a_clone(box, claude)
    manage(box, claude)

    session = claude.run([shell("ls .claude"), shell(f"echo > {LLM}"), shell("ls .moai")])

    assert box.read(LLM) == LIMITED
    assert session.told_model().count(REASON) == 1


def test_the_hook_sleeps_through_a_call_that_names_nothing_of_ours(box, claude):
    session = claude.run(shell("echo claude $(env | grep -c GUARD_WATCH)"), shell("echo other $(env | grep -c _WATCH)"))

    assert "claude 1" in session.told_model()
    assert "other 0" in session.told_model()
