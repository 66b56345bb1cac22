"""A policy under another profile, or with a file on trial."""

import pytest

from claude_code.project import Project
from common.errors import UserError
from resolver.policy import load_policy


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "model-guard.yaml").write_text("llm: {profile: high, ceiling: opus}")
    (tmp_path / ".git").mkdir()
    return Project(str(tmp_path))


def test_a_trial_leaves_the_policy_in_force_as_it_was(project, tmp_path):
    trial = tmp_path / "trial.yaml"
    trial.write_text("llm: {profile: medium, ceiling: fable}")

    trials = [load_policy(project, profile="low"), load_policy(project, trial_file=str(trial)), load_policy(project)]

    assert [policy["profile"] for policy in trials] == ["low", "medium", "high"]
    assert {policy["ceiling"] for policy in trials} == {"opus"}


@pytest.mark.parametrize(
    ("text", "message"),
    [(None, "trial.yaml does not exist"), ("llm: [", "not valid YAML"), ("\nlimits: {run_usd: -1}", "trial.yaml:2: ")],
)
def test_a_missing_or_faulty_trial_file_is_an_error(project, tmp_path, text, message):
    if text:
        (tmp_path / "trial.yaml").write_text(text)

    with pytest.raises(UserError, match=message):
        load_policy(project, trial_file=str(tmp_path / "trial.yaml"))
