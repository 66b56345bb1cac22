"""An error of ours never stops a session."""

import json
import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.matrix import MATRIX
from tests.support.sandbox import LLM, pick

HOOKS = ("agent-model-guard", "delegate-hook")
SPAWN = {"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": "Agent"}
MISMATCH = {"subagent_type": "Explore", "model": "opus", "prompt": "HUSH"}
AUDIT_LOG = ".moai/logs/agent-model-audit.jsonl"


@pytest.fixture(autouse=True)
def _everything_on(box):
    box.switch(enabled=True, inject=True)
    box.env["CLAUDE_PROJECT_DIR"] = str(box.project)


@pytest.mark.parametrize(
    "event",
    [
        b"",
        json.dumps(SPAWN | {"tool_input": MISMATCH})[:-2].encode(),
        b"\xff\xfe\x00HUSH\x80",
        b'["HUSH"]',
        b"[" * 200_000,
        json.dumps(SPAWN | {"tool_input": "HUSH"}).encode(),
        json.dumps(SPAWN | {"tool_input": MISMATCH | {"model": ["HUSH"]}}).encode(),
        json.dumps(SPAWN | {"tool_input": MISMATCH | {"prompt": "HUSH" * 2**22}}).encode(),
    ],
    ids=["empty", "truncated", "binary", "a list", "deep", "input is text", "model is a list", "huge"],
)
def test_an_unreadable_event_leaves_the_spawn_alone_and_a_trace(box, event):
    box.cap_memory_and_cpu()

    assert [box.run(hook, stdin=event).text for hook in HOOKS] == ["", ""]

    assert box.rows("errors")[0]["kind"] in ("UnreadableEvent", "EventTooLarge")
    assert all(pick(row, "verdict", "error") == ("unmapped", "UnreadableEvent") for row in box.rows())
    assert [path for path, data in box.files().items() if b"HUSH" in data] == []


def test_arguments_and_a_missing_folder_do_not_block(box):
    event = json.dumps(SPAWN | {"tool_input": MISMATCH})

    assert box.run("agent-model-guard", "--what", stdin=event, env={"CLAUDE_PROJECT_DIR": "/gone"}).text == ""
    assert "a step 1 time in the last 7 days: NoUsableFolder" in box.run("model-guard", "doctor", code=1).out


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo, lambda path: os.symlink("../../victim", path)])
@pytest.mark.parametrize("log", [AUDIT_LOG, ".moai/logs"])
def test_a_log_that_cannot_be_written_changes_no_decision(box, log, make):
    victim = box.write("victim", "")
    (box.project / log).parent.mkdir(exist_ok=True)
    make(box.project / log)

    assert box.spawn("Explore", model="opus")["permissionDecision"] == "deny"
    assert box.spawn("Explore")["updatedInput"]["model"] == "sonnet"

    assert victim.read_bytes() == b""
    assert box.report()["total"]["spawns"] == 2  # from the journal


def test_a_full_disk_changes_no_decision(box):
    box.limits = {"RLIMIT_FSIZE": 0}

    assert box.spawn("Explore", model="opus")["permissionDecision"] == "deny"
    assert box.spawn("Explore")["updatedInput"]["model"] == "sonnet"
    assert box.rows() == []
    assert list(box.home.rglob("*.tmp")) == []


def test_a_torn_last_line_costs_only_itself(box):
    box.spawn("Explore")
    box.write(AUDIT_LOG, box.read(AUDIT_LOG) + '{"timestamp":"20')

    box.spawn("Explore")

    report = box.report()
    assert (report["total"]["spawns"], report["skipped_lines"]) == (2, 1)


def test_300_hooks_24_at_a_time_from_a_cold_cache(box):
    def spawn(number):
        return box.spawn("Explore", event={"tool_use_id": f"t{number}"})["updatedInput"]["model"]

    with ThreadPoolExecutor(24) as pool:
        assert list(pool.map(spawn, range(300))) == ["sonnet"] * 300

    assert sorted(row["tool_use_id"] for row in box.rows()) == sorted(f"t{number}" for number in range(300))
    assert box.rows("errors") == []


@pytest.mark.parametrize("env", [{"PYTHONIOENCODING": "cp949"}, {"LANG": "C", "PYTHONUTF8": "0"}], ids=["cp949", "C"])
def test_korean_survives_any_locale(box, env):
    prompt = "이 함수 리뷰해줘 🎯 똠방각하 \u2028"

    assert box.spawn("Explore", prompt=prompt, env=env)["updatedInput"]["prompt"] == prompt
    box.spawn("번역가🎯", env=env)

    assert "번역가🎯" in box.report(env=env)["agents"]
    for command in (["audit", "report"], ["model-guard", "init"], ["model-guard", "profile"], ["delegate", "models"]):
        assert box.run(*command, env=env).out


@pytest.mark.slow
def test_a_projects_own_packages_neither_break_nor_enter_ours(box):
    for package in ("hooks", "audit", "resolver", "delegate", "yaml"):
        box.write(f"{package}/__init__.py", "open('imported', 'w').close()")
    env = {"PYTHONPATH": "."}

    assert "updatedInput" in box.spawn("Explore", env=env)
    assert box.hook("UserPromptSubmit", "delegate-hook", prompt="ask gpt", env=env)
    for command in (["model-guard", "demo"], ["audit", "report"], ["delegate", "models"]):
        box.run(*command, env=env)

    assert not (box.project / "imported").exists()


OURS = {"model_guard", "hooks", "delegate", "audit", "resolver", "claude_code", "common"}
LIGHT = {"__future__", "errno", "gc", "zlib", "fnmatch", "bisect", "_bisect", "unicodedata"}


@pytest.mark.parametrize(
    ("hook", "event"),
    [
        ("agent-model-guard", SPAWN | {"tool_input": {"subagent_type": "Explore"}}),
        ("agent-model-guard", SPAWN | {"tool_input": {"subagent_type": "Plan"}}),
        ("agent-model-guard", SPAWN | {"hook_event_name": "PostToolUse", "tool_response": {}}),
        ("agent-model-guard", {"hook_event_name": "SessionStart"}),
        ("delegate-hook", {"hook_event_name": "UserPromptSubmit", "prompt": "이 버그 고쳐줘"}),
        ("delegate-hook", {"hook_event_name": "Stop"}),
    ],
)
def test_with_unchanged_config_a_hook_imports_only_light_modules(box, hook, event):
    box.write(LLM, 'llm: {ceiling: opus, profiles: {medium: {"p*": sonnet}}}')
    assert "yaml" in box.imports("model-guard", "check")
    box.hook("SessionStart", session_id="earlier")

    imported = box.imports(hook, stdin=json.dumps(event))

    assert "hooks" in imported
    assert imported - box.imports("python", "-c", "import importlib, json, typing") - OURS - LIGHT == set()
    assert box.rows("errors") == []


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=6),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=4,
)


def mostly(*values):
    return st.integers(0, 7).flatmap(lambda roll: st.sampled_from(values) if roll < 7 else JSON)


CALLS = st.fixed_dictionaries(
    {"subagent_type": mostly("Explore", "manager_develop", "Plan", "fork", ""), "prompt": JSON},
    optional={"model": mostly("sonnet", "opus", "inherit", ""), "effort": mostly("max", ""), "other": JSON},
)
NAMES = ("PostToolUse", "SubagentStop", "SessionEnd", "SessionStart", "Stop", "UserPromptSubmit")
EVENTS = st.fixed_dictionaries(
    {"hook_event_name": mostly(*["PreToolUse"] * 14, *NAMES), "tool_name": mostly("Agent"), "tool_input": CALLS},
    optional=dict.fromkeys(
        ("session_id", "tool_use_id", "transcript_path", "agent_id", "model", "prompt"), mostly("x")
    ),
)


CELLS = {re.sub("[-_]", "", agent.lower()): cell.split("/") for agent, cell in MATRIX["medium"].items()}


def is_foreign(session_model):
    """No built-in rule applies in a session on a model of no Claude family, as all of these are."""
    return isinstance(session_model, str) and bool(session_model)


def expected_reply(event):
    """What a well-formed call must get with inject and block on. None for any other event."""
    call = event["tool_input"]
    texts = [event.get("session_id"), *(call.get(key) for key in ("subagent_type", "model", "effort"))]
    is_a_call = (event["hook_event_name"], event["tool_name"]) == ("PreToolUse", "Agent")
    if not is_a_call or not all(isinstance(text, str | None) for text in texts):
        return None
    model, effort = CELLS.get(re.sub("[-_]", "", (call["subagent_type"] or "").lower()), (None, None))
    declared = (call.get("model") or "").strip().replace("inherit", "")
    if not model or is_foreign(event.get("model")):
        return {}
    if declared not in ("", model):
        return {"permissionDecision": "deny"}
    changes = ({} if declared else {"model": model}) | ({} if call.get("effort") else {"effort": effort})
    return {"updatedInput": call | changes} if changes else {}


@settings(max_examples=120, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(event=EVENTS)
def test_whatever_the_event_a_valid_call_is_judged_and_any_other_is_left_alone(box, event):
    shutil.rmtree(box.claude_folder / "agent-model-guard/journal", ignore_errors=True)

    guard, delegation = (box.run(hook, stdin=json.dumps(event)) for hook in HOOKS)

    reply = json.loads(guard.out or "{}").get("hookSpecificOutput", {})
    assert guard.err + delegation.text == ""
    acted = {key: reply[key] for key in ("permissionDecision", "updatedInput") if key in reply}
    assert acted == (expected_reply(event) or {})


def test_the_server_outlives_what_it_cannot_answer(box):
    info = {"session_id": "s", "folder": str(box.project), "client": "2.1.358", "can_ask": False, "running": []}
    spawn = {"type": "Spawning", "key": "k", "agent_type": "Explore", "parent_model": "opus"}
    batch = {"info": info, "messages": [spawn | {"agent_type": ["HUSH"]}, spawn]}

    lines = box.run("agent-model-guard", "--serve", stdin=f"HUSH\n{json.dumps(batch)}\n").out.splitlines()

    assert json.loads(lines[0]) is None
    assert json.loads(lines[1])["answers"] == [None, {"changes": {"model": "sonnet"}}]
    assert (
        "internal error 1 time in the last 7 days: ValidationError" in box.run("model-guard", "doctor", code=None).out
    )
    assert [path for path, data in box.files().items() if b"HUSH" in data] == []
