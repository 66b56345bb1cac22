"""Represent one Claude Code session, as a hook or the server works on it."""

from __future__ import annotations

import os
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from audit import guard_logs
from audit.journal import Journal, open_journal
from claude_code.names import agent_key
from common.i18n import localize
from common.jsonl import timestamp
from common.state_files import digest
from hooks.fail_open import describe_exception, log_error
from hooks.mod_variables import OUTAGE_VARIABLE, SERVED_VARIABLE

if TYPE_CHECKING:
    from claude_code.agents import Agents
    from claude_code.project import Project
    from claude_code.settings import ClientSettings
    from resolver.policy_data import Policy
    from resolver.resolution import Resolution


_JOURNAL_KINDS = {guard_logs.SPAWNS: "spawn", guard_logs.RUNS: "run"}


class Session:
    """A session's state during one event.

    It is rebuilt for each event, so the policy is never stale. The policy and the agents are imported on first use.
    """

    def __init__(self, project: Project, session_id: str, occasion: str) -> None:
        self.project = project
        self.session_id = session_id
        self.occasion = occasion  # the name of the event or message, for the error log
        self.messages: list[str] = []  # for the user. A `Translatable` is translated only if it is shown
        self._refused: dict[str, set[str]] = {}

    @cached_property
    def journal(self) -> Journal:
        journal = open_journal(self.session_id)
        if not journal.last("session"):
            from claude_code.ci import ci_branch

            start = {"session_id": self.session_id, "project": self.project.main}
            journal.append("session", "", start | ({"branch": branch} if (branch := ci_branch()) else {}))
        return journal

    @cached_property
    def agents(self) -> Agents:
        from claude_code.agents import Agents

        return Agents(self.project)

    @cached_property
    def settings(self) -> ClientSettings:
        from claude_code.settings import ClientSettings

        return ClientSettings(self.project)

    @cached_property
    def policy(self) -> Policy:
        from resolver.policy import load_policy

        return load_policy(self.project)

    def first_time(self, occasion: str) -> bool:
        """Return True for exactly one of the session's processes that ask."""
        return self.journal.claim("once", occasion)

    def resolve(self, agent: str) -> Resolution:
        from resolver.resolution import resolve

        return resolve(self.policy, agent, self.pins_model)

    def pins_model(self, agent: str) -> bool:
        """Return whether an agent's file names a model. Only a glob asks, so most spawns never load the agents."""
        return self.agents.pins_model(agent)

    def refused_models(self, agent: str) -> set[str]:
        """Return the models that the guard no longer gives this agent, since the client would not run it on them."""
        key = agent_key(agent)
        if key not in self._refused:
            self._refused[key] = {row.get("model", "") for row in self.journal.rows("refused", key)}
        return self._refused[key]

    def note_refused_model(self, agent: str, model: str) -> None:
        self.refused_models(agent).add(model)
        self.journal.append("refused", agent_key(agent), {"model": model})

    def note_client_process(self) -> None:
        """Record the client's process ID. Call it in the server.

        On Windows the server's parent is a virtual environment's launcher, so the variable comes first. But an older
        client gives the mod none of a hook's variables, and then that one may be an outer session's.
        """
        given = os.environ.get("CLAUDE_PID") if "CLAUDE_PLUGIN_ROOT" in os.environ else None
        self.journal.append("client", "", {"pid": given or str(os.getppid())})

    def is_served_unseen(self) -> bool:
        """Return whether the mod is active although its variables are missing.

        A managed hook gets no variable that a user's mod has set. But it can see that its client had a server.
        """
        if SERVED_VARIABLE in os.environ or OUTAGE_VARIABLE in os.environ:
            return False
        return bool(self.journal.last("client").get("pid") == os.environ.get("CLAUDE_PID", ""))

    def log(self, log: str, row: Mapping[str, object]) -> bool:
        """Add a spawn or a run to the journal and the project's log. A failure to write changes no decision."""
        row = {"timestamp": timestamp(), "session_id": self.session_id, **row}
        self.journal.append(_JOURNAL_KINDS[log], "", row)
        try:
            guard_logs.write_row(self.project, log, row)
        except OSError as error:
            self.record_exception(error)
            return False
        return True

    def record_error(self, kind: str, place: str) -> None:
        log_error(self.project, self.occasion, kind, place)

    def record_exception(self, error: Exception) -> None:
        self.record_error(*describe_exception(error))

    def tell_once(self, topic: str, message: str) -> bool:
        """Queue a line for the user, unless this session has had one on the topic."""
        is_news = self.first_time(f"told {topic}")
        if is_news:
            self.messages.append(message)
        return is_news

    def notices(self) -> list[str]:
        """Return the queued messages in the user's language, with commands that work in this session."""
        texts = list(map(localize, self.messages))
        if not (texts and self.has_slash_command()):
            return texts
        from hooks.slash_command import with_slash_commands

        return list(map(with_slash_commands, texts))

    def has_slash_command(self) -> bool:
        """Return whether `/model-guard` exists here. The mod registers it."""
        return True

    def tell_of_broken_config(self) -> None:
        if problems := self.policy["problems"]:
            from resolver.problems import config_notice

            notice = config_notice(self.policy)  # the notice may quote the file, so it is not stored
            if self.tell_once(f"config {digest(notice)}", notice):
                self.record_error("config", (self.policy["error"] or problems[0])["place"])
