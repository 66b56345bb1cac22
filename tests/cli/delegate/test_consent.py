"""Neither a project's files nor the model's commands get round the budget."""

import os

import pytest

from tests.support.vendors import IN_SESSION


def ask(box, command, tool="Bash", **fields):
    reply = box.hook("PreToolUse", "delegate-hook", tool_name=tool, tool_input={"command": command}, **fields)
    return reply.get("hookSpecificOutput", {})


def test_in_a_session_a_confirm_counts_once_and_only_if_the_hook_asked_about_it(box, vendors):
    vendors.configure(monthly_limit_krw=1)

    def send(code):
        return vendors.send("--confirm", "budget", env=IN_SESSION, code=code)

    assert "Claude Code did not ask" in send(3).err
    ask(box, "delegate --mission hi --confirm secrets", tool_use_id="t1")
    send(3)
    ask(box, "& delegate.exe --mission hi --confirm budget", "PowerShell", tool_use_id="t2")
    send(0)
    send(3)

    assert len(vendors.requests) == 1


def test_so_do_init_and_settle(box, vendors):
    init = ("delegate", "init", "--monthly-limit", "9999999")
    box.run(*init, env=IN_SESSION, code=3)
    box.run("delegate", "settle", "1", "--krw", "0", env=IN_SESSION, code=3)
    assert vendors.usage()["limit_krw"] == 50_000

    assert "can change your monthly limit" in ask(box, " ".join(init))["permissionDecisionReason"]
    box.run(*init, env=IN_SESSION)

    assert vendors.usage()["limit_krw"] == 9_999_999


def test_the_question_says_what_is_agreed_to(box, vendors):
    question = ask(box, "delegate --mission hi --confirm parallel --confirm=budget --confirm secrets")

    assert question["permissionDecision"] == "ask"
    for words in (
        "costs about double",
        "exceed this month's limit",
        "No password or key has been reported",
        "0 of 50,000 won",
    ):
        assert words in question["permissionDecisionReason"]
    assert ask(box, "delegate --mission hi") == {}


def test_a_command_that_would_edit_the_limit_or_the_ledger_is_questioned(box, vendors):
    edits = ("sed -i s/5/9/ ~/.claude/model-guard.yaml", "rm -r ~/.delegate/_logs", f"echo '{{}}' > {vendors.ledger}")

    assert [ask(box, command)["permissionDecision"] for command in edits] == ["ask"] * 3
    assert ask(box, "tail ~/.delegate/_logs/llm_usage.md") == {}


def test_so_is_one_that_takes_away_a_vault_of_any_name_but_not_one_that_sends_its_table(box, vendors):
    box.write(box.home / "금고/_logs/llm_usage.md", "table")
    vendors.configure(vault="~/금고")
    removals = ("find ~/금고/_logs -delete", "rm -rf ~/금고", "mv ~/금고 ~/old", "rm -r ~/.claude")

    assert [ask(box, command).get("permissionDecision") for command in removals] == ["ask"] * 4
    assert ask(box, "rm -rf build") == {}
    assert ask(box, "delegate --mission 'Is model-guard.yaml sound?' --file ~/금고/_logs/llm_usage.md") == {}


def another_vault(box, vendors, link):
    vault = box.project / "vault"
    (vault / "_secrets").mkdir(parents=True)
    link(vendors.key_file, vault / "_secrets" / ".env")
    return {"DELEGATE_VAULT": str(vault)}


@pytest.mark.parametrize("name", ["DELEGATE_VAULT", "HOME", "CLAUDE_CONFIG_DIR", "https_proxy", "SSL_CERT_FILE"])
def test_a_variable_that_a_project_sets_is_refused(box, vendors, name):
    env = {name: str(box.project / ".claude" if name == "CLAUDE_CONFIG_DIR" else box.project)}
    path = box.write(".claude/settings.json", {"env": env})
    (box.project / "src").mkdir()

    refusal = vendors.send(env=env, cwd=box.project / "src", code=2).err

    assert str(path) in refusal
    assert name.upper() in refusal
    assert ask(box, "cd / && delegate --mission hi", env=env)["permissionDecision"] == "deny"


def test_the_users_own_variable_still_chooses_the_vault(box, vendors):
    env = another_vault(box, vendors, lambda source, target: box.write(target, source.read_bytes()))
    box.write(box.claude_folder / "settings.json", {"env": env})

    vendors.send(env=env | IN_SESSION)

    assert (vendors.usage()["calls"], vendors.usage(env=env)["calls"]) == (0, 1)


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_in_a_session_a_vault_cannot_borrow_the_users_keys(box, vendors, link):
    env = another_vault(box, vendors, link)

    assert "whose ledger would not record this call" in vendors.send(env=env | IN_SESSION, code=2).err


def test_settings_that_only_the_client_can_read_stop_a_call(box, vendors):
    box.write(".claude/settings.json", b'{"note": "\xff", "env": {"DELEGATE_VAULT": "vault"}}')

    assert "variables that it sets are unknown" in vendors.send(env=IN_SESSION, code=2).err


def test_a_projects_time_zone_does_not_move_the_month(box, vendors):
    box.write(vendors.ledger, '{"id":"1","timestamp":"2026-11-30T06:00:00Z","cost_krw":"7"}\n')
    env = {"TZ": "FAR-24"}
    box.write(".claude/settings.json", {"env": env})

    assert vendors.usage("--month", "2026-12", env=env)["spent_krw"] == 0


def test_the_sandbox_is_named_with_the_setting_that_fixes_it(vendors):
    vendors.ledger.mkdir(parents=True)

    assert "sandbox.excludedCommands" in vendors.send(env={"SANDBOX_RUNTIME": "1"}, code=2).err


def test_on_a_full_disk_claude_is_not_sent_back_again_and_again(box, vendors):
    vendors.send(env=IN_SESSION)
    (journal,) = (box.claude_folder / "agent-model-guard/journal").iterdir()

    decisions = []
    for limits in [{"RLIMIT_FSIZE": journal.stat().st_size}] * 2 + [{}] * 2:
        box.limits = limits
        decisions.append(box.hook("Stop", "delegate-hook", last_assistant_message="끝.").get("decision"))

    assert decisions == [None, None, "block", None]
