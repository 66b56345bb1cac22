"""Find the settings that would have lowered a bill, each with its saving."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal, NamedTuple

from audit.analysis.causes.baseline import Baseline, baseline_of
from audit.analysis.causes.context import READ, STARTUP, WRITE_1H, WRITE_5M, end_billed_as
from audit.analysis.causes.explanation import HELPERS, MAIN, OUTSIDE_TRANSCRIPTS, ExplainedRun, Explanation
from audit.analysis.causes.proposal import Proposal, propose
from audit.pricing.price_list import PER_USD, Picodollars, usd
from claude_code import cost_settings as client
from claude_code.agents import Agents
from claude_code.cost_settings import ClientSetting, CurrentValue
from claude_code.project import Project
from claude_code.settings import ClientSettings, settings_path
from common.i18n import Translatable

CENT = PER_USD // 100

_WINDOWS = (100_000, 200_000, 400_000)
_WORTH_A_RISK = 0.01  # as a share of the bill
_NEARLY_ALL = 0.9
_CLEARLY_MORE = 1.5
_ENOUGH_OF_THE_BEST = 2 / 3
_SPANS = {"5m": Translatable("5 minutes"), "1h": Translatable("an hour")}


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
        return not self.place


class Withheld(NamedTuple):
    """A fix that would have saved money on these runs, but is not offered."""

    fix: Fix
    reason: Literal["already_set", "managed", "loses_elsewhere", "subscription"]
    loss: Picodollars = 0  # summed over everything that the setting affects


class Fixes(NamedTuple):
    offered: list[Fix]  # the largest saving first. They overlap, so their savings do not add up
    withheld: list[Withheld]
    saver: Proposal | None = None

    @property
    def applicable(self) -> list[Fix]:
        """Return the fixes that `audit why --apply` writes by default."""
        return [fix for fix in self.offered if fix.can_be_applied and fix.basis == "replayed"]


def fixes_for(explanation: Explanation, project: Project, whole: Explanation | None = None) -> Fixes:
    """Return the fixes for these runs. A setting reaches further, so none is offered that loses on the `whole`."""
    finder = _Finder(explanation, whole, project)
    offered = [*finder.replayed_fixes(), *finder.estimated_fixes()]
    proposal = propose(finder.baseline)
    finder.everything.save_outcomes()
    return Fixes(sorted(offered, key=lambda fix: -fix.saving), finder.withheld, proposal)


def is_better_than(saver: Proposal, fix: Fix) -> bool:
    """Return whether to suggest a fix first. An estimated one must save clearly more, since it interferes with work."""
    return fix.saving > saver.best.saving * (1 if fix.basis == "replayed" else _CLEARLY_MORE)


class _Finder:
    def __init__(self, explanation: Explanation, whole: Explanation | None, project: Project) -> None:
        self.withheld: list[Withheld] = []
        self.baseline = baseline_of(explanation, project, whole)
        self._explanation = explanation
        self._whole = whole or explanation
        self.everything = baseline_of(whole, project) if whole else self.baseline
        self._settings = ClientSettings(project)
        self._user_file = settings_path("user", project)
        self._project_at = cache(Project)
        self._agents_at = cache(lambda folder: Agents(self._project_at(folder)))
        # An agent's file is looked for in the project of its most expensive run.
        self._folders = {run.agent: run.first.project_folder or project.main for run in reversed(explanation.runs)}

    def replayed_fixes(self) -> Iterator[Fix]:
        yield from self._caching()
        for setting in (client.MAIN_CACHE, client.AGENT_CACHE) if self.baseline.may_ping else ():
            today = client.current_value(setting, self._settings)
            for lifetime in client.LIFETIMES:
                if today and today.value == lifetime:
                    self._note_as_set(setting, today)
                    continue
                saved = _by_lifetime(self.baseline, self._explanation, setting, lifetime)
                if max(saved.values(), default=0) < CENT:
                    continue
                overall = _by_lifetime(self.everything, self._whole, setting, lifetime)
                for_all = self._lifetime_for_all(setting, lifetime, saved.total(), overall.total())
                for_each = [] if today else list(self._lifetimes_for_each(setting, lifetime, saved, overall))
                yield from for_all
                if sum(fix.saving for fix in for_each) * _NEARLY_ALL > sum(fix.saving for fix in for_all):
                    yield from for_each

    def estimated_fixes(self) -> Iterator[Fix]:
        fixes = (*self._window(), *self._output_caps(), *self._omitted_claude_md())
        return (fix for fix in fixes if fix.saving >= self._worth_a_risk)

    @property
    def _worth_a_risk(self) -> float:
        return max(CENT, self._explanation.cost * _WORTH_A_RISK)

    def _caching(self) -> Iterator[Fix]:
        """Yield a fix for the variable that switches caching off. Of several, none would be enough alone."""
        switches = [each for each in client.CACHING_SWITCHES if client.is_switched_on(each.variable, self._settings)]
        if (
            switches
            and (saving := self.baseline.saving(self.baseline.settings._replace(restores_caching=True))) >= CENT
        ):
            cost = self.baseline.bill
            purpose = Translatable(
                "turn prompt caching back on, so that ${before:,.2f} becomes ${after:,.2f}",
                before=usd(cost),
                after=usd(cost - saving),
            )
            others = " and ".join(each.variable for each in switches[1:])
            risk = others and Translatable("Remove {variables} too.", variables=others)
            fix = Fix(switches[0].key, "0", saving, "replayed", purpose, risk)
            yield from self._where_it_counts(fix, client.current_value(switches[0], self._settings))

    def _note_as_set(self, setting: ClientSetting, today: CurrentValue) -> None:
        """Say what a lifetime that has been set since would have saved on the runs from before."""
        (other,) = client.LIFETIMES.keys() - {today.value}
        runs = (run for run in self._explanation.runs if (run.agent == MAIN) == (setting == client.MAIN_CACHE))
        if any(run.attribution.lifetime == other for run in runs):
            saving = -_by_lifetime(self.baseline, self._explanation, setting, other).total()
            if saving >= CENT:
                fix = replace(_lifetime_fix(setting, today.value, saving), place=today.place)
                self.withheld.append(Withheld(fix, "already_set"))

    def _lifetime_for_all(
        self, setting: ClientSetting, lifetime: str, saving: Picodollars, overall: Picodollars
    ) -> list[Fix]:
        if saving < CENT:
            return []
        fix, baseline = _lifetime_fix(setting, lifetime, saving), self.baseline
        if setting == client.MAIN_CACHE:
            now, then = (baseline.outcome(MAIN, baseline.settings._replace(lifetime=each)) for each in ("", lifetime))
            if then.compactions > now.compactions:
                fix = replace(
                    fix, risk=Translatable("Claude Code then compacts a very long conversation after 54 idle minutes.")
                )
        if overall < 0:
            self.withheld.append(Withheld(fix, "loses_elsewhere", -overall))
        elif baseline.is_subscription and (setting, lifetime) == (client.MAIN_CACHE, "5m"):
            self.withheld.append(Withheld(fix, "subscription"))
        else:
            return self._where_it_counts(fix, client.current_value(setting, self._settings))
        return []

    def _lifetimes_for_each(
        self, setting: ClientSetting, lifetime: str, saved: Counter[str], overall: Counter[str]
    ) -> Iterator[Fix]:
        for agent, saving in saved.items():
            path = self._file_of(agent) if saving >= CENT and overall[agent] > 0 else ""
            if path and client.in_agent_file(setting.in_agent_file, path) != lifetime:
                purpose = Translatable("keep only {agent}'s cache for {span}", agent=agent, span=_SPANS[lifetime])
                yield Fix(setting.in_agent_file, lifetime, saving, "replayed", purpose, agent=agent, place=path)

    def _window(self) -> list[Fix]:
        """Return the widest one that saves most of what any would, for one agent if nearly all the saving is its."""
        setting, baseline = client.COMPACT_WINDOW, self.baseline
        if not client.compacts_automatically(self._settings):
            return []
        narrower = {
            size: baseline.settings._replace(window=size) for size in _WINDOWS if size < baseline.settings.window
        }
        savings = {
            size: baseline.saving(settings)
            for size, settings in narrower.items()
            if self.everything.has_room_in(size) and baseline.is_safe_on_the_plan(settings)
        }
        best = max(savings.values(), default=0)
        if best < self._worth_a_risk:
            return []
        window = max(size for size, saving in savings.items() if saving >= best * _ENOUGH_OF_THE_BEST)
        risk = Translatable("It compacts in the middle of work. A summary loses detail, and work may be done twice.")
        purpose = Translatable("compact within {tokens:,} tokens", tokens=window)
        fix = Fix(setting.key, window, savings[window], "estimated", purpose, risk)
        saving, agent = max((baseline.saving(narrower[window], [agent]), agent) for agent in baseline.conversations)
        if saving >= fix.saving * _NEARLY_ALL and (path := self._file_of(agent)):
            own_window = client.in_agent_file(setting.in_agent_file, path)
            if own_window.isdecimal() and int(own_window) < baseline.settings.window:  # it has had part of the saving
                saving -= baseline.saving(baseline.settings._replace(window=int(own_window)), [agent])
            purpose = Translatable("have {agent} compact within {tokens:,} tokens", agent=agent, tokens=window)
            return [replace(fix, saving=saving, purpose=purpose, agent=agent, place=path)]
        if (overall := self.everything.saving(self.everything.settings._replace(window=window))) < 0:
            self.withheld.append(Withheld(fix, "loses_elsewhere", -overall))
            return []
        return self._where_it_counts(fix, client.current_value(setting, self._settings))

    def _output_caps(self) -> Iterator[Fix]:
        savings: Counter[client.OutputCap] = Counter()
        for run in self._explanation.runs:
            for source, cost in run.costs.items():
                if source.is_over_cap and (cap := client.output_cap(source.part)):
                    savings[cap] += cost
        for cap, saving in savings.items():
            today = client.current_value(cap.setting, self._settings)
            if _is_above(today, int(cap.value)):
                purpose = Translatable(
                    "cap {tools} results at {size:,} {unit}", tools=cap.tools, size=int(cap.value), unit=cap.unit
                )
                risk = Translatable("The model sees less, and may ask for the rest.")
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
                risk = Translatable("It no longer knows the project's rules, unless its task gives them.")
                purpose = Translatable("start {agent} without CLAUDE.md", agent=agent)
                yield Fix(client.OMIT_CLAUDE_MD, True, saving, "estimated", purpose, risk, agent, path)

    def _where_it_counts(self, fix: Fix, today: CurrentValue | None) -> list[Fix]:
        """Return the fix for the place that has the last word, which may not be the user's settings."""
        if today is None:
            return [fix]
        if today.place == self._user_file and (not today.variable or fix.setting == f"env.{today.variable}"):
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
        """Return the file of an agent that the user can edit, which a plugin's is not."""
        found = None if agent in (MAIN, HELPERS) or ":" in agent else self._agents_at(self._folders[agent]).find(agent)
        return found.path if found else ""


def _lifetime_fix(setting: ClientSetting, lifetime: str, saving: Picodollars) -> Fix:
    if setting == client.MAIN_CACHE:
        purpose = Translatable("keep the main conversation's cache for {span}", span=_SPANS[lifetime])
    else:
        purpose = Translatable("keep agents' cache for {span}", span=_SPANS[lifetime])
    return Fix(setting.key, lifetime, saving, "replayed", purpose)


def _by_lifetime(baseline: Baseline, explanation: Explanation, setting: ClientSetting, lifetime: str) -> Counter[str]:
    """Return what a lifetime saves on each agent that the setting reaches. It is negative for a loss."""
    settings = baseline.settings._replace(lifetime=lifetime)
    reached = [
        agent
        for agent, conversations in baseline.conversations.items()
        if (agent == MAIN) == (setting == client.MAIN_CACHE)
        and any(each.lifetime != lifetime for each in conversations)
    ]
    saved = Counter({agent: baseline.saving(settings, [agent]) for agent in reached})
    if setting == client.AGENT_CACHE and lifetime == "1h":
        saved[HELPERS] -= _premium_outside_transcripts(explanation)
    return saved


def _premium_outside_transcripts(explanation: Explanation) -> Picodollars:
    """Return the extra cost of the client's helpers, which follow the agents' setting at times that we do not know."""
    return sum(
        counts[WRITE_5M] * (rates[WRITE_1H] - rates[WRITE_5M])
        for run in explanation.runs
        if OUTSIDE_TRANSCRIPTS in run.costs
        for piece, rates in run.slices
        for source, counts in piece.shares
        if source == OUTSIDE_TRANSCRIPTS
    )


def _is_above(today: CurrentValue | None, limit: int) -> bool:
    return today is None or not today.value.isdecimal() or int(today.value) > limit


def _cost_of_carrying(tokens: int, run: ExplainedRun) -> Picodollars:
    """Return the cost of so many tokens at the end of the start-up, which every request after the first reads."""
    opening = run.attribution.opening
    prompt = sum(opening) - opening.output if opening else 0
    if opening is None or not run.slices or prompt <= tokens:  # the files have grown since
        return 0
    _, rates = run.slices[0]
    first = sum(count * rates[kind] for _, kind, count in end_billed_as([(STARTUP, tokens)], opening))
    return first + tokens * rates[READ] * (run.requests - 1)
