"""Rows of logs and transcripts, for tests that need particular ones."""

import json
from itertools import count

SPAWNS = ".moai/logs/agent-model-audit.jsonl"
RUNS = ".moai/logs/agent-model-runs.jsonl"
NOON = "2026-12-20T12:00:00Z"
MILLION_OUT = [0, 1_000_000, 0, 0, 0]  # $40 on fable, $20 on opus, $10 on sonnet

_ids = count()


def lines(*rows):
    return b"".join(row if isinstance(row, bytes) else json.dumps(row).encode() + b"\n" for row in rows)


def moai_row(agent="Explore", verdict="missing", **changes):
    row = {"timestamp": NOON, "session_id": "s1", "agent": agent, "declared_model": "", "resolved_model": "sonnet"}
    return row | {"verdict": verdict, **changes}


def spawn_row(agent="Explore", verdict="missing", action="advised", **changes):
    return moai_row(agent, verdict) | {"v": 1, "action": action, "tool_use_id": f"toolu_{next(_ids)}", **changes}


def run_row(spawn, model="claude-fable-5-2", requests=(MILLION_OUT,), **changes):
    copied = {key: spawn[key] for key in ("timestamp", "session_id", "agent", "tool_use_id", "resolved_model")}
    served = [{"model": model, "effort": "low", "requests": list(requests)}]
    return copied | {"v": 1, "agent_id": f"a-{spawn['tool_use_id']}", "aliases": {}, "served": served, **changes}


def write_sample_logs(box, project=""):
    """Explore drifts to fable twice and is corrected once. Plan is unmapped, a day later, in another session."""
    explore = [spawn_row(), spawn_row("explore"), spawn_row(action="injected")]
    plan = spawn_row("Plan", "unmapped", "none", resolved_model="inherit", session_id="s2")
    plan["timestamp"] = "2026-12-21T23:30:00Z"
    others = [spawn_row("manager-git", "ok", "none"), spawn_row("manager-git", "mismatch", "blocked")]
    runs = [*map(run_row, explore[:2]), run_row(explore[2], "claude-sonnet-5-6"), run_row(plan, "claude-opus-5-6")]
    box.write(box.project / project / SPAWNS, lines(*explore, *others, plan))
    box.write(box.project / project / RUNS, lines(*runs))


class Transcripts:
    """One session in Claude Code's folder."""

    def __init__(self, box, session="s1", cwd=None):
        self.box = box
        self.folder = box.claude_folder / "projects" / "-lossy-name"
        self.session = session
        self.common = {"sessionId": session, "cwd": str(cwd or box.project), "timestamp": NOON}

    def row(self, kind, message, **extra):
        head = {"parentUuid": None, "isSidechain": False, "uuid": f"u{next(_ids)}"}
        return {**head, "type": kind, "message": message, **self.common, **extra}

    def reply(self, reply_id, output_tokens=1_000_000, model="claude-fable-5-2", content=(), usage=(), **extra):
        message = {"id": reply_id, "model": model, "content": list(content)}
        message["stop_reason"] = extra.pop("stop_reason", "end_turn")
        message["usage"] = {"output_tokens": output_tokens, **dict(usage)}
        return self.row("assistant", message, **extra)

    def call(self, tool_use_id, agent="Explore", tool="Agent", **arguments):
        block = {"type": "tool_use", "id": tool_use_id, "name": tool, "input": {"subagent_type": agent, **arguments}}
        return self.reply(f"spawning-{tool_use_id}", content=[block])

    def result(self, tool_use_id, **result):
        return self.row(
            "user", {"content": [{"type": "tool_result", "tool_use_id": tool_use_id}]}, toolUseResult=result
        )

    def bill(self, output_tokens, model="claude-fable-5-2", opened=1):
        """The client's own count of the session so far."""
        unused = dict.fromkeys(("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"), 0)
        return {
            "type": "cost-state",
            "startTime": opened,
            "modelUsage": {model: {"outputTokens": output_tokens, **unused}},
        }

    def write_main(self, *rows):
        return self.box.write(self.folder / f"{self.session}.jsonl", lines(*rows))

    def write_agent(self, agent_id, *rows, beside=False, **sidecar):
        path = self.folder / ("" if beside else f"{self.session}/subagents") / f"agent-{agent_id}.jsonl"
        if sidecar:
            self.box.write(path.with_suffix(".meta.json"), sidecar)
        return self.box.write(path, lines(*rows))
