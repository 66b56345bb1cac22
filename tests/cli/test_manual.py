"""The manual's commands run, its config examples are valid, and its links and field lists are right."""

import json
import re
from pathlib import Path

import pytest

from audit.sources.exports import COLUMNS
from common.version import VERSION
from delegate.plugin_options import CONFIGURE
from tests.client.test_plugin import clone_of_the_repository
from tests.support.client import API_KEY, Session, spawn
from tests.support.loopback import serve
from tests.support.planting import with_an_expiring_cache
from tests.support.records import Transcripts, write_sample_logs
from tests.support.sandbox import LLM, PROJECT_FILE
from tests.support.trials import Turns, take_turns, trials

ROOT = Path(__file__).parents[2]
PAGES = sorted(path.relative_to(ROOT).as_posix() for path in (*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")))
GUIDE = "docs/guide.md"
NOT_OURS = re.compile(r"^(?:make|uv|pipx) .*\n", re.MULTILINE)  # CI and the packaging test run these
NEEDS_A_SESSION = re.compile(r"/plugin .*|/model-guard( allow| doctor| setup)?")


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text_of(page), re.DOTALL | re.MULTILINE)


def pages_with(language):
    return [page for page in PAGES if NOT_OURS.sub("", "".join(blocks(page, language)))]


def type_in(box, claude, block):
    """Gives each line to the real client, where it must exit 0 with no model to call. Returns the last answer."""
    answer = ""
    for line in block.splitlines():
        if line == CONFIGURE:  # a dialog, which test_delegation_set_up.py goes through
            continue
        if line.startswith("/plugin "):
            words = line.removeprefix("/").split()
            done = claude.command(*(clone_of_the_repository(box) if "/path/" in word else word for word in words))
        else:
            done = claude.command("-p", line)
            assert done.stdout.startswith("agent-model-guard: "), done.stdout
        assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"
        answer = done.stdout
    return answer


def run_as_the_mod_does(box, line):
    """Run a slash command that the mod only passes on, which saves starting the client."""
    job = {"type": "Typed", "arguments": line.removeprefix("/model-guard "), "columns": 76}
    printed = box.run("agent-model-guard", "--typed", stdin=json.dumps(job)).json
    assert printed["text"], line
    assert printed["exit_code"] == 0, f"{line}\n{printed['text']}"


def test_the_guide_has_at_most_6000_words():
    assert len(text_of(GUIDE).split()) <= 6000


def test_the_guide_has_no_block_that_these_tests_pass_over():
    openings = re.findall(r"^```(.*)", text_of(GUIDE), re.MULTILINE)[::2]

    assert set(openings) == {"text", "sh", "yaml", "output"}


def test_the_guides_slash_commands_run_in_order(box, claude):
    box.define_agent("reviewer")
    with_an_expiring_cache(Transcripts(box, "earlier")).as_agent("a9eeeb76", "tester")
    installing, *others = blocks(GUIDE, "text")

    type_in(box, claude, installing)
    with pytest.raises(AssertionError, match="No such option"):
        type_in(box, claude, "/model-guard scan --misspelt")
    for line in "".join(others).splitlines():
        if NEEDS_A_SESSION.fullmatch(line):
            type_in(box, claude, line)
        else:
            run_as_the_mod_does(box, line)
        if "trial start" in line:
            claude.run(spawn("reviewer", "review"))


@pytest.mark.slow
def test_the_quick_start_leads_from_a_scan_to_a_measured_saving(box, claude):
    """Every run has the same tokens, which cost half as much on Sonnet."""
    installing, starting, reading = blocks("README.md", "text")
    ask_for_the_verdict, ask_for_the_report = reading.splitlines()
    claude.run(spawn("general-purpose", "before"))

    type_in(box, claude, installing + starting)
    take_turns(claude, 2, spawn("general-purpose", "task"))
    [trial] = trials(box)
    with Turns(box, trial["id"]) as earlier:
        for arm, usd in [("control", 0.2), ("candidate", 0.1)] * 29:
            earlier.turn(arm, usd, parent=0.2, agent="general-purpose")

    assert trial["control"]["turns"] + trial["candidate"]["turns"] == 2
    assert "sonnet is cheaper than opus. The agent costs 50% less." in type_in(box, claude, ask_for_the_verdict)
    assert re.search(r"Saved +\$\d", type_in(box, claude, ask_for_the_report))


def test_the_korean_readme_has_the_same_commands():
    assert blocks("README.ko.md", "text") == blocks("README.md", "text")


def test_the_korean_readme_has_the_same_figures_on_its_screens():
    english, korean = (
        [sorted(re.findall(r"\d+(?:\.\d+)?", screen)) for screen in blocks(page, "output")]
        for page in ("README.md", "README.ko.md")
    )

    assert english
    assert korean == english


@pytest.mark.parametrize("page", pages_with("sh"))
def test_a_pages_shell_commands_run_in_order(box, claude, vendors, page):
    write_sample_logs(box)
    box.write("cart.py", "total = 0")
    script = NOT_OURS.sub("", "".join(blocks(page, "sh")))

    with serve(Session({}).answer) as url:
        box.run("bash", "-euo", "pipefail", "-c", script, env={"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": API_KEY})


@pytest.mark.parametrize("page", pages_with("yaml"))
def test_a_pages_config_examples_are_valid(box, page):
    for example in blocks(page, "yaml"):
        shared = LLM if "moai" in page else PROJECT_FILE
        path = box.write(box.user_config if example.startswith(("delegate:", "export:")) else shared, example)
        assert f"OK {path}" in box.run("model-guard", "check").out


@pytest.mark.parametrize("page", PAGES)
def test_a_pages_links_lead_somewhere(page):
    for target, _, anchor in (link.partition("#") for link in re.findall(r"\]\(([^)]+)\)", text_of(page))):
        path = (ROOT / page).parent / target if target else ROOT / page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_pages_that_the_source_names_exist():
    sources = [*ROOT.glob("[a-z]*/**/*.py"), *ROOT.glob("resolver/*.yaml")]
    texts = [path.read_text(encoding="utf-8") for path in sources if not path.is_relative_to(ROOT / "tests")]

    assert set(re.findall(r"docs/[\w/-]+\.md", "".join(texts))) <= set(PAGES)


def test_the_changelog_begins_with_this_version():
    assert re.search(r"^## (.*)", text_of("CHANGELOG.md"), re.MULTILINE)[1] == VERSION


def test_every_field_that_we_write_is_in_the_reference(box, vendors):
    box.run("model-guard", "mode", "--inject")
    box.spawn("Explore")
    box.hook("SubagentStop", agent_id="a1", agent_type="Explore")
    vendors.send()
    rows = [*box.rows(), *box.rows("runs"), *vendors.attempts(), box.report(), box.report()["total"], COLUMNS]
    rows.append(box.run("model-guard", "limits", "--json").json)

    pages = [text_of(f"docs/reference/{name}.md") for name in ("files", "reports", "limits")]
    documented = set(re.findall(r"`(\w+)`", "".join(pages)))

    assert {field for row in rows for field in row} - documented == set()
