"""Build the output of `audit why --json`."""

from datetime import UTC
from typing import Any

from audit.analysis.causes.answer import WhyAnswer
from audit.analysis.causes.close_up import CloseUp, CostlyStep, Moment, Repeat
from audit.analysis.causes.explanation import CauseCost, ExplainedRun, Explanation, Part
from audit.analysis.causes.fixes import Fix
from audit.analysis.causes.plan_shares import WindowShares
from audit.pricing.price_list import usd
from model_guard.install.cost_fixes import FileChange
from model_guard.views.saver import proposal_as_json
from model_guard.views.why_words import line_of

VERSION = 1

_MOST_RUNS = 100

Json = dict[str, Any]


def as_json(answer: WhyAnswer) -> Json:
    history, explanation, fixes = answer.history, answer.explanation, answer.fixes
    return {
        "v": VERSION,
        "cost_usd": usd(explanation.cost),
        "skipped_lines": history.gaps.skipped_lines,
        "unreadable_files": list(history.gaps.unreadable),
        "unpriced_models": history.unpriced_models,
        "causes": list(map(_cause, explanation.causes)),
        "fixes": list(map(_fix, fixes.offered)),
        "withheld": [_fix(each.fix) | {"reason": each.reason, "loss_usd": usd(each.loss)} for each in fixes.withheld],
        "saver": proposal_as_json(fixes.saver),
        "agents": list(map(_part, explanation.cost_by_agent())),
        **({"labels": list(map(_label, explanation.by_label().items()))} if answer.is_pool else {}),
        "plan": list(map(_window, answer.plan)),
        "runs": list(map(_run, explanation.runs[:_MOST_RUNS])),
        **(_close_up(answer.close_up) if answer.close_up else {}),
    }


def change_as_json(change: FileChange) -> Json:
    return {"path": change.path, "settings": dict(change.after), "undo": change.undo}


def _part(part: Part) -> Json:
    return {"name": part.name, "cost_usd": usd(part.cost)}


def _cause(cause: CauseCost) -> Json:
    return {
        "cause": cause.cause,
        "cost_usd": usd(cause.cost),
        "parts": list(map(_part, cause.parts)),
        "details": list(map(_part, cause.details)),
    }


def _label(pair: tuple[str, Explanation]) -> Json:
    label, own = pair
    return {"label": label, "cost_usd": usd(own.cost), "causes": list(map(_cause, own.causes))}


def _fix(fix: Fix) -> Json:
    return {
        "setting": fix.setting,
        "value": fix.value,
        "saving_usd": usd(fix.saving),
        "basis": fix.basis,
        "agent": fix.agent or None,
        "file": fix.place or None,
        "line": line_of(fix),
        "risk": fix.risk or None,
    }


def _window(shares: WindowShares) -> Json:
    window = shares.window
    return {
        "window": window.window,
        "percent": window.percent,
        "resets_at": window.resets_at and window.resets_at.isoformat(),
        "basis": "estimated",
        "agents": [{"name": agent, "percent": percent} for agent, percent in shares.agents],
    }


def _run(run: ExplainedRun) -> Json:
    return {
        "id": run.first.agent_id,
        "agent": run.agent,
        "session_id": run.first.session_id,
        "started": run.first.timestamp.astimezone(UTC).isoformat(),
        "requests": run.requests,
        "cost_usd": usd(run.cost),
        "cause": run.largest_cause,
    }


def _close_up(close_up: CloseUp) -> Json:
    return {
        "id": close_up.run.first.agent_id,
        "task": close_up.task or None,
        "context": list(map(_moment, close_up.moments)),
        "steps": list(map(_step, close_up.most_expensive_steps)),
        "repeated_calls": list(map(_repeat, close_up.repeats)) if close_up.has_transcript else None,
    }


def _moment(moment: Moment) -> Json:
    step = moment.step
    return {
        "request": moment.number,
        "time": step.request.time,
        "tokens": step.prompt,
        **{str(cause): tokens for cause, tokens in moment.context.items()},
        "rebuilt": step.rebuilt,
        "cost_usd": usd(moment.cost),
    }


def _step(step: CostlyStep) -> Json:
    return {
        "id": step.run.first.agent_id,
        "request": step.moment.number,
        "cause": step.source.cause,
        "part": step.source.part or None,
        "skill": step.source.skill or None,
        "tokens": step.tokens,
        "carried": step.carried,
        "cost_usd": usd(step.cost),
    }


def _repeat(repeat: Repeat) -> Json:
    return {
        "id": repeat.run.first.agent_id,
        "tool": repeat.tool,
        "call": repeat.subject or None,
        "times": repeat.times,
        "cost_usd": usd(repeat.cost),
    }
