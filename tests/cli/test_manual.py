"""The manual's commands run, its config examples are sound, and its links and field lists are true."""

import re
from pathlib import Path

import pytest

from audit.sources.exports import COLUMNS
from tests.support.client import spawn
from tests.support.records import write_sample_logs
from tests.support.sandbox import LLM

ROOT = Path(__file__).parents[2]
PAGES = {path.name: path for path in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"))}
NOT_OURS = re.compile(r"^(?:make|uv|pipx) .*\n", re.MULTILINE)  # CI and the packaging test run these


def text_of(page):
    return PAGES[page].read_text(encoding="utf-8")


def blocks(language):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.DOTALL | re.MULTILINE)
    return {page: found for page in sorted(PAGES) if (found := pattern.findall(text_of(page)))}


@pytest.mark.parametrize("page", blocks("sh"))
def test_a_pages_commands_run_in_order(box, claude, vendors, page):
    write_sample_logs(box)
    box.write("cart.py", "total = 0")

    box.run("bash", "-euo", "pipefail", "-c", NOT_OURS.sub("", "".join(blocks("sh")[page])))


def test_the_quick_start_ends_with_a_corrected_spawn_in_the_report(box, claude):
    _, before_claude, after_claude = (NOT_OURS.sub("", block) for block in blocks("sh")["README.md"])

    box.run("bash", "-euo", "pipefail", "-c", before_claude)
    with claude.open(spawn("Explore", "scout")) as session:
        session.terminal.wait_for("auto mode on")
        session.terminal.wait_until(lambda: box.rows("runs"))
        session.terminal.quit()
    shown = box.run("bash", "-euo", "pipefail", "-c", after_claude).out

    assert session.served("scout") == ("sonnet", "low")
    assert re.search(r"Corrected +1 spawn", shown)


@pytest.mark.parametrize("page", blocks("yaml"))
def test_a_pages_config_examples_are_sound(box, page):
    for example in blocks("yaml")[page]:
        path = box.write(box.user_config if example.startswith("delegate:") else LLM, example)
        assert f"OK {path}" in box.run("model-guard", "check").out


@pytest.mark.parametrize("page", sorted(PAGES))
def test_a_pages_links_lead_somewhere(page):
    for target, _, anchor in (link.partition("#") for link in re.findall(r"\]\(([^)]+)\)", text_of(page))):
        path = PAGES[page].parent / target if target else PAGES[page]
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_every_field_that_we_write_is_in_the_manual(box, vendors):
    box.run("model-guard", "mode", "--inject")
    box.spawn("Explore")
    box.hook("SubagentStop", agent_id="a1", agent_type="Explore")
    vendors.send()
    rows = [*box.rows(), *box.rows("runs"), *vendors.attempts(), box.report(), box.report()["total"], COLUMNS]

    documented = set(re.findall(r"`(\w+)`", text_of("logs.md") + text_of("reports.md")))

    assert {field for row in rows for field in row} - documented == set()
