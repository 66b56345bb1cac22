"""What a session shows in Korean, and the commands that its notices suggest."""

import re
from pathlib import Path

import pytest

from common.i18n import use_language
from hooks.server import mod_texts
from hooks.slash_command import with_slash_commands


def test_each_message_that_the_server_translates_for_the_mod_is_in_its_javascript():
    source = "".join(
        path.read_text(encoding="utf-8") for path in Path(__file__).parents[2].glob("hooks/mod/hooks/*.js")
    )
    joined = re.sub(r'" \+\s+"', "", source)

    assert [message for message in mod_texts.MESSAGES if f'"{message}"' not in joined] == []
    assert mod_texts.translations() == {}
    with use_language("ko"):
        assert tuple(mod_texts.translations()) == mod_texts.MESSAGES


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Run `model-guard doctor`.", "Run `/model-guard doctor`."),
        ("내용 확인: `audit export`", "내용 확인: `/model-guard export`"),
        ("Run `/model-guard allow`.", "Run `/model-guard allow`."),
        ("Reinstall agent-model-guard now.", "Reinstall agent-model-guard now."),
    ],
)
def test_a_suggested_command_becomes_the_slash_command(text, shown):
    assert with_slash_commands(text) == shown
