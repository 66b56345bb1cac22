"""Build a delegation from the options of `delegate`."""

from __future__ import annotations

import os
import shlex
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from common.i18n import tr
from common.paths import is_same
from delegate import messages
from delegate.account import Account
from delegate.errors import NotSent
from delegate.mission.attachments import Attachments, name_of
from delegate.mission.delegation import Delegation
from delegate.mission.model_choice import choose_models, vendors_named
from delegate.mission.packet import Mission
from delegate.mission.threads import Thread, answers_to_follow, thread_ending_in
from delegate.providers import Recipient
from delegate.session import take_agreement
from delegate.turns import Effort
from delegate.vault.answers import SavedAnswer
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


def recipients(options: Options, account: Account) -> dict[Recipient, Thread]:
    """Return the models that the mission goes to, each with the thread that it continues."""
    routes = account.config["routes"]
    if any(account.keys.offset_in(model) is not None for model in options.model):
        raise NotSent(tr(messages.KEY_IN_PACKET, place="--model"))
    if options.follows is None:
        return dict.fromkeys(choose_models(options.vendor, options.model, routes), Thread())
    named = choose_models(options.vendor, options.model, routes) if options.model else []
    vendors = {recipient.vendor for recipient in named} or set(vendors_named(options.vendor, routes))
    answers = answers_to_follow(account, options.follows, vendors)
    chosen = [answer for answer in answers if _is_asked_for(answer, named, vendors)]
    if len(chosen) < max(len(named), len(vendors)):
        raise NotSent(
            tr(
                "A follow-up goes to the model that answered, {model}. Remove --vendor and --model, or remove "
                "--continue.",
                model=", ".join(answer.recipient.model for answer in answers),
            )
        )
    for answer in chosen:
        vendors_named(answer.vendor, routes)  # it may have left the config since
    threads = {answer.recipient: thread_ending_in(answer, account) for answer in chosen}
    comparison = answers[0].comparison
    if comparison and comparison.size > len(answers) and not (options.follows or vendors):
        notice = tr(
            "A model gave no answer in that comparison, so this goes only to {models}.",
            models=", ".join(map(str, threads)),
        )
        return {recipient: replace(thread, notices=(notice, *thread.notices)) for recipient, thread in threads.items()}
    return threads


def _is_asked_for(answer: SavedAnswer, named: list[Recipient], vendors: set[str]) -> bool:
    if named:
        return answer.recipient in named or (answer.vendor, answer.model) in named
    return not vendors or answer.vendor in vendors


def delegation_from(options: Options, threads: dict[Recipient, Thread], account: Account) -> Delegation:
    agreement = take_agreement(options.confirm)
    account.check_can_send()
    timeout_seconds = options.timeout or DEFAULT_TIMEOUT_SECONDS
    attachments = Attachments()
    mission = _mission(options, attachments, timeout_seconds, account)
    if options.output:
        _check_output(options.output, attachments.paths, account)
    return Delegation(
        account=account,
        mission=mission,
        threads=threads,
        stores=attachments.stores,
        max_output_tokens=options.max_output_tokens or account.config["max_output_tokens"],
        effort=options.effort,
        timeout_seconds=timeout_seconds,
        agreement=agreement,
        was_not_asked=bool(options.confirm) and not agreement,
        notices=attachments.notices(),
        command_for=partial(_command_for, options, threads),
    )


def _mission(options: Options, attachments: Attachments, timeout_seconds: float, account: Account) -> Mission:
    if (options.mission is None) == (options.mission_file is None):
        raise NotSent(tr(messages.ONE_MISSION))
    if [options.mission, options.mission_file, *options.file].count("-") > 1:
        raise NotSent(tr("Stdin can be read only once. Pass the mission as --mission TEXT, or pass a path to --file."))
    typed = None if options.mission == "-" else options.mission
    task = attachments.read_text(options.mission_file or "-") if typed is None else typed
    if not task.strip():
        raise NotSent(tr(messages.ONE_MISSION))
    if options.diff is not None:
        attachments.add_diff(options.diff)
    for path in options.file:
        attachments.add_path(path)
    has_attachments = bool(options.file) or options.diff is not None
    if has_attachments and attachments.is_empty:
        raise NotSent(
            "\n".join(
                (
                    tr(
                        "Nothing was sent: every requested diff and file is empty. Check the paths, and that there are "
                        "changes."
                    ),
                    *attachments.notices(),
                )
            )
        )
    if not {"-", "/dev/stdin"} & {options.mission, options.mission_file, *options.file}:
        attachments.add_piped_input(timeout_seconds, has_room=not has_attachments and not Mission(task).is_packet)
    files, media = tuple(attachments.files), tuple(attachments.media)
    task_file = name_of(options.mission_file) if options.mission_file and options.mission_file != "-" else ""
    return Mission(task, options.role, options.context, options.format, files, media, task_file)


def _check_output(path: str, inputs: set[str], account: Account) -> None:
    """Check the output path before any money is spent."""
    target, protected = os.path.realpath(path), {*inputs, os.path.realpath(user_config())}
    if is_secret(path) or account.vault.owns(path) or any(is_same(target, other) for other in protected):
        raise NotSent(
            tr(
                "{path} is an input or a vault file, and would be overwritten. Choose another file for --output.",
                path=path,
            )
        )
    if not os.access(path if os.path.exists(path) else os.path.dirname(os.path.abspath(path)), os.W_OK):
        raise NotSent(
            tr("Cannot write {path}. For --output, choose a file in an existing, writable folder.", path=path)
        )


def _command_for(options: Options, threads: dict[Recipient, Thread], recipient: Recipient) -> str:
    """Return the command that resends the mission. It has no `--confirm`, since the user agreed to only one call."""
    is_long = len(options.mission or "") > _LONGEST_ECHOED_MISSION
    values = {
        "--vendor": recipient.vendor,
        "--model": recipient.model if options.model else None,
        "--continue": threads.get(recipient, Thread()).last_id,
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
