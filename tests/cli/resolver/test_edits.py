"""An edit changes its key and no other line."""

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from resolver.config.yaml_edit import with_value
from tests.support.sandbox import LLM, PROJECT_FILE, WORKFLOW

HAND_MADE = """\
# 우리 팀
llm:
    profile:   medium     # keep it cheap
    routing:  {a: 1,   b: 'two'}
    agent_overrides: {}
    list:
    - one

    # the end
other: yes
"""


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_every_other_byte_stays(box, encoding, newline):
    path = box.write(LLM, HAND_MADE.replace("\n", newline).encode(encoding))

    box.run("model-guard", "profile", "set", "MAX")
    box.run("model-guard", "override", "set", "explore", "Haiku", "--effort", "low")

    expected = HAND_MADE.replace("medium", "high").replace(
        "agent_overrides: {}", "agent_overrides:\n        Explore:\n            model: haiku\n            effort: low"
    )
    assert path.read_bytes() == expected.replace("\n", newline).encode(encoding)


def test_comments_in_a_flow_mapping_stay(box):
    box.write(LLM, "llm: {\n  x: '한글', profile: high, # why\n  # more\n}\n")

    box.run("model-guard", "profile", "set", "low")

    assert box.read(LLM) == "llm: {\n  x: '한글', profile: low, # why\n  # more\n}\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("llm:\n  ceiling: opus # its own\n  # next\n  profile: low\n", "llm:\n  # next\n  profile: low\n"),
        ("llm: # a\r\n  ceiling:\r\n    # b\r\n    opus\r\n# c\r\n", "llm: # a\r\n    # b\r\n# c\r\n"),
        ("# 머리\n{llm: {ceiling: opus, profile: low}}\n# foot\n", "# 머리\n{llm: {profile: low}}\n# foot\n"),
        ("# head\n{llm: {x: 한글, ceiling: opus}} # a\n# foot\n", "# head\n{llm: {x: 한글}} # a\n# foot\n"),
        ("llm: {\n ceiling: opus # a, b\n ,\n # c\n x: 1 # d\n}\n", "llm: {\n  # a, b\n \n # c\n x: 1 # d\n}\n"),
        ("x: &top opus # a\nllm: {ceiling: *top, y: 1}\n", "x: &top opus # a\nllm: {y: 1}\n"),
    ],
)
def test_removing_a_key_keeps_the_other_comments(before, after):
    assert with_value("f", before.encode(), ("llm", "ceiling"), None).decode() == after


def test_adding_a_key_to_a_flow_style_file_keeps_its_header_and_footer():
    edited = with_value("f", b"# head\n{llm: {x: 1}}\n# foot\n", ("llm", "ceiling"), "opus")

    assert edited == b"# head\n{llm: {x: 1, ceiling: opus}}\n# foot\n"


def test_an_edit_does_not_go_under_a_misspelt_section(box):
    box.write(LLM, "llm:\n  agent-overrides: {}\n")

    box.run("model-guard", "override", "set", "Plan", "haiku")

    assert box.resolved()["Plan"] == "haiku/ override"


def test_block_mode_applies_from_the_next_spawn_by_command_or_by_hand(box):
    assert "permissionDecision" not in box.spawn("Explore", model="opus")

    assert "block  on" in box.run("model-guard", "mode", "--block").out
    assert box.spawn("Explore", model="opus")["permissionDecision"] == "deny"

    box.write(WORKFLOW, box.read(WORKFLOW).replace("true", "false"))
    assert "permissionDecision" not in box.spawn("Explore", model="opus")


def test_an_edit_goes_to_the_highest_file_that_contains_the_key(box):
    box.write(LLM, "llm: {profile: high}\n")
    box.write(PROJECT_FILE, "llm: {profile: medium}\n")

    box.run("model-guard", "profile", "set", "low")
    done = box.run("model-guard", "profile", "set", "high", "--scope", "user")

    assert [box.read(path) for path in (LLM, PROJECT_FILE, box.user_config)] == [
        *("llm: {profile: high}\n", "llm: {profile: low}\n", "llm:\n  profile: high\n"),
    ]
    assert "model-guard.yaml:1 also sets profile, and wins" in done.err


def test_an_override_replaces_the_old_one_and_unset_takes_it_out(box):
    box.write(LLM, "llm:\n  agent_overrides:\n    plan: {model: opus, effort: max}\n    typo: opus\n  profile: low\n")

    assert "Plan now gets haiku (override" in box.run("model-guard", "override", "set", "Plan", "haiku").out
    box.run("model-guard", "override", "unset", "typo")
    assert box.read(LLM) == "llm:\n  agent_overrides:\n    plan: {model: haiku}\n  profile: low\n"
    box.run("model-guard", "override", "unset", "PLAN")

    assert "Plan" not in box.resolved()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["manager-devlop", "opus"], "Did you mean 'manager-develop'?"),
        (["Plan", "sonet"], "Did you mean 'sonnet'?"),
        (["Plan", "opus", "--effort", "hihg"], "Did you mean 'high'?"),
        (["Plan", "opus", "--until", "2020-01-01"], "is past"),
        (["Plan", "opus", "--until", "01/02/2999"], "year-month-day"),
    ],
)
def test_override_refuses_what_it_does_not_know(box, arguments, message):
    assert message in box.run("model-guard", "override", "set", *arguments, code=2).err
    assert not (box.project / LLM).exists()


def test_override_accepts_the_whole_catalog(box):
    box.define_agent("번역가")
    box.write(PROJECT_FILE, "llm: {profiles: {low: {named-here: opus}}}")

    for agent in ("번역가", "kit:reviewer", "named-here"):
        box.run("model-guard", "override", "set", agent, "haiku")
        assert box.resolved()[agent] == "haiku/ override"


@pytest.mark.parametrize("content", ["llm:\n  profile: &p low\n  performance_tier: *p\n", "llm: {profile: [low\n"])
def test_a_file_that_cannot_be_edited_safely_is_left_alone(box, content):
    box.write(LLM, content)

    assert LLM in box.run("model-guard", "profile", "set", "high", code=1).err
    assert box.read(LLM) == content


def test_six_edits_at_once_are_all_kept(box):
    agents = [f"kit:agent-{number}" for number in range(6)]

    processes = [box.start("model-guard", "override", "set", agent, "haiku") for agent in agents]

    assert [(process.communicate()[1], process.returncode) for process in processes] == [(b"", 0)] * 6
    assert box.resolved().keys() >= set(agents)


@pytest.mark.parametrize(
    ("link", "command"),
    [
        (LLM, "profile set low"),
        (".moai", "override set Plan haiku"),
        (WORKFLOW, "mode --inject"),
        (PROJECT_FILE, "ceiling opus"),
        (".claude", "limits set run_usd 5"),
    ],
)
def test_a_link_out_of_the_project_is_refused_but_the_users_own_is_followed(box, link, command):
    (box.home / "dotfiles").mkdir()
    for path, target in ((box.project / link, "elsewhere"), (box.user_config, "dotfiles/guard.yaml")):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(box.home / target)

    refusal = box.run("model-guard", *command.split(), code=1).err
    box.run("model-guard", *command.split(), "--scope", "user")

    assert f"{box.project / link} is a link" in refusal
    assert not (box.home / "elsewhere").exists()
    assert box.user_config.is_symlink()
    assert box.read(box.home / "dotfiles/guard.yaml")


NAMES = st.sampled_from(["llm", "profile", "other", "목록"])
VALUES = st.none() | st.booleans() | st.integers() | st.text("ab#:가 \n'", max_size=8)
TREES = st.recursive(VALUES, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=3))


@given(
    others=st.dictionaries(NAMES, TREES),
    llm=st.dictionaries(NAMES, TREES),
    value=st.sampled_from(["low", None]),
    flow=st.sampled_from([None, False, True]),
    indent=st.integers(2, 6),
)
def test_an_edit_changes_only_its_key(others, llm, value, flow, indent):
    text = yaml.safe_dump({**others, "llm": llm}, default_flow_style=flow, indent=indent, allow_unicode=True)

    edited = yaml.safe_load(with_value("f", f"# mine\n{text}".encode(), ("llm", "profile"), value))

    assert (edited["llm"] or {}).pop("profile", None) == value
    assert edited | {"llm": edited["llm"] or {}} == others | {"llm": {k: v for k, v in llm.items() if k != "profile"}}
