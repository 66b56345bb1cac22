"""Generate an administrator's files: a managed-settings drop-in, the standalone plugin, and a policy to fill in."""

import json
import shutil
from pathlib import Path
from typing import NamedTuple

from claude_code.settings import managed_folder
from common import files
from common.errors import UserError
from model_guard.install import standalone
from model_guard.install.plugin import MARKETPLACE, PLUGIN
from resolver.config.locations import managed_config

PACKAGES = ("model_guard", "hooks", "delegate", "audit", "resolver", "claude_code", "common")

_POLICY = """\
# The managed policy of agent-model-guard. No user or project can override a key that is set here.
# Remove the # from the lines that you want. `model-guard check` reads this file once it is installed.
workflow:
  agent_model_guard:
    inject: {inject}  # give each agent the policy's model, and hold it to the ceiling
    {block}  # refuse a spawn that names the wrong model
llm:
  {profile}  # high, medium or low
  # ceiling: sonnet  # no subagent runs above it: haiku < sonnet < opus < fable
# limits:  # at list price, for each user's subagents
#   run_usd: 5
#   session_usd: 40
#   day_usd: 100
#   session_agents: 60
"""


class PolicyChoices(NamedTuple):
    """The values that `init` was told to set. None leaves a key as it is."""

    profile: str | None = None
    block: bool | None = None
    inject: bool | None = None


class Deployment:
    """The managed files, under a folder that represents the target machine's root."""

    def __init__(self, root: Path) -> None:
        self.plugin = _under(root, _plugin_on_target())
        self.drop_in = _under(root, Path(managed_folder(), "managed-settings.d", "50-agent-model-guard.json"))
        self.policy = _under(root, Path(managed_config()))

    def planned_files(self, choices: PolicyChoices) -> dict[Path, bytes]:
        """Return each file with its content, the drop-in last.

        A policy that is already there is the administrator's.
        """
        planned = {self.plugin / name: content for name, content in _plugin_files().items()}
        if not self.policy.exists():
            planned[self.policy] = _policy(choices).encode()
        elif choices != PolicyChoices():
            raise UserError(f"{self.policy} is already there. Edit it, and run this again without the policy's flags.")
        return planned | {self.drop_in: f"{json.dumps(enabling_settings(), indent=2)}\n".encode()}

    def write(self, planned: dict[Path, bytes]) -> None:
        """Write the planned files. Every user must be able to read the files, whatever the administrator's umask."""
        for path, content in planned.items():
            for folder in reversed([parent for parent in path.parents if not parent.exists()]):
                folder.mkdir()
                folder.chmod(0o755)
            files.replace(str(path), content)
            path.chmod(0o755 if content.startswith(b"#!") else 0o644)
        for path in list(self.plugin.rglob("*")):
            if path.is_file() and path not in planned:  # left by another version
                path.unlink()

    def remove(self) -> bool:
        """Return whether there was anything to remove. The policy stays."""
        was_there = self.drop_in.exists() or self.plugin.exists()
        self.drop_in.unlink(missing_ok=True)
        if self.plugin.exists():
            shutil.rmtree(self.plugin)
        return was_there


def enabling_settings() -> dict[str, object]:
    """Return the managed settings that load the deployed plugin."""
    marketplace = {"source": {"source": "directory", "path": str(_plugin_on_target())}}
    return {"extraKnownMarketplaces": {MARKETPLACE: marketplace}, "enabledPlugins": {PLUGIN: True}}


def _plugin_on_target() -> Path:
    return Path(managed_folder(), "agent-model-guard")


def _under(root: Path, path: Path) -> Path:
    return root.absolute() / path.relative_to(path.anchor)


def _policy(choices: PolicyChoices) -> str:
    return _POLICY.format(
        inject=json.dumps(choices.inject is not False),
        block="# enabled: true" if choices.block is None else f"enabled: {json.dumps(choices.block)}",
        profile=f"profile: {choices.profile}" if choices.profile else "# profile: medium",
    )


def _plugin_files() -> dict[str, bytes]:
    """Return the repository's layout, made from the installed package."""
    source = {
        path.relative_to(standalone.SOURCE).as_posix(): path.read_bytes()
        for package in PACKAGES
        for path in (standalone.SOURCE / package).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    # A company's policy is to apply from a user's first agent, so their first session waits for the build.
    return source | {name: text.encode() for name, text in standalone.generated_files(waits_for_build=True).items()}
