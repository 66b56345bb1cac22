"""What `init` puts into one scope, and `uninstall` takes out again."""

from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files as package_files
from pathlib import Path

from claude_code.project import Project
from claude_code.settings import SCOPES, scope_folder, settings_path
from common import files
from common.errors import UserError
from model_guard.install import plugin, wiring
from model_guard.install.receipt import Receipt
from model_guard.install.settings import SettingsFile
from model_guard.install.wiring import DELEGATE_HOOK, GUARD, SECRETS_RULE, Settings, denies_secrets

_SKILL = package_files("delegate") / "SKILL.md"
_SKILL_MARK = b"Installed by `model-guard init`"


@dataclass(frozen=True)
class Installation:
    project: Project
    scope: str

    def check_place(self) -> None:
        if self.scope != "user" and Path(self.project.root) == Path.home().resolve():
            raise UserError("Your home folder is not a project. Go to one, or pass --scope user for all of them.")

    @property
    def settings_path(self) -> str:
        return settings_path(self.scope, self.project)

    @property
    def plugin_scope(self) -> str:
        """The plugin's path belongs to one machine, so it never goes into the shared project file."""
        return "local" if self.scope == "project" else self.scope

    @property
    def skill_path(self) -> Path:
        return Path(scope_folder(self.scope, self.project), "skills", "delegate-llm", "SKILL.md")

    def programs(self) -> set[str]:
        """Our hooks that are wired in this scope."""
        return {hook.program for hook in wiring.wired_hooks(SettingsFile.read(self.settings_path).data())} - {""}

    def wired_settings(self, *, with_delegation: bool) -> Settings:
        settings = SettingsFile.read(self.settings_path).data()
        wiring.wire(settings, GUARD, wiring.command_for(GUARD, self.scope))
        if with_delegation:
            wiring.wire(settings, DELEGATE_HOOK, wiring.command_for(DELEGATE_HOOK, self.scope))
            if not denies_secrets(settings):
                settings.setdefault("permissions", {}).setdefault("deny", []).append(SECRETS_RULE)
        elif DELEGATE_HOOK in self.programs():
            wiring.unwire(settings, DELEGATE_HOOK)
            Receipt(self.settings_path).tidy(settings)
        return settings

    def install(self, *, with_delegation: bool) -> str:
        """Returns what is left for the person to do, if anything."""
        file, settings = SettingsFile.read(self.settings_path), self.wired_settings(with_delegation=with_delegation)
        Receipt(settings_path(self.plugin_scope, self.project)).keep()
        Receipt(file.path).keep(adds_rule=denies_secrets(settings) and not denies_secrets(file.data()))
        if settings != file.data():
            file.save(settings)
        if with_delegation:
            self._install_skill()
        else:
            self._remove_skill()
        return plugin.register(self.plugin_scope, self.project)

    def uninstall(self) -> bool:
        """Returns whether there was anything to remove."""
        local = Installation(self.project, "local")
        if self.scope == "project" and self.programs() and not local.programs():
            local._unwire()  # the plugin, which this scope registered there
        return self._unwire()

    def _unwire(self) -> bool:
        file = SettingsFile.read(self.settings_path)
        settings = file.data()
        for program in (GUARD, DELEGATE_HOOK):
            wiring.unwire(settings, program)
        plugin.unregister(settings)
        if settings == file.data():
            return False
        Receipt(file.path).restore(file, settings)
        self._remove_skill()
        return True

    def skill_is_current(self) -> bool:
        return self.skill_path.is_file() and self.skill_path.read_bytes() == _SKILL.read_bytes()

    def _skill_is_foreign(self) -> bool:
        return self.skill_path.exists() and _SKILL_MARK not in self.skill_path.read_bytes()

    def _install_skill(self) -> None:
        if not self.skill_is_current() and not self._skill_is_foreign():
            files.replace(str(self.skill_path), _SKILL.read_bytes())

    def _remove_skill(self) -> None:
        sharers = [
            other for scope in SCOPES if (other := Installation(self.project, scope)).skill_path == self.skill_path
        ]
        if self._skill_is_foreign() or any(DELEGATE_HOOK in other.programs() for other in sharers):
            return
        self.skill_path.unlink(missing_ok=True)
        with suppress(OSError):  # each folder goes only if that left it empty
            for folder in self.skill_path.parents[:3]:
                folder.rmdir()
