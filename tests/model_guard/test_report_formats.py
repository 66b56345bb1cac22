"""Each format of the report, and that a user's text stays text in it."""

import csv
import html
import json
import os
import re
import shutil

import pytest
from rich.cells import cell_len

from tests.support.records import RUNS, SPAWNS, lines, run_row, spawn_row, write_sample_logs

HOSTILE = "=1+1 [red]<img src=x onerror=alert(1)>|*b*\x1b[2J\x9b\nnext"


@pytest.fixture(autouse=True)
def _logs(box):
    write_sample_logs(box)


def add_agent(box, name):
    spawn = spawn_row(name)
    box.write(SPAWNS, box.read(SPAWNS).encode() + lines(spawn))
    box.write(RUNS, box.read(RUNS).encode() + lines(run_row(spawn), run_row(spawn_row(), name)))


def test_the_table_fits_80_columns_and_ends_with_what_would_help(box):
    add_agent(box, "아주-긴-이름을-가진-플러그인:very-long-agent-name-indeed")

    out = box.run("audit", "report").out

    assert max(map(cell_len, out.splitlines())) <= 80
    assert re.search(r"Explore +4 +2 +0 +1\.0 +- +\$30\.00 +\$90\.00 +\$60\.00", out)
    assert "estimates" in out
    assert [line.strip() for line in out.splitlines()[-3::2]] == [
        "model-guard mode --inject",
        "model-guard override set Plan sonnet",
    ]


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


def test_colour_only_on_a_terminal_and_not_with_no_color(box):
    def has_colour(env):
        return bool(re.search(r"\x1b\[(\d;)?3\dm", box.converse(["sh", "-c", "model-guard doctor; true"], env=env)))

    assert (has_colour({}), has_colour({"NO_COLOR": "1"})) == (True, False)


MEASURE = """<iframe src="report.html" width="%d" height="900" style="border: 0" onload="
  const page = contentDocument, box = part => page.querySelector(part).getBoundingClientRect();
  document.title = JSON.stringify({
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    background: contentWindow.getComputedStyle(page.body).backgroundColor,
    loaded: page.querySelectorAll('[src], [href], script').length,
    points: page.querySelectorAll('#drift circle').length,
    bars: ['#verdicts i[title]', '#costs i[title]'].map(part => box(part).width > 20),
    text: page.body.innerText,
  })"></iframe>"""


@pytest.mark.parametrize(
    ("width", "scheme", "background"),
    [(1200, 1, "rgb(245, 246, 248)"), (360, 0, "rgb(17, 20, 25)")],
    ids=["desk", "phone"],
)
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
    assert page == {"overflow": 0, "background": background, "loaded": 0, "points": 2, "bars": [True, True]}
