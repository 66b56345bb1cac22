"""What a project ignores: git's own answer in a repository, and the `.gitignore` files outside one."""

from collections.abc import Container
from functools import cache
from pathlib import Path

from pathspec import GitIgnoreSpec

from delegate import messages
from delegate.mission import git
from delegate.text import as_text


class Ignored(Container[Path]):
    """In and above a folder. A repository within it has rules of its own."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._rules_for = cache(self._find_rules)

    def __contains__(self, path: object) -> bool:
        assert isinstance(path, Path)
        is_within = path.parent.is_relative_to(self._folder)
        return path.name == ".git" or path in self._rules_for(path.parent if is_within else self._folder)

    def _find_rules(self, folder: Path) -> Container[Path]:
        if folder != self._folder and not (folder / ".git").exists():
            return self._rules_for(folder.parent)
        in_repository = git.ignored_around(folder)
        return _IgnoreFiles(folder) if in_repository is None else in_repository


class _IgnoreFiles(Container[Path]):
    def __init__(self, folder: Path) -> None:
        """A `.gitignore` at home or above it is about dotfiles, so it counts only for those who work right there."""
        home = Path.home().resolve()
        self._unheeded = {home, *home.parents} - {folder, Path.cwd().resolve()}
        self._rules_in = cache(_rules_in)

    def __contains__(self, path: object) -> bool:
        """The nearest file with a rule for it decides."""
        assert isinstance(path, Path)
        ending = "/" if path.is_dir() else ""
        for folder in path.parents:
            if folder not in self._unheeded:
                verdict = self._rules_in(folder).check_file(path.relative_to(folder).as_posix() + ending).include
                if verdict is not None:
                    return verdict
        return False


def _rules_in(folder: Path) -> GitIgnoreSpec:
    file = folder / ".gitignore"
    text = as_text(file.read_bytes()) if file.is_file() else ""
    try:
        if text is not None:
            return GitIgnoreSpec.from_lines(text.splitlines())
    except ValueError:  # a pattern that git would pass over
        pass
    raise git.GitError(messages.BAD_IGNORE_FILE, str(file))
