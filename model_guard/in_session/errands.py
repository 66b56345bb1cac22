"""The mod's errands: one comes on stdin, and its outcome goes to stdout."""

import sys
from typing import assert_never

import msgspec

from claude_code.project import current_project
from hooks.server.messages import Errand, Printed, SetUp, Tour, Trials, Typed
from model_guard.terminal import one_line


def run_errand() -> None:
    errand: Errand = msgspec.json.Decoder(Errand).decode(sys.stdin.buffer.read())
    sys.stdout.buffer.write(msgspec.json.encode(_outcome(errand)))


def _outcome(errand: Errand) -> Printed | Tour:
    match errand:
        case Typed(arguments, columns):
            from model_guard.in_session.typed import run_typed

            return run_typed(arguments, columns)
        case SetUp():
            from model_guard.in_session.setup import tour

            return tour(current_project())
        case Trials():
            from model_guard.trial_offers import trial_lines

            return Printed("\n".join(f"Trial: {one_line(line)}" for line in trial_lines(current_project())))
        case _:
            assert_never(errand)
