"""What the pane and the setup are given, and that their commands work."""

import json
import sys
from datetime import UTC, datetime

from tests.support.records import Transcripts
from tests.support.sandbox import PROJECT_FILE
from tests.support.trials import Turns

ASKING = """
import json
from claude_code.project import current_project
from model_guard.trial_offers import trial_lines, trials_worth_starting
project = current_project()
print(json.dumps([trial_lines(project), [offer._asdict() for offer in trials_worth_starting(project)]]))
"""


def ask(box):
    return json.loads(box.run(sys.executable, "-c", ASKING).out)


def ran(box, agent, model="opus", requests=2, runs=15, day=None, **fields):
    """Each request costs $1 on opus."""
    session = Transcripts(box, f"session-{agent}")
    session.common["timestamp"] = f"{day or datetime.now(UTC).date()}T00:00:00Z"
    session.common |= fields
    for run in range(runs):
        replies = [session.reply(f"{agent}{run}-{step}", 50_000, f"claude-{model}-5-6") for step in range(requests)]
        session.write_agent(f"{agent}{run}", *replies, agentType=agent)


def test_the_agents_worth_a_trial_are_offered_with_commands_that_work(box):
    ran(box, "reader")
    ran(box, "builder", requests=20)
    ran(box, "cheap", "sonnet")
    ran(box, "rare", runs=10)
    with Turns(box, "") as fan_out:
        fan_out.turn("", *[1] * 40, agent="swarm")
    ran(box, "retired", day="2020-01-01")
    for agent in ("Explore", "fork", "tried"):
        ran(box, agent)
    box.write(PROJECT_FILE, "trials: {tried: {model: sonnet, ended: dearer}}")

    lines, offers = ask(box)

    assert lines == ["tried: the trial of sonnet ended too early to tell."]
    assert [(offer["agent"], offer["candidate"]) for offer in offers] == [
        ("builder", "sonnet"),
        ("reader", "sonnet/low"),
    ]
    assert offers[0]["figure"] == "It cost $300.00 in 15 runs in the last 30 days, mostly on opus."
    assert (
        "15 such turns a week, the result takes about 3 weeks (50 turns) if it is 50% cheaper" in offers[0]["duration"]
    )

    box.run("sh", "-c", offers[1]["start"])
    lines, left = ask(box)

    assert "reader" in box.read(box.user_config)
    assert any(line.startswith("reader: too early to tell whether sonnet/low is") for line in lines)
    assert [offer["agent"] for offer in left] == ["builder"]

    box.run("sh", "-c", offers[1]["undo"])

    assert ask(box)[1] == offers


def test_suggest_starts_no_trial_whose_arms_would_be_alike(box):
    ran(box, "reader", effort="medium")
    ran(box, "builder", requests=20, effort="medium")

    done = box.run("model-guard", "suggest", "--trial", "--json")

    assert done.json["trials_started"] == ["reader"]
    assert "model-guard trial start builder --model sonnet" in done.err
