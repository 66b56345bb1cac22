"""Whether our hooks and plugin are wired, once, and answer a real event."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator

from claude_code.project import Project
from model_guard.doctor.finding import Finding
from model_guard.install import plugin
from model_guard.install.wiring import DELEGATE_HOOK, EVENTS, GUARD, TIMEOUT_SECONDS, Settings, split, wired_hooks

# An event, and a word of the answer that it gets with no config.
_PROBES: dict[str, tuple[dict[str, object], bytes]] = {
    GUARD: (
        {"hook_event_name": "PreToolUse", "tool_name": "Agent", "tool_input": {"subagent_type": "Explore"}},
        b"sonnet",
    ),
    DELEGATE_HOOK: ({"hook_event_name": "UserPromptSubmit", "prompt": "ask gpt to say hello"}, b"--vendor gpt"),
}


def commands_of(program: str, scopes: dict[str, Settings]) -> dict[str, str]:
    """Each spelling of the command, with a scope that has it. The client runs one spelling once."""
    return {hook.command: scope for scope in scopes for hook in wired_hooks(scopes[scope]) if hook.program == program}


def check_hook(program: str, scopes: dict[str, Settings], project: Project) -> Iterator[Finding]:
    commands = commands_of(program, scopes)
    if not commands:
        yield Finding("fail", f"{program} is not wired.", "Run `model-guard init`.")
        return
    if len(commands) > 1:
        places = ", ".join(f"{scope} ({command})" for command, scope in commands.items())
        yield Finding(
            "warn",
            f"{program} is wired twice, and runs twice: {places}.",
            "Run `model-guard uninstall --scope SCOPE` for one.",
        )
    if set(commands.values()) == {"project"} and project.start != project.root:
        text = f"Claude Code ignores the project's settings, and so {program}, when it starts in this subfolder."
        yield Finding("warn", text, f"Start it in {project.root}, or run `model-guard init --scope local`.")
    ours = [hook for settings in scopes.values() for hook in wired_hooks(settings) if hook.program == program]
    tools = {event: matcher.partition("|")[0] for event, matcher in EVENTS[program].items()}
    events = {hook.event for hook in ours if not tools.get(hook.event) or hook.runs_for(tools[hook.event])}
    for command, scope in commands.items():
        fix = f"Run `model-guard init --scope {scope}`."
        if missing := [event for event in EVENTS[program] if event not in events]:
            yield Finding("fail", f"{program} is not wired for {', '.join(missing)}.", fix)
        typed = os.path.expanduser(split(command)[0].replace("$CLAUDE_PROJECT_DIR", project.root))
        if not (path := shutil.which(os.path.expandvars(typed))):
            fix = "Put the folder with our executables on the PATH." if command == program else fix
            yield Finding("fail", f"The wired command {command} is missing or not executable.", fix)
        elif fault := _probe(program, path):
            yield Finding("fail", f"The wired command {command} {fault}.", f"Install agent-model-guard again. {fix}")
        else:
            yield Finding("ok", f"{program} is wired in the {scope} scope and answers a test event.")


def check_plugin(project: Project) -> Iterator[Finding]:
    fix = "Run `model-guard init` with `claude` on the PATH."
    if not plugin.is_active(project):
        yield Finding("warn", "The plugin is not registered, so workflow agents and forked skills go unguarded.", fix)
    elif plugin.stale_files():
        yield Finding("warn", "The plugin's files are missing, or belong to another installation.", fix)
    else:
        yield Finding("ok", "The plugin is registered.")


def _probe(program: str, path: str) -> str:
    """In a folder of its own, so that the test event reaches none of the user's logs."""
    event, expected = _PROBES[program]
    with tempfile.TemporaryDirectory() as folder:
        os.mkdir(os.path.join(folder, ".git"))
        places = dict.fromkeys(("CLAUDE_PROJECT_DIR", "CLAUDE_CONFIG_DIR", "XDG_CACHE_HOME"), folder)
        try:
            done = subprocess.run(
                [path],
                input=json.dumps({"session_id": "doctor", "cwd": folder, **event}).encode(),
                env=os.environ | places,
                capture_output=True,
                timeout=2 * TIMEOUT_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            return "hangs on a test event"
        except OSError as error:
            return f"cannot start ({error.strerror})"
    if done.returncode:
        return f"exits with {done.returncode} on a test event"
    return "" if expected in done.stdout else "gives no answer to a test event"
