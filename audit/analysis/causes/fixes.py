"""The settings that would have lowered a bill, each with its saving."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal, NamedTuple

from audit.analysis.causes import lifetimes
from audit.analysis.causes.context import READ, STARTUP, end_billed_as
from audit.analysis.causes.explanation import HELPERS, MAIN, ExplainedRun, Explanation
from audit.analysis.causes.replays import WINDOWS
from audit.pricing.price_list import PER_USD, Picodollars
from claude_code import cost_settings as client
from claude_code.agents import Agents
from claude_code.cost_settings import ClientSetting, InForce
from claude_code.project import Project
from claude_code.settings import ClientSettings, settings_path

CENT = PER_USD // 100

_WORTH_A_RISK = 0.01  # of the bill
_NEARLY_ALL = 0.9
_ENOUGH_OF_THE_BEST = 2 / 3
_SPANS = {"5m": "5 minutes", "1h": "an hour"}


@dataclass(frozen=True)
class Fix:
    setting: str
    value: str | int
    saving: Picodollars
    basis: Literal["replayed", "estimated"]
    purpose: str  # completes "Next, ..."
    risk: str = ""
    agent: str = ""  # if it is for one agent, whose own file takes it
    place: str = ""  # where it must go, if not into the user's settings

    @property
    def can_be_applied(self) -> bool:
        return self.basis == "replayed" and not self.place


class Withheld(NamedTuple):
    """A fix that would have saved on these runs, and is not offered."""

    fix: Fix
    reason: Literal["already_set", "managed", "loses_elsewhere"]
    loss: Picodollars = 0  # over all that the setting reaches


class Fixes(NamedTuple):
    offered: list[Fix]  # the largest saving first. They overlap, so their savings do not add up
    withheld: list[Withheld]

    @property
    def applicable(self) -> list[Fix]:
        return [fix for fix in self.offered if fix.can_be_applied]


def fixes_for(explanation: Explanation, project: Project, whole: Explanation | None = None) -> Fixes:
    """A setting reaches further than a filter. Give the `whole` history, and none is offered that loses on it."""
    finder = _Finder(explanation, whole or explanation, project)
    offered = [*finder.cache_fixes(), *finder.estimated_fixes()]
    return Fixes(sorted(offered, key=lambda fix: -fix.saving), finder.withheld)


class _Finder:
    def __init__(self, explanation: Explanation, whole: Explanation, project: Project) -> None:
        self.withheld: list[Withheld] = []
        self._explanation = explanation
        self._whole = whole
        self._settings = ClientSettings(project)
        self._user_file = settings_path("user", project)
        self._project_at = cache(Project)
        self._agents_at = cache(lambda folder: Agents(self._project_at(folder)))
        # An agent's file is looked for in the project of its dearest run.
        self._folders = {run.agent: run.first.project_folder or project.main for run in reversed(explanation.runs)}

    def cache_fixes(self) -> Iterator[Fix]:
        latest = lifetimes.latest_lifetimes(self._whole.runs)
        for setting in (client.MAIN_CACHE, client.AGENT_CACHE):
            for lifetime in client.LIFETIMES:
                saved = lifetimes.savings(self._explanation, setting, lifetime)
                if not client.in_force(setting, self._settings):  # then the newest run shows what an agent gets today
                    saved = Counter({agent: saving for agent, saving in saved.items() if latest.get(agent) != lifetime})
                if max(saved.values(), default=0) < CENT:
                    continue
                leads = lifetimes.leads(self._whole, setting, lifetime)
                for_all = self._lifetime_for_all(setting, lifetime, saved.total(), leads.total())
                for_each = list(self._lifetimes_for_each(setting, lifetime, saved, leads))
                yield from for_all
                if sum(fix.saving for fix in for_each) * _NEARLY_ALL > sum(fix.saving for fix in for_all):
                    yield from for_each

    def estimated_fixes(self) -> Iterator[Fix]:
        least = max(CENT, self._explanation.cost * _WORTH_A_RISK)
        fixes = (*self._window(), *self._output_caps(), *self._omitted_claude_md())
        return (fix for fix in fixes if fix.saving >= least)

    def _lifetime_for_all(
        self, setting: ClientSetting, lifetime: str, saving: Picodollars, lead: Picodollars
    ) -> list[Fix]:
        if saving < CENT:
            return []
        whose = "the main conversation's" if setting == client.MAIN_CACHE else "agents'"
        fix = Fix(setting.key, lifetime, saving, "replayed", f"keep {whose} cache for {_SPANS[lifetime]}")
        today = client.in_force(setting, self._settings)
        if today and today.value == lifetime:
            self.withheld.append(Withheld(replace(fix, place=today.place), "already_set"))
        elif lead < 0:
            self.withheld.append(Withheld(fix, "loses_elsewhere", -lead))
        else:
            return self._where_it_counts(fix, today)
        return []

    def _lifetimes_for_each(
        self, setting: ClientSetting, lifetime: str, saved: Counter[str], leads: Counter[str]
    ) -> Iterator[Fix]:
        if not setting.in_agent_file or client.in_force(setting, self._settings):  # which beats an agent's file
            return
        for agent, saving in saved.items():
            path = self._file_of(agent) if saving >= CENT and leads[agent] > 0 else ""
            if path and client.in_agent_file(setting.in_agent_file, path) != lifetime:
                purpose = f"keep only {agent}'s cache for {_SPANS[lifetime]}"
                yield Fix(setting.in_agent_file, lifetime, saving, "replayed", purpose, agent=agent, place=path)

    def _window(self) -> list[Fix]:
        """The widest one that saves most of what any would, for one agent if nearly all of the saving is its."""
        setting = client.COMPACT_WINDOW
        today = client.in_force(setting, self._settings)
        savings: dict[int, Counter[str]] = {window: Counter() for window in WINDOWS if _is_above(today, window)}
        for window, saved in savings.items():
            for run in self._explanation.runs:
                saved[run.agent] += run.saving(str(window))
        best = max((saved.total() for saved in savings.values()), default=0)
        if best <= 0:
            return []
        window = max(window for window, saved in savings.items() if saved.total() >= best * _ENOUGH_OF_THE_BEST)
        risk = "A summary loses detail, and work may be done twice."
        purpose = f"compact within {window:,} tokens"
        fix = Fix(setting.key, window, savings[window].total(), "estimated", purpose, risk)
        ((agent, saving),) = savings[window].most_common(1)
        if saving >= fix.saving * _NEARLY_ALL and (path := self._file_of(agent)):
            is_due = _is_above(InForce(client.in_agent_file(setting.in_agent_file, path), path), window)
            own = replace(fix, saving=saving, purpose=f"have {agent} {purpose}", agent=agent, place=path)
            return [own] if is_due else []
        return self._where_it_counts(fix, today)

    def _output_caps(self) -> Iterator[Fix]:
        savings: Counter[client.OutputCap] = Counter()
        for run in self._explanation.runs:
            for source, cost in run.costs.items():
                if source.is_over_cap and (cap := client.output_cap(source.part)):
                    savings[cap] += cost
        for cap, saving in savings.items():
            today = client.in_force(cap.setting, self._settings)
            if _is_above(today, int(cap.value)):
                purpose = f"cap {cap.tools} results at about {cap.tokens:,} tokens"
                risk = "The model sees less, and may ask for the rest."
                fix = Fix(cap.setting.key, cap.value, saving, "estimated", purpose, risk)
                yield from self._where_it_counts(fix, today)

    def _omitted_claude_md(self) -> Iterator[Fix]:
        tokens_at = cache(lambda folder: client.claude_md_tokens(self._project_at(folder)))
        savings: Counter[str] = Counter()
        for run in self._explanation.runs:
            if run.first.kind == "agent" and (tokens := tokens_at(run.first.project_folder)):
                savings[run.agent] += _cost_of_carrying(tokens, run)
        for agent, saving in savings.items():
            path = self._file_of(agent) if saving >= CENT else ""
            if path and client.in_agent_file(client.OMIT_CLAUDE_MD, path).lower() != "true":
                risk = "It no longer knows the project's rules, unless its task gives them."
                purpose = f"start {agent} without CLAUDE.md"
                yield Fix(client.OMIT_CLAUDE_MD, True, saving, "estimated", purpose, risk, agent, path)

    def _where_it_counts(self, fix: Fix, today: InForce | None) -> list[Fix]:
        """What beats the user's settings must itself be changed."""
        if today is None or (today.place == self._user_file and (not today.variable or fix.setting.startswith("env."))):
            return [fix]
        if today.place in self._settings.managed_paths:
            self.withheld.append(Withheld(replace(fix, place=today.place), "managed"))
            return []
        if today.variable == client.FORCES_FIVE_MINUTES:
            return [replace(fix, setting=f"env.{today.variable}", value="0", place=today.place)]
        if today.variable:
            return [replace(fix, setting=f"env.{today.variable}", value=str(fix.value), place=today.place)]
        return [replace(fix, place=today.place)]

    def _file_of(self, agent: str) -> str:
        """Of an agent that the person can edit, which a plugin's is not."""
        found = None if agent in (MAIN, HELPERS) or ":" in agent else self._agents_at(self._folders[agent]).find(agent)
        return found.path if found else ""


def _is_above(today: InForce | None, limit: int) -> bool:
    return today is None or not today.value.isdecimal() or int(today.value) > limit


def _cost_of_carrying(tokens: int, run: ExplainedRun) -> Picodollars:
    """Of so many tokens at the end of the start-up, which every request after the first reads."""
    opening = run.attribution.opening
    prompt = sum(opening) - opening.output if opening else 0
    if opening is None or not run.slices or prompt <= tokens:  # the files have grown since
        return 0
    _, rates = run.slices[0]
    first = sum(count * rates[kind] for _, kind, count in end_billed_as([(STARTUP, tokens)], opening))
    return first + tokens * rates[READ] * (run.requests - 1)
