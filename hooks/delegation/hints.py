"""UserPromptSubmit: on a request to delegate, tell Claude the route and the command."""

from __future__ import annotations

from claude_code.project import Project
from delegate.config import load_config
from delegate.routing.router import route

TYPE_CHECKING = False
if TYPE_CHECKING:
    from claude_code.events import Event
    from delegate.routing.router import Routing


def route_hint(event: Event) -> str:
    prompt = event.text("prompt")
    if "<task-notification>" in prompt:  # the person did not write it
        return ""
    config = load_config(Project(event.folder()))
    if not config["enabled"] or not (routing := route(prompt, config["routes"]))["routes"]:
        return ""
    return (
        f"This reads as a request to delegate to {' and '.join(found['model'] for found in routing['routes'])}. "
        "If the user only talks about the model, ignore this. Otherwise follow the delegate-llm skill, and give their "
        f"own wording on stdin to: {_command(routing)}"
    )


def _command(routing: Routing) -> str:
    import shlex
    import shutil

    from common.executables import executable

    routes = routing["routes"]
    words = ["delegate" if shutil.which("delegate") else executable("delegate"), "--vendor"]
    words += ["both", "--confirm", "parallel"] if len(routes) > 1 else [routes[0]["vendor"]]
    words += [word for found in routes for word in ("--model", found["model"])]
    words += ["--role", routing["role"]] if routing["role"] else []
    return shlex.join([*words, "--mission", "-"])
