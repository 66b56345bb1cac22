"""Add our files and settings to one scope for `init`, and remove them for `uninstall`."""

from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files as package_files
from pathlib import Path

from claude_code.project import Project
from claude_code.settings import SCOPES, scope_folder, settings_path
from common import files
from common.errors import UserError
from model_guard.install import plugin, registration, wiring
from model_guard.install.hook_commands import (
    DELEGATE_HOOK,
    DELEGATION_SWITCH,
    GUARD,
    PROGRAMS,
    by_installation,
    by_name,
)
from model_guard.install.receipt import Receipt
from model_guard.install.scopes import wired_scopes
from model_guard.install.settings import SettingsFile
from model_guard.install.standalone import active_standalone, has_standalone
from model_guard.install.wiring import Settings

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
        """Return the scope in which the plugin is registered.

        The plugin's path belongs to one machine, so it never goes into the shared project file.
        """
        return "local" if self.scope == "project" else self.scope

    @property
    def skill_path(self) -> Path:
        return Path(scope_folder(self.scope, self.project), "skills", "delegate-llm", "SKILL.md")

    def check_place(self, *, with_skill: bool) -> None:
        """Refuse a home folder as a project, and a project's files that lead out of it."""
        if self.scope != "user" and Path(self.project.root) == Path.home().resolve():
            raise UserError("Your home folder is not a project. Go to one, or pass --scope user for all of them.")
        for installation in (self, Installation(self.project, self.plugin_scope)):
            installation._refuse_link_outside(installation.settings_path)
        if with_skill:
            self._refuse_link_outside(str(self.skill_path))

    def programs(self) -> set[str]:
        """Return our hooks that are wired in this scope."""
        return wiring.programs_in(SettingsFile.read(self.settings_path).data())

    def wired_settings(self, *, with_delegation: bool) -> Settings:
        """Return the settings as `install` will leave them, but for the plugin's registration."""
        file, receipt = SettingsFile.read(self.settings_path), Receipt(self.settings_path)
        settings = file.data()
        is_standalone = has_standalone(self.project)
        wanted = PROGRAMS if with_delegation else (GUARD,)
        # The standalone plugin runs the hooks, but not for the others who share a project's settings.
        to_wire = () if is_standalone and self.scope != "project" else wanted
        for program in PROGRAMS:
            if program in to_wire:
                wiring.wire(settings, program, self._spell)
            else:
                wiring.unwire(settings, program)
        if is_standalone and with_delegation:
            settings.setdefault("env", {})[DELEGATION_SWITCH] = "1"
        if with_delegation:
            wiring.add_rules(settings)
        elif DELEGATE_HOOK in self.programs():
            receipt.remove_rules(settings)
        receipt.tidy(settings, file.data())
        return settings

    def install(self, *, with_delegation: bool) -> str:
        """Return what is left for the user to do, if anything."""
        file = SettingsFile.read(self.settings_path)
        settings = self.wired_settings(with_delegation=with_delegation)
        Receipt(settings_path(self.plugin_scope, self.project)).keep({})
        Receipt(file.path).keep(settings)
        if settings != file.data():
            file.save(settings)
        if with_delegation:
            self._install_skill()
        else:
            self._remove_skill()
        left_to_do = self._install_plugin()
        if self.plugin_scope == "local":
            self._undeclare_copy()
        return left_to_do

    def uninstall(self) -> bool:
        """Return whether there was anything to remove."""
        local = Installation(self.project, "local")
        if self.scope == "project" and self.programs() and not local.programs():
            local._unwire()  # the plugin, which this scope registered there
        return self._unwire()

    def skill_is_current(self) -> bool:
        return self.skill_path.is_file() and self.skill_path.read_bytes() == _SKILL.read_bytes()

    def _spell(self, program: str, event: str) -> str:
        """Return the command for a hook. A project's settings are shared, so they name no path of one machine."""
        return by_name(program, event) if self.scope == "project" else by_installation(program, event)

    def _refuse_link_outside(self, path: str) -> None:
        if self.scope != "user":  # the user's own files may well be links into their dotfiles
            files.refuse_link_outside(path, str(Path(scope_folder(self.scope, self.project)).parent))

    def _install_plugin(self) -> str:
        if not has_standalone(self.project):
            return registration.register(self.plugin_scope, self.project)
        wide_enough = {"user", "managed"} if self.scope == "user" else {*SCOPES, "managed"}
        if active_standalone(self.project) and wide_enough.intersection(wired_scopes(self.project)):
            return ""
        return registration.enable(self.plugin_scope, self.project)

    def _undeclare_copy(self) -> None:
        """Remove the copy's marketplace from the local settings.

        The client already knows the copy's marketplace. Were it declared in the local settings too, each interactive
        session here would put it in the place of a standalone plugin's, for every project.
        """
        file = SettingsFile.read(settings_path("local", self.project))
        settings = file.data()
        if plugin.is_copy(plugin.declared_source(settings)):
            del settings["extraKnownMarketplaces"][plugin.MARKETPLACE]
            Receipt(file.path).tidy(settings, file.data())
            file.save(settings)

    def _unwire(self) -> bool:
        file, receipt = SettingsFile.read(self.settings_path), Receipt(self.settings_path)
        settings = file.data()
        for program in PROGRAMS:
            wiring.unwire(settings, program)
        plugin.unregister(settings)
        was_wired = settings != file.data()
        if was_wired:
            if plugin.is_registered_in(file.data()):
                registration.release(self.scope, self.project)
            receipt.remove_rules(settings)
            receipt.tidy(settings, file.data())
            receipt.restore(file, settings)
            self._remove_skill()
            registration.remove_copy_if_unused()
        receipt.discard()
        return was_wired

    def _skill_is_foreign(self) -> bool:
        return self.skill_path.exists() and _SKILL_MARK not in self.skill_path.read_bytes()

    def _install_skill(self) -> None:
        if not self.skill_is_current() and not self._skill_is_foreign():
            files.replace(str(self.skill_path), _SKILL.read_bytes())

    def _remove_skill(self) -> None:
        """Remove the delegation skill.

        A skill stays if it is the user's own, another scope needs it, or it lies behind a link to elsewhere.
        """
        scopes = (Installation(self.project, scope) for scope in SCOPES)
        is_needed = any(DELEGATE_HOOK in other.programs() for other in scopes if other.skill_path == self.skill_path)
        if is_needed or self._skill_is_foreign():
            return
        with suppress(UserError):
            self._refuse_link_outside(str(self.skill_path))
            files.remove_with_empty_folders(str(self.skill_path), levels=3)
