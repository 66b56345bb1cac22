"""Find the scopes in which the guard is on. Every report asks, so this imports nothing that only `init` needs."""

from contextlib import suppress

from claude_code.project import Project
from claude_code.settings import SCOPES, managed_settings_paths, settings_path
from common.errors import UserError
from model_guard.install import plugin, wiring
from model_guard.install.hook_commands import GUARD
from model_guard.install.settings import SettingsFile
from model_guard.install.standalone import active_standalone


def settings_files(project: Project) -> list[tuple[str, str]]:
    """Return each settings file's scope and path. The scope `managed` may have several."""
    own = [(scope, settings_path(scope, project)) for scope in SCOPES]
    return own + [("managed", path) for path in managed_settings_paths()]


def wired_scopes(project: Project) -> list[str]:
    """Return the scopes, `managed` among them, that run the guard here, by hooks or through the standalone plugin."""
    is_standalone = active_standalone(project) is not None
    scopes = []
    for scope, path in settings_files(project):
        with suppress(UserError, OSError):
            settings = SettingsFile.read(path).data()
            if GUARD in wiring.programs_in(settings) or (is_standalone and plugin.is_enabled_in(settings)):
                scopes.append(scope)
    return list(dict.fromkeys(scopes))
