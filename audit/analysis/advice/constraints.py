"""What a project has already decided about an agent, which a suggestion must respect."""

from functools import cached_property

from audit.analysis.trials.results import named_in
from audit.history import UNKNOWN
from claude_code.agents import Agents
from claude_code.model_lists import forbids
from claude_code.names import FORK, INHERIT, MAX_NAME_LENGTH, agent_key, is_above, is_glob, plain_name
from claude_code.project import Project
from claude_code.settings import ClientSettings
from resolver.policy import load_policy
from resolver.policy_data import Policy
from resolver.profiles import PROFILES
from resolver.resolution import resolve


class Constraints:
    """One project's policy, agent files and client settings. Each `why` method gives a reason, or ""."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._agents = Agents(project)

    @cached_property
    def policy(self) -> Policy:
        return load_policy(self._project)

    def model_for(self, agent: str) -> str:
        """Return what the policy gives it, or "" where that is left to the client."""
        model = resolve(self.policy, agent, self._agents.pins_model).model
        return "" if model == INHERIT else model

    def why_pinned(self, agent: str) -> str:
        found = self._agents.find(agent)
        return f"It pins its model in {self._project.name}: {found.model}." if found and found.model else ""

    def why_ruled(self, agent: str) -> str:
        """Return why an agent already has a rule, or "". Any profile counts, since a suggestion covers all three."""
        if reason := self._rule_in(self.policy, agent):
            return reason
        if agent_key(agent) in map(agent_key, self.policy["named_agents"]):
            return f"It has a rule in {self._project.name}, which is for another profile or has expired."
        return next(filter(None, (self._rule_in(policy, agent) for policy in self._other_profiles)), "")

    def why_tried(self, agent: str, model: str) -> str:
        trial = self.policy["trials"].get(agent_key(agent))
        if trial and not trial["ended"]:
            return "It is on trial. `model-guard trial` has the verdict."
        if trial and trial["ended"] in ("worse", "dearer") and trial["model"] in ("", model):
            return f"Its trial of {named_in(trial['id'])} did worse or cost more. See `model-guard trial`."
        return ""

    def why_unnameable(self, agent: str) -> str:
        """Return why no cell can mean this agent, and it alone."""
        if agent == UNKNOWN:
            return "Claude Code did not save the agent's type."
        if agent_key(agent) == FORK:
            return "A fork always runs on its parent's model."
        if is_glob(agent) or agent != plain_name(agent) or len(agent) >= MAX_NAME_LENGTH or not agent_key(agent):
            return "The config file cannot name it."
        if agent in self.policy["groups"].values():
            return "A group of built-in rules has the same name. Use `model-guard override set`."
        return ""

    def why_unavailable(self, model: str) -> str:
        if is_above(model, self.policy["ceiling"]):
            return f"The ceiling limits it to {self.policy['ceiling']} already."
        if forbids(model, self._settings.merged(), self._settings.environment):
            return f"Claude Code's model lists rule out {model}."
        return ""

    @cached_property
    def _settings(self) -> ClientSettings:
        return ClientSettings(self._project)

    @cached_property
    def _other_profiles(self) -> list[Policy]:
        others = [profile for profile in PROFILES if profile != self.policy["profile"]]
        return [load_policy(self._project, profile=profile) for profile in others]

    def _rule_in(self, policy: Policy, agent: str) -> str:
        resolution = resolve(policy, agent, self._agents.pins_model)
        if resolution.error:
            return f"Its rule is unknown until this error is fixed: {resolution.error['place']}."
        if resolution.source == "default":
            return f"It has a rule in the default matrix (the built-in rules): {resolution}."
        return f"It has a rule in {self._project.name}: {resolution}." if resolution.rules else ""
