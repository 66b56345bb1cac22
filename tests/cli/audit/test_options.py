"""The options that the reports share."""

import pytest

from model_guard.commands.audit.cli import audit


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--max-cost", "1,5"], "is not an amount in dollars"),
        (["--by", "label", "--by", "repo"], "Run it once for each of label, repo"),
    ],
)
def test_an_ambiguous_option_is_refused(box, arguments, message):
    assert message in box.run("audit", "report", *arguments, code=2).err


@pytest.mark.parametrize(("typed", "dollars"), [("1,000", 1000), ("$1,200.50", 1200.5), (".5", 0.5)])
def test_a_cost_gate_takes_an_amount_as_people_write_it(typed, dollars):
    context = audit.get_command(None, "report").make_context("report", ["--max-cost", typed])

    assert context.params["max_cost"] == dollars
