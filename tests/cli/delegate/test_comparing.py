"""Two or three models at once, and the follow-up to them."""

import re
import time

from tests.support.sandbox import pick
from tests.support.vendors import IN_SESSION, chat, gemini, gpt, gpt_error

THREE = ("--model", "gpt-5.5", "--model", "mini", "--model", "house:House-7B")


def as_asked(request):
    return gpt(f"from {request.json['model']}", model=request.json["model"])


def question(box, command):
    reply = box.hook("PreToolUse", "delegate-hook", tool_name="Bash", tool_input={"command": command})
    return reply["hookSpecificOutput"]["permissionDecisionReason"]


def test_three_models_of_two_providers_are_compared_and_followed_up_each_in_its_own_thread(box, vendors):
    vendors.add_house()
    vendors.gpt, vendors.house = [as_asked], [chat("from House-7B")]
    vendors.send(*THREE, "--confirm", "parallel")
    follow_up = ("delegate", "--continue", "--mission", "왜?", "--json")
    assert "3 models at once" in box.run(*follow_up, code=3).err

    output = box.run(*follow_up, "--confirm", "parallel").json

    assert [result["model"] for result in output["results"]] == ["gpt-5.5", "gpt-5.4-mini", "House-7B"]
    bodies = [request.json for request in vendors.requests[3:]]
    carried = {body["model"]: (body.get("messages") or body["input"])[1]["content"] for body in bodies}
    assert carried == {model: f"from {model}" for model in ("gpt-5.5", "gpt-5.4-mini", "House-7B")}
    assert output["month"]["spent_krw"] == 58.94  # 2 x (0.016392 + 0.0024588 + 0.0022) x 1,400


def test_one_of_a_comparison_can_be_followed_up_alone_and_one_that_failed_is_left_out(box, vendors):
    vendors.gpt = [gpt_error(500, "server_error", None)]
    vendors.add_house()
    vendors.send("--model", "gpt", "--model", "gemini", "--model", "house", "--confirm", "parallel", code=1)

    def previews(*arguments):
        return box.run("delegate", "--continue", "--mission", "왜?", "--dry-run", "--json", *arguments).json["requests"]

    assert [pick(preview, "vendor") for preview in previews("--vendor", "gemini")] == [("gemini",)]
    first, second = previews()
    assert (first["vendor"], second["vendor"]) == ("gemini", "house")
    assert "gave no answer in that comparison" in first["notices"][0]


def test_room_for_each_alone_is_no_room_for_the_two(vendors):
    vendors.configure(monthly_limit_krw=700)  # gpt-5.5 reserves 674 won, and gpt-5.4-mini 101

    error = vendors.send(*THREE[:4], "--confirm", "parallel", code=3).err

    assert re.search(r"at most 77\d\.\d\d won\) could exceed the limit of 700", error)
    assert vendors.attempts() == []


def test_the_question_gives_the_estimate_in_won(box, vendors):
    command = "delegate --mission hi --model gpt-5.5 --model=mini --max-output-tokens 1000 --confirm parallel"
    assert "at most 48.30 won in total" in question(box, command)  # 1,000 x (30 + 4.5) x 1,400 / 1,000,000

    error = vendors.send(*THREE[:4], env=IN_SESSION, code=3).err

    assert re.search(r"This goes to 2 models at once \(gpt-5.5, gpt-5.4-mini\), for at most 77.+? won", error)[0] in (
        question(box, command)
    )


def test_answers_that_come_apart_show_one_monthly_total(vendors):
    def after_gpt(_request):
        while "ok" not in [attempt["outcome"] for attempt in vendors.attempts()]:
            time.sleep(0.05)
        return gemini()

    vendors.configure(monthly_limit_krw=1000)
    vendors.gemini = [after_gpt]

    report = vendors.send("--vendor", "both", "--confirm", "parallel").out

    assert re.findall(r"([\d.]+)% of this month", report) == ["3.22", "3.22"]  # 22.95 + 9.24 of 1,000


def test_a_request_that_names_two_models_is_routed_to_both(box, vendors):
    reply = box.hook("UserPromptSubmit", "delegate-hook", prompt="GPT 미니랑 코덱스 5.1한테 물어봐")

    assert "--model gpt-5.4-mini --model gpt-5.1-codex" in reply["hookSpecificOutput"]["additionalContext"]
