"""What a session shows in Korean, and the commands that its notices suggest."""

import re
from pathlib import Path

import pytest

from claude_code.project import current_project
from common.i18n import use_language
from hooks.server import mod_texts
from hooks.server.limits.spending import SessionSpending
from hooks.slash_command import with_slash_commands
from model_guard.doctor.enforcement import check_enforcement
from model_guard.doctor.mod_status import ModStatus
from resolver.limits import identity
from resolver.policy import load_policy
from tests.support.teams import Machine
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


def test_doctor_speaks_korean_but_its_json_does_not(box):
    korean = {"LANG": "ko_KR.UTF-8"}

    shown = box.run("model-guard", "doctor", env=korean, code=1)
    findings = box.run("model-guard", "doctor", "--json", env=korean, code=1).json["findings"]

    assert "훅이 설치되어 있지 않습니다" in shown.out
    assert "위의 해결 방법을 따르세요" in shown.err
    assert findings[0]["text"] == "The config is valid."


@pytest.mark.parametrize(
    ("language", "lines"),
    [
        ("en", ["These limits are enforced: run_usd.", "You turned off these limits for this session: session_usd."]),
        ("ko", ["적용 중인 한도: run_usd", "이 세션에서 사용자가 끈 한도: session_usd"]),
    ],
)
def test_doctor_names_the_limits_that_were_turned_off_in_this_session(tmp_path, monkeypatch, language, lines):
    machine = Machine(tmp_path, "alice")
    machine.configure(limits={"run_usd": 5, "session_usd": 20})
    machine.env["CLAUDE_CODE_SESSION_ID"] = "s1"
    active = ModStatus(seen="today")
    monkeypatch.setattr("model_guard.doctor.enforcement.mod_status", lambda _: active)

    with machine.running(), use_language(language):
        policy = load_policy(project := current_project())
        [limit] = (limit for limit in policy["limits"] if limit["key"] == "session_usd")
        SessionSpending("s1").record_answer(identity(limit), "lifted")
        findings = list(check_enforcement(project, policy, None))

    assert [finding.text for finding in findings[-2:]] == lines
