import pytest

from claude_code.events import takes_rewrite
from claude_code.permissions import rule_forbids


def test_only_modes_that_are_known_to_take_a_rewrite_get_one():
    modes = ("default", "acceptEdits", "dontAsk", "bypassPermissions", "auto", "plan", "future")

    assert [mode for mode in modes if not takes_rewrite(mode)] == ["auto", "plan", "future"]


@pytest.mark.parametrize(
    ("permissions", "forbidden"),
    [
        ({"deny": ["Agent(model:sonnet)"]}, ["sonnet"]),
        ({"ask": ["Task( model : Sonnet )"]}, ["sonnet"]),
        ({"deny": ["Agent(model:claude-sonnet-*)", "Agent(effort:low)"]}, ["sonnet", "low"]),
        ({"deny": ["Agent(model:*)"]}, ["sonnet", "opus"]),
        ({"deny": ["Agent(Explore)", "Bash(model:sonnet)", 3], "allow": ["Agent(model:opus)"]}, []),
        ({"deny": "Agent(model:sonnet)"}, []),
        ([], []),
    ],
)
def test_which_rules_forbid_a_model_or_an_effort(permissions, forbidden):
    choices = [("model", "sonnet"), ("model", "opus"), ("effort", "low")]

    assert [value for key, value in choices if rule_forbids(key, value, {"permissions": permissions})] == forbidden
