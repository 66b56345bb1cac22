"""Find what a project ignores, from git in a repository and from the `.gitignore` files outside one."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable
from functools import cache
from pathlib import Path
from unicodedata import normalize

from pathspec import GitIgnoreSpec

from common.i18n import N_
from common.paths import folded, is_same
from delegate.mission import git
from delegate.text import as_text


class Ignored(Container[Path]):
    """The ignored paths in and above a folder. A nested repository has its own rules."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._rules_for = cache(self._find_rules)

    def __contains__(self, path: object) -> bool:
        assert isinstance(path, Path)
        folder = path.parent if path.parent.is_relative_to(self._folder) else self._folder
        return path.name.lower() == ".git" or path in self._rules_for(folder)

    def _find_rules(self, folder: Path) -> Container[Path]:
        if folder != self._folder and not (folder / ".git").exists():
            return self._rules_for(folder.parent)
        in_repository = git.ignored_around(folder)
        return _IgnoreFiles(folder) if in_repository is None else _Listed(in_repository)


class _Listed(Container[Path]):
    """The paths that git listed, in any spelling: git's may differ from both the disk's and the user's."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._paths: defaultdict[str, list[Path]] = defaultdict(list)
        for path in paths:
            self._paths[folded(path)].append(path)

    def __contains__(self, path: object) -> bool:
        assert isinstance(path, Path)
        return any(is_same(path, listed) for listed in self._paths.get(folded(path), ()))


class _IgnoreFiles(Container[Path]):
    def __init__(self, folder: Path) -> None:
        """Skip any `.gitignore` at or above the home folder, which is for dotfiles, unless the user works there."""
        home = Path.home().resolve()
        self._unheeded = {home, *home.parents} - {folder, Path.cwd().resolve()}
        self._rules_in = cache(_rules_in)

    def __contains__(self, path: object) -> bool:
        """Return whether the path is ignored by the nearest file that has a rule for it."""
        assert isinstance(path, Path)
        ending = "/" if path.is_dir() else ""
        for folder in path.parents:
            if folder not in self._unheeded:
                verdict = self._rules_in(folder)(path.relative_to(folder).as_posix() + ending)
                if verdict is not None:
                    return verdict
        return False


def _rules_in(folder: Path) -> Callable[[str], bool | None]:
    """Return a function that says whether the folder's `.gitignore` ignores a name, or None if it has no rule."""
    file = folder / ".gitignore"
    text = as_text(file.read_bytes()) if file.is_file() else ""
    ignores_case = (folder / ".GITIGNORE").exists()  # `git init` probes the disk in the same way

    def spelled(name: str) -> str:
        return folded(name) if ignores_case else normalize("NFC", name)

    try:
        if text is not None:
            rules = GitIgnoreSpec.from_lines(spelled(text).splitlines())
            return lambda name: rules.check_file(spelled(name)).include
    except ValueError:  # a pattern that git would pass over
        pass
    raise git.GitError(N_("cannot parse {detail}"), str(file))
