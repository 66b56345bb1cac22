"""A program in a terminal of its own, under tmux."""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

_PATIENCE_SECONDS = 120
_REPEAT_SECONDS = 1


class Terminal:
    def __init__(self, sandbox, command, environment, columns=140, rows=60):
        if not shutil.which("tmux") and not os.environ.get("CI"):
            pytest.skip("needs tmux")
        self._folder = tempfile.TemporaryDirectory()  # a socket's path must be short
        self._environment = environment | {"TERM": "xterm-256color"}
        size = ("-x", columns, "-y", rows)
        self._tmux("-f", "/dev/null", "new-session", "-d", *size, "-c", sandbox.project, "--", *command)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._tmux("kill-server", check=False)
        self._folder.cleanup()

    def screen(self, *options):
        """With what has scrolled off it, and wrapped lines joined."""
        return self._tmux("capture-pane", "-p", "-J", "-S", "-", *options, check=False).stdout

    def press(self, *keys):
        self._tmux("send-keys", *keys)

    def resize(self, columns, rows):
        self._tmux("resize-window", "-x", columns, "-y", rows)

    def answer(self, question, key):
        """Wait for a dialog, and close it with a key."""
        self.wait_for(question)
        self._press_until(key, lambda: question not in self.screen())

    def choose(self, question, *keys):
        """Wait for a dialog, press keys that each change the highlighted option, and confirm with Enter."""
        self.wait_for(question)
        for key in keys:
            before = self._highlighted()
            self._press_until(key, lambda before=before: self._highlighted() != before)
        self.answer(question, "Enter")

    def _highlighted(self):
        return [line for line in self.screen().splitlines() if "❯" in line]

    def _press_until(self, key, condition):
        """The client ignores keys for a moment after a dialog opens, so a key with no effect is pressed again."""
        next_press = 0

        def has_worked():
            nonlocal next_press
            if condition():
                return True
            if time.monotonic() >= next_press:
                self.press(key)
                next_press = time.monotonic() + _REPEAT_SECONDS
            return False

        self.wait_until(has_worked)

    def enter(self, line):
        """The client takes an Enter that comes with the text for part of a paste."""
        before = self.screen().count(line)
        self.press("-l", line)
        self.wait_until(lambda: self.screen().count(line) > before)
        self.press("Enter")

    def wait_for(self, text):
        self.wait_until(lambda: text in self.screen())

    def wait_until(self, condition):
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not condition():
            assert time.monotonic() < deadline, f"Waited in vain. The screen shows:\n{self.screen()}"
            time.sleep(0.1)

    def expect(self, look, right):
        """Waits until `look` returns the right value."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while (found := look()) != right:
            assert time.monotonic() < deadline, f"Found {found}, and not {right}. The screen shows:\n{self.screen()}"
            time.sleep(0.5)

    def children(self, pattern):
        """The IDs of the program's own child processes whose command line matches."""
        program = self._tmux("display-message", "-p", "#{pane_pid}").stdout.strip()
        found = subprocess.run(["pgrep", "-P", program, "-f", "--", pattern], capture_output=True, check=False)
        return list(map(int, found.stdout.split()))

    def quit(self):
        self.enter("/exit")
        self.wait_until(lambda: self._tmux("has-session", check=False).returncode)

    def _tmux(self, *arguments, check=True):
        command = ["tmux", "-u", "-S", Path(self._folder.name, "tmux"), *map(str, arguments)]
        return subprocess.run(command, env=self._environment, capture_output=True, encoding="utf-8", check=check)
