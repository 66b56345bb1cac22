"""A key at the wrong depth is named, and another tool's key is left alone."""

import pytest
import yaml

from resolver.config.merge import build_policy

WHOLE = """\
llm:
  profile: low
  profiles:
    low:
      general-purpose:
        model: sonnet
        effort: low
      "*": sonnet
    all:
      claude: opus
  ceiling: opus
  agent_overrides:
    Plan:
      model: haiku
      until: 2999-01-01
    Explore: haiku
workflow:
  agent_model_guard:
    advise: false
    inject: true
    enabled: true
limits:
  run_usd: 5
  agents:
    Explore:
      run_usd: 1
  day_usd: 9
  plan:
    economy_at: 70
    ask_at: 90
"""
LINES = WHOLE.splitlines(keepends=True)


def policy_of(text):
    return build_policy({"llm.yaml": text.encode()})


def indent_of(line):
    return len(line) - len(line.lstrip())


def shifted(number, columns):
    """WHOLE with one entry, and all that is under it, moved sideways."""
    depth = indent_of(LINES[number])
    end = next((later for later in range(number + 1, len(LINES)) if indent_of(LINES[later]) <= depth), len(LINES))
    block = [" " * (indent_of(line) + columns) + line.lstrip() for line in LINES[number:end]]
    return "".join(LINES[:number] + block + LINES[end:])


TYPOS = [
    pytest.param(shifted(number, columns), id=f"{line.strip()} {columns:+}")
    for number, line in enumerate(LINES)
    for columns in range(-indent_of(line), 6, 2)
    if columns and number
]


@pytest.mark.parametrize("text", TYPOS)
def test_no_typo_of_an_indent_passes_in_silence(text):
    assert policy_of(text)["problems"] or yaml.safe_load(text) == yaml.safe_load(WHOLE)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("workflow:\n  agent_model_guard:\n  inject: true", "Indent it under `workflow.agent_model_guard:`."),
        ("limits:\n  economy_at: 70", "Indent it under `limits.plan:`."),
        ("llm:\n  limits: {run_usd: 5}", "Move it to the top level, with no indent."),
        ("workflow:\n  ceiling: opus", "Move it under `llm:`."),
        ("llm:\n  agent_overrides:\n  Plan: haiku", "Indent it under `llm.agent_overrides:` or a profile."),
    ],
)
def test_one_message_says_where_the_key_belongs(text, message):
    (problem,) = policy_of(text)["problems"]

    assert problem["place"] == f"llm.yaml:{len(text.splitlines())}"
    assert problem["message"].endswith(f"has no effect here. {message}")


@pytest.mark.parametrize(
    "text",
    [
        WHOLE,
        "workflow: {enabled: true, auto_clear: {enabled: true}, token_budget: {plan: 3}, team: {limits: 2}}",
        "llm: {agent_overrides: {}, default_model: opus, glm: {models: {high: x}}, harness: {low: {a: {model: opus}}}}",
        "llm: {agent_overrides: {delegate: opus, workflow: {effort: low}}}\nlimits: {agents: {plan: {run_usd: 1}}}",
        "shared: &switches {inject: true}\nworkflow: {agent_model_guard: {<<: *switches}}",
        "workflow: {agent_model_guard: {}}\ndelegate: {enabled: false}",
    ],
)
def test_keys_of_others_and_agents_of_any_name_are_no_problem(text):
    assert policy_of(text)["problems"] == []
