"""Format one of our commands for the user to paste."""

import shlex


def guard_command(words: str, *agents: str, is_for_user: bool = False, then: str = "", options: str = "") -> str:
    """Return a quoted command line. `then` follows the agents, whose names may look like options."""
    flags = options.split() + ["--scope", "user"] * is_for_user
    names = [*agents, *then.split()]
    arguments = [*flags, "--", *names] if any(agent.startswith("-") for agent in agents) else [*names, *flags]
    return shlex.join(["model-guard", *words.split(), *arguments])
