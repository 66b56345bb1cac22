"""Tables of what an agent is given, replayed to the server. tests/client/ shows that a row of each reaches the API."""

import pytest

from tests.support.matrix import MATRIX
from tests.support.replay import Replay
from tests.support.sandbox import PROJECT_FILE
from tests.unit.machine import bare_machine, write

INJECT = {"workflow": {"agent_model_guard": {"inject": True}}}
FABLE = "claude-fable-5-2"
VALID = """\
workflow:
  agent_model_guard:
    inject: true
llm:
  agent_overrides:
    Plan: {model: haiku, effort: low}
limits:
  session_agents: 2
"""


@pytest.fixture
def mod(tmp_path, monkeypatch):
    return Replay(bare_machine(tmp_path, monkeypatch))


def configure(mod, config):
    write(mod.home / ".claude/model-guard.yaml", config)


def served(mod, agent_id, agent, **call):
    """Return the "model/effort" of an agent's first request, under a parent on Fable at medium effort."""
    model = mod.spawn(agent_id, agent, parent_model=FABLE, **call)["changes"].get("model", "fable")
    changes = mod.step(agent_id, model=f"claude-{model}-5-6").get("changes", {})
    return f"{changes.get('model', model)}/{changes.get('effort', 'medium')}"


@pytest.mark.parametrize("profile", MATRIX)
def test_every_cell_gives_its_model_and_effort(mod, profile):
    configure(mod, {"llm": {"profile": profile}, **INJECT})
    for agent in MATRIX[profile].keys() - {"Explore"}:
        write(mod.project / f".claude/agents/{agent}.md", f"---\nname: {agent}\ndescription: d\nmodel: inherit\n---\n")

    assert {agent: served(mod, agent, agent) for agent in MATRIX[profile]} == MATRIX[profile]


@pytest.mark.parametrize(
    "project",
    ["workflow: {agent_model_guard: {inject: false}}", "llm: {profile: hgih}", 'llm: {profiles: {all: {"*": x}}}', "{"],
)
def test_a_projects_file_cannot_lift_the_users_ceiling(mod, project):
    configure(mod, {"llm": {"ceiling": "sonnet"}, **INJECT})
    write(mod.project / PROJECT_FILE, project)

    assert (
        served(mod, "inheriting", "Plan") == served(mod, "declared", "Plan", declared_model="opus") == "sonnet/medium"
    )


@pytest.mark.parametrize("typo", [("\nlimits", "\n limits"), ("\n  session", "\nsession")], ids=["in", "out"])
@pytest.mark.parametrize("moment", ["mid-run", "before"])
def test_after_a_wrong_indent_the_last_valid_policy_applies_and_the_user_is_told(mod, typo, moment):
    configure(mod, VALID)
    if moment == "before":
        mod.spawn("earlier", "Plan")
        configure(mod, VALID.replace(*typo))
        mod = Replay(mod.home)
        mod.session_id = "s2"
    mod.spawn("first", "Plan")
    configure(mod, VALID.replace(*typo))

    assert served(mod, "second", "Plan") == "haiku/low"
    assert "AGENT_LIMIT" in mod.spawn("third", "Plan")["denial"]
    assert any("model-guard.yaml" in line and "rules and limits" in line for line in mod.told)
