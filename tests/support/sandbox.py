"""A temporary home and project, and our executables run in them with an environment built from nothing."""

import json
import os
import shutil
import subprocess
import sysconfig
import textwrap
import uuid
from contextlib import suppress
from pathlib import Path
from select import select

from tests.support.forking import ForkServer, can_fork_with

BIN = Path(sysconfig.get_path("scripts"))
EXECUTABLES = ("agent-model-guard", "delegate-hook", "model-guard", "audit", "delegate")
LLM = ".moai/config/sections/llm.yaml"
WORKFLOW = ".moai/config/sections/workflow.yaml"
PROJECT_FILE = ".claude/model-guard.yaml"

_TIMEOUT_SECONDS = 120
_WARM_CACHES = str(Path(__file__).with_name("warm_caches.py"))
_fork_server = ForkServer()


class Sandbox:
    def __init__(self, top):
        self.top = top
        self.limits = {}
        self.forks = True  # set it to False where a test is about how an executable starts or exits
        self._spawns = 0
        self.home = top / "home"
        self.project = self.home / "내 프로젝트"
        self.bin = top / "bin"
        self.claude_folder = self.home / ".claude"
        self.user_config = self.claude_folder / "model-guard.yaml"
        self.logs = self.project / ".moai" / "logs"
        for folder in (self.project / ".git", self.bin, top / "tmp"):
            folder.mkdir(parents=True)
        self.env = {
            "HOME": str(self.home),
            "PATH": f"{self.bin}:{BIN}:/usr/bin:/bin",
            "TMPDIR": str(top / "tmp"),
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "DISABLE_AUTOUPDATER": "1",
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            # No HTTP client can use this proxy, so a request for anything but loopback fails before it is made.
            "HTTPS_PROXY": "http://127.0.0.1:0",
            "HTTP_PROXY": "http://127.0.0.1:0",
            "NO_PROXY": "127.0.0.1",
        }
        self.env |= {name: value for name, value in os.environ.items() if name == "COVERAGE_PROCESS_CONFIG"}

    def write(self, path, content):
        path = self.project / path
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            content = json.dumps(content, indent=2, ensure_ascii=False) + "\n"
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())
        return path

    def read(self, path):
        return (self.project / path).read_bytes().decode()

    def switch(self, **switches):
        self.write(WORKFLOW, {"workflow": {"agent_model_guard": switches}})

    def change_settings(self, path=".claude/settings.local.json", **changes):
        settings = json.loads(self.read(path)) if (self.project / path).exists() else {}
        self.write(path, settings | changes)

    def define_agent(self, name, folder=".claude/agents", **fields):
        lines = "".join(f"{key}: {value}\n" for key, value in {"name": name, "description": "d", **fields}.items())
        return self.write(f"{folder}/{name}.md", f"---\n{lines}---\nDo the task.\n")

    def commit(self, cwd=None):
        """Make the project a real repository."""
        identity = ("-c", "user.name=t", "-c", "user.email=t@example.com")
        for command in (["init"], ["add", "."], [*identity, "commit", "--allow-empty", "-m", "start"]):
            self.run("git", *command, cwd=cwd)

    def start(self, *command, env=None, cwd=None, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        environment = self.env | (env or {})
        if self.limits:
            options["preexec_fn"] = self._apply_limits
            environment["PYTHONDONTWRITEBYTECODE"] = "1"  # a limit on file size would truncate it for later tests
        return subprocess.Popen(list(map(str, command)), env=environment, cwd=cwd or self.project, **pipes | options)

    def run(self, *command, stdin=b"", code=0, **options):
        """Run a command. Check its exit code, unless `code` is None, and that it shows no traceback."""
        stdin = stdin.encode() if isinstance(stdin, str) else stdin
        exit_code, *output = self._fork(command, stdin, **options) or self._execute(command, stdin, **options)
        done = Done(exit_code, *(stream.decode(errors="replace") for stream in output))
        assert "Traceback" not in done.text, done.text
        assert code in (None, done.code), f"exit {done.code}: {done.text}"
        return done

    def _fork(self, command, stdin, env=None, cwd=None, **options):
        """Run one of our executables the quick way. Return None where only a new process will do."""
        environment = self.env | (env or {})
        if not self.forks or self.limits or options or not can_fork_with(environment):
            return None
        program = shutil.which(command[0], path=environment["PATH"])
        if program not in [str(BIN / name) for name in EXECUTABLES]:
            return None
        arguments = [program, *map(str, command[1:])]
        return _fork_server.run(arguments, environment, cwd or self.project, stdin, _TIMEOUT_SECONDS)

    def warm_caches(self, cwd=None):
        if can_fork_with(self.env):
            done = _fork_server.run([_WARM_CACHES], self.env, cwd or self.project, b"", _TIMEOUT_SECONDS)
            assert done == (0, b"", b"")

    def _execute(self, command, stdin, **options):
        with self.start(*command, **options) as process:
            try:
                output = process.communicate(stdin, timeout=_TIMEOUT_SECONDS)
            finally:
                process.kill()
        return process.returncode, *output

    def cap_memory_and_cpu(self):
        self.limits = {"RLIMIT_AS": 2**30, "RLIMIT_CPU": 20}

    def _apply_limits(self):
        import resource  # Windows has none

        for name, limit in self.limits.items():
            resource.setrlimit(getattr(resource, name), (limit, limit))

    def imports(self, *command, **options):
        """The top-level packages that a command imports."""
        profile = self.run(*command, env={"PYTHONPROFILEIMPORTTIME": "1"}, **options).err
        return {line.rpartition("|")[2].strip().partition(".")[0] for line in profile.splitlines()}

    def converse(self, command, answers=None, env=None):
        """Run a command on a terminal, typing each answer at its question. Returns what the terminal showed."""
        import pty  # Windows has none

        ours, theirs = pty.openpty()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        shown, answers = b"", dict(answers or {})
        with self.start(*command, env={"TERM": "xterm", **(env or {})}, start_new_session=True, **streams) as process:
            os.close(theirs)
            with open(ours, "r+b", buffering=0) as terminal, suppress(OSError):
                while select([terminal], [], [], _TIMEOUT_SECONDS)[0] and (chunk := terminal.read(4096)):
                    shown += chunk
                    if answers and (question := next(iter(answers))).encode() in shown and shown.endswith(b" "):
                        terminal.write(f"{answers.pop(question)}\n".encode())
        assert process.returncode == 0, shown
        return shown.decode()

    def hook(self, name, program="agent-model-guard", env=None, **fields):
        """The hook's reply to an event."""
        event = {"hook_event_name": name, "session_id": "s1", "cwd": str(self.project), **fields}
        if name == "PreToolUse":  # the client gives each call an ID of its own
            event.setdefault("tool_use_id", f"toolu_{uuid.uuid4().hex}")
        done = self.run(program, stdin=json.dumps(event, ensure_ascii=False), env=env)
        assert done.err == ""
        return json.loads(done.out or "{}")

    def spawn(self, agent, event=None, env=None, **arguments):
        """The reply to a PreToolUse event, flattened."""
        self._spawns += 1
        call = {"description": "d", "prompt": "p", **({"subagent_type": agent} if agent else {}), **arguments}
        fields = {"tool_use_id": f"toolu_{self._spawns}", "model": "claude-fable-5-2", **(event or {})}
        reply = self.hook("PreToolUse", env=env, **{"tool_name": "Agent", "tool_input": call, **fields})
        return reply.pop("hookSpecificOutput", {}) | reply

    def rows(self, log="audit"):
        path = self.logs / f"agent-model-{log}.jsonl"
        return [json.loads(line) for line in path.read_bytes().splitlines() if line] if path.exists() else []

    def resolved(self, **options):
        """Agent to "model/effort source"."""
        agents = self.run("model-guard", "profile", "--json", **options).json["agents"]
        return {row["agent"]: f"{row['model']}/{row['effort']} {row['source']}" for row in agents}

    def report(self, *arguments, command="report", **options):
        """The JSON report, with `agents` keyed by name."""
        report = self.run("audit", command, "--json", *arguments, **options).json
        return report | {"agents": {row["agent"]: row for row in report["agents"]}}

    def files(self):
        return {path: path.read_bytes() for path in self.top.rglob("*") if path.is_file() and not path.is_symlink()}


class Done:
    def __init__(self, code, out, err):
        self.code, self.out, self.err, self.text = code, out, err, out + err

    @property
    def json(self):
        return json.loads(self.out)


def pick(mapping, *keys):
    return tuple(mapping[key] for key in keys)
