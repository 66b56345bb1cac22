"""Record that the mod is active, and tell the user if the client is too old for some of its features."""

from claude_code.model_pricing import remember_managed_pricing
from claude_code.versions import MOD_FLOOR, dotted, runs_the_mod
from common.i18n import Translatable
from hooks import evidence
from hooks.server.context import BatchContext
from hooks.server.messages import Hello
from hooks.server.mod_texts import translations
from hooks.spawns.record import restore_old_records


def greet(context: BatchContext, hello: Hello) -> None:
    client = context.info.client
    context.translations = translations()
    if hello.outage:
        evidence.note_outage(context, hello.outage)
    evidence.note(context, "served", client)
    context.note_client_process()
    restore_old_records(context)
    if hello.managed_settings is not None:
        remember_managed_pricing(hello.managed_settings, context.settings)
    policy = context.policy
    if not runs_the_mod(client) and (policy["inject"] or policy["enforced_ceiling"] or policy["limits"]):
        context.tell_once(
            "old client",
            Translatable(
                "Claude Code {client} is older than {needed}, so workflows and skills may ignore the model policy, "
                "and Claude may lift a limit without asking you. Run `claude update`.",
                client=client,
                needed=dotted(MOD_FLOOR),
            ),
        )
