"""The mod's own tests, which the client runs with no Python behind them."""

import re
import shutil
from pathlib import Path

MOD = Path(__file__).parents[2] / "hooks" / "mod"


def test_the_mod_passes_its_tests(box, claude):
    done = claude.command("plugin", "test", shutil.copytree(MOD, box.top / "mod"))

    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"[1-9]\d* pass", done.stdout + done.stderr)
