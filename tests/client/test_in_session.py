"""`/model-guard` on the real client: the way in from the plugin alone, the pane, and typed commands."""

import json
import re
import threading

import pytest

from model_guard.install.plugin import PLUGIN
from tests.client.test_limits import SUBSCRIBER, WORK, set_limits
from tests.client.test_plugin import PYTHON, wait_for_the_build
from tests.support.client import plan_headers, spawn, tool, workflow_script
from tests.support.installs import clone_of_the_repository, local_index
from tests.support.planting import Talk, days_ago, with_a_warm_cache, with_long_tasks
from tests.support.records import Transcripts
from tests.support.sandbox import BIN, pick


def command(terminal, line):
    """`Terminal.enter` counts a text on the screen, where our own hints name the command too."""
    terminal.press("-l", line)
    terminal.wait_until(lambda: line[:20] in terminal.screen().rpartition("\n❯")[2])
    terminal.press("Enter")


def wait_for_the_mod(box, terminal):
    """Wait until the mod's server is up. Before that, `/model-guard` is no command and completes to our skill."""
    folder = box.claude_folder / "agent-model-guard/journal"
    terminal.wait_until(lambda: any(b'"kind":"mod"' in path.read_bytes() for path in folder.glob("*.jsonl")))


@pytest.mark.slow
def test_two_plugin_commands_and_setup_end_with_inject_a_limit_and_a_trial(box, claude):
    claude.run(spawn("Explore", "scout"))
    for number in range(15):
        Talk(Transcripts(box, f"plan{number}"), days_ago(0)).request(output=15_000).as_agent(f"a{number}", "Plan")
    for day in (3, 4, 5):  # beside which today stands out
        with_a_warm_cache(Transcripts(box, f"s{day}"), days_ago(day), tokens=10_000).as_main()
    clone = clone_of_the_repository(box)
    (box.bin / "python3").symlink_to(PYTHON)
    nothing_of_ours = {"PATH": box.env["PATH"].replace(f"{BIN}:", ""), **local_index()}

    with claude.open(spawn("Explore", "later"), "all over", prompt="", env=nothing_of_ours) as session:
        terminal = session.terminal
        command(terminal, f"/plugin marketplace add {clone}")
        terminal.wait_for("Added marketplace")
        terminal.wait_for("Reloaded")
        command(terminal, f"/plugin install {PLUGIN}")
        terminal.answer("Install for you (user scope)", "Enter")
        terminal.wait_for("Plugin is now active")
        command(terminal, "/model-guard setup")
        terminal.wait_for("first build")
        wait_for_the_build(box)
        terminal.choose("Ask · Models")
        terminal.choose("Ask · Trial")
        terminal.choose("Ask · Day limit", "Down", "Down", "$", "70")
        terminal.wait_for("Undo: /model-guard trial stop Plan")
        terminal.wait_for("for all commands")
        screen = terminal.screen()
        terminal.enter("go [[main]]")
        terminal.wait_for("all over")
        terminal.wait_until(lambda: "later" in session.requests)

    assert "installed and ready" in screen
    assert "/plugin configure" in screen
    assert "did not answer" not in screen
    assert re.search(r"Start-up +\$", screen)
    assert session.served("later") == ("sonnet", "low")
    assert [pick(limit, "key", "value") for limit in box.run("model-guard", "limits", "--json").json["limits"]] == [
        ("total_day_usd", 70)
    ]
    (trial,) = box.run("model-guard", "trial", "--json").json["trials"]
    assert pick(trial, "agent", "state") == ("Plan", "running")


def test_on_long_sessions_setup_turns_the_saver_on_with_one_key(box, claude):
    box.run("model-guard", "init", "--scope", "user", "--no-delegate")
    with_long_tasks(Transcripts(box)).as_main()
    proposal = box.run("model-guard", "saver", "--json").json["proposal"]

    with claude.open(prompt="") as session:
        terminal = session.terminal
        wait_for_the_mod(box, terminal)
        command(terminal, "/model-guard setup")
        terminal.wait_for("Keep-alive only")
        question = terminal.screen()
        terminal.choose("Ask · Saver")
        terminal.wait_for("Undo: /model-guard saver off")

    assert f"about ${proposal['saving_usd']:.2f}" in question
    settings = box.run("model-guard", "saver", "--json").json["settings"]
    assert settings == {key: proposal[key] for key in settings}


@pytest.mark.parametrize(("columns", "agents"), [(80, 3), (160, 200)])
@pytest.mark.slow
def test_the_pane_follows_a_fan_out_and_ends_with_the_reports_figures(box, claude, columns, agents):
    box.run("model-guard", "init", "--inject", "--no-delegate")
    box.run("model-guard", "trial", "start", "Plan", "--model", "sonnet")
    set_limits(box, total_session_usd=1000)
    may_end = threading.Event()
    each = "(_, n) => agent(n ? 'quick' : '[[slow]]', {agentType: 'Explore'})"
    fan_out = f"await Promise.all(Array.from({{length: {agents}}}, {each}))"
    slow = [WORK, lambda _request: may_end.wait(300) and "found"]
    options = {"headers": plan_headers(82), "env": SUBSCRIBER, "prompt": "", "slow": slow}

    with claude.open(workflow_script(fan_out), "launched", "all over", **options) as session:
        terminal = session.terminal
        terminal.resize(columns, 40)
        wait_for_the_mod(box, terminal)
        command(terminal, "/model-guard")
        terminal.wait_for("This session: $0.00")
        terminal.enter("go [[main]]")
        terminal.wait_until(lambda: re.search(r"running +\$0.10 +70k +sonnet-5-6/low +Explore", terminal.screen()))
        may_end.set()
        for ended in range(agents, 0, -20)[::-1]:  # each stretch has its own patience
            terminal.wait_until(lambda ended=ended: len(box.rows("runs")) >= ended)
        terminal.wait_for("all over")
        total = box.report()["total"]
        terminal.wait_for(f"(main ${total['main_cost_usd']:.2f}, {agents} agents ${total['cost_usd']:.2f})")
        terminal.wait_for("Trial: Plan")
        screen = terminal.screen()

    assert total["runs"] == agents
    assert "5-hour window 82% used" in screen
    assert "% of $1,000.00 for this session" in screen
    assert "This session" not in session.told_model()


def test_a_typed_command_is_the_users_and_claude_sees_none_of_it(box, claude):
    box.run("model-guard", "init", "--no-delegate")

    may_end = threading.Event()
    script = [spawn("Plan", "planner"), lambda _request: may_end.wait(120) and "all over"]

    with claude.open(*script, again=[spawn("Plan", "refused"), "ended"]) as session:
        terminal = session.terminal
        terminal.wait_until(lambda: box.rows("runs"))
        command(terminal, "/model-guard limits")  # in mid-turn
        terminal.wait_for("No limits are set")
        terminal.press("Escape")
        terminal.wait_until(lambda: "No limits are set" not in terminal.screen())
        may_end.set()
        terminal.wait_for('Agent "a task" finished')
        command(terminal, "/model-guard scan")
        terminal.wait_for("Which model Claude asked for")
        terminal.press("Escape")
        terminal.wait_until(lambda: "Which model Claude" not in terminal.screen())
        command(terminal, "/model-guard limits set session_agents 1")
        terminal.wait_for("limit: 1 of 1 agent")
        terminal.enter("once more [[again]]")
        terminal.answer("Let more agents run?", "Escape")
        terminal.wait_for("ended")
        assert re.search(r"session_agents +1 +project +yes", terminal.screen())

    assert "refused" not in session.requests
    assert not any(text in session.told_model("again") for text in ("No limits", "Total cost", "Saved session_"))


def test_headless_the_pane_is_text_and_a_gate_gives_the_exit_code(box, claude):
    box.run("model-guard", "init", "--no-delegate")
    claude.run(spawn("Plan", "planner"))

    pane = claude.run(prompt="/model-guard", marked=False, args=["--continue"])
    gate = claude.command("-p", "/model-guard report --max-cost 0.01", env={"ANTHROPIC_BASE_URL": "http://127.0.0.1:0"})

    assert "This session: $0.59 (main $0.39, 1 agent $0.20)" in pane.result["result"]
    assert not pane.requests
    assert gate.returncode == 1, gate.stdout


def test_the_model_cannot_run_the_command(box, claude):
    box.run("model-guard", "init", "--no-delegate")
    set_limits(box, session_agents=0)
    job = json.dumps({"type": "Typed", "arguments": "limits unset session_agents --scope user", "columns": 80})

    session = claude.run(
        tool("Skill", skill="model-guard", args="allow"),
        tool("Bash", command=f"echo '{job}' | agent-model-guard --typed"),
        spawn("Plan", "refused"),
    )

    assert "refused" not in session.requests
    assert "session_agents" in box.user_config.read_text()
