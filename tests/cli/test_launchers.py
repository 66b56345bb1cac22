"""No hook command blocks or fails a call, in sh or in PowerShell, whatever is missing."""

import json
import os
import shutil
import sys

import pytest

from common.executables import START
from common.version import VERSION
from model_guard.install import hook_commands, python_record
from model_guard.install.hook_commands import GUARD, by_installation, by_launcher, by_name, watched_by_launcher
from model_guard.install.standalone import SOURCE
from tests.support.installs import data_folder

SHELLS = {"sh": ["-c"], "bash": ["-c"], "pwsh": ["-NoProfile", "-NonInteractive", "-Command"]}
SPAWN = {"hook_event_name": "PreToolUse", "tool_name": "Agent", "tool_input": {"subagent_type": "Explore"}}


@pytest.fixture(params=SHELLS)
def shell(box, request):
    """Run a command as the client runs a hook, with nothing on the PATH."""
    if not (program := shutil.which(request.param)) and not os.environ.get("CI"):
        pytest.skip(f"needs {request.param}")
    (box.bin / "dirname").symlink_to(shutil.which("dirname"))  # conda-forge's pwsh is a script that needs it
    box.env |= {"PATH": str(box.bin), "CLAUDE_PLUGIN_ROOT": str(SOURCE), "POWERSHELL_TELEMETRY_OPTOUT": "1"}

    def run(command, code=0, **variables):
        if request.param == "pwsh":
            command = command.replace("${CLAUDE_PLUGIN_ROOT}", "${env:CLAUDE_PLUGIN_ROOT}")
        event = json.dumps(SPAWN | {"session_id": "s", "cwd": str(box.project)})
        return box.run(program, *SHELLS[request.param], command, stdin=event, env=variables, code=code)

    return run


def test_the_plugins_hook_answers_or_sleeps(box, shell):
    box.write(data_folder(box) / f"{VERSION}.path", f"{sys.executable}\n")

    assert shell(watched_by_launcher()).text == ""
    assert "sonnet" in shell(watched_by_launcher(), AGENT_MODEL_GUARD_WATCH="1", PYTHONHOME=str(box.project)).out


def test_without_python_a_session_is_told_once_and_other_hooks_are_silent(box, shell):
    box.write(data_folder(box) / f"{VERSION}.path", f"{sys.executable}\n{box.top}/a removed python\n")

    assert "uv를 설치" in shell(by_launcher(GUARD, "SessionStart")).json["systemMessage"]
    assert shell(by_launcher(GUARD, "PreToolUse")).text == ""


def test_a_hook_whose_program_is_gone_succeeds(box, shell, monkeypatch):
    monkeypatch.setattr(hook_commands, "command_line", lambda name: [sys.executable, "-E", "/gone/start.py", name])

    assert shell(by_launcher(GUARD, "PreToolUse"), CLAUDE_PLUGIN_ROOT=str(box.top / "gone")).text == ""
    for command in (by_installation(GUARD, "PreToolUse"), by_name(GUARD, "PreToolUse"), by_name(GUARD, "SessionStart")):
        shell(command)


def test_a_plugin_that_is_half_updated_blocks_nothing(box, shell):
    """Python exits with 2 when its script is missing."""
    for name in ("hooks/mod", "common"):
        shutil.copytree(SOURCE / name, box.top / "plugin" / name)
    box.write(data_folder(box) / f"{VERSION}.path", f"{sys.executable}\n")

    assert shell(by_launcher(GUARD, "PreToolUse"), CLAUDE_PLUGIN_ROOT=str(box.top / "plugin")).out == ""


def test_the_copy_of_a_removed_package_says_what_to_do(box, shell):
    copy = shutil.copytree(SOURCE / "hooks/mod", box.home / "copy")
    box.write(copy / "installed.path", f"{sys.executable}\n/gone/start.py\n")
    box.env["PATH"] += f":{copy}/commands"

    assert shell(watched_by_launcher("launch"), AGENT_MODEL_GUARD_WATCH="1", CLAUDE_PLUGIN_ROOT=str(copy)).text == ""
    assert "moved or removed" in shell("model-guard doctor", code=1).err


def test_an_upgraded_package_still_serves_the_copy_but_no_longer_the_plugin(tmp_path, monkeypatch):
    (package := tmp_path / f"agent_model_guard-{VERSION}.dist-info").mkdir()
    monkeypatch.syspath_prepend(tmp_path)
    (copys := tmp_path / "installed.path").write_bytes(python_record.of_this_python(START))
    (plugins := tmp_path / f"{VERSION}.path").write_bytes(python_record.of_this_python())

    package.rmdir()

    assert [bool(python_record.recorded_python(record)) for record in (copys, plugins)] == [True, False]


def test_a_command_gets_its_arguments_and_what_is_piped_to_it(box, shell):
    copy = shutil.copytree(SOURCE / "hooks/mod", box.home / "홍 길동's copy")
    script = box.write(box.top / "start.py", "import json, sys; print(json.dumps([*sys.argv[1:], sys.stdin.read()]))")
    box.write(copy / "installed.path", f"{sys.executable}\n{script}\n")
    box.env["PATH"] += f":{copy}/commands"

    done = shell("echo '안녕' | delegate --limit 50,000 --role 'a & $b' --id 007 --mission -")

    assert done.json == ["delegate", "--limit", "50,000", "--role", "a & $b", "--id", "007", "--mission", "-", "안녕\n"]
