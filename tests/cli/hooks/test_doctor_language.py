"""What `doctor` says in each language."""

import pytest

from claude_code.project import current_project
from common.i18n import use_language
from hooks.server.limits.spending import SessionSpending
from model_guard.doctor.enforcement import check_enforcement
from model_guard.doctor.mod_status import ModStatus
from resolver.limits import identity
from resolver.policy import load_policy
from tests.support.teams import Machine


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
