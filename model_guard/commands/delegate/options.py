"""From the options of `delegate` to a delegation."""

from __future__ import annotations

import os
import shlex
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from delegate import messages
from delegate.account import Account
from delegate.errors import NotSent
from delegate.mission.attachments import Attachments
from delegate.mission.delegation import Delegation
from delegate.mission.model_choice import choose_models, vendors_named
from delegate.mission.packet import Mission
from delegate.mission.threads import Thread, answer_to_follow, thread_ending_in
from delegate.session import take_consent
from delegate.turns import Effort
from delegate.vault.answers import Answer
from delegate.vault.layout import is_secret
from resolver.config.locations import user_config

if TYPE_CHECKING:
    from delegate.session import Consent

DEFAULT_TIMEOUT_SECONDS = 600

_LONGEST_ECHOED_MISSION = 500


@dataclass(frozen=True)
class Options:
    vendor: str | None
    model: tuple[str, ...]
    mission: str | None
    mission_file: str | None
    role: str
    context: str
    file: tuple[str, ...]
    diff: str | None  # "" for the uncommitted changes
    follows: str | None  # "" for this project's last answer
    format: str
    effort: Effort | None
    max_output_tokens: int | None
    timeout: float | None
    confirm: tuple[Consent, ...]
    dry_run: bool
    output: str | None
    as_json: bool


def addressees(options: Options, account: Account) -> tuple[dict[str, str], Answer | None]:
    """The model for each vendor, and the answer that the mission follows, if it is a follow-up."""
    say, routes = account.say, account.config["routes"]
    if any(account.keys.offset_in(model) is not None for model in options.model):
        raise NotSent(say(messages.KEY_IN_PACKET, place="--model"))
    if options.follows is None:
        return choose_models(options.vendor, options.model, routes, say), None
    named = choose_models(options.vendor, options.model, routes, say) if options.model else {}
    vendors = tuple(named) or vendors_named(options.vendor, routes, say)
    answer = answer_to_follow(account, options.follows, vendors)
    vendors_named(answer.vendor, routes, say)  # it may have left the config since
    model = answer.requested_model or answer.model
    if vendors not in ((), (answer.vendor,)) or named.get(answer.vendor, model) not in (model, answer.model):
        raise NotSent(say(messages.OTHER_MODEL, model=model))
    return {answer.vendor: model}, answer


def delegation_from(options: Options, models: dict[str, str], followed: Answer | None, account: Account) -> Delegation:
    confirmed = frozenset(options.confirm)
    is_agreed = take_consent(confirmed)
    account.check_can_send()
    thread = thread_ending_in(followed, account) if followed else Thread()
    timeout_seconds = options.timeout or DEFAULT_TIMEOUT_SECONDS
    attachments = Attachments(account.say)
    mission = _mission(options, attachments, timeout_seconds, account)
    if options.output:
        _check_output(options.output, attachments.paths, account)
    return Delegation(
        account=account,
        mission=mission,
        thread=thread,
        models=models,
        max_output_tokens=options.max_output_tokens or account.config["max_output_tokens"],
        effort=options.effort,
        timeout_seconds=timeout_seconds,
        consents=confirmed if is_agreed else frozenset(),
        was_not_asked=not is_agreed,
        notices=attachments.notices(),
        command_for=partial(_command_for, options, models, thread.last_id),
    )


def _mission(options: Options, attachments: Attachments, timeout_seconds: float, account: Account) -> Mission:
    say = account.say
    if (options.mission is None) == (options.mission_file is None):
        raise NotSent(say(messages.ONE_MISSION))
    if [options.mission, options.mission_file, *options.file].count("-") > 1:
        raise NotSent(say(messages.STDIN_TWICE))
    typed = None if options.mission == "-" else options.mission
    task = attachments.read_text(options.mission_file or "-") if typed is None else typed
    if not task.strip():
        raise NotSent(say(messages.ONE_MISSION))
    if options.diff is not None:
        attachments.add_diff(options.diff)
    for path in options.file:
        attachments.add_path(path)
    if options.file or options.diff is not None:
        if attachments.is_empty:
            raise NotSent("\n".join((say(messages.NOTHING_ATTACHED), *attachments.notices())))
    elif typed and not Mission(task).is_packet:
        attachments.add_piped_input(timeout_seconds)
    files, media = tuple(attachments.files), tuple(attachments.media)
    return Mission(task, options.role, options.context, options.format, files, media)


def _check_output(path: str, inputs: set[str], account: Account) -> None:
    """Before any money is spent."""
    protected = {*inputs, os.path.realpath(user_config())}
    if is_secret(path) or account.vault.owns(path) or os.path.realpath(path) in protected:
        raise NotSent(account.say(messages.OUTPUT_IN_USE, path=path))
    if not os.access(path if os.path.exists(path) else os.path.dirname(os.path.abspath(path)), os.W_OK):
        raise NotSent(account.say(messages.OUTPUT_UNWRITABLE, path=path))


def _command_for(options: Options, models: dict[str, str], followed_id: str, vendor: str) -> str:
    """With no `--confirm`: the person agreed to one call."""
    is_long = len(options.mission or "") > _LONGEST_ECHOED_MISSION
    values = {
        "--vendor": vendor,
        "--model": models.get(vendor) if options.model else None,
        "--continue": followed_id,
        "--role": options.role,
        "--context": options.context,
        "--format": options.format,
        "--effort": options.effort,
        "--max-output-tokens": options.max_output_tokens,
        "--timeout": options.timeout,
        "--mission-file": options.mission_file,
        "--mission": "-" if is_long else options.mission,
    }
    words = [word for name, value in values.items() if value for word in (name, str(value))]
    words += [word for path in options.file for word in ("--file", path)]
    if options.diff is not None:
        words += filter(None, ("--diff", options.diff))
    return shlex.join(["delegate", *words])
