"""Measure what a hook costs as a whole process."""

import json
import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path

import yaml

from benchmarks.generate import Sessions, write_rows
from benchmarks.measure import UNIQUE, Command, Result, median_seconds, peak_megabytes, ratio
from hooks.mod_variables import SERVED_VARIABLE
from model_guard import start
from resolver.matrix import GROUPS, MATRIX
from tests.support.sandbox import LLM, PROJECT_FILE, WORKFLOW, Sandbox

_YARDSTICK = Command([sys.executable, "-c", "import json"])
AS_WIRED = (sys.executable, "-E", start.__file__)  # how `init` and the plugin start a hook


def write_config(box: Sandbox, folder: Path | None) -> None:
    """Without a folder: files of the size and shape of MoAI-ADK 3.1's, with every agent and group in four columns."""
    column = {name: {"model": "sonnet", "effort": "low"} for name in (*MATRIX, *sorted(GROUPS))}
    columns = {name: json.loads(json.dumps(column)) for name in ("high", "medium", "low", "max")}
    others = {f"section_{n}": {f"setting_{m}": "some value" for m in range(8)} for n in range(22)}
    for path, content in ((LLM, {"llm": {"profile": "medium", "profiles": columns}}), (WORKFLOW, {"workflow": others})):
        box.write(path, (folder / Path(path).name).read_bytes() if folder else yaml.safe_dump(content, indent=4))


def _event(box: Sandbox, program: str, name: str, **fields: object) -> Command:
    event = {"hook_event_name": name, "session_id": "s1", "cwd": str(box.project), **fields}
    return Command([*AS_WIRED, program], json.dumps(event).encode())


def whole_process(box: Sandbox) -> Iterator[Result]:
    box.run("model-guard", "init")
    transcript = box.top / "session.jsonl"
    write_rows(transcript, Sessions(box.claude_folder, box.project).turns(300, "fable"))
    os.utime(transcript, (0, 0))  # nobody is writing it, so no hook waits for a flush
    session_ids = map(str, count())  # each case has a session, which grows to 150 spawns

    def spawn(agent: str, *, has_mod: bool = True) -> Command:
        call = {"description": "Look around", "prompt": "Find the cart's total. " * 80, "subagent_type": agent}
        fields = {
            "tool_name": "Agent",
            "tool_input": call,
            "tool_use_id": f"toolu_{UNIQUE}",
            "model": "claude-fable-5-2",
            "permission_mode": "auto" if has_mod else "default",
        }
        session_id = next(session_ids)
        fields |= {"session_id": session_id, "transcript_path": str(transcript)}
        command = _event(box, "agent-model-guard", "PreToolUse", **fields)
        return replace(command, env={SERVED_VARIABLE: session_id} if has_mod else None)

    def compare(cases: dict[str, Command]) -> Iterator[Result]:
        yardstick, *times = median_seconds(box, [_YARDSTICK, *cases.values()], rounds=150)
        for name, seconds in zip(cases, times, strict=True):
            yield ratio(f"{name} / import json", seconds, yardstick, at_most=1.5)

    yield from compare(
        {
            "PreToolUse, advising": spawn("Explore"),
            "delegate-hook, a prompt": _event(box, "delegate-hook", "UserPromptSubmit", prompt="이 버그 고쳐줘"),
            "delegate-hook, Stop": _event(box, "delegate-hook", "Stop", last_assistant_message="Done."),
        }
    )
    for number in range(500):
        box.define_agent(f"agent-{number}")
    policy = {"ceiling": "opus", "profiles": {"medium": {"*": "sonnet"}}}
    config = {"llm": policy, "workflow": {"agent_model_guard": {"inject": True}}}
    box.write(PROJECT_FILE, config)
    yield from compare(
        {
            "PreToolUse, inject on": spawn("Explore"),
            "PreToolUse, a glob and 500 agents": spawn("agent-250"),
            "The same, rewriting without the mod": spawn("agent-251", has_mod=False),
        }
    )
    box.write(PROJECT_FILE, {**config, "trials": {"Explore": {"model": "haiku"}}})
    yield from compare(
        {
            "PreToolUse, under a trial": spawn("Explore"),
            "The same, drawing without the mod": spawn("Explore", has_mod=False),
        }
    )
    if not any(row.get("arm") for row in box.rows()):
        raise RuntimeError("no spawn was drawn, so the times mean nothing")
    if box.rows("errors") or {row["action"] for row in box.rows()} != {"advised", "injected"}:
        raise RuntimeError("the hook failed open, so the times mean nothing")


def large_transcript(box: Sandbox) -> Iterator[Result]:
    path = box.top / "agent-a1.jsonl"
    megabytes = write_rows(path, Sessions(box.claude_folder, box.project).turns(2600, "opus", "a1")) / 10**6
    fields = {"agent_id": "a1", "agent_type": "Explore", "agent_transcript_path": str(path)}
    stop = _event(box, "agent-model-guard", "SubagentStop", **fields)
    yardstick, seconds = median_seconds(box, [_YARDSTICK, stop], rounds=15)
    if len(box.rows("runs")[0]["served"][0]["requests"]) != 2600:
        raise RuntimeError("the run was not recorded whole")
    yield Result(f"SubagentStop on {megabytes:.0f} MB", seconds, "s", 0.5, f"{seconds / yardstick:.1f} x import json")
    yield Result("SubagentStop, memory", peak_megabytes(box, stop), "MB", 100)
