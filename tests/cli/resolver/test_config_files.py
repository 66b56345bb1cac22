"""Config files as people really save them, and as they get them wrong."""

import pytest

from tests.support.sandbox import LLM, PROJECT_FILE, WORKFLOW

CLEAN = """\
# 팀 정책
llm:
  profile: low
  agent_overrides:
    Explore: {model: haiku, effort: high}
workflow:
  agent_model_guard:
    inject: true
"""
VARIANTS = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "CRLF": CLEAN.replace("\n", "\r\n").encode(),
    "UTF-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "upper case": CLEAN.upper().encode(),
    "quoted boolean": CLEAN.replace("true", '" Yes "').encode(),
    "empty keys": (CLEAN + "    advise:\n    enabled: ''\ndelegate:\n").replace(" low", " low\n  profiles:").encode(),
    "foreign tags": (CLEAN + "other: !include x.yaml\nwhen: 2026-13-45\n").encode(),
    "merge keys": ("a: &a {model: haiku, effort: low}\n" + CLEAN.replace("model: haiku", "<<: *a")).encode(),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_gives_the_clean_files_result(box, variant):
    box.write(LLM, VARIANTS[variant])

    assert box.spawn("Explore")["updatedInput"].items() >= {"model": "haiku", "effort": "high"}.items()
    assert box.rows()[0]["profile"] == "low"
    assert box.run("model-guard", "check").out.startswith("OK")


BROKEN = {
    "profile": ("llm:\n  profile: hihg", ":2: profile: unknown profile 'hihg'. Did you mean 'high'?"),
    "model": ("llm:\n  agent_overrides:\n    Explore:\n      model: sonet", ":4: model: unknown model 'sonet'. Did"),
    "effort": ("llm:\n  profiles:\n    medium:\n      explore: {effort: lwo}", "'lwo'. Did you mean 'low'?"),
    "cell key": (
        "llm:\n  agent_overrides:\n    Explore: {modle: opus}",
        ":3: unknown key 'modle'. Did you mean 'model'",
    ),
    "ceiling": ("llm: {ceiling: inherit}", "Use one of: haiku, sonnet, opus, fable."),
    "switch": ("workflow: {agent_model_guard: {advise: ture}}", "Did you mean 'true'?"),
    "syntax": ("llm:\n  profile: low\n\tceiling: opus", ":3: is not valid YAML"),
    "bare glob": ("llm:\n  profiles:\n    medium:\n      *: sonnet", 'quote a glob such as "*"'),
    "section": ("llm: [low]", ":1: llm must contain indented `key: value` lines."),
    "encoding": ("# 정책\nllm: {}".encode("cp949"), ":1: is not UTF-8 or UTF-16 text"),
}


@pytest.mark.parametrize("error", BROKEN)
def test_an_error_leaves_the_spawn_alone_and_is_named(box, error):
    content, message = BROKEN[error]
    box.write(box.user_config, {"workflow": {"agent_model_guard": {"enabled": True, "inject": True}}})
    path = box.write(LLM, content)

    first, second = box.spawn("Explore", model="fable"), box.spawn("Explore")

    assert (list(first), second) == (["systemMessage"], {})
    assert message in first["systemMessage"]
    assert [(row["verdict"], row["error"]) for row in box.rows()] == [("unmapped", "config")] * 2
    assert [row["place"].rpartition(":")[0] for row in box.rows("errors")] == [str(path)]
    complaint = box.run("model-guard", "check", code=1).out
    assert complaint.startswith(f"{path}:")
    assert message in complaint


@pytest.mark.parametrize(
    "content",
    [BROKEN["model"][0], "llm: {agent_overrides: {Plan: {model: !!bool x}}}", "llm: {profiles: {high: opus}}"],
)
def test_a_bad_cell_or_an_idle_column_spoils_only_itself(box, content):
    box.write(LLM, content)
    box.run("model-guard", "check", code=1)

    assert "additionalContext" in box.spawn("manager-git")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("workflow:\n  agent_model_guard:\n    enabeld: true", ":3: unknown key 'enabeld'. Did you mean 'enabled'?"),
        ("workflow:\n  agent_model_guard:\n    block: true", ":3: unknown key 'block'. Use one of: enabled"),
        ("workflow:\n  agent-model-guard: {inject: true}", "Did you mean 'agent_model_guard'?"),
        ("agent_model_guard: {inject: true}", "Indent it under `workflow:`"),
        ("llm: {profile: low}\nllm: {ceiling: opus}", ":2: 'llm' appears twice"),
        ("llm: {agent_overrides: {Explorer: opus}}", "unknown agent 'Explorer'. Did you mean 'Explore'?"),
        ("llm: {profiles: {meduim: {Plan: opus}}}", "Did you mean 'medium'?"),
        ("llm: {profiles: {low: {Plan: opsu}}}", "Did you mean 'opus'?"),
        ("delegate: {langauge: en}", "Did you mean 'language'?"),
        ("delegate: {endpoints: {openai: 'http://x'}}", "unknown key 'openai'"),
        ("delegate: {monthly_limit_krw: 많이}", "monthly_limit_krw"),
    ],
)
def test_check_reports_a_key_that_would_silently_do_nothing(box, content, message):
    box.write(box.user_config, content)

    assert message in box.run("model-guard", "check", code=1).out


def laughs(template):
    return "a0: &a0 {x: 1}\n" + "".join(template.format(n=n, refs=", ".join([f"*a{n - 1}"] * 9)) for n in range(1, 30))


PAST_A_LIMIT = {
    "size": ("# " + "x" * 2**20, "limit of 1 MiB"),
    "nesting": ("llm: " + "[" * 400_000, "limit of 64 nested levels"),
    "aliases": (laughs("a{n}: &a{n} [{refs}]\n") + "llm: {profile: *a29}", "aliases expanded"),
    "merge keys": (laughs("a{n}: &a{n} {{<<: [{refs}]}}\n") + "llm: *a29", "aliases expanded"),
    "a loop": ("llm: &a {<<: *a}", "aliases expanded"),
}


@pytest.mark.parametrize("limit", PAST_A_LIMIT)
def test_past_a_limit_a_hook_fails_open_and_a_command_names_it(box, limit):
    content, message = PAST_A_LIMIT[limit]
    box.write(WORKFLOW, content)
    box.cap_memory_and_cpu()

    assert list(box.spawn("Explore")) == ["systemMessage"]
    for command in (["check"], ["profile"], ["mode", "--inject"]):
        assert message in box.run("model-guard", *command, code=1).text


@pytest.mark.parametrize("space", ["\xa0", "\u3000"], ids=["no-break", "wide"])
def test_a_file_that_was_pasted_with_other_spaces_is_read_and_edited(box, space):
    box.write(PROJECT_FILE, "llm:\n  agent_overrides:\n    Plan: {model: haiku, effort: low}\n".replace(" ", space))

    box.run("model-guard", "override", "set", "Explore", "opus", "--effort", "max", "--reason", "why")

    resolved = box.resolved()
    assert (resolved["Plan"], resolved["Explore"]) == ("haiku/low override", "opus/max override")


def test_check_names_an_unknown_key_in_a_file_of_our_own_but_not_in_a_shared_one(box):
    box.write(LLM, "llm: {floor: sonnet}")
    box.run("model-guard", "check")

    box.write(PROJECT_FILE, "llm: {floor: sonnet}")

    assert "floor" in box.run("model-guard", "check", code=1).out
