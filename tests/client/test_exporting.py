"""A real session exports what was missed while it runs, and itself when it ends."""

import pytest

from tests.support.client import spawn, wait_until
from tests.support.planting import Talk, days_ago
from tests.support.records import Transcripts
from tests.support.sandbox import pick
from tests.support.teams import bill


def test_sessions_reach_the_folder_with_no_command(box, claude):
    (folder := box.top / "팀 usage").mkdir()
    box.write(box.user_config, {"export": {"to": str(folder), "label": "민지"}})
    box.run("model-guard", "init", "--no-delegate")
    Talk(Transcripts(box, "killed"), days_ago(1)).request(output=50_000).as_main()

    def once_caught_up(_request):
        wait_until(lambda: list(folder.glob("*.killed-*.jsonl")))
        return spawn("Explore", "a")

    ended = claude.run(once_caught_up)
    box.run("audit", "export", "--send")  # on a loaded machine, the exit leaves it for later

    (machine,) = box.run("audit", "machines", folder, "--json").json["machines"]
    assert pick(machine, "label", "guarded", "client_version") == ("민지", True, "2.1.358")
    assert bill(box.report(folder)["total"]) == pytest.approx(1 + ended.result["total_cost_usd"])
