"""`init` and `uninstall`."""

import json

import pytest

from common.executables import START
from model_guard.install.hook_commands import words_of
from model_guard.install.plugin import PLUGIN
from tests.support.client import spawn, workflow
from tests.support.managed import managed_machine
from tests.support.sandbox import LLM, WORKFLOW

LOCAL = ".claude/settings.local.json"
SKILL = ".claude/skills/delegate-llm/SKILL.md"
THEIRS = r"""{
    "model" : "opus",

    "permissions": { "allow": ["Bash(ls)"], "deny": [ ] },
    "hooks": {"PreToolUse": [
        {"matcher": "Bash", "hooks": [{"type": "command", "command": "echo '검사'"}]}
    ]},
    "env": {"A": "\uD55C글"}
}"""


def project_files(box):
    return {path: data for path, data in box.files().items() if path.is_relative_to(box.project)}


def test_init_saves_only_what_was_chosen_and_ends_with_the_table(box):
    out = box.run("model-guard", "init", "--model-policy", "max", "--inject").out

    assert (box.read(LLM), box.read(WORKFLOW)) == (
        "llm:\n  profile: high\n",
        "workflow:\n  agent_model_guard:\n    inject: true\n",
    )
    assert "Profile high, backend claude; block off, inject on" in out
    assert "parent's model: Plan, general-purpose" in out
    assert "Delegation to GPT and Gemini is installed too" in out
    assert json.loads(box.read(LOCAL))["hooks"]["Stop"][0]["hooks"][0]["command"].endswith(
        f"{START} delegate-hook; exit 0"
    )


@pytest.mark.parametrize("scope", ["local", "project", "user"])
def test_init_twice_changes_nothing_and_uninstall_restores_the_settings(box, claude, scope):
    path = {"local": LOCAL, "project": ".claude/settings.json", "user": box.claude_folder / "settings.json"}[scope]
    theirs = box.write(path, THEIRS.encode()).read_bytes()
    before = project_files(box)

    box.run("model-guard", "init", "--scope", scope)
    wired = box.files()
    box.run("model-guard", "init", "--scope", scope)
    assert box.files() == wired
    assert "The plugin is registered" in box.run("model-guard", "doctor").out

    box.run("model-guard", "uninstall", "--scope", scope)
    assert box.read(path).encode() == theirs
    assert project_files(box) == before
    assert "agent-model-guard" not in claude.command("plugin", "list").stdout
    assert "agent-model-guard" not in claude.command("plugin", "marketplace", "list").stdout
    assert not any((box.claude_folder / "agent-model-guard" / name).exists() for name in ("plugin", "receipts"))
    assert "Nothing is installed" in box.run("model-guard", "uninstall", "--scope", scope).out


def test_uninstall_keeps_the_users_deny_rule_later_edits_policy_and_logs(box):
    original = (
        '\ufeff{\r\n\t"permissions": {\r\n\t\t"deny": [\r\n\t\t\t"Read(//**/_secrets/**)"\r\n\t\t]\r\n\t}\r\n}\r\n'
    )
    box.write(LOCAL, original.encode())
    box.run("model-guard", "init", "--block")
    box.spawn("Explore")

    box.run("model-guard", "uninstall")

    assert box.read(LOCAL) == original
    assert "enabled: true" in box.read(WORKFLOW)
    assert len(box.rows()) == 1


def test_uninstall_keeps_a_deny_rule_that_init_did_not_add(box):
    box.run("model-guard", "init", "--no-delegate")
    rule = {"permissions": {"deny": ["Read(//**/_secrets/**)"]}}
    box.write(LOCAL, json.loads(box.read(LOCAL)) | rule)

    box.run("model-guard", "uninstall")

    assert json.loads(box.read(LOCAL)) == rule


@pytest.mark.parametrize("place", ["worktree", "package"])
def test_local_wiring_is_at_the_repositorys_top_where_the_client_keeps_it(box, claude, place):
    box.commit()
    box.run("git", "worktree", "add", box.home / "worktree")
    (box.project / "package/.moai/config").mkdir(parents=True)
    cwd = (box.home if place == "worktree" else box.project) / place

    box.run("model-guard", "init", "--inject", cwd=cwd)
    session = claude.run(spawn("Explore", "called"), workflow(("scripted", {"agentType": "Explore"})), cwd=cwd)

    assert {session.served("called"), session.served("scripted")} == {("sonnet", "low")}
    assert "The plugin is registered" in box.run("model-guard", "doctor", cwd=cwd).out
    box.run("model-guard", "uninstall", cwd=cwd)
    assert list(box.home.rglob("settings.local.json")) == []


def test_init_repairs_a_plugin_that_was_removed_elsewhere(box, claude):
    box.run("model-guard", "init")
    (other := box.home / "other" / ".git").mkdir(parents=True)
    claude.command("plugin", "marketplace", "remove", "agent-model-guard", cwd=other.parent)
    assert "The plugin is not registered" in box.run("model-guard", "doctor").out

    box.run("model-guard", "init")

    assert "The plugin is registered" in box.run("model-guard", "doctor").out


def test_the_home_folder_is_no_project(box):
    assert "--scope user" in box.run("model-guard", "init", cwd=box.home, code=1).err
    assert box.files() == {}


def test_uninstall_leaves_the_plugin_working_in_another_project(box, claude):
    other = box.home / "other"
    (other / ".git").mkdir(parents=True)
    for project in (box.project, other):
        box.run("model-guard", "init", cwd=project)

    box.run("model-guard", "uninstall")

    plugins = json.loads(claude.command("plugin", "list", "--json", cwd=other).stdout)
    assert [(plugin["enabled"], plugin.get("errors")) for plugin in plugins if plugin["id"] == PLUGIN] == [(True, None)]
    box.run("model-guard", "uninstall", cwd=other)
    assert "agent-model-guard" not in claude.command("plugin", "marketplace", "list").stdout


@pytest.mark.parametrize(
    ("link", "scope"),
    [
        (LOCAL, "local"),
        (LOCAL, "project"),
        (".claude/settings.json", "project"),
        (SKILL, "local"),
        (".claude", "local"),
    ],
)
def test_a_link_out_of_the_project_is_refused_before_anything_is_written(box, link, scope):
    (box.project / link).parent.mkdir(parents=True, exist_ok=True)
    (box.project / link).symlink_to(box.home / "elsewhere")

    err = box.run("model-guard", "init", "--inject", "--scope", scope, code=1).err

    assert f"{box.project / link} is a link" in err
    assert box.files() == {}


@pytest.mark.parametrize("content", [THEIRS, "\n"])
def test_the_users_own_linked_settings_stay_a_link(box, claude, content):
    dotfile = box.write(box.home / "dotfiles/settings.json", content.encode())
    box.claude_folder.mkdir()
    (box.claude_folder / "settings.json").symlink_to(dotfile)

    box.run("model-guard", "init", "--scope", "user")
    assert PLUGIN in box.read(dotfile)
    box.run("model-guard", "uninstall", "--scope", "user")

    assert box.read(dotfile) == content
    assert (box.claude_folder / "settings.json").is_symlink()


def test_the_managed_files_are_written_again_and_removed_around_the_administrators_policy(box):
    managed = ("--scope", "managed", "--root", box.top / "배포")
    assert "needs --root" in box.run("model-guard", "init", "--scope", "managed", code=2).err
    assert "Would write" in box.run("model-guard", "init", *managed, "--dry-run").out
    assert box.files() == {}
    box.run("model-guard", "init", *managed, "--model-policy", "low", "--block")
    (policy,) = (box.top / "배포").rglob("model-guard.yaml")
    written = box.files()
    box.write(policy.parent / "agent-model-guard/hooks/of_another_version.py", "")

    assert "is already there" in box.run("model-guard", "init", *managed, "--no-inject", code=1).err
    assert f"Kept {policy}" in box.run("model-guard", "init", *managed).out
    assert box.files() == written

    box.run("model-guard", "uninstall", *managed)
    assert list(box.files()) == [policy]
    box.write(box.user_config, policy.read_bytes().replace(b"# limits", b"limits").replace(b"\n#  ", b"\n "))
    assert "Profile low, backend claude; block on, inject on" in box.run("model-guard", "profile").out
    assert "session_agents" in box.run("model-guard", "limits").out


@pytest.mark.parametrize("content", ['{"model": "opus",}', "[]", '{"hooks": {"Stop": {}}}', "\x00\x01"])
def test_settings_that_do_not_parse_are_refused(box, content):
    box.write(LOCAL, content)

    for command in (["init", "--inject"], ["uninstall"]):
        assert "It was left as it is" in box.run("model-guard", *command, code=1).err

    assert project_files(box) == {box.project / LOCAL: content.encode()}


def test_a_dry_run_writes_nothing(box, claude):
    out = box.run("model-guard", "init", "--dry-run", "--model-policy", "low").out

    assert "SubagentStop" in out
    assert "Profile low" in out
    assert [path for path in box.files() if not path.is_relative_to(box.home / ".cache")] == []


def test_no_delegate_takes_delegation_out_again_but_not_a_skill_of_the_users(box):
    box.run("model-guard", "init")
    box.run("model-guard", "init", "--no-delegate")
    assert not (box.project / SKILL).exists()
    assert not any(word in box.read(LOCAL) for word in ("delegate-hook", "_secrets", 'Stop": []'))

    box.write(SKILL, "my own")
    box.run("model-guard", "init")
    box.run("model-guard", "uninstall")

    assert box.read(SKILL) == "my own"


def test_init_replaces_the_wiring_of_an_installation_that_has_moved(box):
    old = {"type": "command", "command": "'/old place/bin/agent-model-guard'"}
    box.write(LOCAL, {"hooks": {"SessionEnd": [{"hooks": [old, {"type": "command", "command": "theirs"}]}]}})

    box.run("model-guard", "init")

    groups = json.loads(box.read(LOCAL))["hooks"]["SessionEnd"]
    assert [words_of(hook["command"])[-2:] for group in groups for hook in group["hooks"]] == [
        ["theirs"],
        [START, "agent-model-guard"],
    ]


def test_on_a_terminal_init_asks_and_saves_only_what_differs(box):
    box.converse(["model-guard", "init"], {"Profile": "", "Set an agent's model": "y"})

    assert not (box.project / LLM).exists()
    assert "inject: true" in box.read(WORKFLOW)


def test_init_lists_only_agents_that_the_user_has(box):
    box.define_agent("manager-git")

    table = box.run("model-guard", "init").out.partition("─\n")[2].partition("\n\n")[0]

    assert sorted(line.split()[0] for line in table.splitlines()) == ["Explore", "manager-git"]


def test_where_a_server_sends_managed_settings_init_and_doctor_say_what_to_paste_there(box):
    _, prefix = managed_machine(box)
    box.write(box.claude_folder / "remote-settings.json", {"cleanupPeriodDays": 30})

    init = box.run("model-guard", "init", "--scope", "managed", "--root", box.top).out
    doctor = box.run(*prefix, "model-guard", "doctor", code=1).out

    for out in (init, doctor):
        assert "your organisation's admin console" in out
        assert f'"{PLUGIN}": true' in out
