"""`doctor` says which way the policy travels, and what keeps a limit from holding."""


def doctor(box, code):
    return box.run("model-guard", "doctor", code=code).out


def test_inject_and_limits_need_the_mod_in_auto_mode(box, claude):
    box.run("model-guard", "init", "--inject", "--no-delegate")
    box.write(box.user_config, {"limits": {"run_usd": 5, "plan": {"ask_at": 90}}})

    with_mod = doctor(box, code=0)
    box.change_settings(enabledPlugins={})
    without_mod = doctor(box, code=1)

    assert "The plugin is active" in with_mod
    assert "warn No session has reported a subscription's usage" in with_mod
    assert "fail Inject (setting each agent's model) is on, but in auto mode it cannot work" in without_mod
    assert "fail The limits are not enforced" in without_mod


def test_a_mode_that_takes_a_rewrite_needs_no_mod(box, claude):
    box.run("model-guard", "init", "--inject", "--no-delegate")
    box.change_settings(enabledPlugins={}, permissions={"defaultMode": "acceptEdits"})

    assert "warn Without the plugin, the hook can set a model only" in doctor(box, code=0)


def test_a_client_from_before_mods(box, older_claude):
    box.run("model-guard", "init", "--inject", "--no-delegate")

    assert "warn Without the plugin, the hook can set a model only" in doctor(box, code=0)
