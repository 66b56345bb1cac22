import sys

import pytest

from claude_code.agents import Agents
from claude_code.definitions import skill_efforts
from claude_code.project import Project
from tests.unit.machine import bare_machine, write

ARN = "arn:aws:bedrock:us-east-1:1:application-inference-profile/abc"


@pytest.fixture
def top(tmp_path, monkeypatch):
    return bare_machine(tmp_path, monkeypatch)


def define(folder, name, model="haiku"):
    return write(folder / f"{name}.md", f"---\nname: {name}\ndescription: d\nmodel: {model}\n---\n")


def agents(top):
    return Agents(Project(str(top / "work/repo")))


def pin(top, name):
    """What a new hook process finds: the model that the agent pins, or None if there is no such agent."""
    agent = agents(top).find(name)
    return agent and agent.model


@pytest.mark.parametrize(
    ("lines", "model"),
    [
        ("model: haiku # cheap", "haiku"),
        ("model:\n  haiku", "haiku"),
        ("model: >-\n  haiku", "haiku"),
        ("\"model\" : 'haiku'", "haiku"),
        ("color: red\rmodel: haiku\r", "haiku"),
        ("model: sonnet\nmodel: haiku", "haiku"),
        ('color: Use it. Example: user: "안녕" [\nmodel:\n  haiku', "haiku"),
        ("tools:\n\t- Read\nmodel: haiku", "haiku"),
        ('color: "Tidy" up\nmodel: haiku', None),
        ("model: Inherit", ""),
        ("model: ~", ""),
        ("model: [haiku]", ""),
        ("Model: haiku", ""),
        ("metadata:\n  model: haiku", ""),
        ("color: a --- b\nmodel: haiku", ""),
        ("color: red\nfree text\n\nmodel: haiku", None),
        ("model:haiku", None),
    ],
)
@pytest.mark.parametrize(("mark", "line_end"), [("", "\n"), ("\ufeff", "\r\n")], ids=["unix", "windows"])
def test_frontmatter(top, lines, model, mark, line_end):
    text = f"{mark}---\nname: a\ndescription: d\n{lines}\n---\nDo it.\n"
    write(top / "work/repo/.claude/agents/a.md", text.replace("\n", line_end))

    assert pin(top, "a") == model


@pytest.mark.parametrize("description", ['"Tidy up": such requests go here', "'Tidy' up: things", '"Tidy up: all'])
@pytest.mark.parametrize(("line_end", "model"), [("\n", "haiku"), ("\r\n", None)])
def test_a_description_that_opens_with_a_quote_is_repaired_where_the_client_does(top, description, line_end, model):
    text = f"---\nname: a\ndescription: {description}\nmodel: 'haiku' # cheap\n---\n"
    write(top / "work/repo/.claude/agents/a.md", text.replace("\n", line_end))

    assert pin(top, "a") == model


def test_a_file_of_empty_lines_is_no_agent(top):
    write(top / ".claude/agents/a.md", "---" + "\n" * 200_000)

    assert pin(top, "a") is None


def test_the_index_follows_the_files(top):
    folder = top / "work/repo/.claude/agents"
    assert (pin(top, "Plan"), pin(top, "a")) == ("", None)

    define(folder, "Plan")
    assert pin(top, "plan") == "haiku"
    path = define(folder / "deep", "a")
    assert pin(top, "a") == "haiku"
    define(path.parent, "a", "opus")
    assert pin(top, "a") == "opus"
    write(path, path.read_text().replace("name: a", "name: renamed"))
    assert pin(top, "renamed") == "opus"
    write(folder / "Explore.md", "a draft")
    assert pin(top, "Explore") == ""
    define(folder, "Explore")
    assert pin(top, "Explore") == "haiku"
    path.unlink()
    assert pin(top, "renamed") is None


def test_an_index_that_is_current_or_damaged_gives_the_same_answer(top, monkeypatch):
    define(top / ".claude/agents", "a")
    agents(top).all()
    for entry in (top / "agent-model-guard").iterdir():
        entry.write_bytes(entry.read_bytes()[:-9])
    assert pin(top, "a") == "haiku"

    monkeypatch.setitem(sys.modules, "claude_code.definitions", None)  # no file can be read now
    assert pin(top, "a") == "haiku"


def test_the_managed_folder_beats_the_project_which_beats_the_user(top):
    for folder, model in ((top, "opus"), (top / "work/repo", "sonnet"), (top / "managed", "haiku")):
        define(folder / ".claude/agents", "a", model)
        assert pin(top, "a") == model

    define(top / ".claude/agents", "b")
    write(top / "managed/managed-settings.d/lock.json", {"strictPluginOnlyCustomization": ["agents"]})
    assert (pin(top, "a"), pin(top, "b")) == ("haiku", None)


def test_folders_above_count_only_outside_a_repository(top):
    define(top / "work/.claude/agents", "a")
    assert pin(top, "a") is None

    (top / "work/repo/.git").rmdir()
    assert pin(top, "a") == "haiku"


def test_an_installed_plugin_counts_while_it_is_enabled(top, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_PLUGIN_CACHE_DIR", str(top / "plugins"))
    write(top / "plugins/installed_plugins.json", {"plugins": {"kit@m": [{"installPath": str(top / "kit")}, 7]}})
    define(top / "kit/agents", "a")
    define(top / "kit/more", "b")
    write(top / ".claude/settings.json", {"enabledPlugins": {"kit@m": True, "gone@m": True}})
    assert (pin(top, "kit:a"), pin(top, "kit:b"), pin(top, "a")) == ("haiku", None, None)

    write(top / "kit/.claude-plugin/plugin.json", {"name": "tools", "agents": ["./more/b.md", "..", "\0", 7]})
    assert (pin(top, "kit:a"), pin(top, "tools:a"), pin(top, "tools:b")) == (None, None, "haiku")
    assert [agent.name for agent in agents(top).all() if agent.path] == ["tools:b"]

    write(top / "work/repo/.claude/settings.local.json", {"enabledPlugins": {"kit@m": False}})
    assert pin(top, "tools:b") is None


@pytest.mark.parametrize(
    ("pinned", "parent", "family"),
    [
        ("best", "haiku", "opus"),
        ("opusplan", "fable", "sonnet"),
        ("inherit", ARN, "opus"),
        (ARN, "haiku", "opus"),
        ("inherit", "house-model", ""),
    ],
)
def test_the_family_that_an_agent_gets_unaided(top, monkeypatch, pinned, parent, family):
    monkeypatch.setenv("ANTHROPIC_DEFAULT_OPUS_MODEL", ARN)
    define(top / ".claude/agents", "a", pinned)

    assert agents(top).unaided_model("a", parent) == family


def test_the_efforts_that_forking_skills_set(top):
    for path, fields in {
        ".claude/skills/a/SKILL.md": "context: fork\nagent: explore\neffort:\n  High",
        "managed/.claude/skills/b/SKILL.md": "context: fork\nagent: Explore\neffort: low",
        "work/repo/.claude/commands/c.md": "context: fork\nagent: Explore\neffort: max",
        ".claude/skills/a/notes.md": "context: fork\nagent: Explore\neffort: xhigh",
        ".claude/skills/d/SKILL.md": "agent: Explore\neffort: xhigh",
        ".claude/skills/e/SKILL.md": "context: fork\neffort: medium",
    }.items():
        write(top / path, f"---\n{fields}\n---\n")
    project = Project(str(top / "work/repo"))

    assert skill_efforts(project, "Explore") == {"high", "low", "max"}
    assert skill_efforts(project, "general-purpose") == {"medium"}


def test_an_agent_inherits_the_family_behind_a_deployments_name(top):
    write(top / ".claude/settings.json", {"modelOverrides": {"claude-opus-5-6": "team-large"}})

    assert agents(top).unaided_model("Plan", "team-large") == "opus"
