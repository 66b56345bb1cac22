"""What the layers of the config make between them."""

import json
from datetime import date, timedelta

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from resolver.config.locations import managed_config, user_config
from resolver.config.merge import build_policy
from resolver.resolution import matches, resolve

INJECT = "workflow: {agent_model_guard: {inject: true}}\n"
NO_INJECT = INJECT.replace("true", "false")
TODAY = date.today()  # noqa: DTZ011 (a rule ends by the local day)


def policy_of(project="", *, user="", managed="", profile=""):
    texts = {user_config(): user, "project.yaml": project, managed_config(): managed}
    return build_policy({path: text.encode() for path, text in texts.items()}, profile)


def resolved(policy, agent="Plan"):
    return str(resolve(policy, agent, lambda _agent: False))


def ceiling(model):
    return f"llm: {{ceiling: {model}}}\n"


def override(cell):
    return f"llm: {{agent_overrides: {{Plan: {cell}}}}}"


def profiles(columns):
    return f"llm: {{profiles: {{{columns}}}}}"


LOOSENINGS = [
    NO_INJECT,
    ceiling("fable"),
    ceiling("nonsense"),
    "llm: {profile: hgih}",
    profiles("medium: {'*': sonet}"),
    profiles("all: opus"),
    "llm: [",
    "llm: 3\nworkflow: 4\nlimits: 5",
    "workflow: {agent_model_guard: {inject: flase}}",
    "limits: {run_usd: -1}",
]


@pytest.mark.parametrize("project", LOOSENINGS)
@pytest.mark.parametrize(("layer", "switch"), [("user", INJECT), ("managed", "")])
def test_a_project_cannot_loosen_a_ceiling_or_a_limit(project, layer, switch):
    policy = policy_of(project, **{layer: ceiling("sonnet") + switch + "limits: {run_usd: 5}"})

    assert (policy["ceiling"], policy["enforced_ceiling"]) == ("sonnet", "sonnet")
    assert [(limit["key"], limit["value"], limit["layer"]) for limit in policy["limits"]] == [("run_usd", 5, layer)]


@pytest.mark.parametrize(
    ("user", "project", "managed", "inject", "enforced"),
    [
        (ceiling("sonnet"), "", "", False, ""),
        (ceiling("sonnet"), INJECT, "", True, "sonnet"),
        (ceiling("opus") + INJECT, ceiling("haiku"), "", True, "haiku"),
        (ceiling("opus") + INJECT, ceiling("haiku") + NO_INJECT, "", False, "opus"),
        (INJECT, ceiling("haiku") + NO_INJECT, "", False, ""),
        (ceiling("haiku"), NO_INJECT, ceiling("opus"), False, "opus"),
        (ceiling("haiku"), NO_INJECT, ceiling("opus") + INJECT, True, "haiku"),
        (ceiling("haiku") + INJECT, INJECT, ceiling("opus") + NO_INJECT, False, ""),
        ("llm: {ceiling: sonnet, agent_overrides: 3}\n" + INJECT, NO_INJECT, "", False, "sonnet"),
    ],
)
def test_which_ceiling_is_enforced(user, project, managed, inject, enforced):
    policy = policy_of(project, user=user, managed=managed)

    assert (policy["inject"], policy["enforced_ceiling"]) == (inject, enforced)


@pytest.mark.parametrize(
    ("managed", "project"),
    [
        (override("haiku"), override("{model: opus, effort: max}")),
        (override("haiku"), override("{modle: opus}")),
        (override("haiku"), "llm: ["),
        (profiles("all: {'*': haiku}"), "llm: {profile: hgih}"),
        (profiles("all: {Plan: haiku}"), override("opus")),
        (profiles("all: {'*': haiku}"), profiles("medium: {'Pla*': opus}")),
        ("llm: {profile: low, profiles: {low: {Plan: haiku}}}", "llm: {profile: high}"),
    ],
)
def test_nothing_overrides_a_managed_rule(managed, project):
    assert resolved(policy_of(project, managed=managed)) == "haiku"


def test_an_error_in_the_managed_file_puts_its_own_rules_in_doubt():
    policy = policy_of(managed="llm: {profile: hgih, ceiling: opus, profiles: {medium: {Plan: haiku}}}")

    assert resolve(policy, "Plan", lambda _agent: False).error == policy["error"] is not None
    assert policy["enforced_ceiling"] == "opus"


@pytest.mark.parametrize(
    ("columns", "agent", "by_profile"),
    [
        ("all: {'*': sonnet}", "Plan", ["sonnet", "sonnet"]),
        ("ALL: {'*': sonnet}, low: {'*': haiku}", "Plan", ["sonnet", "haiku"]),
        ("all: {'P*': sonnet}, low: {'*': haiku}", "Plan", ["sonnet", "sonnet"]),
        ("all: {Plan: {model: opus, effort: max}}, low: {Plan: sonnet}", "Plan", ["opus/max", "sonnet"]),
        ("all: {Plan: opus}, low: {Plan: {effort: low}}", "Plan", ["opus", "opus/low"]),
        ("all: {manager-git: opus}, low: {git: haiku}", "manager-git", ["opus", "haiku"]),
        ("all: {'*': haiku}", "manager-spec", ["opus/high", "opus/low"]),
    ],
)
def test_the_column_for_every_profile(columns, agent, by_profile):
    assert [resolved(policy_of(profiles(columns), profile=name), agent) for name in ("high", "low")] == by_profile


@pytest.mark.parametrize(("days_left", "model"), [(1, "fable"), (0, "fable"), (-1, "haiku/low")])
def test_a_rule_applies_through_its_last_day_and_then_gives_way(days_left, model):
    project = override(f"{{model: fable, effort: inherit, until: {TODAY + timedelta(days_left)}, reason: launch}}")

    policy = policy_of(project, user=override("{model: haiku, effort: low}"))

    assert (resolved(policy), policy["problems"]) == (model, [])
    assert ["Plan (launch) ended" in notice["message"] for notice in policy["expired"]] == [True] * (days_left < 0)


@pytest.mark.parametrize("day", ["tomorrow", "01/02/2027", "2027-13-01", "[]]"])
def test_a_rule_with_a_bad_date_does_not_apply_forever(day):
    policy = policy_of(override(f"{{model: fable, until: {day}}}"))

    assert (resolved(policy), len(policy["problems"])) == ("inherit", 1)


def test_a_rule_names_the_line_that_it_borrows_from():
    policy = policy_of(override("opus"), user=override("{model: haiku, effort: low}"))

    (rule,) = policy["rules"]["plan"]

    assert (rule["place"], rule["borrowed"]) == ("project.yaml:1", {"effort": f"{user_config()}:1"})


@pytest.mark.parametrize(
    ("limits", "expected"),
    [
        ("{run_usd: 5}", ("run_usd", "", 5)),
        ("{RUN_USD: ' $0.50 '}", ("run_usd", "", 0.5)),
        ("{day_usd: '1,000'}", ("day_usd", "", 1000)),
        ("{session_usd: 0.00001}", ("session_usd", "", 0.00001)),
        ("{session_agents: 0, run_usd: }", ("session_agents", "", 0)),
        ("{plan: {economy_at: 70%}}", ("economy_at", "", 70)),
        ("{agents: {'kit:*': {run_usd: 1}}}", ("run_usd", "kit:*", 1)),
    ],
)
def test_a_limit_as_people_write_it(limits, expected):
    policy = policy_of(f"limits: {limits}")

    assert [(limit["key"], limit["agent"], limit["value"]) for limit in policy["limits"]] == [expected]
    assert policy["problems"] == []


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ("run_usd: -5", "'-5' cannot be a limit"),
        ("run_usd: .nan", "cannot be a limit"),
        ("run_usd: .inf", "cannot be a limit"),
        ("run_usd: off", "or remove the limit"),
        ("run_usd: '1,5'", "cannot be a limit"),
        ("run_usd: '0,500'", "cannot be a limit"),
        ("run_usd: 5000원", "an amount in dollars"),
        ("run_uds: 5", "Did you mean 'run_usd'?"),
        ("session_agents: 1.5", "not a whole number"),
        ("plan: {ask_at: 0.9}", "from 1 to 100"),
        ("plan: {ask_at: 101}", "from 1 to 100"),
        ("plan: 70", "plan must contain"),
        ("agents: [Plan]", "agents must contain"),
        ("agents: {Plan: 1}", "Plan must contain"),
        ("agents: {Plan: {session_usd: 1}}", "session_usd"),
    ],
)
def test_a_bad_limit_is_named_and_spoils_only_itself(limit, message):
    policy = policy_of(f"limits:\n  {limit}\n  day_usd: 9\n")

    (problem,) = policy["problems"]
    assert (problem["place"], policy["error"]) == ("project.yaml:2", None)
    assert message in problem["message"]
    assert [limit["key"] for limit in policy["limits"]] == ["day_usd"]


@pytest.mark.parametrize(
    ("written", "agent", "expected"),
    [
        ("Manager_Git", "manager-git", True),
        ("managergit", "manager-git", True),
        ("reviewer", "kit:reviewer", False),
        ("kit:*", "Kit:reviewer", True),
        ("test-*", "Test_Runner", True),
        ("test-*", "tester", False),
        ("[ab]*", "a", False),
        ("*", "번역가", True),
    ],
)
def test_a_name_or_a_glob_matches(written, agent, expected):
    assert matches(written, agent) is expected


KEYS = st.sampled_from(
    [
        *("agent_model_guard", "inject", "profile", "profiles", "all", "medium", "agent_overrides", "ceiling"),
        *("Plan", "*", "model", "effort", "until", "reason", "agents", "plan", "run_usd", "ask_at", "<<"),
    ]
)
LEAVES = st.none() | st.booleans() | st.floats() | st.dates() | st.binary(max_size=2) | st.sampled_from(["opus", "x"])
TREES = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=1) | st.dictionaries(KEYS, inner, max_size=4))


@settings(max_examples=60, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.fixed_dictionaries({"llm": TREES, "workflow": TREES, "limits": TREES}))
def test_no_project_file_loses_the_users_ceiling(project):
    text = yaml.safe_dump(project).replace("'<<'", "<<")

    policy = policy_of(text, user=ceiling("sonnet") + INJECT)

    assert json.loads(json.dumps(policy, allow_nan=False))["enforced_ceiling"] == "sonnet"
