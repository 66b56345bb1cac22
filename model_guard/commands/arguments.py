"""Parse arguments with the config's own rules, so that a command accepts what a file accepts."""

from collections.abc import Callable, Iterable

import click
from click.shell_completion import CompletionItem

from claude_code.agents import Agents
from claude_code.names import EFFORTS, INHERIT, MODELS, family, is_glob
from claude_code.project import current_project
from resolver.catalog import catalog, proper_name
from resolver.config import schema
from resolver.config.edits import ConfigEdits
from resolver.policy import load_policy
from resolver.profiles import PROFILES

OFF = "off"


class ConfigValue(click.ParamType[str]):
    def __init__(self, parse: Callable[[object], str], choices: Iterable[str] = (), name: str = "") -> None:
        self._parse = parse
        self._choices = list(choices)
        self.name = name or "|".join(self._choices)

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        try:
            return self._parse(value)
        except ValueError as error:
            self.fail(str(error), param, ctx)

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        return self.name

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> list[CompletionItem]:
        return [CompletionItem(choice) for choice in self._choices if choice.startswith(incomplete)]


def _parse_ceiling_or_off(value: object) -> str:
    return family(str(value)) or schema.one_of("model", value, (*MODELS, OFF))


PROFILE = ConfigValue(schema.parse_profile, PROFILES)
MODEL = ConfigValue(schema.parse_model, (*MODELS, INHERIT))
EFFORT = ConfigValue(schema.parse_effort, EFFORTS)
DAY = ConfigValue(schema.parse_day, name="YYYY-MM-DD")
CEILING_OR_OFF = ConfigValue(_parse_ceiling_or_off, (*MODELS, OFF))


def known_agent(name: str, edits: ConfigEdits, argument: str = "AGENT") -> str:
    """Return a glob unchanged, or an agent's proper spelling. Any other name is a usage error."""
    try:
        return name.strip() if is_glob(name) else proper_name(name, edits.policy(), Agents(edits.project))
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint=argument) from error


def complete_agent(_ctx: click.Context, _param: click.Parameter, incomplete: str) -> list[str]:
    project = current_project()
    names = catalog(load_policy(project), Agents(project)).values()
    return [name for name in names if name.lower().startswith(incomplete.lower())]


agent_argument = click.argument("agent", shell_complete=complete_agent)
