"""Handle PreToolUse: make Claude Code ask the user about runs of `delegate` that need their consent."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

from claude_code.project import Project
from claude_code.transcript_paths import agent_transcript
from common.i18n import N_, tr, use_language
from delegate.config import load_config
from delegate.session import CONFIRMABLE, Consent, Objections, last_objections, record_question
from hooks.fail_open import record_exception
from hooks.shell_text import arguments_of, simple_commands

if TYPE_CHECKING:
    from claude_code.events import Event


_GUARDED_COMMANDS: tuple[Consent, ...] = ("init", "settle")
_VARIABLE = r"(?:-u|--unset=)?(?P<bash>[A-Z_]+|[a-z]+_proxy)(?:\+?=.*)?|(?i:\$?env:[\\/]?(?P<powershell>\w+)(?:=.*)?)"


def consent_question(event: Event) -> dict[str, str]:
    """Return the permission fields of the reply, or {} for a command that needs no consent."""
    text = event.text("tool_input", "command")
    is_powershell = event.text("tool_name") == "PowerShell"
    commands = simple_commands(text, powershell=is_powershell)
    runs = list(arguments_of("delegate", commands))
    consents = _consents_of(runs)
    sends = "delegate" in text.lower() and any(word.startswith("--mission") for words in commands for word in words)
    changes_budget = _changes_budget(event, text, is_powershell)
    if not (sends or consents or changes_budget):
        return {}
    variables = variables_changed(commands)
    objections = last_objections(event.text("session_id"))
    try:
        project = Project(event.folder())
        with use_language(load_config(project)["language"]):
            decision, reason = _decide(project, runs, objections, variables, changes_budget)
    except Exception as error:  # the question matters more than its words
        record_exception(event, error)
        decision, reason = "ask", " ".join(("delegate", *consents, *variables))
        objections = {}
    if decision == "ask":
        _record_questions(event, runs, objections)
    return {"permissionDecision": decision, "permissionDecisionReason": reason} if decision else {}


def consents_in(arguments: list[str]) -> list[Consent]:
    """Return what one run of `delegate` needs the user to agree to."""
    command = next((word for word in arguments if word != "--json"), "")
    if command in _GUARDED_COMMANDS:
        return [] if arguments[1:] in (["--help"], ["-h"]) else [command]
    joined = "\0".join(("", *arguments, "")).replace("\0--confirm=", "\0--confirm\0")
    return [consent for consent in CONFIRMABLE if f"\0--confirm\0{consent}\0" in joined]


def variables_changed(commands: list[list[str]]) -> list[str]:
    """Return the variables that the commands set or remove, among those that can redirect a call."""
    from delegate.environment import STEERING_VARIABLES

    matches = filter(None, (re.fullmatch(_VARIABLE, word, re.DOTALL) for words in commands for word in words))
    names = {(match["bash"] or match["powershell"]).upper() for match in matches}
    env_options = [arguments[0] for arguments in arguments_of("env", commands) if arguments]
    clears_all = any(re.fullmatch(r"-|-[a-z]*i[a-z]*|--ignore-env.*", option) for option in env_options)
    return ["env -i"] if clears_all else sorted(names & STEERING_VARIABLES)


def _changes_budget(event: Event, text: str, is_powershell: bool) -> bool:
    """Return whether the command would write to the user's config, ledger or prices, where they have a vault."""
    from audit.pricing.own_prices import vault_folder
    from hooks.file_changes import GuardedFiles, change_by_command
    from resolver.config.locations import user_config

    if not os.path.isdir(vault := vault_folder()):
        return False
    guarded = GuardedFiles([os.path.join(vault, "_logs"), user_config()], event.text("cwd"))
    return bool(change_by_command(text, guarded, powershell=is_powershell))


def _decide(
    project: Project, runs: list[list[str]], objections: Objections, variables: list[str], changes_budget: bool
) -> tuple[str, str]:
    """Return the decision, or "" for none, with a reason that says what is being agreed to."""
    from delegate.environment import refuse_project_variables
    from delegate.errors import NotSent

    try:
        refuse_project_variables(project)  # `delegate` would not find this project after a `cd`
    except NotSent as refusal:
        return "deny", str(refusal)
    questions = {
        "parallel": N_("This goes to several models at once. Asking two costs about double."),
        "budget": N_("This call may exceed this month's limit."),
        "secrets": N_(
            "No password or key has been reported yet. If one would be sent, you are asked again, with the file's name."
        ),
        "init": N_(
            "Claude wants to run `delegate init`, which can change your monthly limit, your vault and whether "
            "missions are saved."
        ),
        "settle": N_(
            "Claude wants to change a cost on your ledger with `delegate settle`. Check the amount against the "
            "vendor's bill."
        ),
    }
    lines = [objections[each]["text"] if each in objections else tr(questions[each]) for each in _consents_of(runs)]
    unpriced = [] if "parallel" in objections else [run for run in runs if "parallel" in consents_in(run)]
    if changes_budget:
        lines.append(
            tr(
                "This command changes your config, ledger or prices, which can raise the monthly limit or erase "
                "spending."
            )
        )
    if variables:
        lines.append(
            tr(
                "This command changes the environment ({names}), which could let the call bypass your ledger and "
                "limit, or send your key elsewhere.",
                names=", ".join(variables),
            )
        )
    return ("ask", " ".join((*lines, *_figures(project, unpriced)))) if lines else ("", "")


def _figures(project: Project, comparisons: list[list[str]]) -> list[str]:
    """Return the comparisons' prices and this month's spending, skipping any that fail. `delegate` explains why."""
    from contextlib import suppress

    from delegate.account import Account
    from delegate.errors import NotSent
    from delegate.sending.report import spending_line
    from hooks.delegation.estimate import price_of_answers

    try:
        account = Account(project)
    except NotSent:
        return []
    figures = []
    for arguments in comparisons:
        with suppress(NotSent, ValueError):
            figures.append(price_of_answers(arguments, account))
    spending = account.spending_so_far()
    return [*figures, spending_line(spending)] if spending else figures


def _consents_of(runs: list[list[str]]) -> list[Consent]:
    return list(dict.fromkeys(consent for run in runs for consent in consents_in(run)))


def _record_questions(event: Event, runs: list[list[str]], objections: Objections) -> None:
    """Record the questions. This is done last, so that a hook that times out has recorded none."""
    transcript = event.detail("transcript_path")
    if agent_id := event.detail("agent_id"):
        transcript = agent_transcript(transcript, agent_id)
    session_id, tool_use_id = event.text("session_id"), event.detail("tool_use_id")
    for number, consents in enumerate(map(consents_in, runs)):
        if consents:
            asked = {consent: objections.get(consent) for consent in consents}
            record_question(session_id, asked, tool_use_id=tool_use_id, number=number, transcript=transcript)
