"""The JSON Schema agrees with what `check` accepts, and the committed copy is current."""

import json
import re
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator

from model_guard.config_schema import config_schema
from resolver.config.merge import build_policy

ROOT = Path(__file__).parents[2]
SCHEMA = config_schema()


def editor_errors(text):
    """An editor reads a date as text."""
    document = json.loads(json.dumps(yaml.safe_load(text), default=str))
    return [error.message for error in Draft202012Validator(SCHEMA).iter_errors(document)]


def test_the_committed_copy_is_current():
    Draft202012Validator.check_schema(SCHEMA)
    committed = json.loads((ROOT / "model-guard.schema.json").read_bytes())

    assert committed == SCHEMA, "Run: model-guard schema > model-guard.schema.json"


def test_an_editor_checks_the_delegate_section():
    assert editor_errors("delegate: {providers: {local: {protocol: chat, free: true}}}") == []
    assert editor_errors("delegate: {langauge: en}")
    assert editor_errors("delegate: {monthly_limit_krw: -1}")


def test_an_editor_accepts_every_example_in_the_manual():
    manual = "".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/**/*.md"))
    examples = re.findall(r"^```yaml\n(.*?)^```", manual, re.DOTALL | re.MULTILINE)

    assert examples
    assert [error for example in examples for error in editor_errors(example)] == []


@pytest.mark.parametrize(
    ("text", "is_valid"),
    [
        ("llm: {profile: '', performance_tier: max, glm: {models: {}}, agent_overrides: }", True),
        ("llm: {profiles: {all: {'*': 'opus[1m]', Plan: {model: claude-sonnet-4-5, until: 2999-01-01}}}}", True),
        ("limits: {run_usd: $5, plan: {ask_at: 90%}, agents: {Explore: {run_usd: 0.5}}}", True),
        ("workflow: {execution_mode: auto, agent_model_guard: {status_line: false}}\nother: 1", True),
        ("llm: {profile: hgih}", False),
        ("llm: {ceiling: inherit}", False),
        ("llm: {profiles: {meduim: {Plan: opus}}}", False),
        ("llm: {agent_overrides: {Plan: {modle: opus}}}", False),
        ("workflow: {agent_model_guard: {block: true}}", False),
        ("limits: {run_usd: -1}", False),
        ("limits: {plan: {ask_at: 101}}", False),
        ("limits: {agents: {Plan: {day_usd: 1}}}", False),
    ],
)
def test_an_editor_and_check_agree(text, is_valid):
    problems = build_policy({"llm.yaml": text.encode()})["problems"]

    assert (not editor_errors(text), not problems) == (is_valid, is_valid)
