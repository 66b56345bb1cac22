"""The commands that show and edit the policy."""

from datetime import UTC, datetime

import pytest

from tests.support.managed import managed_machine
from tests.support.sandbox import LLM, PROJECT_FILE, pick

USER_CEILING = "llm: {ceiling: sonnet}\nworkflow: {agent_model_guard: {inject: true}}\nlimits: {run_usd: 5}\n"


def test_a_glob_applies_in_every_profile_until_it_is_unset(box):
    said = box.run("model-guard", "override", "set", "*", "sonnet", "--until", "2999-01-01", "--reason", "trial").out
    switched = box.run("model-guard", "profile", "set", "low")

    assert f"Now sonnet, by {box.project / PROJECT_FILE}:4: Plan, general-purpose" in said
    assert switched.err == ""
    assert "; until 2999-01-01; reason: trial" in box.run("model-guard", "explain", "Plan").out
    assert "No rule: Plan" in box.run("model-guard", "override", "unset", "*").out


def test_profile_set_names_what_it_leaves_unmapped_and_unset_removes_cells(box):
    box.write(LLM, "llm: {profiles: {medium: {'gen*': sonnet, Plan: sonnet, claude: opus}, low: {claude: sonnet}}}")

    warning = box.run("model-guard", "profile", "set", "low").err
    box.run("model-guard", "profile", "unset", "claude", "gen*")

    assert "no rule under low, which can raise the bill: Plan, general-purpose, gen*." in warning
    assert box.read(LLM) == "llm: {profiles: {medium: {Plan: sonnet}}, profile: low}\n"


def test_ceiling_says_what_is_really_in_force(box):
    assert "not enforced, since inject is off" in box.run("model-guard", "ceiling", "Opus").out

    box.write(box.user_config, USER_CEILING)
    assert f"In force: sonnet ({box.user_config}:1), enforced" in box.run("model-guard", "ceiling", "fable").out

    box.run("model-guard", "ceiling", "off", "--scope", "user")
    assert "In force: no ceiling" in box.run("model-guard", "ceiling", "off").out


@pytest.mark.parametrize(
    ("project", "code", "words"),
    [
        ("workflow: {agent_model_guard: {inject: false}}", 0, "enforced although inject is off here"),
        ("llm: {profile: hgih}", 1, "The ceiling sonnet is still enforced"),
        ("llm: {profiles: {medium: {'*': sonet}}}", 1, "The ceiling sonnet is still enforced"),
    ],
)
def test_explain_says_what_a_project_cannot_loosen(box, project, code, words):
    box.write(box.user_config, USER_CEILING)
    box.write(PROJECT_FILE, project)

    text = box.run("model-guard", "explain", "Plan", code=code).text

    assert words in text
    assert f"run_usd $5.00 ({box.user_config}:3)" in text


def test_the_managed_file_is_named_and_no_edit_gets_past_it(box):
    folder, prefix = managed_machine(box)
    box.write(folder / "model-guard.yaml", "llm: {ceiling: sonnet, profile: low}\nlimits: {day_usd: 9}\n")
    managed = "/etc/claude-code/model-guard.yaml"

    def run(command):
        return box.run(*prefix, "model-guard", *command.split())

    assert f"{managed}:1 also sets profile, and wins" in run("profile set high").err
    assert f"managed: {managed}" in run("limits set day_usd 99").out
    explained = run("explain manager-develop").out
    assert "manager-develop: sonnet/low" in explained
    assert f"sonnet lowers it ({managed}:1), enforced although inject is off here" in explained


def test_explain_credits_each_file(box):
    box.write(box.user_config, "llm: {agent_overrides: {Plan: {effort: max}}}")
    path = box.write(LLM, "llm: {agent_overrides: {Plan: haiku}}")

    assert f"in {path}:1; its effort comes from {box.user_config}:1" in box.run("model-guard", "explain", "Plan").out


def test_limits_are_set_shown_and_unset(box, claude):
    box.run("model-guard", "init", "--scope", "user", "--no-delegate")
    box.write(box.user_config, USER_CEILING)
    for key, value in (("run_usd", "$9"), ("plan.economy_at", "70%"), ("agents.explore.run_usd", "0.5")):
        shown = box.run("model-guard", "limits", "set", key, value).out
    box.run("model-guard", "limits", "unset", "economy_at")

    rows = box.run("model-guard", "limits", "--json").json["limits"]

    assert "agents.Explore.run_usd  $0.50" in shown
    assert [pick(row, "key", "agent", "value", "layer", "holds") for row in rows] == [
        ("run_usd", "", 5, "user", True),
        ("run_usd", "", 9, "project", False),
        ("run_usd", "Explore", 0.5, "project", True),
    ]
    assert not (box.project / ".moai").exists()


def test_limits_shows_what_was_spent_today(box):
    nothing = box.run("model-guard", "limits", "--json").json
    assert [nothing[field] for field in ("limits", "spent_today_usd", "main_spent_today_usd", "plan")] == [[], 0, 0, []]

    today = f"agent-model-guard/spending/day-{datetime.now(UTC):%Y-%m-%d}.jsonl"
    box.write(box.claude_folder / today, '{"v":1,"cost":1250000000000}\n')

    assert box.run("model-guard", "limits", "--json").json["spent_today_usd"] == 1.25
    assert "agents $1.25, main conversations $0.00" in box.run("model-guard", "limits").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run_usd -5", "'-5' cannot be a limit"),
        ("day_ust 5", "Did you mean 'day_usd'?"),
        ("agents.Explor.run_usd 5", "Did you mean 'Explore'?"),
    ],
)
def test_a_bad_limit_is_refused(box, arguments, message):
    assert message in box.run("model-guard", "limits", "set", *arguments.split(), code=2).err
    assert not (box.project / PROJECT_FILE).exists()


def test_the_first_edit_in_a_project_says_how_to_reach_all_of_them(box):
    box.run("model-guard", "init", "--scope", "user", "--no-delegate")

    first, second = (box.run("model-guard", "ceiling", model).err for model in ("opus", "sonnet"))

    assert ("add `--scope user`" in first, second) == (True, "")


def test_a_command_loads_no_other_and_a_typo_still_gets_a_suggestion(box):
    assert not box.imports("model-guard", "mode") & {"audit", "openai", "rich"}
    assert "'ceiling'" in box.run("model-guard", "celing", code=2).err
