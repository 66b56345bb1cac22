"""Handle UserPromptSubmit: on a request to delegate, give Claude the command, or tell the user how to turn it on."""

from __future__ import annotations

from typing import TYPE_CHECKING

from claude_code.project import Project
from common.i18n import ENGLISH, KOREAN, tr, use_language
from delegate.config import DelegateConfig, load_config
from delegate.plugin_options import CONFIGURE
from delegate.routing.screening import screen
from hooks.delegation.switching_on import has_keys_to_take, is_asleep, switch_on

if TYPE_CHECKING:
    from claude_code.events import Event
    from delegate.routing.mentions import Route
    from delegate.routing.router import Routing


_WHILE_OFF = (
    "Delegation to outside models is off, and the user has been shown how to turn it on. "
    "Do not run `delegate`, and never ask for a key in the chat."
)


def prompt_notes(event: Event) -> tuple[str, str]:
    """Return what to tell the user and what to tell Claude. Both are usually ""."""
    prompt = event.text("prompt")
    if "<task-notification>" in prompt:  # the user did not write it
        return "", ""
    config = load_config(Project(event.folder()))
    routing = _request_in(prompt, config)
    has_switched_on, news = False, ""
    if config["enabled"] and has_keys_to_take(config, is_wanted_now=bool(routing)):
        has_switched_on, news = switch_on(event.folder(), config["language"])
    if not routing:
        return news, ""
    if config["enabled"] and not is_asleep():
        return news, hint_for(routing)
    if has_switched_on:
        return news, f"{hint_for(routing)}\nThe Skill tool has that skill only from the next turn. It says:\n{_skill()}"
    return news or _how_to_turn_on(prompt, config), _WHILE_OFF


def _skill() -> str:
    from importlib.resources import files

    return (files("delegate") / "SKILL.md").read_text(encoding="utf-8").partition("-->")[2].strip()


def _request_in(prompt: str, config: DelegateConfig) -> Routing | None:
    if not screen(prompt, config["routes"]):
        return None
    from delegate.routing.router import route

    routing = route(prompt, config["routes"])
    return routing if routing["routes"] else None


def _how_to_turn_on(prompt: str, config: DelegateConfig) -> str:
    """Return how to turn delegation on, in the prompt's language, since `delegate.language` is not chosen yet."""

    from delegate import messages
    from delegate.routing.korean import HANGUL

    with use_language(KOREAN if HANGUL.search(prompt) else ENGLISH):
        return tr(messages.OFF if config["enabled"] else messages.DISABLED, configure=CONFIGURE)


def hint_for(routing: Routing) -> str:
    """Return the hint for Claude. Its command has no `--confirm`, so `delegate` first states the price."""
    from common.executables import executable

    models = " and ".join(found["model"] for found in routing["routes"])
    return (
        f"This reads as a request to delegate to {models}. If the user only talks about the model, ignore this. "
        # Bash keeps the PATH that it had before the plugin was installed, until the next session.
        f"Otherwise follow the delegate-llm skill. If the shell lacks `delegate`, it is {executable('delegate')}. "
        "Give their own wording on stdin to: " + _command(routing["routes"], routing["role"])
    )


def _command(routes: list[Route], role: str | None) -> str:
    import shlex
    import sys

    from common.executables import executable, is_on_the_path
    from delegate.routing.router import BOTH

    path = executable("delegate")
    # PowerShell cannot run the plugin's sh script by its path, but finds its twin on the PATH that the mod sets.
    is_plugin_on_windows = sys.platform == "win32" and path.endswith("/mod/commands/delegate")
    program = "delegate" if is_plugin_on_windows or is_on_the_path("delegate") else path
    vendors = {found["vendor"] for found in routes}
    sole_vendor = routes[0]["vendor"] if len(vendors) == 1 else ""
    vendor = "both" if vendors == set(BOTH) else sole_vendor
    words = [program, "--vendor", vendor] if vendor else [program]
    for found in routes:
        words += ["--model", found["model"] if vendor else f"{found['vendor']}:{found['model']}"]
    if role:
        words += ["--role", role]
    return shlex.join([*words, "--mission", "-"])
