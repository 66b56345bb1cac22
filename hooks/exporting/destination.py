"""Find where a session's usage is exported to. Hooks can afford to import this."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from audit.outbox import Outbox
from claude_code.project import Project
from claude_code.project_variables import doubt_about_the_user
from common.errors import UserError

if TYPE_CHECKING:
    from resolver.policy_data import Policy

SAMPLE_VARIABLE = "AGENT_MODEL_GUARD_SAMPLE"  # the demo's sessions are made up, and a managed file applies to them too


def outbox_of(project: Project, policy: Policy) -> Outbox | None:
    """Return the outbox, or None if exports are off. Raise a UserError if a project may have chosen the destination."""
    if not (to := policy["export"]["to"]) or SAMPLE_VARIABLE in os.environ:
        return None
    if doubt := doubt_about_the_user(os.getcwd(), project.start, project.main):
        path, variables = doubt
        reason = f"sets {variables}. Set that in your shell instead" if variables else "cannot be read. Fix that file"
        raise UserError(f"Usage is not exported from this project, since {path} {reason}.")
    return Outbox(os.path.expanduser(to), policy["export"]["label"] or _login_name())


def _login_name() -> str:
    from getpass import getuser

    try:
        return getuser()
    except (KeyError, OSError):  # a container's user may have no name
        raise UserError("Usage is not exported, since you have no login name. Set export.label.") from None
