"""Each format of the report, and that a user's text stays text in it."""

import csv
import html
import json
import os
import re
import shutil

import pytest
from rich.cells import cell_len

from tests.support.planting import Talk
from tests.support.records import RUNS, SPAWNS, Transcripts, lines, run_row, spawn_row, write_sample_logs

HOSTILE = "=1+1 [red]<img src=x onerror=alert(1)>|*b*\x1b[2J\x9b\nnext"


@pytest.fixture(autouse=True)
def _logs(box):
    write_sample_logs(box)


def add_agent(box, name):
    spawn = spawn_row(name)
    box.write(SPAWNS, box.read(SPAWNS).encode() + lines(spawn))
    box.write(RUNS, box.read(RUNS).encode() + lines(run_row(spawn), run_row(spawn_row(), name)))


def test_the_table_fits_80_columns_and_begins_with_the_answer(box):
    add_agent(box, "아주-긴-이름을-가진-플러그인:very-long-agent-name-indeed")

    out = box.run("audit", "report").out

    assert max(map(cell_len, out.splitlines())) <= 80
    assert [" ".join(line.split()) for line in out.splitlines()[:9]] == [
        "2026-12-20 to 2026-12-21, from the guard's logs",
        "",
        "Agents at least $150.00 6 runs",  # one ran on a model with no price
        "Saving not measured only a trial (an A/B test) measures it",
        "Corrected 2 starts 50% of starts still did not follow the policy",
        "",
        "Next, install the guard, so that each agent gets the model set for it:",
        "model-guard init --inject",
        "Estimated from model prices: the same tokens would have cost $90.00 less.",
    ]
    assert re.search(r"Explore +\$90\.00 +\$60\.00 +4 +2 +0 +1\.0 +- +\$30\.00", out)
    assert re.search(r"2026-12-20 +[\d.]+M +\$130\.00\n2026-12-21 +[\d.]+M +\$20\.00\nTotal +[\d.]+M +\$150\.00", out)
    assert re.search(r"Explore +fable-5-2 +2026-12-20 +a-toolu_ +1 +\$40\.00", out)


@pytest.mark.parametrize("form", ["table", "markdown", "html"])
def test_once_a_policy_has_worked_the_headline_says_what_it_did(box, form):
    before = [spawn_row(timestamp="2026-12-01T12:00:00Z") for _ in range(20)]
    corrected = [spawn_row(action="injected", injected_model="sonnet") for _ in range(20)]
    refused = spawn_row(action="limited", limit="session_agents")
    runs = [run_row(spawn, "claude-sonnet-5-6", unaided_model="fable") for spawn in corrected]
    box.write(SPAWNS, lines(*before, *corrected, refused))
    box.write(RUNS, lines(*map(run_row, before), *runs[1:], runs[0] | {"stopped": "run_usd"}))
    session = Transcripts(box)
    session.write_main(session.reply("main", 6_250_000))

    out = box.run("audit", "report", "--format", form).out

    words = " ".join(re.sub(r"<style>.*</style>|<[^>]*>|[*\\:,]", " ", out, flags=re.DOTALL).split())
    headline = words[: words.index("Next")]
    for fact in (
        "$1 250.00 1 session 46.2M tokens",
        "Agents $1 000.00 80% of the total",
        "Saving not measured estimate $600.00 less for the same tokens",
        "Corrected 20 starts",
        "Refused 1 start",
        "Stopped 1 run",
    ):
        assert fact in headline
    assert "drift" not in headline.lower()


def test_a_cost_is_at_least_so_much_where_a_replys_final_count_is_missing(box):
    session = Transcripts(box)
    reply = session.reply("m1")
    reply["message"]["stop_reason"] = None
    session.write_main(session.call("t1"))
    session.write_agent("a1", reply, agentType="Explore", toolUseId="t1")

    out = box.run("audit", "scan").out

    assert re.search(r"Total cost +at least \$80\.00 .*\nAgents +at least \$40\.00", out)

    session.write_main(session.call("t1"), session.bill(2_500_000))
    out = box.run("audit", "scan").out
    assert re.search(r"Total cost +\$100\.00 ", out)
    assert "no final token count" not in out


def test_a_cost_is_at_least_so_much_where_a_model_has_no_price(box):
    session = Transcripts(box)
    session.write_main(session.call("t1"), session.reply("m1", model="mystery"))
    session.write_agent("a1", session.reply("m2"), agentType="Plan")
    assert re.search(r"Total cost +at least \$80\.00 .*\nAgents +\$40\.00", box.run("audit", "scan").out)

    session.write_agent("a2", session.reply("m3", model="mystery"), agentType="Plan")
    assert re.search(r"Agents +at least \$40\.00", box.run("audit", "scan").out)


def test_a_what_if_scan_says_what_that_policy_would_have_done(box):
    session = Transcripts(box)
    session.write_agent("a1", session.reply("m1"), agentType="manager-docs")
    box.write("trial.yaml", "llm: {ceiling: haiku}\nlimits: {run_usd: 5}\n")

    low, trial = (box.run("audit", "scan", *flags).out for flags in (["--profile", "low"], ["--policy", "trial.yaml"]))

    assert re.search(r"as if under profile low\n.*Same tokens +\$30\.00 less .* profile set low\n", low, re.DOTALL)
    assert re.search(r"as if under trial.yaml\n.*Stopped +1 run +would have gone over run_usd", trial, re.DOTALL)


def test_json_does_no_work_for_the_views(box):
    assert not {"rich", "jinja2"} & box.imports("audit", "report", "--json")


@pytest.mark.parametrize("form", ["table", "json", "csv", "markdown", "html"])
def test_no_format_passes_on_an_escape_code(box, form):
    add_agent(box, HOSTILE)

    out = box.run("audit", "report", "--format", form).out

    assert "[red" in out
    assert not {"\x1b", "\x9b"} & set(out)


def test_csv_has_no_formula_and_markdown_no_markup(box):
    add_agent(box, HOSTILE)

    for command in ("report", "export"):
        rows = list(csv.DictReader(box.run("audit", command, "--format", "csv").out.splitlines()))
        assert "'=1+1" in [row["agent"][:5] for row in rows]
    markdown = box.run("audit", "report", "--format", "markdown").out
    assert r"| =1+1 \[red\]&lt;img src=x onerror=alert(1)>\|\*b\*" in markdown
    assert "| Total | 7 | 1 | 4 | 1 | 1 | 83% |" in markdown


@pytest.mark.parametrize("command", ["report", "why"])
def test_a_page_shows_markup_in_a_name_as_text(box, command):
    add_agent(box, "<img src=x>")
    Talk(Transcripts(box)).request(write=100_000).as_agent("a1", "<img src=x>")

    page = box.run("audit", command, "--format", "html").out

    assert "&lt;img src=x&gt;" in page
    assert "<img" not in page


def test_colour_only_on_a_terminal_and_not_with_no_color(box):
    def has_colour(env):
        return bool(re.search(r"\x1b\[(\d;)?3\dm", box.converse(["sh", "-c", "model-guard doctor; true"], env=env)))

    assert (has_colour({}), has_colour({"NO_COLOR": "1"})) == (True, False)


MEASURE = """<iframe src="report.html" width="%d" height="900" style="border: 0" onload="
  const page = contentDocument, box = part => page.querySelector(part).getBoundingClientRect();
  document.title = JSON.stringify({
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    cut: [...page.querySelectorAll('th, td')]
      .filter(cell => cell.getBoundingClientRect().right > cell.closest('section').getBoundingClientRect().right)
      .length,
    background: contentWindow.getComputedStyle(page.body).backgroundColor,
    loaded: page.querySelectorAll('[src], [href], script').length,
    points: page.querySelectorAll('#drift circle').length,
    bars: ['#verdicts i[title]', '#costs i[title]'].map(part => box(part).width > 20),
    tallest: Math.round(box('#time .column i').height / box('#time .column').height),
    text: page.body.innerText,
  })"></iframe>"""


@pytest.mark.parametrize(
    ("width", "scheme", "background"),
    [(1200, 1, "rgb(245, 246, 248)"), (360, 0, "rgb(17, 20, 25)")],
    ids=["desk", "phone"],
)
@pytest.mark.slow
def test_the_page_in_a_browser(box, width, scheme, background):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    add_agent(box, HOSTILE)
    box.run("audit", "report", "--output", "report.html")
    frame = box.write("frame.html", MEASURE % width)
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    flags += f" allow-file-access-from-files blink-settings=preferredColorScheme={scheme} dump-dom"
    flags += " no-sandbox" * (os.geteuid() == 0)

    dom = box.run(chromium, *(f"--{flag}" for flag in flags.split()), frame.as_uri(), env={"TMPDIR": "/tmp"}).out

    page = json.loads(html.unescape(re.search("<title>(.*)</title>", dom)[1]))
    assert "<img src=x onerror=alert(1)>" in page.pop("text")
    assert page == {
        "overflow": 0,
        "cut": 0,
        "background": background,
        "loaded": 0,
        "points": 2,
        "bars": [True, True],
        "tallest": 1,
    }
