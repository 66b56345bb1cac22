"""Which of some guarded files a shell command would change, as far as its text shows."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from glob import iglob
from itertools import chain, islice, pairwise

from hooks.shell_text import before_redirections, program_name, simple_commands

# These are ours wherever they lie, so they also count inside a script's text or behind a variable.
_OUR_FILES = re.compile(r"model-guard\.yaml|agent-model-guard[/\\]spending|llm_(usage\.jsonl|pricing\.json)", re.I)
_IN_CODE = re.compile(rf"{_OUR_FILES.pattern}|\.claude[/\\]settings(\.local)?\.json", re.I)
_PREFIX = re.compile(r"\w+=.*|!|if|then|elif|else|while|until|do|time|sudo|env|command|uv|run", re.DOTALL)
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
    r"|get-\w+|select-string|test-path|set-location|write-(host|output)|gc|gci|dir|type"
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
_REMOVERS = ("rm", "trash", "del", "rd", "rmdir", "remove-item")
_MOVERS = ("mv", "move-item", "rename-item")
_FOLDER_CHANGERS = ("cd", "pushd", "set-location")
_MOST_MATCHES = 1000  # of one wildcard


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
    """The guarded file that a shell command would change, or ""."""
    text = _INLINE_CODE.sub(lambda code: code[0] if _WRITING_CODE.search(code[0]) else "cat", text)  # it only reads
    for words in simple_commands(text, powershell=powershell):
        program, arguments = _program_and_arguments(words)
        if program in _FOLDER_CHANGERS and arguments:
            guarded.enter(arguments[-1])
        if _INTERPRETER.fullmatch(program) and _WRITING_CODE.search(text) and (match := _IN_CODE.search(text)):
            return match[0]  # the whole text is searched, since the script may be a heredoc
        redirected = [target for sign, target in pairwise(words) if sign in (">", ">>", ">&")]
        written = map(guarded.named_by, (*redirected, *_written(program, arguments)))
        removed = (guarded.named_by(word, or_above=True) for word in _removed(program, arguments))
        if path := next(filter(None, chain(written, removed)), ""):
            return path
    return ""


def _program_and_arguments(words: list[str]) -> tuple[str, list[str]]:
    """Past keywords and assignments. A bare assignment counts as an unknown program, since its value may be a file."""
    for index, word in enumerate(words):
        if not _PREFIX.fullmatch(word):
            return program_name(word), words[index + 1 :]
    return "", words


def _written(program: str, arguments: list[str]) -> list[str]:
    """The arguments that may name a file which the program writes. Of an unknown program, that is all of them."""
    arguments = [word for before, word in pairwise(["", *arguments]) if before != "<"]
    if _INTERPRETER.fullmatch(program) and "json.tool" in arguments:
        formatter = arguments[arguments.index("json.tool") + 1 :]
        return [path for path in _paths(formatter) if not path.isdigit()][1:]  # it reads the first, after `--indent 2`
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
    return [word for word in before_redirections(arguments) if not word.startswith("-")]


def _expanded(word: str) -> str:
    """With `~` and variables filled in, in Bash's spelling or PowerShell's."""
    portable = re.sub(r"(?i)\$env:", "$", word).replace("\\", "/")
    return os.path.expanduser(os.path.expandvars(portable))


def _comparable(path: str) -> str:
    """Ends in a separator, so that a prefix is a parent. macOS and Windows ignore letter case."""
    return os.path.join(os.path.realpath(path), "").casefold()
