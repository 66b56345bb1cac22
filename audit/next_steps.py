"""The one or two commands that would most improve a report."""

from __future__ import annotations

import shlex
from typing import TYPE_CHECKING

from claude_code.names import agent_key
from resolver.catalog import unmapped_agents

if TYPE_CHECKING:
    from collections.abc import Iterator

    from audit.report import Report
    from claude_code.agents import Agents
    from resolver.policy import Policy

_MOST = 2


def next_steps(report: Report, policy: Policy, agents: Agents) -> list[tuple[str, str]]:
    """Each is a command and what it would do."""
    return list(_candidates(report, policy, agents))[:_MOST]


def _candidates(report: Report, policy: Policy, agents: Agents) -> Iterator[tuple[str, str]]:
    total = report.total
    if policy["fault"]:
        yield "model-guard check", "the config is broken, so no policy applies"
        return
    if not policy["inject"] and (total["missing"] or total["off_policy"]):
        command = "model-guard mode --inject" if report.knows_the_guard else "model-guard init --inject"
        yield command, "fills in the model that a spawn leaves out"
    unmapped = {agent_key(name): name for name in unmapped_agents(policy, agents)}
    rows = [row for row in report.named_rows("agent") if agent_key(row["agent"]) in unmapped]
    if rows:
        costliest = max(rows, key=lambda row: (row["cost_usd"] or 0, row["spawns"]))
        name = shlex.quote(unmapped[agent_key(costliest["agent"])])
        yield f"model-guard override set {name} sonnet", "maps the costliest unmapped agent"
    if total["mismatch"] and not policy["block"]:
        yield "model-guard mode --block", "refuses a spawn that names the wrong model"
    if total["unguarded"] or (policy["inject"] and total["off_policy"]):
        yield "model-guard doctor", "looks for what lets runs past the policy"
