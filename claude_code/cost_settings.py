"""Find the Claude Code settings that change what the same work costs, and where each is set."""

import os
import re
from typing import NamedTuple

from claude_code.frontmatter import frontmatter_text
from claude_code.project import Project, claude_folder
from claude_code.settings import ClientSettings

LIFETIMES = {"5m": 300, "1h": 3600}  # of the prompt cache, in seconds
BYTES_PER_TOKEN = 4  # roughly
SHELL_OUTPUT_CHARACTERS = 10_000  # the cap that we suggest
DEFAULT_WINDOW = 400_000  # tokens
IDLE_COMPACTION_TOKENS = 200_000  # the client compacts a conversation this large by itself, under the one-hour cache,
IDLE_COMPACTION_SECONDS = 54 * 60  # once it has been idle for so long
COMPACTS_EARLY_BY = 35_000  # tokens: the client keeps room for the summary and a reply


class ClientSetting(NamedTuple):
    key: str  # in a settings file. `env.NAME` stands for a variable
    variable: str = ""  # the variable takes precedence over the key
    in_agent_file: str = ""  # the field that does the same for one agent


MAIN_CACHE = ClientSetting("promptCacheTtl", "CLAUDE_CODE_PROMPT_CACHE_TTL")
AGENT_CACHE = ClientSetting("subagentPromptCacheTtl", "CLAUDE_CODE_SUBAGENT_PROMPT_CACHE_TTL", "experimental.cacheTtl")
COMPACT_WINDOW = ClientSetting("autoCompactWindow", "CLAUDE_CODE_AUTO_COMPACT_WINDOW", "autoCompactWindow")
OMIT_CLAUDE_MD = "omitClaudeMd"


class OutputCap(NamedTuple):
    """A limit on what a tool returns, well below the client's own."""

    tools: str
    setting: ClientSetting
    value: int | str
    unit: str


def _variable(name: str) -> ClientSetting:
    return ClientSetting(f"env.{name}", name)


BASH_CAP = OutputCap("Bash", ClientSetting("bashOutputMaxChars"), SHELL_OUTPUT_CHARACTERS, "characters")
READ_CAP = OutputCap("Read", _variable("CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS"), "10000", "tokens")
MCP_CAP = OutputCap("MCP", _variable("MAX_MCP_OUTPUT_TOKENS"), "10000", "tokens")
CACHING_SWITCHES = tuple(
    _variable(f"DISABLE_PROMPT_CACHING{model}") for model in ("", "_HAIKU", "_SONNET", "_OPUS", "_FABLE")
)
# Those that `audit why --apply` can write to the user's settings.
FIXABLE = (MAIN_CACHE, AGENT_CACHE, COMPACT_WINDOW, BASH_CAP.setting, READ_CAP.setting, MCP_CAP.setting)

_CAPS_BY_TOOL = {"Bash": BASH_CAP, "PowerShell": BASH_CAP, "Read": READ_CAP}
FORCES_FIVE_MINUTES = "FORCE_PROMPT_CACHING_5M"


class CurrentValue(NamedTuple):
    value: str
    place: str  # a file, or "the environment"
    variable: str = ""  # if a variable sets it


def output_cap(tool: str) -> OutputCap | None:
    return MCP_CAP if tool.startswith("mcp__") else _CAPS_BY_TOOL.get(tool)


def current_value(setting: ClientSetting, settings: ClientSettings) -> CurrentValue | None:
    """Return a setting's current value and where it is set, or None if the client's default applies."""
    if is_switched_on(FORCES_FIVE_MINUTES, settings) and setting in (MAIN_CACHE, AGENT_CACHE):
        return CurrentValue("5m", settings.origins[FORCES_FIVE_MINUTES], FORCES_FIVE_MINUTES)
    if value := settings.environment.get(setting.variable):
        return CurrentValue(value, settings.origins[setting.variable], setting.variable)
    values = settings.values(setting.key).items()
    return next((CurrentValue(str(value), path) for path, value in values if isinstance(value, str | int)), None)


def is_switched_on(variable: str, settings: ClientSettings) -> bool:
    return settings.environment.get(variable, "").strip().lower() in ("1", "true", "yes", "on")


def compacts_automatically(settings: ClientSettings) -> bool:
    is_disabled = any(is_switched_on(variable, settings) for variable in ("DISABLE_COMPACT", "DISABLE_AUTO_COMPACT"))
    return not is_disabled and next(iter(settings.values("autoCompactEnabled", bool).values()), True)


def compacts_when_idle(settings: ClientSettings) -> bool:
    return compacts_automatically(settings) and next(iter(settings.values("idleCompaction", bool).values()), True)


def compaction_window(settings: ClientSettings) -> float:
    """Return the size in tokens of the window that the client compacts to stay within."""
    if not compacts_automatically(settings):
        return float("inf")
    today = current_value(COMPACT_WINDOW, settings)
    return int(today.value) if today and today.value.isdecimal() else DEFAULT_WINDOW


def is_headless(entrypoint: str) -> bool:
    return entrypoint.startswith("sdk") or entrypoint in ("mcp", "claude-code-github-action")


def has_idle_compaction(entrypoint: str) -> bool:
    """Return whether this kind of client compacts when idle. An unknown one is taken for a terminal."""
    return entrypoint in ("", "cli", "claude-vscode")


def in_agent_file(field: str, path: str) -> str:
    """Return a field of an agent's file, or "". Matching only the last part of its name avoids importing YAML."""
    found = re.search(rf"""(?:^|[{{,])\s*{field.rpartition(".")[2]}:\s*["']?(\w+)""", frontmatter_text(path), re.M)
    return found[1] if found else ""


def claude_md_tokens(project: Project) -> int:
    """Estimate the tokens in the user's and the project's CLAUDE.md files, without their imports."""
    names = ("CLAUDE.md", "CLAUDE.local.md", os.path.join(".claude", "CLAUDE.md"))
    paths = {os.path.join(claude_folder(), "CLAUDE.md"), *(os.path.join(project.root, name) for name in names)}
    return sum(map(os.path.getsize, filter(os.path.isfile, paths))) // BYTES_PER_TOKEN
