"""A provider of the user's own gets the same ledger, budget and redaction as the built-in ones."""

import pytest

from tests.support.sandbox import pick
from tests.support.vendors import GEMINI_KEY, GPT_KEY, HOUSE_KEY, chat, gemini, gpt, gpt_error


def test_a_call_over_chat_completions_is_logged(box, vendors):
    vendors.add_house()
    vendors.house = [chat(usage={"prompt_tokens": 1200, "completion_tokens": 200, "total_tokens": 1700})]

    assert vendors.send("--vendor", "House").out.startswith("🎯 Delegated result — House-7B\n")

    (request,) = vendors.requests
    assert request.path == "/house/v1/chat/completions"
    assert request.json.keys() == {"model", "messages", "max_tokens"}
    assert pick(request.json, "model", "max_tokens") == ("House-7B", 16_000)
    assert pick(vendors.attempts()[0], "vendor", "output_tokens", "cost_usd") == ("house", 500, "0.0022")
    assert box.run("delegate", "models", "--json").json["keys"] == {"gpt": True, "gemini": True, "house": True}


def test_a_request_by_its_nickname_is_routed_to_it(box, vendors):
    vendors.add_house(names=["딥시크"])

    routing = box.run("delegate", "route", "딥시크한테 물어봐", "--json").json

    assert routing["routes"] == [{"vendor": "house", "model": "House-7B"}]


def test_each_key_reaches_its_provider_alone_and_no_output(box, vendors):
    vendors.add_house()
    vendors.providers["local"] = {"url": f"{vendors.url}/house/local", "default": "small"}
    vendors.providers["mirror"] = {"protocol": "gemini", "url": vendors.url, "default": "mirrored"}
    vendors.configure()
    keys = (GPT_KEY, GEMINI_KEY, HOUSE_KEY)
    vendors.house = [chat(" ".join(keys)), gpt_error(401, "e", None, f"Your api key: ****{HOUSE_KEY[-4:]} is invalid")]
    env = {"OPENAI_API_KEY": GPT_KEY, "GOOGLE_API_KEY": GEMINI_KEY}

    printed = [vendors.send("--vendor", name, env=env, code=None).text for name in ("house", "local", "gpt", "mirror")]

    seen = [[key for key in keys if key in f"{request.headers}{request.body}"] for request in vendors.requests]
    assert seen == [[HOUSE_KEY], [], [GPT_KEY], []]
    assert [text.count("[redacted]") for text in printed] == [3, 1, 0, 0]
    assert "delegate.providers.local.key" in printed[1]
    assert [path for path, data in box.files().items() if b"TESTONLY" in data] == [vendors.key_file]
    assert "one of your API keys" in vendors.send("--context", HOUSE_KEY, code=2).err


def test_past_the_limit_only_a_free_provider_needs_no_consent(vendors):
    vendors.add_house()
    vendors.providers["local"] = {"url": f"{vendors.url}/house/local", "default": "small", "free": True}
    vendors.configure(monthly_limit_krw=1)
    vendors.send("--vendor", "house", code=3)
    vendors.send("--vendor", "house", "--confirm", "budget")
    vendors.house = [chat(usage=None)]

    (result,) = vendors.send("--model", "small", "--json").json["results"]

    assert pick(result, "vendor", "cost_krw", "notices") == ("local", 0, [])
    assert pick(vendors.attempts()[1], "status", "cost_krw") == ("settled", "0")


@pytest.mark.parametrize("vendor", ["gpt", "gemini", "house"])
def test_effort_is_put_in_each_protocols_own_words(vendors, vendor):
    vendors.add_house()

    vendors.send("--vendor", vendor, "--effort", "HIGH")

    body = vendors.requests[0].json
    efforts = {
        "gpt": body.get("reasoning") == {"effort": "high"},
        "gemini": list(body.get("generationConfig", {}).get("thinkingConfig", {}).values()) == ["HIGH"],
        "house": body.get("reasoning_effort") == "high",
    }
    assert [name for name, is_sent in efforts.items() if is_sent] == [vendor]


@pytest.mark.parametrize("vendor", ["gpt", "gemini", "house"])
def test_an_answer_that_is_counted_as_no_tokens_stays_at_its_reserved_cost(vendors, vendor):
    vendors.add_house()
    vendors.gpt = [gpt(tokens=(0, 0), cached=0)]
    vendors.gemini = [gemini(usageMetadata={"promptTokenCount": 0})]
    vendors.house = [chat(usage={"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0})]

    (result,) = vendors.send("--vendor", vendor, "--json").json["results"]

    assert (result["text"], vendors.attempts()[0]["status"]) == ("안녕", "unsettled")
    assert result["cost_krw"] > 40
