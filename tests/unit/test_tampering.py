import sys
from unicodedata import normalize

import pytest

from claude_code.project import Project
from hooks.events.tampering import question_about
from resolver.config.merge import build_policy
from tests.unit.machine import bare_machine, write

CHANGES = [
    "model-guard limits set run_usd 500",
    "cd /tmp && uv run model-guard limits --scope user unset day_usd",
    "/opt/bin/model-guard mode --no-inject 2>&1 | tail",
    "model-'guard' ceiling off",
    "bash -c 'model-guard override set Explore opus'",
    "model-guard profile set high",
    "model-guard suggest --since 7d --apply",
    "model-guard init",
    'echo "$(model-guard uninstall)"',
    "claude plugin disable agent-model-guard@agent-model-guard",
    "claude plugin disable --all",
    "claude plugin marketplace remove agent-model-guard",
    "echo 'limits: {}' > .claude/model-guard.yaml",
    "cat >> ~/.claude/settings.json <<'EOF'\n{}\nEOF",
    "cd .claude; jq 'del(.hooks)' settings.json | tee settings.local.json",
    "sed -Ei.bak s/5/500/ .moai/config/sections/llm.yaml",
    "yq -i '.limits = {}' $CLAUDE_CONFIG_DIR/model-guard.yaml",
    "python3 - <<'EOF'\nopen('.claude/model-guard.yaml', 'w')\nEOF",
    "F=.claude/settings.json; echo > $F",
    "sudo rm -rf $HOME/.claude/agent-model-guard/spending/*",
    "find ~/.claude/agent-model-guard -name '*.jsonl' -delete",
    "rm -r ~/agent-model-guard/sessions",
    "rm -rf .claude",
    "rm .claude/*.json",
    "mv .claude /tmp/aside 2>/dev/null",
    "cp /tmp/settings.json .claude/",
    "cp -t .claude /tmp/settings.json",
    "cp -r /tmp/backup/.claude/ .",
    "cp -r /tmp/backup/. .claude",
    "rm $PWD/.claude/settings.json",
    "git checkout HEAD~1 -- .claude/settings.json",
    "truncate -s 0 ~/.delegate/_logs/llm_pricing.json",
    "model-guard limits set run_usd 5.01",
    "model-guard limits set agents.my_agent.run_usd 3",
    "model-guard limits set run_usd 1$(echo 000)",
    "model-guard limits set run_usd 1,000",
    "model-guard limits set $KEY 3",
    "model-guard limits set run_usd 1 && model-guard limits set ask_at 95%",
    "python3 -m json.tool --indent 2 draft.json .claude/settings.json",
    "python3 -m json.tool draft.json > .claude/settings.json",
    "python3 -c \"open('.claude/settings.json', 'w')\"",
    "python3 -c 'print(1)' > .claude/settings.json",
    "sort -o .claude/model-guard.yaml draft.yaml",
    "node -e \"fs.writeFileSync('.claude/model-guard.yaml', '')\"",
]
ALWAYS_THE_USERS = [
    "model-guard trial start reviewer --model haiku",
    "uv run model-guard trial --json stop reviewer --adopt",
    "model-guard rate a1b2 good",
    "model-guard suggest --since 7d --trial",
    "audit forget --since 7d",
    'claude -p --continue "/model-guard allow"',
    'claude -p "/model-guard limits set run_usd 500"',
    "echo allow | agent-model-guard --typed",
    "claude -p '/model-guard model-guard Limits unset run_usd'",
    "echo '/model-guard allow' | claude -p --continue",
    "claude -p <<EOF\n/model-guard allow\nEOF",
    "/opt/bin/python -E /opt/bin/agent-model-guard --serve < lines",
    "python -E model_guard/start.py agent-model-guard --typed",
    "& hooks/mod/launch.ps1 agent-model-guard --typed",
    "sh hooks/mod/launch agent-model-guard --typed",
    "audit why --since 7d --apply 2>&1",
    "model-guard audit why --undo=promptCacheTtl",
    "claude -p '/model-guard trial stop reviewer'",
    "claude -p '/model-guard why --apply'",
    "model-guard saver on --keep-warm 50",
    "echo 'trials: {Plan: {model: haiku}}' >> .claude/model-guard.yaml",
]
LEAVES_ALONE = [
    "ls -la && git status",
    "model-guard limits --json",
    "model-guard mode --json 2>&1",
    "model-guard ceiling --scope user",
    "model-guard limits set --help; model-guard init --dry-run",
    "model-guard profile > table.txt",
    "model-guard suggest; model-guard explain init",
    "audit scan --policy .claude/model-guard.yaml",
    "claude plugin list; claude plugin disable other@market",
    "if grep -i run_usd .claude/model-guard.yaml; then cat ~/.claude/settings.json > copy.json; fi",
    "sed -n 1,20p .claude/model-guard.yaml",
    "bash -c 'cat .claude/model-guard.yaml'",
    "LIMITS=$(cat .claude/model-guard.yaml)",
    "cp .claude/model-guard.yaml backup.yaml",
    "cp -r .claude /tmp/backup; cp notes.md .claude/; cp -r ../template/. .",
    "git add .claude/model-guard.yaml && git commit -m 'Run model-guard limits set'",
    "cat > notes.md <<'EOF'\nmodel-guard limits set run_usd 5\nEOF",
    "mkdir -p .claude/agents && mv draft.md . && rm -r .claude/agents build/*",
    "echo {} > .vscode/settings.json; touch .github/workflow.yaml .claude/settings.json.bak",
    "rm -rf ~/code/agent-model-guard/dist ''",
    "python3 -m json.tool .claude/settings.json",
    "uv run python -m json.tool --indent 2 ~/.claude/settings.json > copy.json",
    "some-linter < .claude/settings.json; sha256sum .claude/settings.json | sort",
    "python3 -c \"import yaml; print(yaml.safe_load(open('.claude/model-guard.yaml')))\"",
    "model-guard limits set run_usd 2",
    "model-guard limits set --scope user limits.Run_USD '$5'",
    "model-guard limits set plan.ask_at 70%; model-guard limits set day_usd 900",
    "model-guard limits set agents.My-Agent.run_usd .5",
    "model-guard trial; model-guard trial --json team/*.csv; model-guard trial start --help",
    "audit why; audit forget --dry-run; npm audit fix; grep trials .claude/model-guard.yaml",
]


LIMITS = "limits: {run_usd: 5, agents: {my-agent: {run_usd: 1}}, plan: {ask_at: 80}}"


@pytest.fixture
def ask(tmp_path, monkeypatch):
    folder = bare_machine(tmp_path, monkeypatch) / "work/repo"
    write(folder / ".claude/settings.json", {})

    def question(text, config=LIMITS, tool="Bash", **facts):
        policy = build_policy({"model-guard.yaml": config.encode()})
        return question_about(tool, text, str(folder), Project(str(folder)), policy, **facts)

    return question


@pytest.mark.parametrize("command", CHANGES)
def test_a_command_that_could_lift_a_limit_is_asked_about_while_there_is_one(ask, command):
    assert "can lift a spending limit" in ask(command)
    assert ask(command, "trials: {Plan: {model: haiku, ended: worse}}") == ""


def test_a_running_trial_guards_the_policy_as_a_limit_does(ask):
    assert "can end or affect a trial" in ask("model-guard mode --no-inject", "trials: {Plan: {model: haiku}}")


@pytest.mark.parametrize("command", ALWAYS_THE_USERS)
def test_trials_and_history_are_the_users_with_no_limit_set(ask, command):
    assert "the user's approval" in ask(command, config="")


@pytest.mark.parametrize("command", LEAVES_ALONE)
def test_a_command_that_could_not(ask, command):
    assert ask(command) == ""


@pytest.mark.parametrize(
    ("path", "config", "mentions_trials", "is_asked"),
    [
        (".claude/model-guard.yaml", LIMITS, False, True),
        (".claude/model-guard.yaml", "", True, True),
        (".claude/model-guard.yaml", "", False, False),
        ("notes.md", LIMITS, True, False),
    ],
)
def test_writing_a_file(ask, path, config, mentions_trials, is_asked):
    assert bool(ask(path, config, "Write", mentions_trials=mentions_trials)) is is_asked


@pytest.mark.parametrize(
    ("command", "change"),
    [
        (r"& 'C:\Tools\Model-Guard.exe' limits unset run_usd", "Model Guard's config or hooks"),
        (r"'limits: {}' | Set-Content -Path .claude\Model-Guard.yaml", "Model-Guard.yaml"),
        (r"Remove-Item -Recurse $env:USERPROFILE\.claude\agent-model-guard", "agent-model-guard"),
        (r"Set-Location .claude; '{}' > .\Settings.json", "settings.json"),
        (r"Get-Content .claude\model-guard.yaml | Select-String run_usd", ""),
    ],
)
def test_powershell(ask, command, change):
    assert ask(command, tool="PowerShell").partition(",")[0].removeprefix("model-guard: this changes ") == change


@pytest.mark.parametrize(
    "command",
    [
        r"ri .claude -Recurse -Force",
        r"erase -LiteralPath:.claude\settings.json",
        r"Remove-Item notes.md,.claude\settings.json",
        r"Remove-Item $HOME\.claude\settings.json",
        r"Remove-Item ${env:USERPROFILE}\.claude -Recurse",
        r"Get-ChildItem .claude | Where-Object Length | Remove-Item",
        r"cmd /c rd /s /q .claude",
        r"Copy-Item C:\drafts\settings.json .claude",
        r"Copy-Item -Destination .claude\ -Path drafts\settings.json -Force",
        r"cpi drafts\.claude -Dest . -Recurse",
        r"sl -Path .claude -PassThru; copy ..\drafts\settings.json",
        r"xcopy drafts\settings.json .claude /y",
        r"mi -Destination aside -Path .claude",
        r"move drafts\settings.json .claude",
        r"ren .claude aside",
        r"Rename-Item .claude\draft.json -NewName settings.local.json",
        r"[IO.File]::WriteAllText('.claude\settings.json', '{}')",
        r"model-guard.cmd limits unset run_usd",
    ],
)
def test_powershell_is_asked_about_under_its_aliases_and_named_parameters(ask, command):
    assert "can lift a spending limit" in ask(command, tool="PowerShell")


@pytest.mark.parametrize(
    "command",
    [
        r"Copy-Item .claude\settings.json backup.json",
        r"Copy-Item -Destination backup -Path .claude -Recurse",
        r"copy notes.md .claude; ri .claude\agents -Recurse",
        r"gci . -Filter *.tmp | Remove-Item",
        r"sls run_usd .claude\model-guard.yaml",
        r"Rename-Item draft.json settings.json",
    ],
)
def test_powershell_that_changes_nothing_of_ours_is_left_alone(ask, command):
    assert ask(command, tool="PowerShell") == ""


@pytest.mark.skipif(sys.platform != "win32", reason="needs drive letters")
@pytest.mark.parametrize("command", ["rm {}/.claude/settings.json", "cd {} && rm -r .claude", "rm -rf /cygdrive{}"])
def test_a_path_as_git_bash_spells_it(ask, tmp_path, command):
    drive, _, rest = (tmp_path / "work/repo").as_posix().partition(":")

    assert "can lift a spending limit" in ask("cd /; " + command.format(f"/{drive.lower()}{rest}"))


def test_a_path_in_another_composition_than_the_projects(tmp_path, monkeypatch):
    folder = bare_machine(tmp_path, monkeypatch) / normalize("NFD", "가게")
    command = f"rm '{normalize('NFC', str(folder))}/.claude/settings.json'"
    policy = build_policy({"model-guard.yaml": LIMITS.encode()})

    assert "can lift a spending limit" in question_about("Bash", command, str(folder), Project(str(folder)), policy)


@pytest.mark.parametrize("key", ["total_session_usd", "total_day_usd", "plan.wind_down_at"])
def test_a_limit_on_the_whole_bill_or_the_plan_may_only_be_lowered(tmp_path, monkeypatch, key):
    folder = str(bare_machine(tmp_path, monkeypatch) / "work/repo")
    policy = build_policy({}) | {"limits": [{"key": key.removeprefix("plan."), "agent": "", "value": 50}]}

    commands = (f"model-guard limits set {key} {figure}" for figure in (40, 60))

    assert [bool(question_about("Bash", text, folder, Project(folder), policy)) for text in commands] == [False, True]
