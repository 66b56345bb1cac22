"""Run a job for the mod: read it from stdin, and write its outcome to stdout."""

import sys
from typing import assert_never

import msgspec

from claude_code.project import current_project
from common.i18n import localize, tr
from hooks.server.messages import Job, Printed, SetUp, SetupPlan, Trials, Typed
from model_guard.terminal import one_line


def run_job() -> None:
    job: Job = msgspec.json.Decoder(Job).decode(sys.stdin.buffer.read())
    sys.stdout.buffer.write(msgspec.json.encode(_outcome(job)))


def _outcome(job: Job) -> Printed | SetupPlan:
    match job:
        case Typed(arguments, columns):
            from model_guard.in_session.typed import run_typed

            return run_typed(arguments, columns)
        case SetUp():
            from model_guard.in_session.setup import setup_plan

            return setup_plan(current_project())
        case Trials():
            from model_guard.trial_offers import trial_lines

            return Printed(
                "\n".join(
                    tr("Trial: {result}", result=one_line(localize(line))) for line in trial_lines(current_project())
                )
            )
        case _:
            assert_never(job)
