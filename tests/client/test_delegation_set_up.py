"""From the plugin alone to a first answer, by the steps of README.ko.md."""

import re
import sys
import time

from common.version import VERSION
from delegate.plugin_options import CONFIGURE
from model_guard.install.plugin import PLUGIN
from model_guard.install.standalone import SOURCE
from tests.support.client import tool
from tests.support.installs import data_folder, install_from_a_clone, wait_for
from tests.support.sandbox import BIN
from tests.support.vendors import GPT_KEY


def test_a_key_typed_in_the_plugins_dialog_brings_an_answer_and_is_in_no_transcript(box, claude, vendors):
    assert CONFIGURE in (SOURCE / "README.ko.md").read_text(encoding="utf-8")
    vendors.key_file.unlink()
    vendors.configure(language="ko")
    install_from_a_clone(box, claude)
    box.write(data_folder(box) / f"{VERSION}.path", f"{sys.executable}\n")  # as the plugin's first build leaves it
    box.env["PATH"] = box.env["PATH"].replace(f"{BIN}:", "")

    def send(_request):
        wait_for((data_folder(box) / "options-taken").exists)  # on a loaded machine the hook does not wait for this
        return tool("Bash", command="env; delegate --mission 안녕")

    ask = [send, "💡 Claude 메타평가: 맞는 답입니다."]

    with claude.open("아직입니다.", prompt="GPT한테 물어봐", ask=ask) as session:
        terminal = session.terminal
        terminal.wait_for("외주가 아직 꺼져 있습니다")
        terminal.wait_for("아직입니다.")
        terminal.enter(CONFIGURE)
        terminal.wait_for("OpenAI API 키")
        time.sleep(1)  # the client ignores keys for a moment after a dialog opens
        terminal.press("-l", GPT_KEY)
        terminal.wait_for(f"*{GPT_KEY[-6:]}")
        terminal.answer("Plugin options", "Enter")
        terminal.wait_for("Reloaded")
        terminal.enter("GPT한테 물어봐 [[ask]]")
        terminal.wait_for("맞는 답입니다")
        assert (box.claude_folder / "skills/delegate-llm").exists()
        terminal.wait_for("/model-guard uninstall --scope user")
        terminal.enter("/model-guard uninstall --scope user")
        terminal.wait_for("Removed our entries")
        terminal.quit()  # the client is then done with its files

    assert [request.headers["authorization"] for request in vendors.requests] == [f"Bearer {GPT_KEY}"]
    assert "TESTONLY" not in str(session.requests)
    holders = {path for path, data in box.files().items() if GPT_KEY.encode() in data}
    assert holders == {box.claude_folder / ".credentials.json"}

    assert claude.command("plugin", "uninstall", PLUGIN).returncode == 0
    assert [path for path, data in box.files().items() if GPT_KEY.encode() in data] == []
    assert not (box.claude_folder / "skills/delegate-llm").exists()
    assert not re.search("DELEGATION|_secrets|credentials|_logs", box.read(box.claude_folder / "settings.json"))
