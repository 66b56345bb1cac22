"""The plugin's hook takes a key from `/plugin configure`, and says how to type one while there is none."""

import pytest

from delegate.plugin_options import CONFIGURE, SWITCH
from tests.support.vendors import GPT_KEY

TYPED = {"CLAUDE_PLUGIN_OPTION_OPENAI_API_KEY": f" {GPT_KEY}\n"}


@pytest.fixture
def plugin(box):
    return {"CLAUDE_PLUGIN_ROOT": str(box.top), "CLAUDE_PLUGIN_DATA": str(box.top / "data")}


def told(box, prompt, env):
    return box.hook("UserPromptSubmit", "delegate-hook", prompt=prompt, env=env).get("systemMessage", "")


def test_a_request_while_it_is_off_gets_one_line_in_the_requests_language(box, plugin):
    assert (
        told(box, "GPT한테 물어봐", plugin)
        == f"외주가 아직 꺼져 있습니다. 켜려면 `{CONFIGURE}`에서 API 키를 입력해 주세요."
    )
    assert told(box, "ask gpt", plugin).startswith("Delegation is off.")
    assert told(box, "fix the tests", plugin) == ""


def test_typed_keys_are_taken_once_so_that_a_later_one_in_the_vault_stays(box, plugin):
    key_file = box.write(box.home / ".delegate/_secrets/.env", "# 내 키\r\nOTHER=1\r\n".encode("utf-16"))
    init = ("delegate", "init", "--from-plugin")

    done = box.run(*init, env=plugin | TYPED | {"CLAUDE_PLUGIN_OPTION_LANGUAGE": "English"})

    assert "OPENAI_API_KEY: present" in done.out
    assert box.read(key_file).splitlines() == ["# 내 키", "OTHER=1", f"OPENAI_API_KEY='{GPT_KEY}'"]
    assert [path for path, data in box.files().items() if b"TESTONLY" in data] == [key_file]
    box.run(*init, env=plugin | TYPED)
    box.write(key_file, "OPENAI_API_KEY=newer")
    box.run(*init, env=plugin | TYPED)
    assert box.read(key_file) == "OPENAI_API_KEY=newer"


def test_a_set_up_that_failed_is_tried_again_at_a_request_and_not_at_every_prompt(box, plugin):
    box.write(box.user_config, "delegate: {monthly_limit_krw: 많이}")
    env = plugin | TYPED | {SWITCH: "1"}

    assert [bool(told(box, prompt, env)) for prompt in ("안녕", "안녕", "GPT한테 물어봐")] == [True, False, True]


def test_the_guided_set_up_offers_delegation_until_it_is_on(box, vendors):
    def last_step():
        return box.run("agent-model-guard", "--typed", stdin='{"type": "SetUp"}').json["steps"][-1]

    assert "To turn it on" in last_step()["choices"][0]["done"]

    box.run("model-guard", "init")

    assert last_step()["name"] != "Delegation"
