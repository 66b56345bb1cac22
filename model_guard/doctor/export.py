"""Whether usage reaches the team's folder. It goes by the last delivery, since the folder itself may hang."""

from collections.abc import Iterator

from claude_code.project import Project
from common.errors import UserError
from hooks.exporting.destination import outbox_of
from model_guard.doctor.finding import Finding
from resolver.policy_data import Policy


def check_export(project: Project, policy: Policy) -> Iterator[Finding]:
    try:
        outbox = outbox_of(project, policy)
    except UserError as error:
        yield Finding("warn", str(error), "Then run `audit export --send`.")
        return
    if not outbox:
        return
    waiting = f"Sessions waiting: {len(outbox.waiting()):,}."
    if problem := outbox.problem():
        text = f"Usage could not be exported to {outbox.to}: {problem}. {waiting}"
        yield Finding("warn", text, "Check that folder, then run `audit export --send`.")
    else:
        yield Finding("ok", f"Usage is set to go to {outbox.to} as {outbox.label}. {waiting}")
