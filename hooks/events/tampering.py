"""Only the person lifts a limit, so a tool call that would change the policy, the wiring or our state is put to them.

This stops a model that tidies an obstacle away. It is no sandbox: it cannot see into a script, a variable or an alias.
"""

from __future__ import annotations

import os
import re
from glob import iglob
from itertools import chain, islice, pairwise

from claude_code.events import reply
from claude_code.project import claude_folder
from claude_code.settings import SCOPES, managed_folder, settings_path
from common.folders import cache_folder
from hooks.shell_text import arguments_of, program_name, simple_commands
from resolver.config.locations import config_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from claude_code.events import Reply
    from claude_code.project import Project
    from hooks.events.context import Context

_OUR_NAME = "agent-model-guard"
# These are ours wherever they lie, so they also count inside a script's text or behind a variable.
_OUR_FILES = re.compile(r"model-guard\.yaml|agent-model-guard[/\\]spending|llm_(usage\.jsonl|pricing\.json)", re.I)
_PREFIX = re.compile(r"\w+=.*|!|if|then|elif|else|while|until|do|time|sudo|env|command", re.DOTALL)
_INTERPRETER = re.compile(r"python[\d.]*|py|node|bun|deno|ruby|perl")
_READER = re.compile(
    r"cat|head|tail|less|wc|diff|cmp|grep|rg|jq|ls|tree|du|stat|file|test|\[\[?|echo|printf|cd|pushd"
    r"|model-guard|audit|(ba|z|da)?sh|pwsh|powershell"  # what a shell is given to run is judged by itself
    r"|get-\w+|select-string|test-path|set-location|write-(host|output)|gc|gci|dir|type"
)
_WRITING_OPTIONS = {
    "sed": r"-[a-zA-Z]*i.*|--in-place.*",
    "yq": r"-[a-zA-Z]*i|--in-?place",
    "awk": r"inplace",
    "find": r"-delete|-exec(dir)?",
    "delegate": r"--output(=.*)?",
}
_GIT_READERS = ("add", "blame", "check-ignore", "commit", "diff", "grep", "log", "ls-files", "show", "status")
_REMOVERS = ("rm", "trash", "del", "rd", "rmdir", "remove-item")
_MOVERS = ("mv", "move-item", "rename-item")
_FOLDER_CHANGERS = ("cd", "pushd", "set-location")
_MOST_MATCHES = 1000  # of one wildcard


def before_tool(context: Context) -> Reply:
    """PreToolUse on a shell, or on a tool that writes a file."""
    if not context.policy["limits"]:
        return {}
    event = context.event
    working_folder = event.text("working_folder") or event.text("cwd")  # to the mod, `cwd` is where the session began
    guarded = GuardedFiles(guarded_paths(context.project), working_folder)
    if command := event.text("tool_input", "command"):
        change = change_by_command(command, guarded, powershell=event.text("tool_name") == "PowerShell")
    else:
        change = guarded.named_by(event.text("tool_input", "file_path"))
    if not change:
        return {}
    reason = f"model-guard: this changes {change}, which can lift a spending limit. Only the person may allow it."
    return reply(event, permissionDecision="ask", permissionDecisionReason=reason)


def guarded_paths(project: Project) -> list[str]:
    """The policy's files, the settings that hold our wiring, and the folders of our state."""
    settings = [settings_path(scope, project) for scope in SCOPES]
    state = [os.path.join(claude_folder(), _OUR_NAME), cache_folder()]
    return [*config_files(project), *settings, managed_folder(), *state]


class GuardedFiles:
    """Tells which guarded file a word of a command means."""

    def __init__(self, paths: list[str], working_folder: str) -> None:
        self._paths = {_comparable(path): path for path in paths}
        self._folders = [working_folder]

    def enter(self, folder: str) -> None:
        """A `cd` may fail or stand in a subshell, so the folders before it stay possible."""
        self._folders.append(os.path.join(self._folders[-1], _expanded(folder)))

    def named_by(self, word: str, *, or_above: bool = False) -> str:
        """The guarded file or folder that the word is or lies in, or with `or_above` holds; else ""."""
        if match := _OUR_FILES.search(word):
            return match[0]
        for meant in self._meanings(word):
            for comparable, path in self._paths.items():
                if meant.startswith(comparable) or (or_above and comparable.startswith(meant)):
                    return os.path.basename(path)
        return ""

    def _meanings(self, word: str) -> Iterator[str]:
        name = _expanded(re.sub(r"^[\w-]+=", "", word))  # as in `of=FILE` and `--output=FILE`
        if not name or "\0" in name:
            return
        for folder in dict.fromkeys(self._folders):
            matches = islice(iglob(name, root_dir=folder), _MOST_MATCHES)
            yield from (_comparable(os.path.join(folder, path)) for path in (name, *matches))


def change_by_command(text: str, guarded: GuardedFiles, *, powershell: bool = False) -> str:
    """What of ours a shell command would change, or "" if it changes nothing."""
    commands = simple_commands(text, powershell=powershell)
    if any(map(_edits_the_setup, arguments_of("model-guard", commands))):
        return "the guard's policy or wiring"
    if any(map(_evades_the_plugin, arguments_of("claude", commands))):
        return "what the guard's plugin enforces"
    for words in commands:
        program, arguments = _program_and_arguments(words)
        if program in _FOLDER_CHANGERS and arguments:
            guarded.enter(arguments[-1])
        if _INTERPRETER.fullmatch(program) and (match := _OUR_FILES.search(text)):  # its script may be a heredoc
            return match[0]
        redirected = [target for sign, target in pairwise(words) if sign in (">", ">>", ">&")]
        written = map(guarded.named_by, (*redirected, *_written(program, arguments)))
        removed = (guarded.named_by(word, or_above=True) for word in _removed(program, arguments))
        if path := next(filter(None, chain(written, removed)), ""):
            return path
    return ""


def _edits_the_setup(arguments: list[str]) -> bool:
    """Whether `model-guard` with these arguments writes anything."""
    words = re.sub(r"--scope[ =]\S+|--json", "", " ".join(_before_redirections(arguments))).split()
    if any(word in ("--help", "-h", "--dry-run") for word in words):
        return False
    match words:
        case ["init" | "uninstall", *_] | ["mode" | "ceiling", _, *_]:
            return True
        case ["limits" | "override" | "profile", "set" | "unset", *_]:
            return True
        case _:
            return words[:1] == ["suggest"] and "--apply" in words


def _evades_the_plugin(arguments: list[str]) -> bool:
    """Whether `claude` with these arguments switches our plugin off, or types the person's command for them."""
    line = " ".join(arguments)
    switches_off = re.search(r"\bplugins? (marketplace )?(disable|uninstall|remove|rm)\b", line)
    means_ours = _OUR_NAME in line or "--all" in arguments or "-a" in arguments
    return bool(switches_off and means_ours) or "model-guard allow" in line


def _program_and_arguments(words: list[str]) -> tuple[str, list[str]]:
    """Past keywords and assignments. A bare assignment counts as an unknown program, since its value may be a file."""
    for index, word in enumerate(words):
        if not _PREFIX.fullmatch(word):
            return program_name(word), words[index + 1 :]
    return "", words


def _written(program: str, arguments: list[str]) -> list[str]:
    """The arguments that may name a file which the program writes. Of an unknown program, that is all of them."""
    if program in _WRITING_OPTIONS:
        return arguments if any(re.fullmatch(_WRITING_OPTIONS[program], word) for word in arguments) else []
    if _READER.fullmatch(program) or (program == "git" and any(word in _GIT_READERS for word in arguments[:3])):
        return []
    if program in ("cp", "mv") and len(paths := _paths(arguments)) > 1:
        *sources, target = paths
        is_file = bool(os.path.splitext(target)[1])
        return [target] if is_file else [os.path.join(target, os.path.basename(source)) for source in sources]
    return arguments


def _removed(program: str, arguments: list[str]) -> list[str]:
    """The arguments that the program takes away, with all that is in them."""
    if program in _MOVERS:
        return _paths(arguments)[:-1]
    return _paths(arguments) if program in _REMOVERS else []


def _paths(arguments: list[str]) -> list[str]:
    return [word for word in _before_redirections(arguments) if not word.startswith("-")]


def _before_redirections(arguments: list[str]) -> list[str]:
    """The parser gives `2>&1` as three words."""
    for index, word in enumerate(arguments):
        if re.fullmatch(r"[<>]+&?", word):
            has_descriptor = index > 0 and arguments[index - 1] in ("1", "2", "&")
            return arguments[: index - has_descriptor]
    return arguments


def _expanded(word: str) -> str:
    """With `~` and variables filled in, in Bash's spelling or PowerShell's."""
    portable = re.sub(r"(?i)\$env:", "$", word).replace("\\", "/")
    return os.path.expanduser(os.path.expandvars(portable))


def _comparable(path: str) -> str:
    """Ends in a separator, so that a prefix is a parent. macOS and Windows ignore letter case."""
    return os.path.join(os.path.realpath(path), "").casefold()
