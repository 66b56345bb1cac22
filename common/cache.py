"""Cache validated config as JSON, so that a hook need not import yaml and pydantic."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from zlib import crc32

from common import version
from common.files import read_bytes, replace, stamp_of

Sources = dict[str, bytes | OSError]

MAX_CONFIG_BYTES = 1024 * 1024

_INSTALLATION = os.path.dirname(os.path.dirname(__file__))


def cache_folder() -> str:
    # platformdirs knows these too, but importing it would cost a hook its whole time budget.
    usual = {"win32": "~/AppData/Local", "darwin": "~/Library/Caches"}.get(sys.platform, "~/.cache")
    return os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser(usual), "agent-model-guard")


def build_stamp() -> str:
    """Return a text that changes with each installation of the package, even of the same version."""
    return stamp_of(version.__file__)


def read_sources(paths: list[str]) -> Sources:
    """Return each file that exists, with its content or the reason that it cannot be read."""
    sources: Sources = {}
    for path in paths:
        try:
            sources[path] = read_bytes(path, MAX_CONFIG_BYTES + 1)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            sources[path] = error
    return sources


def cached(
    kind: str,
    paths: list[str],
    build: Callable[[Sources], Any],
    *,
    is_current: Callable[[Any], bool] = lambda _stored: True,
) -> Any:
    """Return what `build` makes of the files at `paths`, as JSON data.

    It is built again when one of them changes, when the package is installed again, or when `is_current` refuses what
    is stored.
    """
    sources = read_sources(paths)
    contents = [(paths.index(path), path, _fingerprint(content)) for path, content in sources.items()]
    stamp = ascii([*contents, build_stamp()]).encode()
    # Each installation has entries of its own, or two of them would keep rebuilding each other's.
    entry = os.path.join(cache_folder(), f"{kind}-{crc32(ascii([_INSTALLATION, *sources]).encode()):08x}.json")
    try:
        stored_stamp, checksum, body = read_bytes(entry).split(b"\n", 2)
        if stored_stamp == stamp and int(checksum) == crc32(body) and is_current(stored := json.loads(body)):
            return stored
    except (OSError, ValueError):
        pass
    body = json.dumps(build(sources)).encode()
    with suppress(OSError):  # without a cache we are only slower
        replace(entry, b"%s\n%d\n%s" % (stamp, crc32(body), body), 0o600)
    return json.loads(body)


def _fingerprint(content: bytes | OSError) -> object:
    return (len(content), crc32(content)) if isinstance(content, bytes) else content.errno
