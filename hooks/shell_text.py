"""Find the commands in a piece of Bash or PowerShell text, without running it.

This sees what is written out. It cannot see into a script, a variable or an alias.
"""

import re

_SEPARATOR = r"(?P<separator>[;|\n]|(?<![<>])&(?!>))"
_BASH_QUOTES = r"""\$?'(?P<single>[^']*)'|"(?P<double>(?:[^"\\]|\\.)*+)"|\\(?P<escaped>.)"""
_POWERSHELL_QUOTES = (
    r"""@(?P<mark>['"])\r?\n(?P<here>.*?)\n(?P=mark)@|'(?P<single>[^']*)'|"(?P<double>(?:[^"`]|`.)*+)"|"""
    r"`(?P<escaped>\r?\n|.)|(?P<comma>,)"  # a comma separates the items of a list
)
# Brackets only end a word, so that `$(which delegate) init` stays one command.
_REST = r"(?P<space>[^\S\n]|\$\(|[(){}]|`)|(?P<redirect>[<>]+&?)|(?P<plain>[\w./=-]+|\$\{[\w:]+\}|.)"
_HEREDOC = r"""(?<!<)<<-?[ \t]*(?P<quote>['"]?)(?P<end>[\w-]+)(?P=quote)(?P<rest>[^\n]*)\n"""
_SHELLS = ("sh", "bash", "zsh", "dash", "pwsh", "powershell")
_TAKES_CODE = r"-[a-z]*c|-command|/c|eval|iex|invoke-expression"
_MAX_DEPTH = 4


def simple_commands(text: str, *, powershell: bool = False) -> list[list[str]]:
    """Return the unquoted words of each command, those inside `bash -c '…'` and "$(…)" included."""
    commands: list[list[str]] = []
    scripts = [text]
    for _ in range(_MAX_DEPTH):
        found = [words for script in scripts for words in _split(script, powershell)]
        commands += found
        scripts = [script for words in found for script in _scripts_in(words)]
    return commands


def arguments_of(program: str, commands: list[list[str]]) -> list[list[str]]:
    """Return the words after each mention of a program, which may stand behind `uv run`, `timeout 9` or `xargs`."""
    return [
        words[index + 1 :] for words in commands for index, word in enumerate(words) if program_name(word) == program
    ]


def before_redirections(arguments: list[str]) -> list[str]:
    """Return the words before the first redirection. The parser gives `2>&1` as three words."""
    for index, word in enumerate(arguments):
        if re.fullmatch(r"[<>]+&?", word):
            has_descriptor = index > 0 and arguments[index - 1] in ("1", "2", "&")
            return arguments[: index - has_descriptor]
    return arguments


def program_name(word: str) -> str:
    """Return the name without its folder, or the extension that it has on Windows."""
    return re.sub(r"\.(exe|cmd|bat|ps1)$", "", word.replace("\\", "/").rpartition("/")[2].lower())


def _split(script: str, powershell: bool) -> list[list[str]]:
    if not powershell and "<<" in script:
        script = _without_heredoc_data(script)
    quotes = _POWERSHELL_QUOTES if powershell else _BASH_QUOTES
    commands: list[list[str]] = [[]]
    pieces: list[str] = []
    for token in re.finditer(f"{quotes}|{_SEPARATOR}|{_REST}", f"{script}\n", re.DOTALL):
        kind = token.lastgroup or ""
        if kind not in ("separator", "space", "comma", "redirect"):
            is_continuation = kind == "escaped" and token[kind].endswith("\n")
            pieces += [] if is_continuation else [token[kind]]
            continue
        if pieces:
            commands[-1].append("".join(pieces))
            pieces = []
        if kind == "separator":
            commands.append([])
        elif kind == "redirect":
            commands[-1].append(token[kind])
    return list(filter(None, commands))


def _without_heredoc_data(script: str) -> str:
    """Return the text without the heredocs that are only data.

    A heredoc is data, such as a mission or a commit message, unless a shell reads it or expands a command in it.
    """
    kept = ""
    while opening := re.search(_HEREDOC, script):
        before, after = script[: opening.start()], script[opening.end() :]
        closing = re.search(rf"^\t*{opening['end']}\r?$", after, re.MULTILINE)
        if not closing:
            break
        body = after[: closing.start()]
        line = before.rpartition("\n")[2] + opening["rest"]
        is_script = any(program_name(word) in _SHELLS for word in re.split(r"[\s|;&]", line))
        is_expanded = not opening["quote"] and ("$(" in body or "`" in body)
        kept += f"{before}{opening['rest']}\n{body if is_script or is_expanded else ''}"
        script = after[closing.end() :]
    return kept + script


def _scripts_in(words: list[str]) -> list[str]:
    return [
        word
        for previous, word in zip(["", *words], words, strict=False)
        if "$(" in word or (" " in word and re.fullmatch(_TAKES_CODE, previous.lower()))
    ]
