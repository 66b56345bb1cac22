"""What a session shows in Korean, and the commands that its notices suggest."""

import re
from pathlib import Path

import pytest

from common.i18n import use_language
from hooks.server import mod_texts
from hooks.slash_command import with_slash_commands
from tests.unit.test_server import configure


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


def test_a_korean_user_is_asked_in_korean_and_the_model_is_told_in_english(mod):
    configure(mod, limits={"session_agents": 0})
    with use_language("ko"):
        denial = mod.spawn("a")["denial"]
        mod.can_ask = True
        question = mod.spawn("b")["question"]
        mod.send("Chosen", limits=question["limits"], choice="예: 이 세션에서 이 한도만 끄기")

        assert list(mod.spawn("c")) == ["changes"]
    assert question["text"].startswith("한도에 도달했습니다: 이 세션에서 에이전트 0개 시작")
    assert denial.isascii()
    assert sum("새 에이전트를 시작하지 않았습니다" in notice for notice in mod.told) == 1


def test_a_narrow_pane_omits_the_context_and_aligns_korean_by_its_width(mod):
    mod.spawn("a", "general-purpose")
    mod.step("a")
    mod.request("a")

    with use_language("ko"):
        heading, _, row = mod.send("Look", columns=53)["table"]
        wide_heading = mod.send("Look", columns=66)["table"][0]

    assert heading == "상태      비용  모델             에이전트"
    assert row == "실행 중  $1.00  opus-5-6/medium  general-purpose"
    assert "컨텍스트" in wide_heading
