"""Has the pinned client write its TypeScript declarations into the folder that is the first argument."""

import os
import pty
import select
import shutil
import sys
import tempfile
import time
from pathlib import Path

from tests.support.client import API_KEY, CLAUDE, Client
from tests.support.sandbox import Sandbox


def write_client_declarations(folder):
    """The client writes them beside a mod that an interactive session loads."""
    with tempfile.TemporaryDirectory() as top:
        box = Sandbox(Path(top))
        mod = box.top / "mod"
        box.write(mod / ".claude-plugin/plugin.json", {"name": "empty"})
        box.write(mod / "hooks/hooks.json", {"modules": ["./empty.js"]})
        box.write(mod / "hooks/empty.js", "export function register() {}")
        Client(box).skip_onboarding()
        ours, theirs = pty.openpty()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        env = {"TERM": "xterm", "ANTHROPIC_API_KEY": API_KEY, "ANTHROPIC_BASE_URL": "http://127.0.0.1:0"}
        with box.start(CLAUDE, "--plugin-dir", mod, env=env, start_new_session=True, **streams) as client:
            deadline = time.monotonic() + 120
            while not (mod / "tsconfig.json").exists() and time.monotonic() < deadline:  # the last that it writes
                if select.select([ours], [], [], 0.1)[0]:
                    os.read(ours, 65536)
            client.kill()
        shutil.copytree(mod / ".claude-plugin" / "types", folder, dirs_exist_ok=True)


if __name__ == "__main__":
    write_client_declarations(sys.argv[1])
