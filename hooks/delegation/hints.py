"""UserPromptSubmit: on a request to delegate, tell Claude the route and the command."""

from __future__ import annotations

from claude_code.project import Project
from delegate.config import load_config
from delegate.routing.screening import screen

TYPE_CHECKING = False
if TYPE_CHECKING:
    from claude_code.events import Event
    from delegate.routing.mentions import Route
    from delegate.routing.router import Routing


def route_hint(event: Event) -> str:
    """The note for Claude, or "" if the prompt asks for no outside model."""
    prompt = event.text("prompt")
    if "<task-notification>" in prompt:  # the person did not write it
        return ""
    config = load_config(Project(event.folder()))
    if not config["enabled"] or not screen(prompt, config["routes"]):
        return ""
    from delegate.routing.router import route

    routing = route(prompt, config["routes"])
    return hint_for(routing) if routing["routes"] else ""


def hint_for(routing: Routing) -> str:
    """No command in it has a `--confirm`: without one, `delegate` states the price that the person is to agree to."""
    from delegate.routing.router import BOTH

    routes, role = routing["routes"], routing["role"]
    if {found["vendor"] for found in routes} == set(BOTH):
        commands = [_command("both", routes, role)]
    else:
        commands = [_command(found["vendor"], [found], role) for found in routes]
    models = " and ".join(found["model"] for found in routes)
    return (
        f"This reads as a request to delegate to {models}. If the user only talks about the model, ignore this. "
        "Otherwise follow the delegate-llm skill, and give their own wording on stdin to: "
        + ", and, as a further paid call, to: ".join(commands)
    )


def _command(vendor: str, routes: list[Route], role: str | None) -> str:
    import shlex
    import shutil

    from common.executables import executable

    program = "delegate" if shutil.which("delegate") else executable("delegate")
    words = [program, "--vendor", vendor]
    for found in routes:
        words += ["--model", found["model"]]
    if role:
        words += ["--role", role]
    return shlex.join([*words, "--mission", "-"])
