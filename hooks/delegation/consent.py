"""PreToolUse: a `--confirm` is the person's to give, so Claude Code must ask them."""

from __future__ import annotations

import re

from claude_code.project import Project
from hooks.fail_open import record_exception

TYPE_CHECKING = False
if TYPE_CHECKING:
    from claude_code.events import Event

# The shell runs nothing inside a quoted heredoc, so a mission may talk about `--confirm` freely.
_MISSION = r"""(--mission[ =]-[^\n<]{0,999}<<-? ?(['"])(\w+)\2[^\n]*\n).*?^\t*\3$"""


def consent_question(event: Event) -> dict[str, str]:
    command = event.text("tool_input", "command")
    if "<<" in command:
        command = re.sub(_MISSION, r"\1", command, count=1, flags=re.DOTALL | re.MULTILINE)
    command = command.replace("\\\n", "").translate(str.maketrans("", "", "'\"\\"))
    if "--confirm" not in command or not re.search(r"(?<![\w.-])delegate(?:\.exe)?(?![\w./-])", command):
        return {}
    kinds = dict.fromkeys(re.findall(r"--confirm[\s=]+(parallel|budget|secrets)", command, re.IGNORECASE))
    options = " ".join(f"--confirm {kind}" for kind in kinds) or "--confirm"
    try:
        reason = _reason(event, options)
    except Exception as fault:  # the question matters more than the figures in it
        record_exception(event, fault)
        reason = f"delegate {options}"
    return {"permissionDecision": "ask", "permissionDecisionReason": reason}


def _reason(event: Event, options: str) -> str:
    from delegate import messages
    from delegate.account import Account
    from delegate.budget import this_month
    from delegate.report import spending_line

    account = Account(Project(event.folder()))
    return account.say(
        messages.CONSENT, options=options, spending=spending_line(account.ledger.spending(this_month()), account)
    )
