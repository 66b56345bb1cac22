"""Check whether our hooks and plugin are wired, once, and answer a real event."""

import json
import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator

from audit import guard_logs
from claude_code.plugin_records import data_folder
from claude_code.project import Project
from claude_code.settings import ClientSettings
from common.i18n import tr
from common.version import VERSION
from model_guard.doctor.finding import Finding
from model_guard.install import plugin
from model_guard.install.hook_commands import DELEGATE_HOOK, GUARD, LAUNCHER, has_runner, words_of
from model_guard.install.registration import stale_files
from model_guard.install.scopes import wired_scopes
from model_guard.install.standalone import Standalone, active_standalone
from model_guard.install.wiring import TIMEOUT_SECONDS, TRIGGERS, Settings, WiredHook, wired_hooks

# An event, and a word of the answer that it gets with no config.
_PROBES: dict[str, tuple[dict[str, object], bytes]] = {
    GUARD: (
        {"hook_event_name": "PreToolUse", "tool_name": "Agent", "tool_input": {"subagent_type": "Explore"}},
        b"sonnet",
    ),
    DELEGATE_HOOK: ({"hook_event_name": "UserPromptSubmit", "prompt": "ask gpt to say hello"}, b"--vendor gpt"),
}


def is_managed(project: Project) -> bool:
    """Return whether the guard comes from managed settings, which users and projects cannot switch off."""
    return "managed" in wired_scopes(project)


def check_guard(scopes: dict[str, Settings], project: Project) -> Iterator[Finding]:
    if standalone := active_standalone(project):
        yield from _check_standalone(standalone, project)
        yield from _check_leftovers(scopes)
    else:
        yield from check_hook(GUARD, scopes, project)
        yield _check_copy(project)


def check_hook(program: str, scopes: dict[str, Settings], project: Project) -> Iterator[Finding]:
    """Yield the findings for a hook that is installed in the settings."""
    hooks = {scope: _hooks_of(program, settings) for scope, settings in scopes.items()}
    commands = {_spelling(hook): scope for scope in hooks for hook in hooks[scope]}  # the client runs one spelling once
    if not commands:
        yield Finding(
            "fail", tr("The {program} hook is not installed.", program=program), tr("Run `model-guard init`.")
        )
        return
    if len(commands) > 1:
        places = ", ".join(f"{scope} ({command})" for command, scope in commands.items())
        fix = tr("Run `model-guard uninstall --scope SCOPE` for one.")
        yield Finding(
            "warn",
            tr("The {program} hook is installed twice, and runs twice: {places}.", program=program, places=places),
            fix,
        )
    if set(commands.values()) == {"project"} and project.start != project.root:
        text = tr(
            "Claude Code ignores the project's settings, and so {program}, when it starts in this subfolder.",
            program=program,
        )
        yield Finding(
            "warn", text, tr("Start it in {root}, or run `model-guard init --scope local`.", root=project.root)
        )
    every_hook = [hook for scope in hooks for hook in hooks[scope]]
    yield from _check_triggers(program, every_hook, next(iter(commands.values())))
    for command, scope in commands.items():
        yield _check_command(program, command, scope, project)


def _hooks_of(program: str, settings: Settings) -> list[WiredHook]:
    return [hook for hook in wired_hooks(settings) if hook.program == program]


def _spelling(hook: WiredHook) -> str:
    return shlex.join(words_of(hook.command))


def _wire_again(scope: str) -> str:
    if scope == "managed":
        return tr("Ask your administrator to deploy what `model-guard init --scope managed` writes.")
    return tr("Run `model-guard init --scope {scope}`.", scope=scope)


def _check_triggers(program: str, hooks: list[WiredHook], scope: str) -> Iterator[Finding]:
    missing = [trigger for trigger in TRIGGERS[program] if not any(hook.serves(trigger) for hook in hooks)]
    if events := dict.fromkeys(trigger.event for trigger in missing):
        yield Finding(
            "fail",
            tr("The {program} hook is not installed for {events}.", program=program, events=", ".join(events)),
            _wire_again(scope),
        )


def _check_command(program: str, command: str, scope: str, project: Project) -> Finding:
    fix = _wire_again(scope)
    first_word, *arguments = words_of(command)
    typed = os.path.expanduser(first_word.replace("$CLAUDE_PROJECT_DIR", project.root))
    path = shutil.which(os.path.expandvars(typed))
    if not path or any(word.endswith("start.py") and not os.path.exists(word) for word in arguments):
        fix = (
            tr("Put the folder with {command} on the PATH.", command=typed) if typed == os.path.basename(typed) else fix
        )
        return Finding("fail", tr("The hook command {command} is missing or not executable.", command=command), fix)
    if has_runner(command):  # a runner may install the project's packages first, which we must not trigger
        return Finding(
            "ok",
            tr(
                "The {program} hook is installed in the {scope} scope as `{command}`, which was not tested.",
                program=program,
                scope=scope,
                command=command,
            ),
        )
    if failure := _probe(program, [path, *arguments], project):
        if "PYTHONHOME" in _session_environment(project):
            fix = tr(
                "Take PYTHONHOME out of the settings, or run `model-guard init --scope user`, whose hooks ignore it."
            )
            return Finding("fail", tr("The hook command {command} {failure}.", command=command, failure=failure), fix)
        return Finding(
            "fail",
            tr("The hook command {command} {failure}.", command=command, failure=failure),
            tr("Install agent-model-guard again. {fix}", fix=fix),
        )
    return Finding(
        "ok",
        tr(
            "The {program} hook is installed in the {scope} scope and answers a test event.",
            program=program,
            scope=scope,
        ),
    )


def _check_copy(project: Project) -> Finding:
    fix = tr("Run `model-guard init` with `claude` on the PATH.")
    if not plugin.loaded_folder(project):
        return Finding("warn", tr("The plugin is not registered. Auto mode, workflow agents and limits need it."), fix)
    if stale_files():
        return Finding("warn", tr("The plugin's files are missing, or belong to another installation."), fix)
    return Finding("ok", tr("The plugin is registered."))


def _check_standalone(standalone: Standalone, project: Project) -> Iterator[Finding]:
    name = tr("The {origin} plugin in {folder}", origin=standalone.origin, folder=standalone.folder)
    update = (
        _wire_again("managed")
        if standalone.origin == "managed"
        else tr("Run `claude plugin update {plugin}`.", plugin=plugin.PLUGIN)
    )
    launcher = os.path.join(standalone.folder, "").replace(os.sep, "/") + LAUNCHER
    if not os.path.isfile(launcher):
        yield Finding("fail", tr("{plugin} is missing.", plugin=name), update)
        return
    if standalone.version != VERSION:
        yield Finding(
            "warn",
            tr(
                "{plugin} is version {version}, and this command is {own}.",
                plugin=name,
                version=standalone.version,
                own=VERSION,
            ),
            update,
        )
    command = [launcher]
    if os.name == "nt":
        powershell = shutil.which("pwsh") or "powershell"
        command = [powershell, "-NoProfile", "-ExecutionPolicy", "Bypass", "-File", f"{launcher}.ps1"]
    if failure := _probe(GUARD, [*command, GUARD], project):
        log = os.path.join(data_folder(plugin.PLUGIN), "build.log")
        yield Finding(
            "fail",
            tr("{plugin} {failure}.", plugin=name, failure=failure),
            tr("Start a session, which sets it up. If that fails, read {log}.", log=log),
        )
    else:
        yield Finding("ok", tr("{plugin} runs the hooks and answers a test event.", plugin=name))


def _check_leftovers(scopes: dict[str, Settings]) -> Iterator[Finding]:
    """Yield a warning for hooks that `init` installed before the standalone plugin.

    A project's hooks are there for others too.
    """
    for scope in ("local", "user"):
        settings = scopes.get(scope, {})
        if _hooks_of(GUARD, settings):
            text = tr("The {scope} scope still has hooks from before the plugin, so they may run twice.", scope=scope)
            yield Finding("warn", text, _wire_again(scope))


def _session_environment(project: Project) -> dict[str, str]:
    """Return the environment in which a session would run a hook.

    A project's PYTHONHOME is tried with a value that contains no code, since none of a project's may run here.
    """
    home = ClientSettings(project).environment.get("PYTHONHOME")
    return os.environ | ({"PYTHONHOME": os.devnull} if home and home != os.environ.get("PYTHONHOME") else {})


def _probe(program: str, command: list[str], project: Project) -> str:
    """Return what is wrong with the answer to a test event, or "".

    It runs in a folder of its own, away from the logs.
    """
    event, expected = _PROBES[program]
    with tempfile.TemporaryDirectory() as folder:
        os.mkdir(os.path.join(folder, ".git"))
        places = dict.fromkeys(("CLAUDE_PROJECT_DIR", "CLAUDE_CONFIG_DIR", "XDG_CACHE_HOME"), folder)
        try:
            done = subprocess.run(
                command,
                input=json.dumps({"session_id": "doctor", "cwd": folder, **event}).encode(),
                env=_session_environment(project) | places | {"CLAUDE_PLUGIN_DATA": data_folder(plugin.PLUGIN)},
                capture_output=True,
                timeout=2 * TIMEOUT_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            return tr("hangs on a test event")
        except OSError as error:
            return tr("cannot start ({reason})", reason=error.strerror)
        # A managed policy applies here too, and may change the answer.
        is_logged = os.path.exists(os.path.join(guard_logs.log_folder(Project(folder)), guard_logs.SPAWNS))
    if done.returncode:
        return tr("exits with {code} on a test event", code=done.returncode)
    return "" if is_logged or expected in done.stdout else tr("gives no answer to a test event")
