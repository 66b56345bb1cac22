"""What `init` puts into one scope, and `uninstall` takes out again."""

from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files as package_files
from pathlib import Path

from hooks.setup import plugin, wiring
from hooks.setup.receipt import Receipt
from hooks.setup.settings import SettingsFile
from hooks.setup.wiring import DELEGATE_HOOK, GUARD, SECRETS_RULE, Settings
from resolver import files
from resolver.client_settings import scope_folder, settings_path
from resolver.places import Project

_SKILL = package_files("delegate") / "SKILL.md"
_SKILL_MARK = b"Installed by `model-guard init`"


@dataclass(frozen=True)
class Installation:
    project: Project
    scope: str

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
            deny = settings.setdefault("permissions", {}).setdefault("deny", [])
            deny += [] if SECRETS_RULE in deny else [SECRETS_RULE]
        elif DELEGATE_HOOK in self.programs():
            wiring.unwire(settings, DELEGATE_HOOK)
            Receipt(self.settings_path).tidy(settings)
        return settings

    def install(self, *, with_delegation: bool) -> str:
        """Returns what is left for the person to do, if anything."""
        settings = self.wired_settings(with_delegation=with_delegation)
        plugin_file = SettingsFile.read(settings_path(self.plugin_scope, self.project))
        is_registered = plugin.is_enabled(plugin_file.data())
        for path in {self.settings_path, plugin_file.path}:
            Receipt(path).keep()
        if settings != (file := SettingsFile.read(self.settings_path)).data():
            file.save(settings)
        if with_delegation:
            self._install_skill()
        else:
            self._remove_skill()
        before = SettingsFile.read(plugin_file.path)
        left_to_do = plugin.register(self.plugin_scope, self.project, is_registered=is_registered)
        if (after := SettingsFile.read(plugin_file.path)) != before:  # the client reorders and reformats the file
            before.save(before.data() | {key: value for key, value in after.data().items() if key in plugin.SETTINGS})
        return left_to_do

    def uninstall(self) -> bool:
        """Returns whether there was anything to remove."""
        file = SettingsFile.read(self.settings_path)
        settings = file.data()
        for program in (GUARD, DELEGATE_HOOK):
            wiring.unwire(settings, program)
        if self.plugin_scope == self.scope:
            plugin.unregister(settings)
        elif settings != file.data() and not (local := Installation(self.project, "local")).programs():
            local.uninstall()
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
        sharers = () if self.scope == "user" else ("local", "project")
        if self._skill_is_foreign() or any(DELEGATE_HOOK in Installation(self.project, s).programs() for s in sharers):
            return
        self.skill_path.unlink(missing_ok=True)
        with suppress(OSError):  # each folder goes only if that left it empty
            for folder in self.skill_path.parents[:3]:
                folder.rmdir()
