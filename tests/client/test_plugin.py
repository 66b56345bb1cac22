"""The standalone plugin on the real client, from a marketplace and from managed settings."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from pathlib import Path

import pytest

from common.version import VERSION
from model_guard.install.plugin import PLUGIN
from model_guard.install.standalone import HOOKS_FILE, SOURCE
from tests.support.client import API_KEY, Session, spawn, tool, workflow
from tests.support.installs import (
    clone_of_the_repository,
    data_folder,
    install_from_a_clone,
    local_index,
    python_download_server,
    wait_for,
)
from tests.support.loopback import serve
from tests.support.managed import managed_machine
from tests.support.sandbox import BIN, PROJECT_FILE
from tests.support.wheels import UV

LOCAL = ".claude/settings.local.json"
INJECT = "workflow: {agent_model_guard: {inject: true}}"
TWO_KINDS = (spawn("Explore", "called"), workflow(("scripted", {"agentType": "Explore"})))
PYTHON = Path(sys.executable).resolve()


def wait_for_the_build(box):
    data = data_folder(box)
    wait_for(lambda: not processes_naming(f"{data} --run"))
    assert not (data / "failure.txt").exists(), text_of(data / "build.log")


def text_of(path):
    try:
        return path.read_text()
    except FileNotFoundError:
        return ""


def processes_naming(text):
    """The sandbox's path is in the command line of each process that its sessions left running."""
    listing = subprocess.run(["ps", "-A", "-ww", "-o", "pid=,args="], capture_output=True, text=True, check=True).stdout
    return [int(line.split()[0]) for line in listing.splitlines() if text in line]


def lines_for_the_user(session):
    """What hooks told the user. A hook that failed fails the test."""
    replies = [line for line in session.output if line.get("subtype") == "hook_response"]
    assert {reply["outcome"] for reply in replies} == {"success"}, replies
    messages = (json.loads(reply["stdout"] or "{}").get("systemMessage") for reply in replies)
    return [message for message in messages if message]


def unguarded_session(claude, **options):
    """The one line of a session in which the plugin is not ready, and the spawn goes ahead."""
    session = claude.run(spawn("Explore", "called"), args=["--include-hook-events"], **options)
    assert session.served("called")[0] == "opus"
    (line,) = lines_for_the_user(session)
    return line


def assert_guarded_once(box, claude, **options):
    logged = len(box.rows())
    session = claude.run(*TWO_KINDS, **options)
    assert {session.served("called"), session.served("scripted")} == {("sonnet", "low")}
    assert [row["action"] for row in box.rows()[logged:]] == ["injected"] * 2
    return session


def problems(box, *prefix):
    """Return what `doctor` finds wrong."""
    findings = box.run(*prefix, "model-guard", "doctor", "--json").json["findings"]
    return [found["text"] for found in findings if found["level"] != "ok"]


@pytest.mark.slow
def test_with_only_python_the_plugin_builds_itself_once_and_says_what_stops_it(box, claude):
    index = local_index()
    box.env |= {"PATH": str(box.bin), "SHELL": "/bin/bash", "PIP_NO_INDEX": "1", "PIP_CONFIG_FILE": os.devnull}
    box.write(box.user_config, INJECT)
    clone = install_from_a_clone(box, claude)
    data = data_folder(box)
    assert "needs uv or Python" in unguarded_session(claude)

    (box.bin / "python3").symlink_to(PYTHON)
    assert "in the background" in unguarded_session(claude)
    wait_for(lambda: "pip" in text_of(data / "failure.txt") and not processes_naming(str(data)))

    # This uv never ends, so the next build is still running when its session has ended.
    box.write(box.bin / "uv", "#!/bin/sh\nexec /bin/sleep 600\n").chmod(0o755)
    assert "Check the network" in unguarded_session(claude)
    wait_for(lambda: "interrupted" in text_of(data / "failure.txt"))
    assert "in the background" in box.run(clone / "hooks/mod/commands/model-guard", code=1).err
    (builder,) = processes_naming(f"{data} --run")
    os.killpg(builder, signal.SIGKILL)
    wait_for(lambda: not processes_naming(str(data)))

    box.write(box.bin / "uv", f'#!/bin/sh\necho "$1" >>{box.top}/uv.log\nexec {UV} "$@"\n')
    box.env |= index
    with ThreadPoolExecutor() as pool:
        sessions = [pool.submit(claude.run) for _ in range(2)]
    assert "was interrupted" in "".join(session.result().told_user for session in sessions)
    wait_for_the_build(box)
    assert text_of(box.top / "uv.log").split() == ["python", "venv", "pip"]

    assert_guarded_once(box, claude)
    session = claude.run(tool("Bash", command="model-guard profile set low --scope user && model-guard doctor"))
    assert "runs the hooks and answers a test event" in session.told_model()
    assert "profile: low" in box.user_config.read_text()

    # New pins under the same version are installed behind the session, which is guarded meanwhile.
    pins = clone / "model_guard/install/guard.txt"
    box.write(pins, pins.read_text() + "# newer\n")
    assert_guarded_once(box, claude)
    wait_for_the_build(box)
    assert "# newer" in text_of(*data.glob("environments/*/guard.txt"))


@pytest.mark.slow
def test_the_session_that_installs_the_plugin_asks_before_a_download_and_then_finds_our_commands(box, claude):
    clone = clone_of_the_repository(box)
    assert claude.command("plugin", "marketplace", "add", clone).returncode == 0
    box.env |= local_index() | {"PATH": str(box.bin), "SHELL": "/bin/bash", "PIP_CONFIG_FILE": os.devnull}
    for program in (UV, *map(shutil.which, ("tmux", "cat", "env", "grep", "sed", "awk", "cut", "head", "git"))):
        (box.bin / Path(program).name).symlink_to(program)
    box.write(box.bin / "audit", "#!/bin/sh\necho the audit of macOS\n").chmod(0o755)

    def run_the_skills_command(request):
        (program,) = re.findall(r"`model-guard`, it is `([^`]+)`", json.dumps(request["messages"], ensure_ascii=False))
        return tool("Bash", command=f"'{program}' audit --version")

    after = [tool("Skill", skill="agent-model-guard:spending"), run_the_skills_command, "After."]

    with (
        python_download_server(box) as downloads,
        claude.open(tool("Bash", command="audit"), "Before.", after=after) as session,
    ):
        terminal = session.terminal
        terminal.wait_for("Before.")
        assert claude.command("plugin", "install", PLUGIN).returncode == 0
        terminal.enter("/reload-plugins")
        terminal.choose("May uv download one?", "Down")
        terminal.wait_for("Type /model-guard setup")
        assert downloads == []
        terminal.enter("/model-guard profile")
        terminal.answer("May uv download one?", "Enter")
        terminal.wait_for("Profile medium")
        terminal.enter("again [[after]]")
        terminal.wait_for("After.")

    assert VERSION in json.dumps(session.requests["after"][-1]["messages"][-1])


def test_claudes_shell_finds_our_commands_and_a_projects_python_settings_do_no_harm(box, claude):
    box.switch(inject=True)
    clone = clone_of_the_repository(box).rename(box.home / "it's $ours")
    box.write("hooks/__init__.py", "raise SystemExit(2)")
    box.change_settings(env={"PYTHONHOME": str(box.project), "PYTHONPATH": ".", "PYTHONWARNINGS": "error"})
    box.write(box.claude_folder / f"plugins/data/agent-model-guard-inline/{VERSION}.path", f"{sys.executable}\n")
    box.write(data_folder(box) / f"{VERSION}.path", f"{sys.executable}\n")
    box.env["PATH"] = box.env["PATH"].replace(f"{BIN}:", "")
    box.write(box.bin / "audit", "#!/bin/sh\necho the audit of macOS\n").chmod(0o755)

    versions = tool("Bash", command="model-guard --version; audit --version; delegate --version")
    session = claude.run(spawn("Explore", "called"), versions, args=["--plugin-dir", clone])

    assert session.served("called") == ("sonnet", "low")
    assert session.told_model().count(VERSION) == 3


def test_each_commit_of_a_git_marketplace_is_an_update(box, claude):
    clone = clone_of_the_repository(box)
    box.commit(cwd=clone)
    box.write(box.home / ".gitconfig", f'[url "{clone.as_uri()}"]\ninsteadOf = http://127.0.0.1/guard.git\n')
    for command in (["marketplace", "add", "http://127.0.0.1/guard.git"], ["install", PLUGIN]):
        assert claude.command("plugin", *command).returncode == 0
    box.switch(inject=True)
    matrix = clone / "resolver/matrix.yaml"
    box.write(matrix, matrix.read_text().replace("sonnet/low", "haiku/high"))
    box.commit(cwd=clone)

    for command in (["marketplace", "update", "agent-model-guard"], ["update", PLUGIN]):
        assert claude.command("plugin", *command).returncode == 0

    assert claude.run(spawn("Explore", "called")).served("called") == ("haiku", "high")


def test_the_plugin_uses_an_installed_package_and_leaves_user_data_behind(box, claude, vendors):
    box.switch(inject=True)
    clone = install_from_a_clone(box, claude)

    session = assert_guarded_once(box, claude, prompt="ask gpt to say hello")
    assert "--vendor gpt" not in session.told_model()
    assert [path.name for path in data_folder(box).iterdir()] == [f"{VERSION}.path"]

    assert "The plugin that you already have runs the hooks" in box.run("model-guard", "init").out
    assert "hooks" not in json.loads(box.read(LOCAL))
    assert "--vendor gpt" in assert_guarded_once(box, claude, prompt="ask gpt to say hello").told_model()
    assert problems(box) == []
    assert "claude plugin uninstall" in box.run("model-guard", "uninstall", "--scope", "user").out

    vendors.send()
    box.run("audit", "scan")
    clients_own = (box.claude_folder / "plugins", box.claude_folder / "settings.json", box.home / ".claude.json")
    stored = {path: data for path, data in box.files().items() if not any(map(path.is_relative_to, clients_own))}
    stored = {path: data for path, data in stored.items() if not path.is_relative_to(clone)}
    box.write(clone / "common/version.py", (clone / "common/version.py").read_text().replace(VERSION, "9.0.0"))
    assert box.run(clone / "hooks/mod/launch", "agent-model-guard", "--serve").text == ""  # not ready: 9.0.0 is new
    assert claude.command("plugin", "uninstall", PLUGIN).returncode == 0
    assert not data_folder(box).exists()
    left = box.files()
    assert [path for path, data in stored.items() if left.get(path) != data and "backups" not in path.parts] == []


def test_with_only_the_managed_files_a_users_first_session_has_the_ceiling_and_the_limits(box, claude):
    folder, claude.prefix = managed_machine(box)
    box.run("sh", "-c", 'umask 077; model-guard init --scope managed --root "$0"', box.top)
    assert all(path.stat().st_mode & 0o004 for path in folder.rglob("*"))
    policy = folder / "model-guard.yaml"
    box.write(policy, policy.read_text().replace("# ceiling", "ceiling") + "limits: {session_agents: 2}\n")
    box.write(".claude/settings.json", {"disableAllHooks": True, "enabledPlugins": {PLUGIN: False}})
    box.write(PROJECT_FILE, "workflow: {agent_model_guard: {inject: false}}\nlimits: {session_agents: 50}")
    box.env |= local_index() | {"PATH": f"{box.bin}:/usr/bin:/bin"}
    (box.bin / "uv").symlink_to(UV)
    (box.bin / "python3").symlink_to(PYTHON)

    session = claude.run(
        spawn("Plan", "called", model="fable"),
        workflow(("scripted", {})),
        spawn("Plan", "third"),
        tool("Bash", command="model-guard explain Plan; model-guard doctor"),
    )

    assert {session.served(name)[0] for name in ("called", "scripted")} == {"sonnet"}
    assert f"click=={metadata.version('click')}\n" in text_of(*data_folder(box).glob("environments/*/guard.txt"))
    assert "third" not in session.requests
    assert session.told_model().count("/etc/claude-code/model-guard.yaml") >= 2
    assert "The managed plugin in /etc/claude-code/agent-model-guard runs the hooks" in session.told_model()


def test_every_way_at_once_judges_each_spawn_once(box, claude):
    folder, prefix = managed_machine(box)
    box.run("model-guard", "init", "--inject")
    box.run("model-guard", "init", "--scope", "project")
    install_from_a_clone(box, claude)
    assert_guarded_once(box, claude)
    assert "extraKnownMarketplaces" not in box.read(LOCAL)
    assert "hooks from before the plugin" in box.run("model-guard", "doctor").out

    claude.prefix = prefix
    box.run("model-guard", "init", "--scope", "managed", "--root", box.top)
    assert_guarded_once(box, claude)

    box.run(*prefix, "model-guard", "init")
    box.write(folder / "managed-settings.json", {"allowManagedHooksOnly": True})
    assert_guarded_once(box, claude)
    assert problems(box, *prefix) == []


def test_hooks_written_into_managed_settings_are_no_finding(box, claude):
    folder, prefix = managed_machine(box)
    box.run("model-guard", "init", "--scope", "user", "--no-delegate")
    settings = json.loads(box.read(box.claude_folder / "settings.json"))
    box.write(folder / "managed-settings.d/10-hooks.json", {"hooks": settings.pop("hooks")})
    box.write(box.claude_folder / "settings.json", settings)
    claude.prefix = prefix
    claude.run(spawn("Explore", "called"))

    out = box.run(*prefix, "model-guard", "doctor").out

    assert "installed in the managed scope and answers a test event" in out
    assert problems(box, *prefix) == []


def test_init_after_an_upgrade_brings_the_client_to_the_new_mod(box, claude):
    box.run("model-guard", "init", "--inject")
    copy = box.claude_folder / "agent-model-guard/plugin"
    box.write(copy / "hooks/hooks.json", {"modules": ["./gone.js"]})
    box.write(copy / "hooks/gone.js", "export function register(on) {}")
    assert "Run `model-guard init`" in box.run("model-guard", "doctor", code=1).out

    box.run("model-guard", "init")

    assert_guarded_once(box, claude)
    assert not (copy / "hooks/gone.js").exists()


def test_project_wiring_gives_one_hint_where_the_package_is_missing(box, claude):
    box.run("model-guard", "init", "--scope", "project", "--inject")
    assert_guarded_once(box, claude)
    (box.project / LOCAL).unlink()
    box.env["PATH"] = box.env["PATH"].replace(f"{BIN}:", "")

    assert "not on your PATH" in unguarded_session(claude)


def test_the_example_works_as_it_stands(box, claude):
    box.write(".claude/settings.json", (SOURCE / "settings.json.example").read_bytes())
    box.switch(inject=True)

    session = claude.run(spawn("Explore", "called"), prompt="ask gpt to say hello", mode="default")

    assert session.served("called") == ("sonnet", "low")
    assert "--vendor gpt" in session.told_model()


@pytest.mark.parametrize("way", ["project", "marketplace"])
def test_the_wiring_loads_on_older_clients(box, older_claude, way):
    box.switch(inject=True)
    if way == "marketplace":
        install_from_a_clone(box, older_claude)
    else:
        box.run("model-guard", "init", "--scope", way)

    assert older_claude.run(spawn("Explore", "called")).served("called")[0] == "sonnet"


@pytest.mark.parametrize("way", ["local", "project", "plugin"])
def test_hooks_run_in_powershell_from_a_path_with_hangul_and_a_space(box, claude, way):
    if not (powershell := shutil.which("pwsh")) and not os.environ.get("CI"):
        pytest.skip("needs pwsh")
    clone = clone_of_the_repository(box).rename(box.home / "홍 길동's tools")
    if way == "plugin":
        box.switch(inject=True)
        for command in (["marketplace", "add", clone], ["install", PLUGIN]):
            assert claude.command("plugin", *command).returncode == 0
    else:
        init = ("model-guard", "init", "--scope", way, "--inject", "--no-delegate")
        box.run(sys.executable, clone / "model_guard/start.py", *init)
    path = {"local": LOCAL, "project": ".claude/settings.json", "plugin": clone / HOOKS_FILE}[way]
    settings = json.loads(box.read(path))
    for hook in (hook for groups in settings["hooks"].values() for group in groups for hook in group["hooks"]):
        command = hook["command"].rpartition(" || ")[2] if way == "local" else hook["command"]  # as on Windows
        hook |= {"command": command, "shell": "powershell", "timeout": 120}
    box.write(path, settings)
    box.env |= {"PATH": f"{box.env['PATH']}:{Path(powershell).parent}", "POWERSHELL_TELEMETRY_OPTOUT": "1"}

    session = claude.run(spawn("Explore", "called"), args=["--include-hook-events"])

    assert lines_for_the_user(session) == []
    assert [row["agent"] for row in box.rows("runs")] == ["Explore"]


SDK_PROGRAM = """
import asyncio, json, sys
from claude_agent_sdk import ClaudeAgentOptions, query

async def main():
    async for _ in query(prompt="go [[main]]", options=ClaudeAgentOptions(model="opus", **json.loads(sys.argv[1]))):
        pass

asyncio.run(main())
"""


def test_the_agent_sdk_is_guarded_through_the_settings_or_the_plugin_that_it_loads(box, claude):
    def served(**options):
        api = Session({"main": [spawn("Explore", "called")]})
        with serve(api.answer) as url:
            env = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": API_KEY}
            box.run(sys.executable, "-c", SDK_PROGRAM, json.dumps(options), env=env)
        return api.served("called")[0]

    box.run("model-guard", "init", "--scope", "user", "--inject")

    assert served(setting_sources=["user"]) == "sonnet"
    assert served(setting_sources=[]) == "opus"
    assert (
        served(setting_sources=[], plugins=[{"type": "local", "path": str(clone_of_the_repository(box))}]) == "sonnet"
    )
