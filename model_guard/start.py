"""Start one of our programs on the Python that runs this script. The plugin and `init` both start them this way.

    python -E start.py [--data FOLDER] [OPTION] [PROGRAM [ARGUMENT...]]

hooks/mod/launch describes the options. It passes `--data` while the plugin has no environment, and then runs this on
any Python from 3.8.
"""

import os
import sys

ROOT = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def main(arguments: "list[str]") -> None:
    built_for = _built_for()
    _add_our_packages(is_built=bool(built_for))
    if arguments[0] == "--data":
        from model_guard.install.bootstrap import prepare

        sys.exit(prepare(arguments[1], arguments[2:]))
    if built_for and built_for != sys.implementation.cache_tag:
        from model_guard.install.bootstrap import rebuild

        sys.exit(rebuild(arguments))
    if arguments[0].startswith("--"):
        del arguments[0]
        if built_for:
            from model_guard.install.bootstrap import refresh

            refresh()
    if arguments:
        _run(arguments)


def _built_for() -> str:
    """Return the Python version for which the plugin built this environment, or "" in any other."""
    try:
        with open(os.path.join(sys.prefix, "built-for"), encoding="ascii") as file:
            return file.read()
    except FileNotFoundError:
        return ""


def _add_our_packages(*, is_built: bool) -> None:
    """Add our packages to the import path.

    A clone changes with each commit, so its code goes before that of an installed package of the same version.
    """
    del sys.path[0]  # this script's folder
    if os.path.exists(os.path.join(ROOT, "pyproject.toml")):
        sys.path.insert(0, ROOT)
        return
    sys.path.append(ROOT)
    if is_built:  # a managed plugin's folder is read-only, and every hook would be slow without bytecode
        sys.pycache_prefix = os.path.join(sys.prefix, "bytecode")


def _run(arguments: "list[str]") -> None:
    from model_guard import entry

    sys.argv = arguments
    name = "guard_hook" if arguments[0] == "agent-model-guard" else arguments[0].replace("-", "_")
    getattr(entry, name)()


if __name__ == "__main__":
    main(sys.argv[1:])
