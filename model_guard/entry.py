"""The five executables. Each imports what it needs only after our packages are sure to be the ones found."""

import gc
import os
import sys
from _frozen_importlib import ModuleSpec  # importlib's own, without the time in which that loads `warnings`
from _frozen_importlib_external import SourceFileLoader

_INSTALLATION = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_PACKAGES = ("hooks", "delegate", "audit", "resolver", "claude_code", "common")


def guard_hook() -> None:
    if sys.argv[1:] == ["--serve"]:
        _serve_mod()
    if sys.argv[1:] == ["--typed"]:
        _run_errand()
    _run_hook("hooks.dispatch")


def delegate_hook() -> None:
    _run_hook("hooks.delegation.main")


def model_guard() -> None:
    _prepare_command()
    from model_guard.commands.guard.cli import model_guard

    model_guard()


def audit() -> None:
    _prepare_command()
    gc.disable()  # a history has no cycles, and looking for them takes a twentieth of a large scan
    from model_guard.commands.audit.cli import audit

    try:
        audit()
    finally:
        gc.freeze()  # the interpreter would look for them all the same as it ends: a tenth of a repeated scan


def delegate() -> None:
    _prepare_command()
    from model_guard.commands.delegate.cli import delegate

    delegate()


def _run_hook(module: str) -> None:
    """Exit code 2 would block the tool call, so nothing may choose the code but us."""
    try:
        gc.disable()  # a hook is over before a collection could pay for itself
        _demote_pythonpath()
        sys.meta_path.insert(0, _OurModules())
        if sys.stdin.isatty():
            print("Claude Code runs this hook and gives it an event on stdin. See `model-guard --help`.", flush=True)
            return
        from hooks.fail_open import answer_event

        answer_event(lambda event: __import__(module, fromlist=["handle"]).handle(event))
    finally:
        os._exit(0)  # also skips the interpreter's teardown, a tenth of a hook's time


def _serve_mod() -> None:
    _demote_pythonpath()
    from hooks.server.loop import serve

    serve()
    os._exit(0)


def _run_errand() -> None:
    _prepare_command()
    from model_guard.in_session.errands import run_errand

    run_errand()
    sys.exit(0)


def _prepare_command() -> None:
    gc.set_threshold(200_000)  # SDK imports and long logs make many objects and few cycles
    _demote_pythonpath()
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")  # a terminal that lacks a character must not end the command


def _demote_pythonpath() -> None:
    """`hooks` and `audit` are common names, and a project with `PYTHONPATH=.` may have its own."""
    if pythonpath := os.environ.get("PYTHONPATH"):
        theirs = {os.path.abspath(entry) for entry in pythonpath.split(os.pathsep)}
        theirs.discard(_INSTALLATION)
        sys.path.sort(key=lambda entry: os.path.abspath(entry) in theirs)


class _OurModules:
    """Tells Python where a module of ours is. Its search for each would take a twentieth of a hook's time."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name.partition(".")[0] not in _PACKAGES:
            return None
        stem = os.sep.join((_INSTALLATION, *name.split(".")))
        package_file = f"{stem}{os.sep}__init__.py"
        is_package = os.access(package_file, os.F_OK)
        file = package_file if is_package else f"{stem}.py"
        spec = ModuleSpec(name, SourceFileLoader(name, file), origin=file)
        spec.submodule_search_locations = [stem] if is_package else None
        spec.has_location = True
        return spec
