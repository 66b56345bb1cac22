"""The rows of the spawn log and the run log. docs/logs.md describes each field."""

from __future__ import annotations

from claude_code.names import MAX_NAME_LENGTH

TYPE_CHECKING = False
if TYPE_CHECKING:
    from resolver.policy import Policy
    from resolver.resolution import Resolution
    from resolver.verdicts import Call, Decision


def expectation(policy: Policy, resolution: Resolution) -> dict[str, str]:
    """What the policy asked for at the time, which both kinds of row keep."""
    return {
        "resolved_model": resolution.model,
        "resolved_effort": resolution.effort,
        "profile": "" if policy["fault"] else policy["profile"],
        "source": resolution.source,
    }


def judgement(call: Call, resolution: Resolution, decision: Decision) -> dict[str, str]:
    """MoAI-ADK's fields come first, in its order."""
    return {
        "agent": call.agent[:MAX_NAME_LENGTH],
        "declared_model": call.model[:MAX_NAME_LENGTH],
        "resolved_model": resolution.model,
        "verdict": decision.verdict,
        "action": decision.action,
        "declared_effort": call.effort[:MAX_NAME_LENGTH],
        **{f"injected_{key}": value for key, value in decision.changes.items()},
        **({"error": "config"} if resolution.fault else {}),
    }
