import pytest

from claude_code.model_lists import forbids, stepped_down
from claude_code.names import MODELS

REMAPS = {
    "ANTHROPIC_DEFAULT_HAIKU_MODEL": "glm-air",
    "ANTHROPIC_DEFAULT_SONNET_MODEL": "glm-5.3",
    "ANTHROPIC_DEFAULT_FABLE_MODEL": "claude-opus-4-8",
}
BEDROCK_HAIKU = "us.anthropic.claude-haiku-5-5-v1:0"


@pytest.mark.parametrize(
    ("available", "denied", "environment", "forbidden"),
    [
        (None, None, {}, ""),
        ("opus", "opus", {}, ""),
        (["claude"], [], {}, ""),
        (["opus", "sonnet-5", "claude-haiku-4-5", "claude-fable-5-2[1m]"], None, {}, ""),
        (["opus", "sonnet", "claude-sonnet-4-6", "HAIKU ", "best", 7], None, {}, "fable"),
        ([], None, {}, "haiku sonnet opus fable"),
        (["opusplan", "claude-3-5-haiku-20241022", "fable[1m]"], None, {}, "haiku"),
        (["opus", "route/claude-sonnet-5-6", BEDROCK_HAIKU, "claude-fable"], None, {}, "haiku sonnet"),
        (["opus", BEDROCK_HAIKU], None, {"CLAUDE_CODE_USE_BEDROCK": "1"}, "sonnet fable"),
        (None, ["sonnet", "claude-haiku-5-5", "claude-fable-5"], {}, "sonnet fable"),
        (None, ["sonnet-5", "claude-haiku-4-5", "Haiku[1m]", "best"], {}, "haiku"),
        (None, ["claude-sonnet-5", "claude-sonnet-4"], {}, "sonnet"),
        (["opus", "claude-sonnet-5-6", "claude-haiku-5-5"], ["sonnet-5", BEDROCK_HAIKU], {}, "haiku sonnet fable"),
        (["opus", "sonnet", "glm-air"], None, REMAPS, ""),
        (["opus"], None, REMAPS, "haiku sonnet"),
        (None, ["sonnet", "glm-air", "fable"], REMAPS, ""),
    ],
)
def test_the_aliases_that_the_lists_forbid(available, denied, environment, forbidden):
    settings = {"availableModels": available, "deniedModels": denied}

    assert [alias for alias in MODELS if forbids(alias, settings, environment)] == forbidden.split()


@pytest.mark.parametrize(
    ("available", "denied", "expected"),
    [
        (None, None, ""),
        (["opus", "sonnet"], None, ""),
        (["opus"], None, ""),
        (["opus", "claude-sonnet-4-6"], None, "claude-sonnet-4-6"),
        (["sonnet", "claude-sonnet-4-5-20250929"], None, "claude-sonnet-4-5"),
        (["claude-sonnet-4", "claude-sonnet-4-5"], None, "claude-sonnet-4-6"),
        (None, ["claude-sonnet-5-6"], "claude-sonnet-5-5"),
        (None, ["sonnet-5"], "claude-sonnet-4-6"),
    ],
)
def test_the_model_that_the_lists_make_of_an_alias(available, denied, expected):
    releases = [f"claude-sonnet-{version}" for version in ("4", "4-5", "4-6", "5", "5-5", "5-6")]

    assert stepped_down("sonnet", releases, {"availableModels": available, "deniedModels": denied}, {}) == expected
