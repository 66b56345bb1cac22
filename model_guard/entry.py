"""Start the five executables. Each imports what it needs only after making sure that our own packages are found."""

import gc
import os
import sys

_INSTALLATION = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def guard_hook() -> None:
    if sys.argv[1:] == ["--serve"]:
        _serve_mod()
    if sys.argv[1:] == ["--typed"]:
        _run_job()
    _run_hook(is_for_delegation=False)


def delegate_hook() -> None:
    _run_hook(is_for_delegation=True)


def model_guard() -> None:
    _prepare_short_process()
    from model_guard.commands.guard.cli import model_guard

    model_guard()


def audit() -> None:
    _prepare_short_process()
    from model_guard.commands.audit.cli import audit

    audit()


def delegate() -> None:
    _prepare_short_process()
    from model_guard.commands.delegate.cli import delegate

    delegate()


def _run_hook(*, is_for_delegation: bool) -> None:
    """Run a hook, and always exit with 0.

    Exit code 2 would block the tool call, so nothing may choose the code but us.
    """
    try:
        _prepare_short_process()
        if sys.stdin.isatty():
            print("Claude Code runs this hook and gives it an event on stdin. See `model-guard --help`.", flush=True)
            return
        from claude_code.events import Event, Reply
        from hooks.fail_open import answer_event

        def import_and_handle(event: Event) -> Reply:  # so that a failed import is logged like any other error
            if is_for_delegation:
                from hooks.delegation.main import handle
            else:
                from hooks.dispatch import handle
            return handle(event)

        answer_event(import_and_handle)
    finally:
        os._exit(0)  # even if the client has closed our output, which would fail the interpreter's last flush


def _serve_mod() -> None:
    _prepare()
    from hooks.server.loop import serve

    serve()
    os._exit(0)


def _run_job() -> None:
    _prepare_short_process()
    from model_guard.in_session.jobs import run_job

    run_job()
    sys.exit(0)


def _prepare_short_process() -> None:
    gc.set_threshold(1_000_000)  # imports and long logs make many objects and few cycles
    _prepare()


def _prepare() -> None:
    _demote_pythonpath()
    from common.i18n import set_default_language

    set_default_language(_user_language)


def _user_language() -> str:
    from claude_code.language import user_language

    return user_language()


def _demote_pythonpath() -> None:
    """Move PYTHONPATH behind our own packages.

    `hooks` and `audit` are common names, and a project with `PYTHONPATH=.` may have its own.
    """
    if pythonpath := os.environ.get("PYTHONPATH"):
        theirs = {os.path.abspath(entry) for entry in pythonpath.split(os.pathsep)}
        theirs.discard(_INSTALLATION)
        sys.path.sort(key=lambda entry: os.path.abspath(entry) in theirs)
