"""Handle UserPromptSubmit in the plugin: a key entered in `/plugin configure` turns delegation on."""

from __future__ import annotations

import os

from common.i18n import tr, use_language
from delegate.config import DelegateConfig, vault_file
from delegate.plugin_options import SWITCH, mark_options, options_are, typed_keys

_SET_UP_SECONDS = 3.5  # the hook has 5


def is_asleep() -> bool:
    """Return whether this is the plugin's hook, and delegation has not been turned on beside it."""
    return bool(os.environ.get("CLAUDE_PLUGIN_ROOT")) and not os.environ.get(SWITCH)


def has_keys_to_take(config: DelegateConfig, *, is_wanted_now: bool) -> bool:
    """Return whether to apply the plugin's keys. New keys are tried at once, and later only if setup is incomplete."""
    if not (typed_keys() and os.environ.get("CLAUDE_PLUGIN_DATA")):
        return False
    if not options_are("tried"):
        return True
    has_key_file = os.path.isfile(vault_file(config, "_secrets", ".env"))
    return is_wanted_now and (is_asleep() or not has_key_file or not options_are("taken"))


def switch_on(folder: str, language: str) -> tuple[bool, str]:
    """Run `delegate init` as the user, who entered the key. Return whether it worked, and what to tell them."""
    import subprocess
    from tempfile import TemporaryFile

    from common.executables import command_line

    mark_options("tried")
    environment = {name: value for name, value in os.environ.items() if name != "CLAUDE_CODE_SESSION_ID"}
    with TemporaryFile("w+", encoding="utf-8") as output:
        process = subprocess.Popen(
            [*command_line("delegate"), "init", "--from-plugin"],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        try:
            process.wait(_SET_UP_SECONDS)
        except subprocess.TimeoutExpired:  # it is left to finish, or a slow machine could never turn delegation on
            with use_language(language):
                return False, tr("Delegation is being turned on. Ask for it in a few seconds.")
        output.seek(0)
        return not process.returncode, output.read().strip()
