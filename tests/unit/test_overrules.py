import pytest

from claude_code.overrules import find_overrules
from claude_code.project import Project
from claude_code.settings import ClientSettings
from tests.unit.machine import bare_machine, write

FILES = {
    "user": ".claude/settings.json",
    "project": "work/repo/.claude/settings.json",
    "local": "work/repo/.claude/settings.local.json",
    "managed": "managed/managed-settings.json",
    "drop_in": "managed/managed-settings.d/10-a.json",
    "later_drop_in": "managed/managed-settings.d/20-b.json",
    "hidden": "managed/managed-settings.d/.30-c.json",
}
ON_SONNET = {"modelSettings": {"claude-sonnet-5-6": {"maxEffortLevel": "max"}}}


@pytest.fixture
def top(tmp_path, monkeypatch):
    return bare_machine(tmp_path, monkeypatch)


def settings_of(top, files):
    for scope, content in files.items():
        write(top / FILES[scope], content)
    return ClientSettings(Project(str(top / "work/repo")))


def available(*models):
    return {"availableModels": models}


def denying(rule):
    return {"permissions": {"deny": [rule]}}


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"user": available("sonnet-5")}, ""),
        ({"user": available("sonnet"), "project": available("opus")}, ""),
        (
            {"user": available("sonnet"), "managed": available("opus")},
            "managed-settings.json does not allow haiku, sonnet",
        ),
        ({"managed": available("opus"), "drop_in": available("sonnet")}, ""),
        ({"user": {"deniedModels": ["sonnet"]}}, ""),
        ({"drop_in": {"deniedModels": ["sonnet"]}}, "10-a.json does not allow sonnet"),
        ({"user": {"maxEffortLevel": "high"}}, ""),
        ({"user": {"maxEffortLevel": "low"}, "local": {"maxEffortLevel": "max"}}, "to low effort"),
        ({"user": {"maxEffortLevel": "low", **ON_SONNET}}, ""),
        ({"user": {"maxEffortLevel": "low"}, "project": ON_SONNET}, "to low effort"),
        ({"user": {"maxEffortLevel": [], "modelSettings": {"sonnet": {"maxEffortLevel": {}}, "opus": 7}}}, ""),
        ({"user": {"lockedEffortLevel": "low"}, "hidden": {"lockedEffortLevel": "low"}}, ""),
        ({"drop_in": {"lockedEffortLevel": "high"}, "later_drop_in": {"lockedEffortLevel": "low"}}, "at low effort"),
        ({"user": denying("Agent(effort:max)")}, ""),
        ({"user": denying("Agent(effort:high)")}, "leaves an agent's effort alone"),
        ({"user": denying("Agent(model:son*)")}, "leaves an agent's model alone"),
        ({"local": {"env": {"CLAUDE_CODE_SUBAGENT_EFFORT": "max"}}}, "is the default for an agent"),
        ({"local": {"env": {"CLAUDE_CODE_WORKFLOW_SUBAGENT_MODEL": "opus"}}}, "overrides the model that a workflow's"),
        (
            {"user": {"env": {"CLAUDE_CODE_EFFORT_LEVEL": "max"}}, "local": {"env": {"CLAUDE_CODE_EFFORT_LEVEL": ""}}},
            "",
        ),
    ],
)
def test_what_overrules_sonnet_at_high_effort(top, files, words):
    overrules = find_overrules(settings_of(top, files))

    findings = [overrule.finding for overrule in overrules if overrule.touches("sonnet", "high")]
    assert len(findings) == bool(words)
    assert words in "".join(findings)


@pytest.mark.parametrize(
    ("switches", "decided_in"),
    [
        ({"user": True}, "user"),
        ({"user": True, "local": False}, None),
        ({"local": False, "drop_in": True}, "drop_in"),
        ({"managed": True, "drop_in": False}, None),
    ],
)
def test_the_last_word_on_a_switch(top, switches, decided_in):
    settings = settings_of(top, {scope: {"disableAllHooks": is_on} for scope, is_on in switches.items()})

    assert settings.switched_on_in("disableAllHooks") == (str(top / FILES[decided_in]) if decided_in else "")


def test_lists_are_joined_and_objects_are_merged(top):
    files = {"user": {"permissions": {"deny": ["a", "b"], "defaultMode": "plan"}}, "local": denying("c")}

    assert settings_of(top, files).merged() == {"permissions": {"deny": ["a", "b", "c"], "defaultMode": "plan"}}


def test_a_session_in_a_subfolder_has_that_folders_settings(top):
    write(top / "work/repo/package/.claude/settings.json", available("opus"))

    assert ClientSettings(Project(str(top / "work/repo/package"))).merged() == {"availableModels": ["opus"]}
