"""What a hook does on finding that the mod is not at work: it leaves evidence, and tells the person what that costs."""

from __future__ import annotations

from hooks import evidence

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hooks.events.context import Context

_MEND = "`model-guard doctor` finds the cause, which is often mended by `model-guard init` and a restart."


def notice_missing_mod(context: Context, *, can_rewrite: bool) -> None:
    """`can_rewrite` is whether the policy reaches the agent at hand without the mod."""
    if context.has_mod:
        return
    if lapse := evidence.current_lapse(context.session_id):  # the mod has told the person itself
        evidence.note_lapse(context, lapse)
        return
    if context.notes.first_time("saw no mod"):
        evidence.note(context, "no mod")
    policy = context.policy
    losses = []
    if (policy["inject"] or policy["enforced_ceiling"]) and not can_rewrite:
        losses.append("agents are not put on the policy")
    if policy["limits"]:
        losses.append("the limits do not hold")
    if loss := " and ".join(losses):
        context.tell_once(f"no mod {loss}", f"The plugin's mod is not at work in this session, so {loss}. {_MEND}")
