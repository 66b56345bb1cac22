"""`audit forget` takes one project's history and no other's, from everywhere that we keep it."""

import os
import shutil
import subprocess

import pytest

from audit.journal import open_journal, state_folder
from claude_code.project import Project
from common.cache import cache_folder
from common.state_files import file_name
from delegate.session import leave_objections, record_question
from hooks.fail_open import spare_error_log
from resolver.config.locations import copy_path
from resolver.policy import load_policy
from tests.support.histories import temporary_home
from tests.support.records import Transcripts, spawn_row, write_sample_logs

home = pytest.fixture(temporary_home, name="home")

GIT, POLICY = shutil.which("git"), ".claude/model-guard.yaml"
pytestmark = pytest.mark.skipif(not GIT, reason="needs git")


@pytest.fixture(autouse=True)
def _git_on_the_path(home):
    os.environ["PATH"] = os.path.dirname(GIT)


def from_template(folder, remote=""):
    """Make a repository whose first commit is always the same."""
    env = {
        f"GIT_{who}_{what}": value
        for who in ("AUTHOR", "COMMITTER")
        for what, value in (("NAME", "a"), ("EMAIL", "a@example.com"), ("DATE", "2026-01-01T00:00:00Z"))
    }
    folder.mkdir(exist_ok=True)
    for words in ("init -q", "commit -q --allow-empty -m template", *[f"remote add origin {remote}"] * bool(remote)):
        subprocess.run([GIT, *words.split()], cwd=folder, env=os.environ | env, check=True)


def work(home, session):
    t = Transcripts(home, session)
    t.write_main(t.reply(f"m-{session}"))
    home.scan(use_store=True)


def sessions(home, **options):
    return sorted(home.scan("session", use_store=True, **options).rows["session"])


@pytest.mark.parametrize("remotes", [("", ""), ("git@example.com:a/one", "git@example.com:a/two")])
def test_another_repository_in_a_renamed_projects_old_folder_forgets_only_its_own(home, remotes):
    from_template(home.project, remotes[0])
    work(home, "first")
    renamed = home.project.rename(home.top / "renamed")
    from_template(home.project, remotes[1])
    work(home, "second")

    home.forget()

    assert sessions(home, all_projects=True) == ["first"]
    home.project = renamed
    assert sessions(home) == ["first"]
    home.forget()
    assert sessions(home, all_projects=True) == []


def test_a_project_from_the_same_template_does_not_inherit_a_removed_ones_history(home):
    from_template(home.project)
    work(home, "first")
    shutil.rmtree(home.project)
    home.project = home.top / "sibling"
    from_template(home.project)
    work(home, "second")

    assert sessions(home) == ["second"]
    home.forget()
    assert sessions(home, all_projects=True) == ["first"]


def test_a_project_keeps_its_history_through_a_new_remote_and_a_fresh_clone(home):
    from_template(home.project, "git@example.com:a/old")
    work(home, "first")
    subprocess.run([GIT, "remote", "set-url", "origin", "git@example.com:a/new"], cwd=home.project, check=True)
    work(home, "second")
    assert sessions(home) == ["first", "second"]

    shutil.rmtree(home.project)
    home.project = home.top / "again"
    from_template(home.project, "git@example.com:a/new")
    assert "second" in sessions(home)


def test_forgetting_a_project_leaves_no_trace_of_its_name_even_after_the_next_report(home):
    home.project = home.project.rename(home.top / "secret-merger")
    home.write(POLICY, {"llm": {"ceiling": "opus"}})
    write_sample_logs(home)
    t, idle = Transcripts(home), Transcripts(home, "idle")
    t.folder = idle.folder = t.folder.with_name("-secret-merger")
    t.write_main(t.call("t1"))
    t.write_agent("a1", t.reply("m1"), agentType="secret-agent", toolUseId="t1")
    idle.write_main(idle.row("user", {"content": "never answered"}))
    journal = open_journal("s1")
    journal.append("session", "", {"session_id": "s1", "project": str(home.project)})
    journal.append("spawn", "t1", spawn_row("secret-agent", tool_use_id="t1"))
    journal.append("tally", "(main)", {"billed": 5})
    journal.append("rewrite", "explore", {"transcript": str(t.folder / "s1.jsonl")})
    journal.append("delegation", "d1", {"call": {"whole_text": str(home.project / "answer.md")}})
    record_question("s1", {}, tool_use_id="t2", number=0, transcript=str(t.folder / "s1.jsonl"))
    for session in ("s1", ""):
        os.environ["CLAUDE_CODE_SESSION_ID"] = session
        leave_objections({"secrets": {"text": "", "names": [str(home.project / ".env")], "krw": 0}})
    home.report(use_store=True)
    home.write(f"{home.store}.format-2", b"secret-merger")
    home.write(spare_error_log(), {"project": str(home.project)})
    home.write(f"{cache_folder()}/sessions/{file_name('s1')}/rewrite", {"transcript": str(t.folder)})
    evidence = home.write(f"{state_folder('evidence')}/{file_name(str(home.project))}/s1.jsonl", b"")

    def traces():
        ours = (path for path in home.top.rglob("agent-model-guard/**/*") if path.is_file())
        return [path.name for path in ours if b"secret" in path.read_bytes()]

    assert {"usage.sqlite3", "usage.sqlite3.backup", os.path.basename(journal.path)} < set(traces())

    home.forget()

    assert (traces(), evidence.parent.exists()) == ([], False)
    with open(journal.path, "rb") as file:
        assert b'"billed":5' in file.read()  # or forgetting would reset a limit
    assert home.report(use_store=True).is_empty
    assert not [name for name in traces() if "sqlite" in name]
    home.store.write_bytes(b"")
    assert home.scan(use_store=True).is_empty


def test_the_config_copy_of_a_removed_worktree_is_pruned_and_one_that_is_in_use_is_not(home):
    files = [home.write(folder / POLICY, {"llm": {"ceiling": "opus"}}) for folder in (home.project, home.top / "tree")]
    for file in files:
        load_policy(Project(str(file.parents[1])))
    work(home, "s1")
    assert all(os.path.exists(copy_path(str(file))) for file in files)
    shutil.rmtree(home.top / "tree")
    files[0].write_text("llm: [broken")

    home.forget()

    assert [os.path.exists(copy_path(str(file))) for file in files] == [True, False]
