"""Names as macOS has them: git, the disk and the user may each spell one file differently."""

import os
import shutil
import subprocess
from pathlib import Path
from unicodedata import normalize

import click
import pytest

from delegate import messages
from delegate.mission import folders, git
from delegate.mission.attachments import name_of
from delegate.vault.layout import Vault
from model_guard.output import writing_to
from tests.unit.machine import bare_machine, write

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


def decomposed(name):
    return normalize("NFD", name)


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = bare_machine(tmp_path, monkeypatch) / decomposed("가게")
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def repository(project):
    subprocess.run(["git", "init", "--quiet"], check=True)
    return project


def respell_git(monkeypatch, respell):
    """Make git print names in another spelling than the disk's."""
    real_git = git._git
    monkeypatch.setattr(git, "_git", lambda *args, **options: respell(real_git(*args, **options).decode()).encode())


def sent(pattern):
    return sorted({normalize("NFC", path.name) for path, reason in folders.expand(pattern) if not reason})


@needs_git
@pytest.mark.parametrize("pattern", [".", "**/*", decomposed("자료/*")])
def test_an_ignored_file_with_a_decomposed_name_is_left_out(repository, monkeypatch, pattern):
    write(repository / ".git/info/exclude", "*.csv\n*.cache/\n")
    for name in ("자료/고객.csv", "자료/임시.cache/a.txt", "자료/설명.md"):
        write(repository / decomposed(name), "text")
    respell_git(monkeypatch, lambda output: normalize("NFC", output))

    assert sent(pattern) == ["설명.md"]


@needs_git
@pytest.mark.parametrize(("pattern", "expected"), [("Src", ["a.py"]), ("Src/Build", []), ("Src/Build/*", [])])
def test_an_ignored_file_is_left_out_in_whatever_case_its_folder_is_typed(repository, monkeypatch, pattern, expected):
    write(repository / ".gitignore", "*.csv\nBuild/\n")
    for name in ("Src/a.py", "Src/customers.csv", "Src/Build/b.py"):
        write(repository / name, "text")
    respell_git(monkeypatch, lambda output: output.replace("Src/", "src/").replace("Build", "build"))

    assert sent(pattern) == expected


@needs_git
def test_two_files_that_differ_only_in_case_stay_two(repository):
    write(repository / ".gitignore", "build/\n")
    write(repository / "build/out.txt", "text")
    if (repository / "BUILD").exists():
        pytest.skip("needs a case-sensitive disk")
    write(repository / "BUILD", "text")

    assert sent(".") == [".gitignore", "BUILD"]


@needs_git
def test_a_diff_finds_the_new_files_of_a_project_with_a_decomposed_name(repository, monkeypatch):
    write(repository / "new.py", "text")
    respell_git(monkeypatch, lambda output: normalize("NFC", output))

    assert git.top_from_here() == os.curdir
    assert [list(folders.expand_new(path)) for path in git.new_files()] == [[(repository / "new.py", None)]]


@pytest.mark.parametrize(("rule_form", "name_form"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_outside_a_repository_a_rule_matches_either_composition(project, rule_form, name_form):
    write(project / ".gitignore", normalize(rule_form, "고객*\n"))
    write(project / normalize(name_form, "고객 명단.csv"), "text")

    assert sent(".") == [".gitignore"]


def test_outside_a_repository_a_rule_ignores_case_where_the_disk_does(project):
    for name in (".gitignore", ".GITIGNORE"):  # one file on such a disk
        write(project / name, "*.csv\n")
    write(project / "Src/CUSTOMERS.CSV", "text")

    assert sent("Src") == []


@needs_git
def test_the_git_folder_is_left_out_in_any_case(project):
    write(project / "copy/.GIT/config", "text")

    assert [reason for _, reason in folders.expand("copy")] == [messages.IS_IGNORED]


def test_the_home_folder_is_not_named_to_the_vendor_in_any_spelling(project):
    assert name_of(os.path.join(str(Path.home()).upper(), "notes.md")) == os.path.join("~", "notes.md")


def test_output_cannot_replace_the_ledger_or_an_input_under_another_spelling(project):
    log = write(project / "runs.jsonl", "text")

    assert Vault(project).owns("_LOGS/llm_usage.jsonl")
    with pytest.raises(click.UsageError, match="being read"), writing_to("Runs.jsonl", [str(log)]):
        pass
