"""Follow-ups, and the answers that they stand on."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.sandbox import pick
from tests.support.vendors import IN_SESSION, chat, gemini, gpt

STORED = Path(__file__).parents[2] / "stored"


def turns(request):
    """The role and text of each message."""
    body = request.json
    if "contents" in body:
        return [(turn["role"].replace("model", "assistant"), turn["parts"][-1]["text"]) for turn in body["contents"]]
    return [(turn["role"], turn["content"]) for turn in body.get("messages") or body["input"]]


def follow_up(box, *arguments, **options):
    return box.run("delegate", "--continue", *arguments, "--mission", "왜?", "--json", **options).json


@pytest.mark.parametrize(("vendor", "reply"), [("gpt", gpt), ("gemini", gemini), ("house", chat)])
def test_a_follow_up_carries_the_earlier_answers_to_the_same_model_and_says_so(box, vendors, vendor, reply):
    vendors.add_house()
    setattr(vendors, vendor, [reply("첫째"), reply("둘째")])
    vendors.send("--vendor", vendor)
    follow_up(box)

    (result,) = follow_up(box)["results"]

    first, _, last = vendors.requests
    assert (last.path, last.json.get("model")) == (first.path, first.json.get("model"))
    assert [role for role, _ in turns(last)] == ["user", "assistant", "user", "assistant", "user"]
    assert [text for role, text in turns(last) if role == "assistant"] == ["첫째", "둘째"]
    assert "includes the earlier answers (2)" in result["notices"][0]
    assert [path for path, data in box.files().items() if "리뷰해줘".encode() in data] == []


def test_with_missions_kept_it_carries_and_reserves_for_the_whole_thread(box, vendors):
    vendors.configure(keep_missions=True)
    vendors.gpt = [gpt("x" * 10_000)]
    vendors.send("--file", box.write("a.png", b"\x89PNG"))
    alone = vendors.send("--dry-run", "--json").json["requests"][0]["worst_case_usd"]

    (preview,) = follow_up(box, "--dry-run")["requests"]
    (result,) = follow_up(box)["results"]

    assert vendors.requests[1].json["input"][0] == vendors.requests[0].json["input"][0]
    assert preview["worst_case_usd"] > alone + (10_000 + 20_000) * 5 / 1e6
    assert result["notices"] == []
    assert {path.stat().st_mode & 0o777 for path in (vendors.vault / "_missions").glob("*.json")} == {0o600}


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a folder's name is always Unicode")
def test_a_project_whose_name_is_not_utf_8_has_follow_ups_too(box, vendors):
    project = box.home / os.fsdecode("가게".encode("cp949"))
    project.mkdir()

    vendors.send(cwd=project)
    follow_up(box, cwd=project)

    assert [attempt["status"] for attempt in vendors.attempts()] == ["settled"] * 2


def test_a_credential_in_a_kept_mission_needs_consent_but_not_one_in_the_vendors_own_answer(box, vendors):
    address = "postgres://user:hunter2@localhost/shop"
    vendors.configure(keep_missions=True)
    vendors.gpt = [gpt(f"Connect to {address}")]
    vendors.send()

    follow_up(box, "--context", address, "--confirm", "secrets")
    assert "--confirm secrets" in follow_up(box, code=3)["results"][0]["error"]
    follow_up(box, vendors.attempts()[0]["id"])


def test_a_thread_past_the_limit_is_refused(box, vendors):
    vendors.gpt = [gpt("x" * (3 << 20))]
    vendors.configure(monthly_limit_krw=10**6)
    vendors.send()
    follow_up(box)

    assert "Start a new one" in follow_up(box, code=2)["results"][0]["error"]


def test_each_project_has_its_own_last_answer_history_and_share_of_the_month(box, vendors):
    other = box.home / "shop"
    (other / ".git").mkdir(parents=True)
    vendors.gpt = [gpt("장바구니 합계가\n틀립니다"), gpt("Fine")]
    (first,) = vendors.send("--json").json["results"]
    assert "no answer to follow up" in follow_up(box, cwd=other, code=2)["results"][0]["error"]
    follow_up(box, first["id"], cwd=other)
    follow_up(box, cwd=other)
    assert "goes to the model that answered" in follow_up(box, "--model", "mini", code=2)["results"][0]["error"]

    assert box.run("delegate", "history", "합계", "--json").json["answers"] == [
        {
            "id": first["id"],
            "timestamp": vendors.attempts()[0]["timestamp"],
            "model": "gpt-5.5",
            "project": "내 프로젝트",
            "cost_krw": 22.95,
            "preview": "장바구니 합계가 틀립니다",
        }
    ]
    listing = box.run("delegate", "history", "FINE", "--limit", "1").out
    assert listing.endswith("gpt-5.5  22.95 won  shop\n    Fine\nOlder answers: 1. Raise --limit to see them.\n")
    projects = vendors.usage("--by", "project")["projects"]
    assert [pick(row, "project", "calls", "cost_krw") for row in projects] == [
        ("shop", 2, 45.9),
        ("내 프로젝트", 1, 22.95),
    ]
    assert "내 프로젝트" in box.run("delegate", "usage", "--by", "project").out


def test_a_version_1_vault_shows_in_history_and_can_be_followed_up(box, vendors):
    answer_id = "20261225-132912-cd43b5"
    box.write(vendors.ledger, (STORED / "v1/llm_usage.jsonl").read_bytes())
    box.write(vendors.vault / f"_results/{answer_id}.json", (STORED / "v1/answer.json").read_bytes())

    (answer,) = box.run("delegate", "history", "--json").json["answers"]
    (project,) = vendors.usage("--month", "2026-12", "--by", "project")["projects"]
    follow_up(box, answer_id)

    assert pick(answer, "id", "timestamp", "project", "preview") == (answer_id, "2026-12-25T13:29:12Z", "", "안녕")
    assert pick(project, "project", "cost_krw") == ("", 25.06)
    assert turns(vendors.requests[0])[1] == ("assistant", "안녕")


def test_a_version_2_thread_opens_whole(box, vendors):
    shutil.copytree(STORED / "v2/vault", vendors.vault, dirs_exist_ok=True)
    vendors.configure(keep_missions=True)
    last, first = box.run("delegate", "history", "--json").json["answers"]

    follow_up(box, last["id"])

    (_, (image, text)), *later = turns(vendors.requests[0])
    assert (first["project"], image["image_url"]) == ("shop", "data:image/png;base64,iVBORw==")
    assert "TASK: 리뷰해줘" in text["text"]
    assert [text for role, text in later if role == "assistant"] == ["첫째", "둘째"]


def test_a_version_3_comparison_opens_whole(box, vendors):
    for path in (STORED / "v3/vault/_results").iterdir():
        saved = json.loads(path.read_bytes()) | {"project_path": str(box.project)}
        box.write(vendors.vault / "_results" / path.name, saved)

    assert [preview["model"] for preview in follow_up(box, "--dry-run")["requests"]] == ["gpt-5.5", "gpt-5.4-mini"]
    assert box.run("delegate", "show", "--json").json["files"] == ["cart.py"]


def test_a_long_answer_starts_with_where_to_read_all_of_it(box, vendors):
    vendors.gpt = [gpt("긴 답변입니다.\n" * 5000)]

    first_line = vendors.send(env=IN_SESSION).out.partition("\n")[0]

    path = Path(first_line.partition("Full text: ")[2])
    assert path.read_text(encoding="utf-8").count("긴 답변입니다.\n") == 5000
    assert box.run("delegate", "show").out.startswith(first_line)
    assert f"Read {path}" in box.hook("PostToolUse", "delegate-hook")["hookSpecificOutput"]["additionalContext"]
