"""From the options of `delegate` to a delegation."""

import os
import shlex
from functools import partial
from typing import Any

from delegate import messages
from delegate.account import Account
from delegate.delegation import Delegation
from delegate.errors import NotSent
from delegate.packet import Mission, read_text
from delegate.session import take_consent
from delegate.vault import is_secret

_LONGEST_ECHOED_MISSION = 500
_REPEATED_OPTIONS = ("role", "context", "format", "max_output_tokens", "timeout", "mission_file", "mission")
DEFAULT_TIMEOUT_SECONDS = 600


def delegation_from(options: dict[str, Any], models: dict[str, str], account: Account) -> Delegation:
    confirmed = frozenset(options["confirm"])
    is_agreed = take_consent(confirmed)
    account.check_can_send()
    typed, path = options["mission"], options["mission_file"]
    if (typed is None) == (path is None):
        raise NotSent(account.say(messages.ONE_MISSION))
    task = read_text(path or "-", account.say) if typed in (None, "-") else typed
    if not task.strip():
        raise NotSent(account.say(messages.ONE_MISSION))
    if options["output"]:
        _check_output(options["output"], [*options["file"], *filter(None, [path])], account)
    attachments = tuple((_label(name), read_text(name, account.say)) for name in options["file"])
    return Delegation(
        account=account,
        mission=Mission(task, options["role"], options["context"], attachments, options["format"]),
        models=models,
        max_output_tokens=options["max_output_tokens"] or account.config["max_output_tokens"],
        timeout_seconds=options["timeout"] or DEFAULT_TIMEOUT_SECONDS,
        consents=confirmed if is_agreed else frozenset(),
        was_not_asked=not is_agreed,
        command_for=partial(_command_for, options),
    )


def _label(path: str) -> str:
    """Enough to tell two files apart, without telling the vendor the user's home folder."""
    return os.path.abspath(path).removeprefix(os.getcwd() + os.sep).replace(os.path.expanduser("~"), "~", 1)


def _check_output(path: str, inputs: list[str], account: Account) -> None:
    """Before any money is spent."""
    if is_secret(path) or account.vault.owns(path) or os.path.realpath(path) in map(os.path.realpath, inputs):
        raise NotSent(account.say(messages.OUTPUT_IN_USE, path=path))
    if not os.access(path if os.path.exists(path) else os.path.dirname(os.path.abspath(path)), os.W_OK):
        raise NotSent(account.say(messages.OUTPUT_UNWRITABLE, path=path))


def _command_for(options: dict[str, Any], vendor: str) -> str:
    given = {name: str(options[name]) for name in _REPEATED_OPTIONS if options[name]}
    if len(given.get("mission", "")) > _LONGEST_ECHOED_MISSION:
        given["mission"] = "-"
    pairs = [*given.items(), *(("file", path) for path in options["file"])]
    words = (word for name, value in pairs for word in (f"--{name.replace('_', '-')}", value))
    return shlex.join(["delegate", "--vendor", vendor, *words])
