"""A roll-out of files is discarded where managed settings also come from a server or a profile."""

import json
import plistlib

import pytest

from claude_code import policy_sources
from claude_code.project import Project
from model_guard.doctor.client import check_overrules
from model_guard.install.managed import enabling_settings
from resolver.config.merge import build_policy
from tests.unit.machine import bare_machine, write

SOME_POLICY = {"permissions": {"deny": ["WebFetch"]}}


@pytest.fixture
def top(tmp_path, monkeypatch):
    bare_machine(tmp_path, monkeypatch)
    monkeypatch.setattr(policy_sources, "_PROFILES", str(tmp_path / "profiles"))
    write(tmp_path / "managed/managed-settings.d/50-agent-model-guard.json", enabling_settings())
    return tmp_path


def failures(top):
    findings = check_overrules(Project(str(top / "work/repo")), build_policy({}))
    return [finding for finding in findings if finding.level == "fail"]


@pytest.mark.parametrize(
    ("path", "content", "place"),
    [
        (".claude/remote-settings.json", SOME_POLICY, "admin console"),
        ("profiles/com.anthropic.claudecode.plist", plistlib.dumps(SOME_POLICY).decode(), "configuration profile"),
    ],
    ids=["server", "profile"],
)
def test_doctor_says_what_to_paste_where(top, path, content, place):
    write(top / path, content)

    (failure,) = failures(top)

    assert place in failure.text
    assert json.loads(failure.fix.partition("there: ")[2]) == enabling_settings()


@pytest.mark.parametrize(
    "saved",
    [{}, {"managedSourcesBehavior": "merge"}, {"enabledPlugins": {"agent-model-guard@agent-model-guard": True}}],
)
def test_a_source_that_leaves_the_plugin_on_is_no_finding(top, saved):
    write(top / ".claude/remote-settings.json", saved)
    write(top / "profiles/com.anthropic.claudecode.plist", "<plist><dict>")

    assert failures(top) == []


def test_behind_a_gateway_what_a_server_once_sent_is_no_finding(top, monkeypatch):
    write(top / ".claude/remote-settings.json", SOME_POLICY)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:1")

    assert failures(top) == []
