"""Find the guarded files that a shell command would change, as far as its text shows."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from glob import iglob
from itertools import chain, islice, pairwise

from common.paths import folded
from hooks.shell_text import before_redirections, program_name, simple_commands

# These are ours wherever they lie, so they also count inside a script's text or behind a variable.
_OUR_FILES = re.compile(r"model-guard\.yaml|agent-model-guard[/\\]spending|llm_(usage\.jsonl|pricing\.json)", re.I)
_IN_CODE = re.compile(rf"{_OUR_FILES.pattern}|\.claude[/\\]settings(\.local)?\.json", re.I)
_HOME_IN_CODE = re.compile(r"home|userprofile|claude_config_dir", re.I)
_PREFIX = re.compile(
    r"\w+=.*|!|if|then|elif|else|while|until|do|time|sudo|env|command|uv|run|cmd(\.exe)?|//?c", re.S | re.I
)
_INTERPRETER = re.compile(r"python[\d.]*|py|node|bun|deno|ruby|perl")
_INLINE_CODE = re.compile(rf"""\b(?:{_INTERPRETER.pattern}) +-[cep] +(?:'[^']*'|"(?:[^"\\$`]|\\.)*+")""", re.DOTALL)
_WRITING_CODE = re.compile(
    r"""["'](?:[wax]b?|[rwa]b?\+|>>?)["']|\s-\w*i\b|\bdump\(|subprocess"""
    r"|(?:\brm|write|append|unlink|remove|delete|rename|replace|truncate|copy|move|system|exec|spawn)\w*[( ]",
    re.I,
)
_READER = re.compile(
    r"cat|head|tail|less|wc|diff|cmp|grep|rg|jq|ls|tree|du|stat|file|test|\[\[?|echo|printf|cd|pushd"
    r"|bat|more|nl|tac|cut|tr|od|column|egrep|gojq|yamllint|(sha\d*|md5)sum|realpath|readlink|basename|dirname"
    r"|model-guard|audit|(ba|z|da)?sh|pwsh|powershell"  # what a shell is given to run is judged by itself
    r"|get-\w+|select-string|(test|resolve)-path|(set|push)-location|write-(host|output)|gc|gci|gi|sls|sl|dir|type"
)
_WRITING_OPTIONS = {
    "sed": r"-[a-zA-Z]*i.*|--in-place.*",
    "yq": r"-[a-zA-Z]*i|--in-?place",
    "sort": r"-[a-zA-Z]*o.*|--output.*",
    "awk": r"inplace",
    "find": r"-delete|-exec(dir)?",
    "delegate": r"--output(=.*)?",
}
_GIT_READERS = ("add", "blame", "check-ignore", "commit", "diff", "grep", "log", "ls-files", "show", "status")
_REMOVERS = ("rm", "trash", "rmdir", "remove-item", "ri", "del", "erase", "rd")
_COPIERS = ("cp", "copy-item", "cpi", "copy", "xcopy")
_MOVERS = ("mv", "move-item", "mi", "move")
_RENAMERS = ("rename-item", "rni", "ren", "rename")
_FOLDER_CHANGERS = ("cd", "pushd", "chdir", "set-location", "sl", "push-location")
_LISTERS = ("get-childitem", "gci", "ls", "dir", "get-item", "gi")
_TARGET_OPTION = re.compile(r"-t|--target-directory|(?i:-des\w*|-new\w*)")  # PowerShell's can be abbreviated
_OPTION_WITH_VALUE = re.compile(r"(-[A-Za-z]+):(.+)|(--target-directory)=(.+)")
_UNIX_DRIVE = re.compile(r"^(?:/cygdrive|/mnt)?/([A-Za-z])(?:/|$)")  # C: as Git Bash, Cygwin and WSL spell it
_MOST_MATCHES = 1000  # of one wildcard


class GuardedFiles:
    """A lookup from a word in a command to the guarded file that it refers to."""

    def __init__(self, paths: list[str], working_folder: str, *, by_name: bool = True) -> None:
        """Record the guarded paths.

        Unless `by_name` is False, a file with one of our own names is guarded wherever it is.
        """
        self._by_name = by_name
        self._paths = {_comparable(path): path for path in paths}
        self._folders = [working_folder]

    def enter(self, folder: str) -> None:
        """Add the target of a `cd` to the possible working folders.

        A `cd` may fail or stand in a subshell, so the folders before it stay possible.
        """
        self._folders.append(os.path.join(self._folders[-1], _expanded(folder)))

    def named_by(self, word: str, *, or_above: bool = False) -> str:
        """Return the guarded file or folder that the word is or lies in, or with `or_above` contains; else ""."""
        if self._by_name and (match := _OUR_FILES.search(word)):
            return match[0]
        for meant in self._meanings(word):
            for comparable, path in self._paths.items():
                if meant.startswith(comparable) or (or_above and comparable.startswith(meant)):
                    return os.path.basename(path)
        return ""

    def named_in_code(self, code: str) -> str:
        """Return the guarded file that a script names, or "". It may build the path from the home folder."""
        if self._by_name:
            return match[0] if (match := _IN_CODE.search(code)) else ""
        if _HOME_IN_CODE.search(code):
            return next((name for name in map(os.path.basename, self._paths.values()) if name in code.lower()), "")
        return next(filter(None, map(self.named_by, re.findall(r"""["']([^"'\n]+\.yaml)""", code))), "")

    def _meanings(self, word: str) -> Iterator[str]:
        name = _expanded(re.sub(r"^[\w-]+=", "", word))  # as in `of=FILE` and `--output=FILE`
        if not name or "\0" in name:
            return
        for folder in dict.fromkeys(self._folders):
            matches = islice(iglob(name, root_dir=folder), _MOST_MATCHES)
            yield from (_comparable(os.path.join(folder, path)) for path in (name, *matches))


def change_by_command(text: str, guarded: GuardedFiles, *, powershell: bool = False) -> str:
    """Return the guarded file that a shell command would change, or ""."""
    text = _INLINE_CODE.sub(lambda code: code[0] if _WRITING_CODE.search(code[0]) else "cat", text)  # it only reads
    listed: list[str] = []
    for words in simple_commands(text, powershell=powershell):
        program, arguments = _program_and_arguments(words)
        if program in _LISTERS:
            listed = [path for folder in _paths(arguments) for path in (folder, f"{folder}/*")]
        elif powershell and program in _REMOVERS and not _paths(arguments):
            arguments = [path for path in listed if guarded.named_by(path)]  # `Get-ChildItem FOLDER | Remove-Item`
        elif program in _FOLDER_CHANGERS and _paths(arguments):
            guarded.enter(_paths(arguments)[0])
        if _INTERPRETER.fullmatch(program) and _WRITING_CODE.search(text) and (name := guarded.named_in_code(text)):
            return name  # the whole text is searched, since the script may be a heredoc
        redirected = [target for sign, target in pairwise(words) if sign in (">", ">>", ">&")]
        written = map(guarded.named_by, (*redirected, *_written(program, arguments)))
        replaced = (guarded.named_by(word, or_above=True) for word in _replaced(program, arguments))
        if path := next(filter(None, chain(written, replaced)), ""):
            return path
    return ""


def _program_and_arguments(words: list[str]) -> tuple[str, list[str]]:
    """Return the program and its arguments, skipping keywords and assignments.

    A bare assignment counts as an unknown program, since its value may be a file.
    """
    for index, word in enumerate(words):
        if not _PREFIX.fullmatch(word):
            return program_name(word), [part for argument in words[index + 1 :] for part in _split_option(argument)]
    return "", words


def _split_option(word: str) -> list[str]:
    """Return `-Path:FILE` as two words, and any other word as it is."""
    match = _OPTION_WITH_VALUE.fullmatch(word)
    return list(filter(None, match.groups())) if match else [word]


def _written(program: str, arguments: list[str]) -> list[str]:
    """Return the arguments that may name a file which the program writes.

    Of an unknown program, that is all of them.
    """
    arguments = [word for before, word in pairwise(["", *arguments]) if before != "<"]
    if _INTERPRETER.fullmatch(program) and "json.tool" in arguments:
        formatter = arguments[arguments.index("json.tool") + 1 :]
        return [path for path in _paths(formatter) if not path.isdigit()][1:]  # it reads the first, after `--indent 2`
    if program in _WRITING_OPTIONS:
        return arguments if any(re.fullmatch(_WRITING_OPTIONS[program], word) for word in arguments) else []
    if _READER.fullmatch(program) or (program == "git" and any(word in _GIT_READERS for word in arguments[:3])):
        return []
    return _copies(*_sources_and_target(arguments)) if program in (*_COPIERS, *_MOVERS) else arguments


def _replaced(program: str, arguments: list[str]) -> list[str]:
    """Return the paths that the program removes or overwrites, with all that is in them."""
    if program in _REMOVERS:
        return _paths(arguments)
    sources, target = _sources_and_target(arguments)
    if program in _RENAMERS:
        return [*sources, *(os.path.join(os.path.dirname(_expanded(source)), target) for source in sources)]
    copies = [path for path in _copies(sources, target) if "*" not in path]
    if program in _MOVERS:
        return [*sources, *copies]
    return copies if program in _COPIERS else []


def _copies(sources: list[str], target: str) -> list[str]:
    """Return the paths that a copy or a move creates."""
    if os.path.splitext(target)[1]:
        return [target]
    names = (os.path.basename(_expanded(source).rstrip("/")) for source in sources)
    return [os.path.join(target, "*" if name == os.curdir else name) for name in names]


def _sources_and_target(arguments: list[str]) -> tuple[list[str], str]:
    """Return what a copy or a move takes, and where it goes. PowerShell's default is the working folder."""
    paths = [path for path in _paths(arguments) if not re.fullmatch("/[A-Za-z]", path)]  # cmd's options, such as /y
    for option, value in pairwise(arguments):
        if _TARGET_OPTION.fullmatch(option):
            return [path for path in paths if path != value], value
    return (paths[:-1], paths[-1]) if len(paths) > 1 else (paths, os.curdir)


def _paths(arguments: list[str]) -> list[str]:
    return [word for word in before_redirections(arguments) if not word.startswith("-")]


def _expanded(word: str) -> str:
    """Return a path in Bash's spelling or PowerShell's as this system has it, with `~` and variables filled in."""
    path = re.sub(r"(?i)(\$\{?)env:", r"\1", word).replace("\\", "/")
    path = re.sub(r"(?i)^\$(home\b|\{home\})", "~", path)  # the shells set these two, and we may not have them
    path = re.sub(r"(?i)^\$(pwd\b|\{pwd\})", ".", path)
    path = os.path.expanduser(os.path.expandvars(path))
    return _UNIX_DRIVE.sub(r"\1:/", path) if sys.platform == "win32" else path


def _comparable(path: str) -> str:
    """Return a key for all spellings of the path. It ends in a separator, so that a prefix is a parent."""
    return folded(os.path.join(os.path.realpath(path), ""))
