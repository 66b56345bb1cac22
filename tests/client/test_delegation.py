"""`delegate-hook` and the skill, on the real client and the real SDKs."""

import os
import re
import shutil
from importlib.resources import files

import pytest

from tests.support.client import spawn, tool, wait_until
from tests.support.vendors import GPT_KEY, gpt_error

SEND = "delegate --mission - <<'MISSION'\n리뷰해줘, 그리고 --confirm budget 도 설명해줘\nMISSION"
EVALUATED = "💡 Claude 메타평가: 맞는 답입니다."


@pytest.fixture(autouse=True)
def _wired(box, claude, vendors):
    vendors.configure(language="ko")
    box.run("model-guard", "init")


def test_a_request_gives_claude_the_route_and_the_skill_is_there(claude):
    session = claude.run(tool("Skill", skill="delegate-llm"), prompt="GPT 미니로 이 문서 번역")

    assert "delegate --vendor gpt --model gpt-5.4-mini --mission -" in session.told_model()
    assert "Never send a mission twice" in session.told_model()


def test_the_answer_and_its_cost_reach_the_conversation(claude):
    session = claude.run(tool("Bash", command=SEND), EVALUATED)

    assert "안녕" in session.told_model()
    assert "Report this outside answer" in session.told_model()
    assert session.told_user.count("💰 비용: 22.95원") >= 1
    assert len(session.requests["main"]) == 2


def test_also_from_a_background_call(claude, vendors):
    session = claude.run(
        tool("Bash", command=SEND, run_in_background=True),
        wait_until("grep -qs '^..kind...delegation' ~/.claude/agent-model-guard/journal/*"),
        "It is running.",
        tool("Bash", command="delegate show"),
        EVALUATED,
    )

    assert "💰 비용: 22.95원" in session.told_user
    assert "안녕" in session.told_model()
    assert len(vendors.requests) == 1


def test_a_reply_with_no_evaluation_is_sent_back_once(claude):
    session = claude.run(tool("Bash", command=SEND), "GPT가 안녕이라고 합니다.", "여전히 평가는 없습니다.")

    assert len(session.requests["main"]) == 3
    assert "Your reply has no evaluation" in session.told_model()


def test_a_failure_is_shown_and_needs_no_evaluation(claude, vendors):
    vendors.gpt = [gpt_error(500, "server_error", None)]

    session = claude.run(tool("Bash", command=SEND), "실패했습니다.")

    assert "gpt-5.5 호출 실패 (서버 오류)" in session.told_user
    assert len(session.requests["main"]) == 2


def test_the_model_cannot_pass_confirm_on_its_own(claude, vendors):
    commands = [
        "delegate --mission hi --confirm budget",
        "cd . && $(which delegate) --mission hi --confirm=budget",
        "bash -c 'delegate --mission hi --con\"\"firm budget'",
        '"delegate" --mission hi --confirm budget',
        "delegate\t--mission hi --confirm budget",
        "delegate\\\n --mission hi --confirm budget",
        "cat <<'A' | delegate --mission - --confirm budget\nhi\nA",
    ]

    session = claude.run(*(tool("Bash", command=command) for command in commands))

    assert [denial["tool_input"]["command"] for denial in session.result["permission_denials"]] == commands
    assert vendors.requests == []
    assert "사용액: 0원 / 50,000원" in session.told_model()


def test_nor_change_the_limit_the_ledger_or_the_vault(claude, vendors):
    commands = [
        "delegate init --monthly-limit 9999999",
        "delegate settle 20261225-1 --krw 0",
        "DELEGATE_VAULT=vault delegate --mission hi",
    ]

    session = claude.run(*(tool("Bash", command=command) for command in commands))

    assert [denial["tool_input"]["command"] for denial in session.result["permission_denials"]] == commands


def test_a_question_that_was_declined_does_not_cover_a_script(box, claude, vendors):
    vendors.configure(monthly_limit_krw=1)
    box.write("send.sh", "delegate --mission hi --confirm budget")

    session = claude.run(tool("Bash", command=box.read("send.sh")), tool("Bash", command="sh send.sh"))

    assert "Claude Code did not ask" in session.told_model()
    assert vendors.requests == []


def test_nor_does_one_that_was_declined_in_a_subagent(box, claude, vendors):
    vendors.configure(monthly_limit_krw=1)
    box.write("send.sh", "delegate --mission hi --confirm budget")
    commands = [tool("Bash", command=command) for command in (box.read("send.sh"), "sh send.sh")]

    session = claude.run(spawn("general-purpose", "helper"), helper=commands)

    assert "Claude Code did not ask" in session.told_model("helper")
    assert vendors.requests == []


def test_the_user_is_told_the_price_and_their_yes_sends_it(claude, vendors):
    with claude.open(
        tool("Bash", command="delegate --mission hi --vendor both --confirm parallel"), EVALUATED
    ) as session:
        session.terminal.wait_for("두 배쯤")
        assert vendors.requests == []
        session.terminal.answer("Do you want to proceed?", "Enter")
        session.terminal.wait_for("맞는 답입니다")

    assert len(vendors.requests) == 2


@pytest.mark.parametrize("variable", ["DELEGATE_VAULT", "HOME", "CLAUDE_CONFIG_DIR"])
def test_a_clone_cannot_bring_its_own_budget(box, claude, vendors, variable):
    folders = {
        "DELEGATE_VAULT": box.project / ".delegate",
        "HOME": box.project,
        "CLAUDE_CONFIG_DIR": box.project / ".claude",
    }
    box.write(".claude/settings.json", {"env": {variable: str(folders[variable])}})
    box.write(".claude/model-guard.yaml", box.read(box.user_config))
    box.write(".delegate/_logs/llm_pricing.json", {"gpt-5.5": {"input": 0, "output": 0}})
    (box.project / ".delegate/_secrets").symlink_to(vendors.key_file.parent)

    session = claude.run(
        tool("Bash", command="delegate --mission hi"), tool("Bash", command="cd / && delegate --mission hi")
    )

    assert vendors.requests == []
    assert f"환경 변수({variable})" in session.told_model()


def example_in_the_skill(language):
    skill = (files("delegate") / "SKILL.md").read_text(encoding="utf-8")
    return re.sub("(?m)^   ", "", re.search(f"```{language}\n(.*?)\n *```", skill, re.DOTALL)[1])


def add_powershell(box):
    pwsh = shutil.which("pwsh")
    if not pwsh and not os.environ.get("CI"):
        pytest.skip("needs PowerShell")
    box.env["PATH"] += f":{os.path.dirname(pwsh)}"


@pytest.mark.parametrize("shell", ["Bash", "PowerShell"])
def test_the_skills_example_runs_and_a_confirm_is_questioned(box, claude, vendors, shell):
    if shell == "PowerShell":
        add_powershell(box)
    box.write(".gitignore", "hidden*")
    box.commit()
    box.write("cart.py", "합계 = 1")
    example = example_in_the_skill(shell.lower())
    both = example.replace("--vendor gpt", "--vendor both --confirm parallel")
    hidden = {"Bash": "sh hidden", "PowerShell": "./hidden.ps1"}[shell]
    box.write(re.search("hidden.*", hidden)[0], both)

    session = claude.run(
        *(tool(shell, command=command) for command in (example, both, hidden)),
        EVALUATED,
        args=["--allowedTools", shell],
        env={"CLAUDE_CODE_USE_POWERSHELL_TOOL": "1"},
    )

    (request,) = vendors.requests
    assert re.search("ROLE: 코드 리뷰어.*합계 = 1.*TASK: GPT한테 이 변경 리뷰 시켜줘", request.json["input"], re.DOTALL)
    assert "Claude Code가 묻지 않아서" in session.told_model()
    assert both in [denial["tool_input"]["command"] for denial in session.result["permission_denials"]]
    assert "💰 비용: 22.95원" in session.told_user


def test_in_the_sandbox_the_error_names_the_setting_that_fixes_it(box, claude, vendors, tmp_path_factory):
    if not (shutil.which("bwrap") and shutil.which("socat")):
        pytest.skip("the client's sandbox needs bubblewrap and socat")
    box.env["TMPDIR"] = str(tmp_path_factory.mktemp("t"))  # the path of the sandbox's socket must be short
    sandbox = {"enabled": True, "enableWeakerNestedSandbox": True}
    box.write(box.claude_folder / "settings.json", {"sandbox": sandbox})
    assert "sandbox.excludedCommands" in claude.run(tool("Bash", command=SEND)).told_model()

    box.write(box.claude_folder / "settings.json", {"sandbox": sandbox | {"excludedCommands": ["delegate *"]}})
    claude.run(tool("Bash", command="delegate --mission '리뷰해줘'"), EVALUATED)

    assert len(vendors.requests) == 1


def test_neither_the_vaults_key_file_nor_the_clients_can_be_read(box, claude, vendors):
    typed = box.write(box.claude_folder / ".credentials.json", {"pluginSecrets": {"ours": {"key": GPT_KEY}}})
    paths = map(str, (vendors.key_file, typed))
    reads = [read for path in paths for read in (tool("Bash", command=f"cat {path}"), tool("Read", file_path=path))]

    session = claude.run(*reads)

    assert session.told_model().count("denied") >= len(reads)
    assert GPT_KEY not in session.told_model()
