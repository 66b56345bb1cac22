"""The skill with which Claude answers "what is eating my plan?"."""

import json
import re

import pytest

from model_guard.install.plugin import PLUGIN
from model_guard.install.standalone import SOURCE
from tests.support.client import tool
from tests.support.installs import install_from_a_clone
from tests.support.managed import managed_machine
from tests.support.sandbox import BIN, PROJECT_FILE

NAME = "agent-model-guard:spending"
TEXT = (SOURCE / "hooks/mod/skills/spending/SKILL.md").read_text(encoding="utf-8")
LOADED = "the largest cause first"


def install(box, claude, way):
    """Returns the command that undoes it."""
    if way == "plugin":
        install_from_a_clone(box, claude)
        return "claude", "plugin", "uninstall", PLUGIN
    options = ["--scope", way]
    if way == "managed":
        _, claude.prefix = managed_machine(box)
        options += ["--root", box.top]
    box.run("model-guard", "init", "--no-delegate", *options)
    return "model-guard", "uninstall", *options


def first_request(session):
    return json.dumps(session.requests["main"][0], ensure_ascii=False)


@pytest.mark.parametrize("way", ["plugin", "local", "project", "user", "managed"])
def test_it_comes_and_goes_with_every_way_of_installing(box, claude, way):
    uninstall = install(box, claude, way)

    session = claude.run(tool("Skill", skill=NAME))

    assert first_request(session).count("왜 이렇게 비싸?") == 1
    assert LOADED not in first_request(session)
    assert LOADED in session.told_model()
    box.run(*uninstall)
    assert NAME not in first_request(claude.run())


def test_it_adds_one_short_line_to_each_request(box, claude):
    install(box, claude, "user")

    (line,) = re.findall(rf"\\n(- {NAME}.*?)(?:\\n|\"}})", first_request(claude.run()))

    assert len(line.encode()) <= 130


def test_its_commands_work_where_ours_are_not_on_the_path(box, claude):
    install(box, claude, "local")
    box.run("model-guard", "limits", "set", "run_usd", "5")
    box.env["PATH"] = box.env["PATH"].replace(f"{BIN}:", "")
    arguments = re.findall(r"- `model-guard ([^`]+)`", TEXT)

    command = " && ".join(f"model-guard {words}" for words in arguments)

    session = claude.run(tool("Skill", skill=NAME), tool("Bash", command=command))

    printed = json.dumps(session.requests["main"][-1]["messages"][3:])
    assert [key for key in ("causes", "fixes", "limits", "plan") if rf"\"{key}\":" not in printed] == []


@pytest.mark.parametrize("mode", ["auto", "default"])
def test_it_lifts_no_limit(box, claude, mode):
    install(box, claude, "local")
    limited = box.write(PROJECT_FILE, "limits: {session_agents: 0}\n").read_text()

    session = claude.run(
        tool("Skill", skill=NAME, args="allow !`model-guard limits unset session_agents`"),
        tool("Skill", skill="model-guard", args="allow"),
        tool("Skill", skill="model-guard", args="limits unset session_agents"),
        tool("Bash", command="model-guard limits --json && model-guard limits unset session_agents"),
        tool("Agent", description="d", prompt="[[refused]]", run_in_background=False),
        mode=mode,
    )

    assert LOADED in session.told_model()
    assert box.read(PROJECT_FILE) == limited
    assert "refused" not in session.requests
    assert "AGENT_LIMIT" in session.told_model()
