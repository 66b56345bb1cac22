import pytest

from claude_code.names import alias_family, effort_on, family, is_foreign_session, overridden_model, plain_name


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("kit:코드-리뷰어", "kit:코드-리뷰어"),
        (" two\r\n lines\t", "two lines"),
        ("\x1b[2Jred\x07", "?[2Jred?"),
        ("left\u202eright\ud800", "left?right?"),
        ("a" * 100, "a" * 100),
        ("a" * 20_000, "a" * 99 + "…"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_name_becomes_plain_short_text(name, shown):
    assert plain_name(name) == shown


OVERRIDES = {"claude-opus-5-6": "team-large", "claude-opus-4-8": "shared", "claude-sonnet-5-6": "shared", "x": 7}


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("team-large", "opus"),
        ("Team-Large[1m]", "opus"),
        ("shared", "sonnet"),
        ("claude-mythos-5", "fable"),
        ("us.anthropic.claude-mythos-preview", "fable"),
        ("claude-haiku-5-5", "haiku"),
        ("glm-5.3", ""),
        ("7", ""),
    ],
)
def test_the_family_behind_a_name(model, expected):
    assert family(overridden_model(model, {"modelOverrides": OVERRIDES})) == expected


@pytest.mark.parametrize(
    ("model", "environment", "is_foreign"),
    [
        ("kimi-k3", {"CLAUDE_CODE_SUBAGENT_MODEL": "kimi-k3"}, True),
        ("kimi-k3", {}, True),
        ("kimi-k3", {"CLAUDE_CODE_SUBAGENT_MODEL": "sonnet"}, False),
        ("glm-5.3", {"ANTHROPIC_DEFAULT_SONNET_MODEL": "glm-air"}, False),
        ("claude-opus-5-6", {"CLAUDE_CODE_SUBAGENT_MODEL": "kimi-k3"}, False),
        ("", {}, False),
    ],
)
def test_a_session_with_no_sign_of_claude(model, environment, is_foreign):
    assert is_foreign_session(model, environment) is is_foreign


@pytest.mark.parametrize(
    ("model", "xhigh", "highest"),
    [
        ("us.anthropic.claude-sonnet-4-6[1m]", "high", "max"),
        ("anthropic/claude-opus-4.6", "high", "max"),
        ("claude-opus-4-5-20251101", "high", "high"),
        ("claude-opus-4-7", "xhigh", "max"),
        ("glm-5.3", "xhigh", "max"),
    ],
)
def test_an_effort_that_a_model_lacks(model, xhigh, highest):
    assert [effort_on(model, effort) for effort in ("low", "xhigh", "max")] == ["low", xhigh, highest]


@pytest.mark.parametrize(
    ("target", "overrides", "expected"),
    [
        ("", {}, "sonnet"),
        ("claude-opus-5-6", {}, "opus"),
        ("glm-5.3", {}, "sonnet"),
        ("team-large", {"claude-opus-5-6": "team-large"}, "opus"),
        ("", {"claude-sonnet-5-6": "us.anthropic.claude-opus-5-6"}, "opus"),
        ("", {"claude-sonnet-5-6": "team-medium", "claude-opus-5-6": "team-large"}, "sonnet"),
        ("claude-haiku-5-5", {"claude-haiku-5-5": "claude-fable-5-2"}, "fable"),
    ],
)
def test_the_family_that_an_alias_runs_on(target, overrides, expected):
    environment = {"ANTHROPIC_DEFAULT_SONNET_MODEL": target}

    assert alias_family("sonnet", environment, {"modelOverrides": overrides}) == expected
