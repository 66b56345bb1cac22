"""A policy under another profile, or with a file that is not in effect."""

import pytest

from claude_code.project import Project
from common.errors import UserError
from resolver.policy import load_policy
from resolver.what_if import what_if_policy


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "model-guard.yaml").write_text("llm: {profile: high, ceiling: opus}")
    (tmp_path / ".git").mkdir()
    return Project(str(tmp_path))


def test_a_what_if_leaves_the_policy_in_force_as_it_was(project, tmp_path):
    draft = tmp_path / "draft.yaml"
    draft.write_text("llm: {profile: medium, ceiling: fable}")

    policies = [what_if_policy(project, "low"), what_if_policy(project, file=str(draft)), load_policy(project)]

    assert [policy["profile"] for policy in policies] == ["low", "medium", "high"]
    assert {policy["ceiling"] for policy in policies} == {"opus"}


@pytest.mark.parametrize(
    ("text", "message"),
    [(None, "draft.yaml does not exist"), ("llm: [", "not valid YAML"), ("\nlimits: {run_usd: -1}", "draft.yaml:2: ")],
)
def test_a_missing_or_invalid_file_is_an_error(project, tmp_path, text, message):
    if text:
        (tmp_path / "draft.yaml").write_text(text)

    with pytest.raises(UserError, match=message):
        what_if_policy(project, file=str(tmp_path / "draft.yaml"))
