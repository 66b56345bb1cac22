"""Which way the policy reaches an agent here, and whether the limits hold."""

from collections.abc import Iterator

from audit.plan_readings import has_seen_a_plan
from claude_code.events import takes_rewrite
from claude_code.project import Project
from claude_code.settings import ClientSettings
from claude_code.versions import AUTO_MODE_BY_DEFAULT, Version
from hooks import evidence
from model_guard.doctor.finding import Finding
from model_guard.doctor.standing import Standing, limits_standing, mod_standing
from resolver.limits import PLAN_KEYS
from resolver.policy_data import Policy


def check_enforcement(project: Project, policy: Policy, client_version: Version | None) -> Iterator[Finding]:
    """`client_version` is None where it is unknown."""
    mod = mod_standing(project)
    if mod.seen:
        yield Finding("ok", f"The policy travels through the plugin's mod, which was seen at work {mod.seen}.")
        yield from _check_last_session(project)
    else:
        is_needed = bool(policy["inject"] or policy["enforced_ceiling"])
        yield _without_mod(_starting_mode(project, client_version), is_needed, mod)
    if policy["limits"]:
        yield from _check_limits(policy, limits_standing(mod))


def _check_last_session(project: Project) -> Iterator[Finding]:
    """It may have run on another client than the one on the PATH, as in an editor."""
    seen = evidence.last_observations(project)
    if seen and seen[-1].state != "served":
        text = f"The mod was not at work in the last session here, at {seen[-1].timestamp}."
        yield Finding("warn", text, "Restart that session. If it runs in an editor or an app, update that.")


def _starting_mode(project: Project, client_version: Version | None) -> str:
    permissions = ClientSettings(project).merged().get("permissions")
    chosen = permissions.get("defaultMode") if isinstance(permissions, dict) else None
    is_old_client = client_version is not None and client_version < AUTO_MODE_BY_DEFAULT
    return str(chosen or ("default" if is_old_client else "auto"))


def _without_mod(mode: str, is_needed: bool, mod: Standing) -> Finding:
    if takes_rewrite(mode):
        text = "The policy travels by the hook's rewrite: to Agent calls alone, and not in auto or plan mode."
        return Finding("warn", f"{text} {mod.cause}", mod.fix) if is_needed else Finding("ok", text)
    if is_needed:
        return Finding("fail", f"Inject is on, but in {mode} mode it cannot work without the mod. {mod.cause}", mod.fix)
    return Finding("ok", f"The hook observes and advises. In {mode} mode, inject would need the mod. {mod.cause}")


def _check_limits(policy: Policy, limits: Standing) -> Iterator[Finding]:
    keys = {limit["key"] for limit in policy["limits"]}
    if not limits.seen:
        yield Finding("fail", f"The limits hold nothing back. {limits.cause}", limits.fix)
        return
    yield Finding("ok", f"The mod holds these limits: {', '.join(sorted(keys))}.")
    if keys.intersection(PLAN_KEYS) and not has_seen_a_plan():
        text = "No session has had a subscription's usage figures yet, so the plan's limits hold nothing back."
        yield Finding("warn", text, "Sign in with a subscription. With an API key, set day_usd.")
    if "economy_at" in keys and not policy["inject"]:
        yield Finding("warn", "economy_at does nothing while inject is off.", "Run `model-guard mode --inject`.")
