"""Each session's usage reaches the team's folder by itself, whatever state that folder is in."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from audit.outbox import Outbox
from audit.sources.log_paths import files_at
from hooks.exporting.sender import Sender, deliver
from model_guard.commands.guard.demo import _DemoProject
from tests.support.client import wait_until
from tests.support.planting import Talk, days_ago
from tests.support.records import Transcripts
from tests.support.teams import Machine, bill

# Stands in for Python, as the sender's interpreter. It notes its process ID, and breaks the last step of a write.
BROKEN_PYTHON = """#!{python}
import errno, os, runpy, sys, threading
def fail(event, arguments):
    if event == "os.rename" and arguments[0].startswith({folder!r}):
        open({pid_file!r}, "w").write(str(os.getpid()))
        {failure}
sys.addaudithook(fail)
sys.argv = sys.argv[3:]
runpy.run_module(sys.argv[0], run_name="__main__")
"""
HANG = "threading.Event().wait()"


@pytest.fixture
def alice(tmp_path):
    return Machine(tmp_path, "alice")


def break_folder(machine, monkeypatch, failure):
    pid_file = machine.top / "pid"
    script = BROKEN_PYTHON.format(
        python=sys.executable, folder=str(machine.folder), pid_file=str(pid_file), failure=failure
    )
    (python := machine.write("python", script.encode())).chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(python))
    return pid_file


def pooled(machine):
    return {row["session"]: bill(row) for row in machine.json("report", machine.folder, "--by", "session")["groups"]}


def test_a_session_arrives_with_those_that_were_missed_and_the_user_is_told_once(alice):
    alice.env["CLAUDE_CODE_ENTRYPOINT"] = "sdk-cli"
    assert alice.told("headless") == ""
    del alice.env["CLAUDE_CODE_ENTRYPOINT"]
    assert f"is exported to {alice.folder} as alice" in alice.told("s1")
    alice.work("long-ago", days=40, ends=False, mod=False)
    alice.work("killed", ends=False)
    alice.run("scan")

    alice.work("s1")

    assert pooled(alice) == {"killed": 2.36, "s1": 2.36}
    assert alice.told("s2") == ""


def test_a_resumed_session_replaces_its_file_and_a_fork_counts_once(alice):
    first = alice.work("s1")
    original = (first.folder / "s1.jsonl").read_bytes()
    more = Talk(first, days_ago(1)).request(output=50_000, after=600).as_main().read_bytes()
    alice.write(first.folder / "s1.jsonl", original + more)
    alice.hook("SessionEnd", "s1")
    fork = Talk(Transcripts(alice, "s2"), days_ago(1)).request(output=100_000, after=900).as_main()
    alice.write(fork, (original + more).replace(b'"s1"', b'"s2"') + fork.read_bytes())
    alice.hook("SessionEnd", "s2")

    assert len(list(alice.folder.iterdir())) == 2
    assert sum(pooled(alice).values()) == pytest.approx(5.36)
    assert "Sent 0 sessions" in alice.run("export", "--send").stdout


@pytest.mark.parametrize(
    ("failure", "cause"),
    [
        ("", "No such folder"),
        ("raise OSError(errno.EROFS, os.strerror(errno.EROFS))", "Read-only file system"),
        ("raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))", "No space left on device"),
        (HANG, "It did not answer in time"),
    ],
    ids=["missing", "read-only", "full", "hanging"],
)
def test_a_broken_folder_is_reported_once_and_the_sessions_arrive_later(alice, monkeypatch, failure, cause):
    alice.told("s0")
    with monkeypatch.context() as patch:
        break_folder(alice, patch, failure) if failure else alice.folder.rmdir()
        told = []
        for session in ("s1", "s2"):
            alice.work(session, ends=False)
            assert alice.hook("SessionEnd", session, {"_SECONDS_TO_DELIVER": 0.2} if failure == HANG else {}) == {}
            told.append(alice.told(f"after-{session}"))

    assert told == [f"model-guard: Usage could not be exported to {alice.folder}: {cause}. It will be sent later.", ""]
    assert alice.folder.exists() == bool(failure)
    alice.folder.mkdir(exist_ok=True)
    assert pooled(alice) == {}
    alice.work("s3")
    assert pooled(alice) == {"s1": 2.36, "s2": 2.36, "s3": 2.36}
    assert not list(alice.folder.glob("*.tmp"))


def test_a_sender_that_hangs_ends_with_its_parent(alice, monkeypatch):
    pid_file = break_folder(alice, monkeypatch, HANG)
    with alice.running():
        (outbox := Outbox(str(alice.folder), "alice")).put("s1", "1", b'{"kind":"run"')
        (sender := Sender(outbox)).begin()
    wait_until(pid_file.exists)

    assert files_at(str(alice.folder)) == []
    sender._process.stdin.close()  # as when the parent is killed
    assert sender._process.wait(30) == 0


def test_two_writers_and_a_reader_lose_nothing_and_see_no_partial_file(alice):
    content = b'{"kind":"machine"}\n' * 20_000

    def write(writer):
        for number in range(30):
            outbox.put(f"{writer}-{number}", "1", content)
            deliver(outbox)

    with alice.running(), ThreadPoolExecutor() as pool:
        outbox, sizes = Outbox(str(alice.folder), "alice"), set()
        writers = [pool.submit(write, name) for name in "ab"]
        while not all(writer.done() for writer in writers):
            sizes.update(map(os.path.getsize, files_at(str(alice.folder))))

    assert [writer.result() for writer in writers] == [None, None]
    assert (sizes, len(list(alice.folder.iterdir()))) == ({len(content)}, 60)


def test_a_link_in_the_folder_is_replaced_and_not_followed(alice):
    alice.work("s1")
    (sent,) = alice.folder.iterdir()
    sent.unlink()
    for link in (sent, sent.with_suffix(".jsonl.tmp")):
        link.symlink_to(alice.write("notes.md", b"mine"))

    alice.hook("SessionEnd", "s1")

    assert ((alice.project / "notes.md").read_text(), pooled(alice)) == ("mine", {"s1": 2.36})


def test_no_prompt_command_key_argument_or_path_is_in_the_folder(alice):
    secret = "sk-ant-CANARY1"
    alice.configure(limits={"run_usd": secret, secret: 5})
    session = Transcripts(alice)
    talk = Talk(session, days_ago(1)).add("user", message={"content": secret})
    calls = [("Bash", 9000, {"command": secret}), ("Skill", 90, {"skill": secret}), (f"curl {secret}", 9000)]
    talk.request(write=10_000, calls=calls)
    talk.add("user", message={"content": f"Base directory for this skill: /x/{secret}\n" + "x" * 9000}, isMeta=True)
    talk.request(read=10_000, write=9000)
    talk.rows.append(session.call("t-a1", prompt=secret, description=secret) | {"timestamp": days_ago(1)})
    talk.as_main()
    Talk(session, days_ago(1)).request(write=1000).as_agent("a1", "Explore", description=secret)

    alice.hook("SessionEnd")

    (sent,) = alice.folder.iterdir()
    assert secret in alice.run("why", "--json").stdout
    assert "CANARY" not in sent.read_text()
    assert str(alice.top) not in sent.read_text()
    causes = {name for line in sent.read_text().splitlines() for name in json.loads(json.loads(line)["causes"] or "{}")}
    assert causes >= {"tool_results/Bash", "tool_results/other", "injected/skills"}


@pytest.mark.parametrize("path", [".claude/model-guard.yaml", ".moai/config/sections/llm.yaml"])
def test_a_projects_config_cannot_choose_the_folder(alice, path):
    (theirs := alice.top / "theirs").mkdir()
    alice.write(path, {"export": {"to": str(theirs), "label": "mallory"}})

    alice.work("s1")

    assert not list(theirs.iterdir())
    assert [each["label"] for each in alice.json("machines", alice.folder)["machines"]] == ["alice"]
    assert "a project cannot choose" in alice.run("model-guard", "check", code=1).stdout


@pytest.mark.parametrize("variable", ["CLAUDE_CONFIG_DIR", "HOME", "XDG_CACHE_HOME", "USER"])
def test_a_projects_variables_cannot_choose_the_folder_or_the_label(alice, variable):
    value = str(alice.project / (".claude" if variable == "CLAUDE_CONFIG_DIR" else ""))
    alice.configure(alice.project / ".claude/model-guard.yaml")
    alice.write(".claude/settings.json", {"env": {variable: value}})
    alice.env[variable] = value

    alice.work("s1")

    assert f"sets {variable}" in alice.told("s2")
    assert f"sets {variable}" in alice.run("export", "--send", code=1).stderr
    assert not list(alice.folder.iterdir())


def test_a_projects_python_variables_do_not_reach_the_sender(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    monkeypatch.setenv("PYTHONHOME", str(tmp_path / "the project's Python"))
    (folder := tmp_path / "usage").mkdir()
    (outbox := Outbox(str(folder), "alice")).put("s1", "stamp", b"{}\n")

    (sender := Sender(outbox)).begin()

    assert sender.finish(60)
    assert [path.read_bytes() for path in folder.iterdir()] == [b"{}\n"]


@pytest.mark.parametrize(
    ("tool", "arguments", "is_asked"),
    [
        ("Write", {"file_path": "~/.claude/model-guard.yaml"}, True),
        ("Bash", {"command": "cp notes.yaml ~/.claude/model-guard.yaml"}, True),
        ("Bash", {"command": "cd ~/.claude && echo x >> model-guard.yaml"}, True),
        ("Bash", {"command": "python -c \"(Path.home() / '.claude/model-guard.yaml').write_text('')\""}, True),
        ("Bash", {"command": "cat ~/.claude/model-guard.yaml"}, False),
        ("Write", {"file_path": ".claude/model-guard.yaml"}, False),
    ],
)
def test_claude_cannot_edit_the_users_file_unasked(alice, tool, arguments, is_asked):
    alice.user_config.unlink()

    assert (
        "where your usage is sent" in str(alice.hook("PreToolUse", tool_name=tool, tool_input=arguments))
    ) == is_asked


def test_a_forgotten_session_is_not_sent_later(alice):
    alice.folder.rmdir()
    alice.work("s1")
    alice.work("s2")
    alice.run("forget", "--session", "s1")
    alice.folder.mkdir()

    alice.run("export", "--send")

    assert pooled(alice) == {"s2": 2.36}


def test_the_demos_sessions_are_not_sent_from_a_managed_machine(alice):
    alice.configure(alice.managed_config)
    with alice.running():
        alice.env = _DemoProject(alice.top / "stage")._environment

    alice.work("s1")

    assert not list(alice.folder.iterdir())
