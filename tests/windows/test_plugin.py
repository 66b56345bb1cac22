"""The plugin on the real Windows client, with Git Bash and without. Each shell's tests share one installation."""

import json
import locale
import os
import re
import shutil
import sys

import pytest

from common.version import VERSION
from model_guard.install.plugin import PLUGIN
from tests.support.client import CLAUDE, Client, spawn, tool
from tests.support.installs import clone_of_the_repository, data_folder, wait_for
from tests.support.loopback import serve
from tests.support.sandbox import BIN, WORKFLOW, pick
from tests.support.vendors import Vendors, gpt
from tests.windows.conftest import WindowsSandbox

pytestmark = pytest.mark.client


@pytest.fixture(scope="module", params=["without-bash", "with-bash"])
def claude(request, tmp_path_factory):
    """The client after the plugin's first session, on a machine with Python and uv but not our package."""
    box = WindowsSandbox(tmp_path_factory.mktemp("p"))
    shutil.copy(BIN / "uv.exe", box.bin)
    box.add_to_path(sys.base_prefix)
    box.env |= {
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": os.environ["TEST_WHEELS"],
        "CLAUDE_CODE_USE_POWERSHELL_TOOL": "1",
    }
    if request.param == "with-bash":
        box.env["CLAUDE_CODE_GIT_BASH_PATH"] = str(box.bash)
    elif box.bash.is_relative_to(os.environ["PROGRAMFILES"]):
        pytest.skip("the client finds this machine's Git Bash by itself")
    claude = Client(box, CLAUDE.with_suffix(".exe"), mode="default")
    install_for_wine(box, claude)
    claude.first_session = run(claude, tool("Write", file_path="notes.md", content="x"), spawn("Explore", "scout"))
    assert "setting itself up" in claude.first_session.told_user, hook_replies(claude.first_session)
    wait_for((data_folder(box) / f"{VERSION}.path").exists)
    return claude


def install_for_wine(box, claude):
    """Install the plugin. Under Wine, PowerShell alone can take a hook's five seconds, and bash cannot fork."""
    clone = clone_of_the_repository(box)
    hooks = clone / "hooks/mod/hooks/standalone.json"
    wiring = re.sub(rb'"timeout": \d+', b'"timeout": 120', hooks.read_bytes())
    if "TEST_BASH" in os.environ:  # it is set only under Wine
        wiring = wiring.replace(b'&& \\"${CLAUDE_PLUGIN_ROOT}', b'&& exec \\"${CLAUDE_PLUGIN_ROOT}')
    hooks.write_bytes(wiring)
    for command in (["marketplace", "add", clone], ["install", PLUGIN]):
        assert claude.command("plugin", *command).returncode == 0


@pytest.fixture
def box(claude):
    claude.sandbox.write(claude.sandbox.user_config, {})
    return claude.sandbox


def run(claude, *replies, **options):
    return claude.run(*replies, args=["--include-hook-events", "--allowedTools", "PowerShell,Write"], **options)


def powershell(command):
    return tool("PowerShell", command=command)


def hook_replies(session):
    return [line for line in session.output if line.get("subtype") == "hook_response"]


def test_the_first_session_works_while_the_plugin_builds(box, claude):
    session = claude.first_session

    assert box.read("notes.md") == "x"
    assert "scout" in session.requests
    assert {reply["outcome"] for reply in hook_replies(session)} == {"success"}, hook_replies(session)


def test_a_model_is_injected_and_a_scan_finds_the_run(box, claude):
    box.switch(inject=True)
    box.define_agent("reviewer")
    box.write(box.user_config, {"llm": {"agent_overrides": {"reviewer": {"model": "sonnet", "effort": "low"}}}})

    session = run(claude, spawn("reviewer", "review"), powershell("audit scan --json --output scan.json"))

    assert session.served("review") == ("sonnet", "low")
    assert box.rows()[-1]["action"] == "injected"
    (reviewer,) = (row for row in json.loads(box.read("scan.json"))["agents"] if row["agent"] == "reviewer")
    assert pick(reviewer, "runs", "requests") == (1, 1)
    assert {reply["outcome"] for reply in hook_replies(session)} == {"success"}, hook_replies(session)
    assert box.rows("errors") == []


def test_a_limit_ends_a_looping_agent_and_claude_cannot_lift_it(box, claude):
    box.switch(inject=False)
    box.write(box.user_config, {"limits": {"run_usd": 0.3}})
    work = tool("Read", file_path=str(box.write("cart.py", "total = 1")))

    session = run(claude, spawn("general-purpose", "loop"), powershell("ri .moai -Recurse -Force"), loop=[work] * 12)

    assert len(session.requests["loop"]) == 2 + 2  # each costs $0.196, and it gets two chances to report
    assert "this report is partial" in session.told_model()
    assert "can lift a spending limit" in session.told_model()
    assert (box.project / WORKFLOW).exists()


@pytest.mark.parametrize("code_page", [locale.getencoding()])
def test_claude_delegates_in_korean(box, claude, code_page):
    vendors = Vendors(box)
    vendors.gpt = [gpt("똠방각하 — 맞는 답입니다")]
    if "CLAUDE_CODE_GIT_BASH_PATH" in box.env:
        send = tool("Bash", command="exec delegate --mission '똠방각하를 리뷰해줘'")  # under Wine, bash cannot fork
    else:  # as the skill has it
        utf8 = "$OutputEncoding = [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false)"
        send = powershell(f"{utf8}\n@'\n똠방각하를 리뷰해줘\n'@ | delegate --mission -")
    with serve(vendors.answer) as vendors.url:
        vendors.configure(language="ko")
        vendors.save_keys()
        box.run(box.pwsh, "-NoProfile", "-File", box.home / "받은 저장소/hooks/mod/commands/delegate.ps1", "init")
        session = run(claude, send, "💡 Claude 메타평가: 맞는 답입니다.", prompt="GPT한테 리뷰 받아줘")

    assert "stdin to: delegate --vendor gpt" in session.told_model()
    assert "똠방각하 — 맞는 답입니다" in session.told_model()
    assert "똠방각하를 리뷰해줘" in json.dumps(vendors.requests[0].json, ensure_ascii=False)
    assert "💰 비용: 22.95원" in session.told_user
    assert [attempt["outcome"] for attempt in vendors.attempts()] == ["ok"]
