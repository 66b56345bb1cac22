"""What a prompt's growth is charged to: tool results, text that the client added, or the conversation."""

from itertools import pairwise

import pytest

from tests.support.histories import temporary_home
from tests.support.planting import OPUS, Talk
from tests.support.records import Transcripts
from tests.unit.test_causes import causes, fixes, why

home = pytest.fixture(temporary_home, name="home")

TEXT = "x" * 96_000


@pytest.fixture
def talk(home):
    return Talk(Transcripts(home))


def details(found, cause):
    (entry,) = (each for each in found["causes"] if each["cause"] == cause)
    return {detail["name"]: detail["cost_usd"] for detail in entry["details"]}


def chained(rows, parent=None):
    rows[0]["parentUuid"] = parent and parent["uuid"]
    for earlier, row in pairwise(rows):
        row["parentUuid"] = earlier["uuid"]
    return rows


@pytest.mark.parametrize(
    ("attachment", "fields", "kind"),
    [
        ("edited_text_file", {"snippet": TEXT}, "reminders"),
        ("nested_memory", {"content": {"content": TEXT}}, "rules"),
        ("hook_additional_context", {"content": [TEXT]}, "hooks"),
        ("invoked_skills", {"skills": [{"content": TEXT}]}, "skills"),
    ],
)
@pytest.mark.parametrize("tool", ["Bash", "Read"])
def test_added_text_is_not_charged_to_the_tool_before_it(home, talk, tool, attachment, fields, kind):
    talk.request(write=10_000, calls=[(tool, 6)]).attach(attachment, **fields)
    talk.request(read=10_000, write=24_000).as_main()
    found = why(home)
    assert causes(found)["injected"] == {kind: pytest.approx(0.12, abs=0.0001)}
    assert causes(found)["tool_results"][tool] < 0.0001
    assert fixes(found) == []


def test_what_the_model_read_counts_and_not_what_the_client_noted(home, talk):
    talk.request(write=10_000, calls=[("Grep", 39_998)]).attach("hook_success", content="", stdout=TEXT)
    talk.add("attachment", attachment={"type": "new_kind"}, rendered="x" * 39_998)
    talk.request(read=10_000, write=20_000).as_main()
    found = causes(why(home))
    assert (found["tool_results"], found["injected"]) == ({"Grep": 0.05}, {"reminders": 0.05})


def test_a_result_is_charged_for_no_more_than_its_size_explains(home, talk):
    talk.request(write=10_000, calls=[("Read", 1_938)]).request(read=10_000, write=41_000).as_main()
    found = why(home)
    assert (causes(found)["tool_results"], causes(found)["conversation"]) == ({"Read": 0.005}, 0.2)
    assert fixes(found) == []


@pytest.mark.parametrize(
    ("output", "saving"),
    [("x" * 9_000, None), ("한" * 9_000, None), ("x" * 20_000, 0.01)],
    ids=["short", "korean", "long"],
)
def test_the_shells_cap_counts_characters(home, talk, output, saving):
    talk.request(write=10_000, calls=[("Bash", 0)])
    talk.rows[-1]["message"]["content"][0]["content"] = output
    talk.request(read=10_000, write=4_000).as_main()
    expected = [("bashOutputMaxChars", 10_000, pytest.approx(saving), "estimated")] if saving else []
    assert fixes(why(home)) == expected


def test_an_advisors_turn_does_not_double_the_context(home, talk):
    turns = [
        {"type": "message", "cache_read_input_tokens": 120_000, "cache_creation_input_tokens": 200},
        {"type": "advisor_message", "model": OPUS, "input_tokens": 120_000},
        {"type": "message", "cache_read_input_tokens": 120_200, "cache_creation_input_tokens": 200},
    ]
    talk.request(write=120_000, output=100, calls=[("Bash", 400)])
    talk.request(read=240_200, write=400, usage={"iterations": turns}).request(read=120_400).as_main()
    found = why(home, "s1")
    assert [moment["tokens"] for moment in found["context"]] == [120_000, 120_400, 120_400]
    assert causes(found)["extras"] == {"advisors": pytest.approx(0.48 + 0.02404)}
    assert [moment["tool_results"] for moment in found["context"]] == [0, 100, 100]
    assert "cache_rebuilds" not in causes(found)


def test_rows_that_are_written_again_change_nothing(home, talk):
    talk.request(write=20_000)
    before = len(talk.rows)
    talk.add("system", subtype="compact_boundary").request(read=20_000, write=3_000, calls=[("Read", 36_000)])
    talk.request(read=23_000, write=9_000, calls=[("Read", 36_000)])
    copies, end = talk.rows[before:], len(talk.rows)
    talk.request(read=32_000, write=9_000).as_main()
    once = causes(why(home))
    talk.rows[end:end] = copies
    talk.as_main()
    assert causes(why(home)) == once
    assert once["tool_results"] == {"Read": 0.0918}


@pytest.mark.parametrize("shares_its_start", [True, False])
def test_two_conversations_in_one_file_are_followed_apart(home, talk, shares_its_start):
    start = chained(talk.request(write=10_000).rows[:])
    large = chained(talk.request(read=10_000, write=90_000).rows[2:], start[-1])
    chained(talk.request(read=10_000, write=1_000).rows[4:], start[-1] if shares_its_start else None)
    chained(talk.request(read=100_000, calls=[("Grep", 4_000)]).rows[6:], large[-1])
    talk.as_main()
    found = why(home, "s1")
    assert [moment["conversation"] for moment in found["context"]] == [0, 90_000, 1_000 * shares_its_start, 90_000]
    assert "cache_rebuilds" not in causes(found)


def test_a_skill_is_named(home, talk):
    talk.request(write=10_000, calls=[("Skill", 20, {"skill": "deploy"})])
    call = talk.rows[-1]["message"]["content"][0]["tool_use_id"]
    talk.add("user", message={"content": TEXT}, isMeta=True, sourceToolUseID=call).request(read=10_000, write=24_000)
    typed = f"Base directory for this skill: /home/a/.claude/skills/review\n{TEXT}"
    talk.add("user", message={"content": typed}, isMeta=True).request(read=34_000, write=20_000).as_main()
    found = why(home, "s1")
    assert details(found, "injected") == pytest.approx({"skill deploy": 0.1248, "skill review": 0.1}, abs=0.0001)
    assert (found["steps"][0]["part"], found["steps"][0]["skill"]) == ("skills", "deploy")


def test_a_large_first_prompt_is_split_as_far_as_the_transcript_shows(home, talk):
    talk.attach("instructions", files=[TEXT]).attach("skill_listing", content="x" * 24_000)
    talk.request(write=40_000).as_main()
    expected = {"rules": 0.12, "system": 0.05, "skills": 0.03, "prompt": 0}
    assert details(why(home), "startup") == pytest.approx(expected, abs=0.0001)
