"""List the oldest release of Claude Code on which each feature works."""

import re

Version = tuple[int, ...]

# Before it, a step's alias goes on the wire as it is. Nothing that a mod can ask shows that, short of losing a request.
MOD_FLOOR = (2, 1, 309)
SAVER_FLOOR = (2, 1, 358)  # the oldest on which we have seen a mod ping and compact
AUTO_MODE_BY_DEFAULT = (2, 1, 287)  # we have no older release that starts in it


def parse_version(text: str) -> Version | None:
    match = re.search(r"(\d+)\.(\d+)\.(\d+)", text)
    return tuple(map(int, match.groups())) if match else None


def runs_the_mod(client: str) -> bool:
    return (parse_version(client) or MOD_FLOOR) >= MOD_FLOOR


def runs_the_saver(client: str) -> bool:
    return (parse_version(client) or ()) >= SAVER_FLOOR


def dotted(version: Version) -> str:
    return ".".join(map(str, version))
