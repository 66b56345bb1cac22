"""Our hooks' command lines, and the files that repeat the wiring.

`python -m tests.unit.test_wiring` writes those files again.
"""

import copy
import json
import tomllib

import pytest

from model_guard.install import wiring
from model_guard.install.hook_commands import (
    GUARD,
    PROGRAMS,
    by_installation,
    by_launcher,
    by_name,
    by_path,
    program_of,
    split,
)
from model_guard.install.managed import PACKAGES
from model_guard.install.standalone import SOURCE, generated_files


def example():
    settings = {}
    for program in PROGRAMS:
        wiring.wire(settings, program, lambda program, event: f"{program}; exit 0")
    wiring.add_rules(settings)
    return json.dumps(settings, indent=2) + "\n"


FILES = generated_files() | {"settings.json.example": example()}


@pytest.mark.parametrize("name", FILES)
def test_a_generated_file_is_up_to_date(name):
    assert (SOURCE / name).read_text(encoding="utf-8") == FILES[name], "Run: python -m tests.unit.test_wiring"


def test_the_managed_plugin_has_the_wheels_packages():
    pyproject = tomllib.loads((SOURCE / "pyproject.toml").read_text(encoding="utf-8"))

    assert list(PACKAGES) == pyproject["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]


@pytest.mark.parametrize(
    "command",
    [
        "agent-model-guard",
        "'/old place/bin/agent-model-guard'",
        r'"C:\Users\홍 길동\Scripts\agent-model-guard.exe"',
        '"$CLAUDE_PROJECT_DIR"/.venv/bin/agent-model-guard',
        "uv run agent-model-guard",
        '/opt/uv run --quiet --project "$CLAUDE_PROJECT_DIR" agent-model-guard',
        "uvx --from ./tools agent-model-guard",
        "poetry run agent-model-guard; exit 0",
        by_path("/home/o'neil 김/agent-model-guard"),
        *(
            spell(GUARD, event)
            for spell in (by_name, by_installation, by_launcher)
            for event in ("SessionStart", "SubagentStop")
        ),
    ],
)
def test_a_command_of_ours(command):
    assert program_of(command) == GUARD


@pytest.mark.parametrize(
    "command",
    [
        "",
        "'unclosed",
        "echo agent-model-guard",
        "uv tool upgrade agent-model-guard",
        "uv run lint && echo agent-model-guard",
        "uv run pytest tests/agent-model-guard",
        "agent-model-guard | tee log",
    ],
)
def test_a_command_of_someone_elses(command):
    assert program_of(command) == ""


@pytest.mark.parametrize("path", ["/usr/bin/g", "C:/Users/홍 길동/g.exe", "/a,b/$HOME/`x`/it's/it’s/g"])
def test_a_path_stays_one_word_that_starts_with_no_quote(path):
    assert split(by_path(path)) == [path]
    assert by_path(path)[0] == path[0]


def test_wiring_again_keeps_the_users_runner_and_timeout_and_fills_in_the_rest():
    theirs = {"type": "command", "command": "uv run agent-model-guard", "timeout": 20}
    settings = {"hooks": {"SessionEnd": [{"hooks": [dict(theirs)]}]}}

    wiring.wire(settings, GUARD, by_name)
    once = copy.deepcopy(settings)
    wiring.wire(settings, GUARD, by_name)

    assert settings == once
    assert settings["hooks"]["SessionEnd"] == [{"hooks": [theirs]}]
    assert [hook.command for hook in wiring.wired_hooks(settings)] == [theirs["command"]] * len(wiring.TRIGGERS[GUARD])


if __name__ == "__main__":
    for name, text in FILES.items():
        (SOURCE / name).parent.mkdir(exist_ok=True)
        (SOURCE / name).write_bytes(text.encode())
        (SOURCE / name).chmod(0o755 if text.startswith("#!") else 0o644)
