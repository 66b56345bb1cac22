"""Check how the policy is applied to agents here, and whether the limits are enforced."""

from collections.abc import Iterator

from audit.plan_readings import has_seen_a_plan
from claude_code.events import takes_rewrite
from claude_code.project import Project
from claude_code.settings import ClientSettings
from claude_code.versions import AUTO_MODE_BY_DEFAULT, Version
from common.i18n import localize, tr
from delegate.session import current_session
from hooks import evidence
from hooks.server.limits.spending import SessionSpending
from model_guard.doctor.finding import Finding
from model_guard.doctor.mod_status import ModStatus, limits_status, mod_status
from resolver.limits import PLAN_KEYS
from resolver.policy_data import Policy


def check_enforcement(project: Project, policy: Policy, client_version: Version | None) -> Iterator[Finding]:
    """Yield findings on whether models and limits are enforced. `client_version` is None where it is unknown."""
    mod = mod_status(project)
    if mod.seen:
        yield Finding("ok", tr("The plugin is active: it ran {seen}.", seen=mod.seen))
        yield from _check_last_session(project)
    else:
        is_needed = bool(policy["inject"] or policy["enforced_ceiling"])
        yield _without_mod(_starting_mode(project, client_version), is_needed, mod)
    if policy["limits"]:
        yield from _check_limits(policy, limits_status(mod))


def _check_last_session(project: Project) -> Iterator[Finding]:
    """Yield a warning if the mod was not active in the last session.

    It may have run on another client than the one on the PATH, as in an editor.
    """
    seen = evidence.last_observations(project)
    if seen and seen[-1].state != "served":
        text = tr("The plugin was not active in the last session here, at {time}.", time=seen[-1].timestamp)
        yield Finding("warn", text, tr("Restart that session. If it runs in an editor or an app, update that."))


def _starting_mode(project: Project, client_version: Version | None) -> str:
    permissions = ClientSettings(project).merged().get("permissions")
    chosen = permissions.get("defaultMode") if isinstance(permissions, dict) else None
    is_old_client = client_version is not None and client_version < AUTO_MODE_BY_DEFAULT
    return str(chosen or ("default" if is_old_client else "auto"))


def _without_mod(mode: str, is_needed: bool, mod: ModStatus) -> Finding:
    if takes_rewrite(mode):
        text = tr("Without the plugin, the hook can set a model only for Agent calls, and not in auto or plan mode.")
        return Finding("warn", f"{text} {localize(mod.cause)}", mod.fix) if is_needed else Finding("ok", text)
    if is_needed:
        return Finding(
            "fail",
            tr(
                "Inject (setting each agent's model) is on, but in {mode} mode it cannot work without the plugin. "
                "{cause}",
                mode=mode,
                cause=mod.cause,
            ),
            mod.fix,
        )
    return Finding(
        "ok",
        tr(
            "The hook logs and warns. In {mode} mode, setting each agent's model would need the plugin. {cause}",
            mode=mode,
            cause=mod.cause,
        ),
    )


def _check_limits(policy: Policy, limits: ModStatus) -> Iterator[Finding]:
    keys = {limit["key"] for limit in policy["limits"]}
    if not limits.seen:
        yield Finding("fail", tr("The limits are not enforced. {cause}", cause=limits.cause), limits.fix)
        return
    session_id = current_session()
    turned_off = list(filter(SessionSpending(session_id).is_lifted, policy["limits"])) if session_id else []
    if enforced := {limit["key"] for limit in policy["limits"] if limit not in turned_off}:
        yield Finding("ok", tr("These limits are enforced: {keys}.", keys=", ".join(sorted(enforced))))
    if turned_off:
        names = ", ".join(sorted({limit["key"] for limit in turned_off}))
        yield Finding("ok", tr("You turned off these limits for this session: {keys}.", keys=names))
    if keys.intersection(PLAN_KEYS) and not has_seen_a_plan():
        text = tr("No session has reported a subscription's usage yet, so the plan limits are not enforced.")
        yield Finding("warn", text, tr("Sign in with a subscription. With an API key, set day_usd."))
    if "economy_at" in keys and not policy["inject"]:
        yield Finding(
            "warn", tr("economy_at does nothing while inject is off."), tr("Run `model-guard mode --inject`.")
        )
