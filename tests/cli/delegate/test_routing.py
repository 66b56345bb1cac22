"""Routing through the executables. The phrases are in tests/unit/test_routing.py."""

import shlex


def hint(box, prompt):
    reply = box.hook("UserPromptSubmit", "delegate-hook", prompt=prompt)
    return reply.get("hookSpecificOutput", {}).get("additionalContext", "")


def test_the_user_extends_the_routes(box):
    box.write(box.user_config, {"delegate": {"models": {"house-7b": {"vendor": "gpt", "names": "우리모델"}}}})

    assert box.run("delegate", "route", "우리 모델한테 번역가로 시켜줘", "--json").json == {
        "routes": [{"vendor": "gpt", "model": "house-7b"}],
        "role": "번역가",
    }
    assert box.run("delegate", "route", "안녕", "--json").json == {"routes": [], "role": None}


def test_the_command_suggested_for_two_vendors_states_the_price_and_sends_nothing(box, vendors):
    _, *arguments = shlex.split(hint(box, "GPT랑 제미나이한테 보안 전문가로 물어봐").partition("stdin to: ")[2])

    result = box.run("delegate", *arguments, stdin="review this", code=3)

    assert "보안 전문가" in arguments
    assert "won in total" in result.text
    assert vendors.requests == []
