"""Check whether usage reaches the team's folder. It goes by the last delivery, since the folder itself may hang."""

from collections.abc import Iterator

from claude_code.project import Project
from common.errors import UserError
from common.i18n import tr
from hooks.exporting.destination import outbox_of
from model_guard.doctor.finding import Finding
from resolver.policy_data import Policy


def check_export(project: Project, policy: Policy) -> Iterator[Finding]:
    try:
        outbox = outbox_of(project, policy)
    except UserError as error:
        yield Finding("warn", str(error), tr("Then run `audit export --send`."))
        return
    if not outbox:
        return
    waiting = tr("Sessions waiting: {count:,}.", count=len(outbox.waiting()))
    if problem := outbox.problem():
        text = tr(
            "Usage could not be exported to {to}: {problem}. {waiting}", to=outbox.to, problem=problem, waiting=waiting
        )
        yield Finding("warn", text, tr("Check that folder, then run `audit export --send`."))
    else:
        yield Finding(
            "ok",
            tr("Usage is set to go to {to} as {label}. {waiting}", to=outbox.to, label=outbox.label, waiting=waiting),
        )
