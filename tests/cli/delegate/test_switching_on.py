"""The plugin's hook takes a key from `/plugin configure`, and says how to type one while there is none."""

import os

import pytest

from delegate.plugin_options import CONFIGURE, SWITCH
from tests.support.installs import data_folder
from tests.support.sandbox import BIN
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


def test_a_typed_key_is_used_first_and_is_on_disk_only_while_a_session_is_open(box, plugin, vendors):
    def event(name, session_id, options=TYPED):
        box.hook(name, "delegate-hook", session_id=session_id, env=plugin | options)

    def copies():
        return [path for path, data in box.files().items() if GPT_KEY.encode() in data]

    box.write(vendors.key_file, "OPENAI_API_KEY=the-vaults-own")
    event("SessionStart", "first")
    event("SessionStart", "second")
    event("SessionEnd", "first")
    vendors.send()
    (copy,) = copies()
    assert (copy.parent, copy.stat().st_mode & 0o777) == (data_folder(box) / "_secrets", 0o600)

    event("SessionEnd", "second")
    vendors.send()

    assert copies() == []
    assert [request.headers["authorization"][7:] for request in vendors.requests] == [GPT_KEY, "the-vaults-own"]

    event("SessionStart", "crashed")
    os.utime(*copies(), (0, 0))
    event("SessionStart", "next")
    assert len(copies()) == 1
    event("UserPromptSubmit", "after the key was cleared", options={})
    assert copies() == []


def test_the_typed_language_is_taken_once_and_the_vault_gets_no_key(box, plugin):
    init = ("delegate", "init", "--from-plugin")
    env = plugin | TYPED | {"CLAUDE_PLUGIN_OPTION_LANGUAGE": "English"}

    assert "OPENAI_API_KEY: present" not in box.run(*init, env=env).out
    assert [path for path, data in box.files().items() if b"TESTONLY" in data] == []
    assert "language: en" in box.read(box.user_config)
    box.run("delegate", "init", "--language", "ko")
    box.run(*init, env=env)
    assert "language: ko" in box.read(box.user_config)


def test_a_key_typed_in_a_terminal_joins_a_key_file_in_any_encoding(box):
    key_file = box.write(box.home / ".delegate/_secrets/.env", "# 내 키\r\nOTHER=1\r\n".encode("utf-16"))
    answers = {"OPENAI_API_KEY": GPT_KEY, "GEMINI_API_KEY": "", "[y/N]": ""}

    assert "OPENAI_API_KEY: present" in box.converse(["delegate", "init", "--language", "en"], answers)
    assert box.read(key_file).splitlines() == ["# 내 키", "OTHER=1", f"OPENAI_API_KEY='{GPT_KEY}'"]


def test_a_set_up_that_failed_is_tried_again_at_a_request_and_not_at_every_prompt(box, plugin):
    box.write(box.user_config, "delegate: {monthly_limit_krw: 많이}")
    env = plugin | TYPED | {SWITCH: "1"}

    assert [bool(told(box, prompt, env)) for prompt in ("안녕", "안녕", "GPT한테 물어봐")] == [True, False, True]


def test_the_guided_set_up_offers_delegation_until_it_is_on(box, vendors):
    def closing():
        return " ".join(box.run("agent-model-guard", "--typed", stdin='{"type": "SetUp"}').json["closing"])

    assert "To turn it on" in closing()

    box.run("model-guard", "init")

    assert "second opinion" not in closing()


def test_claude_is_not_sent_to_another_program_called_delegate(box):
    def command():
        reply = box.hook("UserPromptSubmit", "delegate-hook", prompt="ask gpt")
        return reply["hookSpecificOutput"]["additionalContext"].rpartition("to: ")[2].split()[0]

    assert command() == "delegate"
    box.write(box.bin / "delegate", "#!/bin/sh\n").chmod(0o755)
    assert command() == str(BIN / "delegate")
