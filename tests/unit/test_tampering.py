import pytest

from claude_code.project import Project
from hooks.events.tampering import GuardedFiles, change_by_command, guarded_paths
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
    'claude -p --continue "/model-guard allow"',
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
    "git checkout HEAD~1 -- .claude/settings.json",
    "truncate -s 0 ~/.delegate/_logs/llm_pricing.json",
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
    "git add .claude/model-guard.yaml && git commit -m 'Run model-guard limits set'",
    "cat > notes.md <<'EOF'\nmodel-guard limits set run_usd 5\nEOF",
    "mkdir -p .claude/agents && mv draft.md . && rm -r .claude/agents build/*",
    "echo {} > .vscode/settings.json; touch .github/workflow.yaml .claude/settings.json.bak",
    "rm -rf ~/code/agent-model-guard/dist ''",
]


@pytest.fixture
def guarded(tmp_path, monkeypatch):
    project = bare_machine(tmp_path, monkeypatch) / "work/repo"
    write(project / ".claude/settings.json", {})
    return GuardedFiles(guarded_paths(Project(str(project))), str(project))


@pytest.mark.parametrize("command", CHANGES)
def test_a_command_that_could_lift_a_limit(guarded, command):
    assert change_by_command(command, guarded)


@pytest.mark.parametrize("command", LEAVES_ALONE)
def test_a_command_that_could_not(guarded, command):
    assert change_by_command(command, guarded) == ""


@pytest.mark.parametrize(
    ("command", "change"),
    [
        (r"& 'C:\Tools\Model-Guard.exe' limits unset run_usd", "the guard's policy or wiring"),
        (r"'limits: {}' | Set-Content -Path .claude\Model-Guard.yaml", "Model-Guard.yaml"),
        (r"Remove-Item -Recurse $env:USERPROFILE\.claude\agent-model-guard", "agent-model-guard"),
        (r"Set-Location .claude; '{}' > .\Settings.json", "settings.json"),
        (r"Get-Content .claude\model-guard.yaml | Select-String run_usd", ""),
    ],
)
def test_powershell(guarded, command, change):
    assert change_by_command(command, guarded, powershell=True) == change
