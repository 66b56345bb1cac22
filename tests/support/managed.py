"""Managed settings in a private mount namespace, so that the machine's own are never touched."""

import subprocess

import pytest

_OVERLAY = 'mount -t overlay overlay -o lowerdir="$0":/etc /etc && exec "$@"'


def managed_machine(box):
    """A folder, and a command prefix under which that folder is /etc/claude-code."""
    folder = box.top / "etc" / "claude-code"
    folder.mkdir(parents=True)
    prefix = ("unshare", "--map-root-user", "--mount", "sh", "-c", _OVERLAY, str(folder.parent))
    if subprocess.run(["env", *prefix, "true"], capture_output=True, check=False).returncode:
        pytest.skip("needs a private mount namespace")
    return folder, prefix
