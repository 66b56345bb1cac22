"""What the mod's errands give: `/model-guard ARGS`."""

import json

import pytest


def job(box, **fields):
    return box.run("agent-model-guard", "--typed", stdin=json.dumps(fields)).json


def typed(box, arguments, columns=76):
    printed = job(box, type="Typed", arguments=arguments, columns=columns)
    return printed["exit_code"], printed["text"]


@pytest.mark.parametrize("start", ["", "model-guard "])
def test_a_command_runs_and_fits_the_screen(box, start):
    code, text = typed(box, f"{start}LIMITS set 'agents.general-purpose.run_usd' 5 --scope user", columns=44)

    assert code == 0
    assert "run_usd: 5" in box.user_config.read_text()
    assert max(len(line) for line in text.splitlines() if "──" in line) <= 44


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ("alow", 2, "Did you mean 'allow'?"),
        ("limits set run_used 5", 2, "run_usd"),
        ("limits set 'run_usd 5", 2, "A quotation mark is not closed"),
        ("help", 0, "setup"),
        ("help why", 0, "Usage: /model-guard why"),
        ("limits", 0, "`/model-guard limits set run_usd 5`"),
        ("audit why", 0, "No usage was found"),
        ("delegate --help", 0, "Usage: /model-guard delegate"),
    ],
)
def test_every_executables_commands_are_there_and_a_typo_is_explained(box, arguments, code, words):
    exit_code, text = typed(box, arguments)

    assert (exit_code, words in text) == (code, True), text


def test_history_is_forgotten_only_with_a_yes(box):
    box.spawn("Explore")

    code, text = typed(box, "forget --since 7d")

    assert (code > 0, "Add --yes" in text) == (True, True)
    assert box.report()["total"]["spawns"] == 1


def test_a_typed_delegation_trusts_no_settings_that_it_cannot_read(box, vendors):
    box.write(".claude/settings.json", "{// a comment\n}")

    code, text = typed(box, "delegate --model mini --mission hello")

    assert (code > 0, "settings.json" in text) == (True, True), text


def test_output_that_the_client_would_cut_is_refused_with_the_option_to_use(box):
    box.spawn("Explore")
    (row,) = box.rows()
    rows = (json.dumps(row | {"tool_use_id": f"toolu_{number}"}) + "\n" for number in range(5000))
    box.write(box.logs / "agent-model-audit.jsonl", "".join(rows))

    assert typed(box, "export") == (1, "The output is too large to show here. Use --output FILE to save it.")
    assert typed(box, "export --output usage.jsonl")[0] == 0
