"""The day that `day_usd` counts. It is the user's, so a project's `TZ` must not start another."""

import json
import os
import time
from contextlib import suppress

from claude_code.project import Project
from claude_code.settings import ClientSettings, settings_path
from common import files
from hooks.server.limits.spending import FORMAT_VERSION, spending_folder

_ZONE = "zone"


def use_the_users_zone(project: Project) -> None:
    """Puts this process into the zone of the last one whose `TZ` no project had set."""
    settings = ClientSettings(project)
    trusted = ("the environment", settings_path("user", project), *settings.managed_paths)
    path = os.path.join(spending_folder(), _ZONE)
    remembered = files.read_object(path).get("TZ")
    if settings.origins.get("TZ", trusted[0]) in trusted:
        if remembered != (zone := settings.environment.get("TZ")):
            with suppress(OSError):  # the limits say so themselves where nothing can be written
                files.replace(path, json.dumps({"v": FORMAT_VERSION, "TZ": zone}).encode(), 0o600)
    else:
        zone = remembered if isinstance(remembered, str) else None
    os.environ.pop("TZ", None)
    if zone is not None:
        os.environ["TZ"] = zone
    if hasattr(time, "tzset"):
        time.tzset()
