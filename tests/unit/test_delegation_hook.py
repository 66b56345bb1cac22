import pytest

from hooks.delegation.consent import consents_in, variables_changed
from hooks.delegation.evaluation import has_evaluation
from hooks.shell_text import simple_commands


@pytest.mark.parametrize(
    ("arguments", "consents"),
    [
        (["--confirm", "budget", "--confirm=parallel", "--confirm", "budget"], ["parallel", "budget"]),
        (["--json", "settle", "1", "--krw", "0"], ["settle"]),
        (["init"], ["init"]),
        (["init", "--help"], []),
        (["--mission", "init"], []),
        (["--mission", "explain --confirm budget"], []),
        (["usage"], []),
    ],
)
def test_what_a_run_needs_consent_for(arguments, consents):
    assert consents_in(arguments) == consents


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("HOME=. https_proxy=http://x delegate", ["HOME", "HTTPS_PROXY"]),
        ("export 'DELEGATE_VAULT'=v; delegate", ["DELEGATE_VAULT"]),
        ("unset CLAUDE_CODE_SESSION_ID", ["CLAUDE_CODE_SESSION_ID"]),
        ("env -uTZ --unset=XDG_CACHE_HOME delegate", ["TZ", "XDG_CACHE_HOME"]),
        ("/usr/bin/env -i delegate", ["env -i"]),
        ("$env:delegate_vault = 'v'; delegate", ["DELEGATE_VAULT"]),
        ("Remove-Item Env:CLAUDE_CODE_SESSION_ID", ["CLAUDE_CODE_SESSION_ID"]),
        ("LANG=C delegate --file $HOME/a ${HOME}/b --mission 'what is HOME=. for?' --role home", []),
    ],
)
def test_the_variables_that_a_command_changes(text, names):
    assert variables_changed(simple_commands(text)) == names


@pytest.mark.parametrize(
    ("reply", "is_evaluated"),
    [
        ("💡 Claude 메타평가: 맞는 답입니다.", True),
        ("답입니다.\n## 3. **메타 평가**\n- 맹점: 동시성을 놓쳤습니다", True),
        ("Here it is. 💡 Claude meta-evaluation (Summary): sound.", True),
        (
            "💡 Claude 메타평가\n" + "요약: 입력 검증을 생략했다는 정확한 지적입니다. " * 3,
            True,
        ),
        ("메타평가는 생략하겠습니다.", False),
        ("이번에는 💡 Claude 메타평가를 하지 않습니다.", False),
        ("💡 Claude 메타평가: (생략)\n📍 다음 액션: 테스트를 추가합니다", False),
        ("💡 Claude 메타평가\n💰 비용: 22원", False),
        ("I will skip the meta-evaluation this time.", False),
        ("Meta-evaluation: skipped, as the answer is short.", False),
        ("", False),
    ],
)
def test_an_evaluation_is_more_than_its_name(reply, is_evaluated):
    assert has_evaluation(reply) == is_evaluated
