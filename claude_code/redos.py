"""Find the Agent calls that restart an earlier task. Only IDs leave this module, never a task's text."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from claude_code.names import AGENT_TOOLS, DEFAULT_AGENT, agent_key
from claude_code.turns import is_users_prompt
from common.files import reading
from common.lines import lines

_EDITING_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_CALLS_COMPARED = 50
_MOST = 0.6
_NEARLY_ALL = 0.8

# Korean joins particles and endings to a word, so its first two syllables stand for it.
_WORD = re.compile(r"([가-힣]{1,2})[가-힣]*|([^\W가-힣_]+)")
_SUBJECT = re.compile(r"\b\w+\.[a-z]\w*|\d+", re.ASCII)  # a file's name, or a number


class Task(NamedTuple):
    """What an Agent call asks for, as sets of words."""

    agent: str
    description: frozenset[str]
    prompt: frozenset[str]
    subjects: frozenset[str]


def task_of(arguments: Mapping[str, object]) -> Task:
    agent = agent_key(str(arguments.get("subagent_type") or DEFAULT_AGENT))
    description, prompt = (str(arguments.get(key) or "").casefold() for key in ("description", "prompt"))
    return Task(agent, _words(description), _words(prompt), frozenset(_SUBJECT.findall(prompt)))


def repeats(later: Task, earlier: Task) -> bool:
    """Return whether a task redoes an earlier one. A redo keeps the words and adds some; a new task swaps some."""
    shared = len(earlier.prompt & later.prompt)
    is_about_another = earlier.subjects - later.subjects and later.subjects - earlier.subjects
    if not shared or is_about_another or not earlier.description <= later.description | later.prompt:
        return False
    if later.agent != earlier.agent:  # the next stage of the work often quotes the last, under another description
        return earlier.description <= later.description and shared >= _NEARLY_ALL * len(earlier.prompt)
    if later.description == earlier.description:
        return shared >= _MOST * min(len(earlier.prompt), len(later.prompt))
    return shared >= _MOST * len(earlier.prompt) and len(later.prompt) >= len(earlier.prompt)


def read_redos(path: str, loads: Callable[[bytes], Any] = json.loads) -> dict[str, str]:
    """Map the ID of each redone call in a parent's transcript to the ID of the call that redid it."""
    redos = _Redos()
    with reading(path) as file:
        for line in lines(file):
            if b'"tool_use"' in line or (b'"user"' in line and b'"tool_result"' not in line):
                with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):  # a scan counts it
                    redos.add(loads(line))
    return redos.redone_by


class _Call(NamedTuple):
    id: str
    reply_id: str
    task: Task


class _Redos:
    def __init__(self) -> None:
        self.redone_by: dict[str, str] = {}
        self._open_calls: list[_Call] = []  # the calls that a later call could still redo

    def add(self, row: dict[str, Any]) -> None:
        if row["type"] == "user" and is_users_prompt(row):
            self._open_calls.clear()
        elif row["type"] == "assistant":
            for block in row["message"]["content"]:
                if block.get("name") in _EDITING_TOOLS:  # the same check of changed files is new work
                    self._open_calls.clear()
                elif block.get("name") in AGENT_TOOLS and not block["input"].get("resume"):
                    self._add_call(_Call(str(block["id"]), row["message"]["id"], task_of(block["input"])))

    def _add_call(self, call: _Call) -> None:
        for earlier in reversed(self._open_calls[-_CALLS_COMPARED:]):
            is_alongside = earlier.reply_id == call.reply_id or earlier.id == call.id
            if not is_alongside and repeats(call.task, earlier.task):
                self.redone_by[earlier.id] = call.id
                self._open_calls.remove(earlier)
                break
        self._open_calls.append(call)


def _words(text: str) -> frozenset[str]:
    return frozenset(korean or other for korean, other in _WORD.findall(text))
