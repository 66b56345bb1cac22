"""Leaving evidence that the mod is at work, and telling the person where the client is too old for all of it."""

from claude_code.versions import MOD_FLOOR, dotted, runs_the_mod
from hooks import evidence
from hooks.server.messages import Hello
from hooks.server.visit import Visit


def greet(visit: Visit, hello: Hello) -> None:
    client = visit.scene.client
    if hello.lapse:
        evidence.note_lapse(visit, hello.lapse)
    evidence.note(visit, "served", client)
    visit.note_client_process()
    policy = visit.policy
    if not runs_the_mod(client) and (policy["inject"] or policy["enforced_ceiling"] or policy["limits"]):
        visit.tell_once(
            "old client",
            f"Claude Code {client} is older than {dotted(MOD_FLOOR)}, so workflows and skills may keep their model, "
            "and Claude may lift a limit unasked. Run `claude update`.",
        )
