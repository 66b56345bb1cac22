"""From the options of `delegate` to an order."""

import os
import shlex
from functools import partial
from typing import Any

from delegate.desk import Desk
from delegate.messages import NotSent
from delegate.order import Order
from delegate.packet import Mission, read_text
from delegate.vault import is_secret

_LONGEST_ECHOED_MISSION = 500
_REPEATED_OPTIONS = ("role", "context", "format", "max_output_tokens", "timeout", "mission_file", "mission")
DEFAULT_TIMEOUT_SECONDS = 600


def order_from(options: dict[str, Any], models: dict[str, str], desk: Desk) -> Order:
    if faults := desk.config["project_faults"]:
        raise NotSent(desk.say("bad_config", fault="\n".join(faults)))
    if not desk.config["enabled"]:
        raise NotSent(desk.say("disabled"))
    typed, path = options["mission"], options["mission_file"]
    if (typed is None) == (path is None):
        raise NotSent(desk.say("one_mission"))
    task = read_text(path or "-", desk.say) if typed in (None, "-") else typed
    if not task.strip():
        raise NotSent(desk.say("one_mission"))
    if options["output"]:
        _check_output(options["output"], [*options["file"], *filter(None, [path])], desk)
    attachments = tuple((_label(name), read_text(name, desk.say)) for name in options["file"])
    return Order(
        desk=desk,
        mission=Mission(task, options["role"], options["context"], attachments, options["format"]),
        models=models,
        max_output_tokens=options["max_output_tokens"] or desk.config["max_output_tokens"],
        timeout_seconds=options["timeout"] or DEFAULT_TIMEOUT_SECONDS,
        consents=options["confirm"],
        command_for=partial(_command_for, options),
    )


def _label(path: str) -> str:
    """Enough to tell two files apart, without telling the vendor the user's home folder."""
    return os.path.abspath(path).removeprefix(os.getcwd() + os.sep).replace(os.path.expanduser("~"), "~", 1)


def _check_output(path: str, inputs: list[str], desk: Desk) -> None:
    """Before any money is spent."""
    if is_secret(path) or desk.vault.owns(path) or os.path.realpath(path) in map(os.path.realpath, inputs):
        raise NotSent(desk.say("output_in_use", path=path))
    if not os.access(path if os.path.exists(path) else os.path.dirname(os.path.abspath(path)), os.W_OK):
        raise NotSent(desk.say("output_unwritable", path=path))


def _command_for(options: dict[str, Any], vendor: str) -> str:
    given = {name: str(options[name]) for name in _REPEATED_OPTIONS if options[name]}
    if len(given.get("mission", "")) > _LONGEST_ECHOED_MISSION:
        given["mission"] = "-"
    pairs = [*given.items(), *(("file", path) for path in options["file"])]
    words = (word for name, value in pairs for word in (f"--{name.replace('_', '-')}", value))
    return shlex.join(["delegate", "--vendor", vendor, *words])
