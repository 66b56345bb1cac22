"""A config error reaches a session in the user's language, and translation costs a quiet hook nothing."""

import json

KOREAN_SETTINGS = '{"language": "korean"}'
TYPO = "llm: {ceiling: sonet}\n"


def notice(box, session, **env):
    return box.hook("SessionStart", session_id=session, source="startup", env=env)["systemMessage"]


def test_a_cached_config_error_follows_the_locale_and_then_the_setting(box):
    box.write(".claude/model-guard.yaml", TYPO)
    korean = "ceiling: 알 수 없는 모델입니다: 'sonet'. 혹시 'sonnet' 아닌가요? 고칠 때까지"

    assert "ceiling: unknown model 'sonet'. Did you mean 'sonnet'? Most rules" in notice(box, "a")
    assert korean in notice(box, "b", LANG="ko_KR.UTF-8")
    box.write(".claude/settings.json", KOREAN_SETTINGS)
    assert korean in notice(box, "c")


def test_a_quiet_hook_loads_no_catalogue(box):
    box.write(".claude/settings.json", KOREAN_SETTINGS)
    event = json.dumps({"hook_event_name": "SubagentStop", "session_id": "s", "cwd": str(box.project)})

    imports = box.run("agent-model-guard", stdin=event, env={"PYTHONPROFILEIMPORTTIME": "1"}).err

    assert "common.i18n" in imports
    assert "polib" not in imports
