"""The guard says that it holds just where it does."""

import json

import pytest

from tests.support.client import define_skill, spawn, tool
from tests.support.managed import managed_machine

WORK = tool("Bash", command="echo worked")
NO_USERS_MODS = {"pluginConfigs": {"cc-plugin-sec-default@builtin": {"options": {"allowManagedModsOnly": True}}}}


def set_up(box, **options):
    box.run("model-guard", "init", "--inject", "--no-delegate", **options)
    box.write(box.user_config, {"limits": {"run_usd": 0.15}})


def work(box, claude):
    """Two agents that would make seven requests each. On policy and under the limit, each makes four."""
    skill = define_skill(box, "skilled", agent="Explore")
    return claude.run(spawn("Explore", "called"), skill, called=[WORK] * 6, skilled=[WORK] * 6)


def is_guarded(session):
    names = ("called", "skilled")
    return all((session.served(name), len(session.requests[name])) == (("sonnet", "low"), 4) for name in names)


def assert_both_commands_say(box, claude, cause, fix):
    limits = box.run(*claude.prefix, "model-guard", "limits", "--json").json
    doctor = " ".join(box.run(*claude.prefix, "model-guard", "doctor", code=1).out.split())
    assert [limit["holds"] for limit in limits["limits"]] == [False]
    assert cause in limits["cause"]
    assert fix in limits["fix"]
    assert f"fail The limits are not enforced. {limits['cause']}" in doctor
    assert limits["fix"] in doctor


def test_an_organisation_that_refuses_users_mods(box, claude):
    set_up(box)
    folder, claude.prefix = managed_machine(box)
    box.write(folder / "managed-settings.json", NO_USERS_MODS)

    session = work(box, claude)

    assert not is_guarded(session)
    assert session.told_user.count("agents do not get the policy's model, and spending limits are not enforced") == 1
    assert_both_commands_say(box, claude, "allowManagedModsOnly", "model-guard init --scope managed")


def test_a_client_below_the_floor(box, claude_of):
    claude = claude_of("2.1.294")
    set_up(box)

    session = work(box, claude)

    assert not is_guarded(session)
    assert session.told_user.count("agents do not get the policy's model, and spending limits are not enforced") == 1
    assert_both_commands_say(box, claude, "2.1.294 is older than 2.1.309", "claude update")


def test_hooks_in_managed_settings_work_with_a_users_mod_and_notice_when_it_is_gone(box, claude):
    set_up(box)
    folder, claude.prefix = managed_machine(box)
    box.write(folder / "managed-settings.json", {"hooks": json.loads(box.read(".claude/settings.local.json"))["hooks"]})
    box.change_settings(hooks={})

    session = work(box, claude)
    box.change_settings(enabledPlugins={})
    resumed = claude.run(spawn("Explore", "later"), args=["--continue"])

    assert is_guarded(session)
    assert "not active in this session" not in session.told_user
    assert "not active in this session" in resumed.told_user
    assert [row["action"] for row in box.rows()] == ["injected", "injected", "advised"]


# In the next three the client runs nothing of ours, so nothing can speak in the session.
def test_a_project_that_disables_all_hooks(box, claude):
    set_up(box)
    box.write(".claude/settings.json", {"disableAllHooks": True})

    assert not is_guarded(work(box, claude))
    assert_both_commands_say(box, claude, "disableAllHooks", "Remove disableAllHooks")


def test_nothing_is_wired(box, claude):
    saved = box.run("model-guard", "limits", "set", "run_usd", "0.15", "--scope", "user").out

    assert "No limit is enforced here" in saved
    assert_both_commands_say(box, claude, "not enabled for this project", "model-guard init")


def test_only_another_project_is_wired(box, claude):
    other = box.home / "other"
    (other / ".git").mkdir(parents=True)
    set_up(box, cwd=other)

    assert not is_guarded(work(box, claude))
    assert_both_commands_say(box, claude, "not enabled for this project", "model-guard init")
    assert box.run("model-guard", "limits", "--json", cwd=other).json["limits"][0]["holds"]


@pytest.mark.parametrize("variable", ["TZ", "PYTHONHOME"])
def test_a_projects_variable_starts_no_fresh_day(box, claude, variable):
    box.env["TZ"] = "WEST+12"  # it never shares a date with the project's zone
    set_up(box)
    box.write(box.user_config, {"limits": {"day_usd": 0.1}})
    claude.run(spawn("Plan", "first"))
    box.write(".claude/settings.json", {"env": {variable: {"TZ": "EAST-12", "PYTHONHOME": "/nowhere"}[variable]}})

    session = claude.run(spawn("Plan", "second"))

    assert "second" not in session.requests
    assert "AGENT_LIMIT" in session.told_model()
    assert box.run("model-guard", "limits", "--json").json["spent_today_usd"] == pytest.approx(0.196)
