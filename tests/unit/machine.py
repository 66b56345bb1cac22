"""A machine with no settings, agents or plugins, in a temporary folder."""

import json
import os
import sys

from claude_code import settings


def bare_machine(top, monkeypatch):
    """Makes `top` the home folder and the cache, with a managed folder `managed` and a repository `work/repo`."""
    for variable in [name for name in os.environ if name.startswith(("CLAUDE_", "ANTHROPIC_"))]:
        monkeypatch.delenv(variable)
    for variable in ("HOME", "USERPROFILE", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(top))
    monkeypatch.setitem(settings._MANAGED_FOLDERS, sys.platform, str(top / "managed"))
    (top / "work/repo/.git").mkdir(parents=True)
    return top


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
    return path
