"""Each failure ends as a retry, another model or a stop, and says which."""

import signal
import time
from decimal import Decimal
from functools import partial

import pytest

from tests.support.loopback import Response
from tests.support.sandbox import pick
from tests.support.vendors import chat, gemini, gemini_error, gemini_quota, gpt, gpt_error

RATE_LIMIT = gpt_error(429, "requests", "rate_limit_exceeded")
NOT_FOUND = gpt_error(404, "invalid_request_error", "model_not_found")
FREE_TIER = gemini_quota("GenerateRequestsPerDayPerProjectPerModel-FreeTier", "RequestsPerMinute-FreeTier")
HTML = Response(b"<html><body>Sign in to the Wi-Fi</body></html>", content_type="text/html")
REFUSAL = {"type": "message", "id": "m", "role": "assistant", "content": [{"type": "refusal", "refusal": "I can't"}]}
CAPPED = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
OUT_OF_TIME = {"status": "incomplete", "incomplete_details": {"reason": "reasoning_deadline_exceeded"}}
TOO_LARGE = gpt_error(429, "tokens", "rate_limit_exceeded", "Request too large for gpt-5.5 on tokens per min (TPM)")
GPT_USD, GEMINI_USD, HOUSE_USD, RESERVED = "0.016392", "0.0066", "0.0022", None
VENDORS = ["gpt", "gemini", "house"]  # one for each protocol


def failed(code):
    return gpt("", status="failed", error={"code": code, "message": "said the vendor"}, usage=None)


@pytest.fixture(autouse=True)
def _with_house(vendors):
    vendors.add_house()


STOPS = [  # vendor, reply, requests sent, outcome, words of the message, USD of each attempt
    ("gpt", gpt_error(401, "invalid_request_error", "invalid_api_key"), 1, "key_refused", "Revoke and reissue", 0),
    ("gpt", gpt_error(403, "invalid_request_error", "unsupported_country"), 1, "forbidden", "region", 0),
    ("gpt", RATE_LIMIT, 2, "rate_limit", "again in a few minutes", 0),
    ("gpt", gpt_error(429, "insufficient_quota", "credit_balance_exhausted"), 1, "quota", "Waiting will not help", 0),
    ("gpt", gpt_error(429, "requests", "api_key_spend_limit_exceeded"), 1, "quota", "Waiting will not help", 0),
    ("gpt", NOT_FOUND, 1, "not_found", "`delegate models`", 0),
    ("gpt", gpt_error(400, "invalid_request_error", None), 1, "bad_request", "--dry-run", 0),
    ("gpt", gpt_error(503, "server_error", None), 1, "server", "delegate --vendor gemini --mission '리뷰해줘'", 0),
    ("gpt", Response(HTML.body, 502, "text/html"), 1, "server", "delegate --vendor gemini", 0),
    ("gpt", gpt("", status="failed", error={"code": "server_error"}, usage=None), 1, "server", "--vendor gemini", 0),
    ("gpt", None, 1, "no_connection", "delegate --vendor gemini", RESERVED),
    ("gpt", gpt(""), 2, "empty", "Reword the mission", GPT_USD),
    ("gpt", gpt(output=[REFUSAL]), 1, "refusal", "I can't", GPT_USD),
    ("gpt", gpt("", **CAPPED), 1, "token_cap", "--max-output-tokens", GPT_USD),
    ("gpt", HTML, 1, "malformed", "delegate.endpoints", 0),
    ("gpt", Response(b'{"id": "resp'), 1, "malformed", "delegate.endpoints", RESERVED),
    ("gpt", Response([1]), 1, "malformed", "delegate.endpoints", RESERVED),
    ("gpt", gpt(output=None), 1, "malformed", "delegate.endpoints", GPT_USD),
    ("gpt", Response(b"", 307, headers={"location": "/v1/elsewhere"}), 1, "malformed", "HTTP 307", 0),
    ("gpt", gpt("", **OUT_OF_TIME), 1, "reasoning_deadline", "Lower --effort", GPT_USD),
    ("gpt", failed("bio_policy"), 1, "refusal", "declined", 0),
    ("gpt", failed("data_residency_mismatch"), 1, "residency", "region's address", 0),
    ("gpt", TOO_LARGE, 1, "too_large", "Waiting will not help", 0),
    ("house", gpt_error(401, "authentication_error", None), 1, "key_refused", "as HOUSE_API_KEY", 0),
    ("house", gpt_error(402, "unknown_error", None), 1, "quota", "Waiting will not help", 0),
    ("house", gpt_error(403, "permission_error", None), 1, "forbidden", "region", 0),
    ("house", RATE_LIMIT, 2, "rate_limit", "again in a few minutes", 0),
    ("house", NOT_FOUND, 1, "not_found", "House-7B was not found", 0),
    ("house", Response({"detail": "no such field"}, 422), 1, "bad_request", "no such field", 0),
    ("house", gpt_error(400, "invalid_request_error", "context_length_exceeded"), 1, "too_large", "Send less", 0),
    ("house", gpt_error(503, "server_error", None), 1, "server", "only: delegate --vendor house", 0),
    ("house", Response({"error": {"code": 502, "message": "upstream"}}), 1, "server", "upstream", 0),
    ("house", None, 1, "no_connection", "delegate --vendor house", RESERVED),
    ("house", chat(""), 2, "empty", "Reword the mission", HOUSE_USD),
    ("house", chat(None, refusal="I can't"), 1, "refusal", "I can't", HOUSE_USD),
    ("house", chat(None, "length"), 1, "token_cap", "--max-output-tokens", HOUSE_USD),
    ("house", chat(None, "tool_calls"), 1, "unfinished", "tool_calls", HOUSE_USD),
    ("house", HTML, 1, "malformed", "delegate.providers", 0),
    ("house", chat(choices=[]), 1, "malformed", "delegate.providers", HOUSE_USD),
    ("house", Response(b"", 307, headers={"location": "/v1/elsewhere"}), 1, "malformed", "HTTP 307", 0),
    ("gemini", gemini("", finish="MALFORMED_FUNCTION_CALL"), 1, "unfinished", "quit before answering", GEMINI_USD),
    ("gemini", gemini_error(400, "INVALID", details=[{"reason": "API_KEY_INVALID"}]), 1, "key_refused", "Revoke", 0),
    ("gemini", gemini_error(401, "UNAUTHENTICATED"), 1, "key_refused", "GEMINI_API_KEY", 0),
    ("gemini", gemini_error(403, "PERMISSION_DENIED"), 1, "key_refused", "Revoke and reissue", 0),
    ("gemini", gemini_error(402, "RESOURCE_EXHAUSTED"), 1, "quota", "Waiting will not help", 0),
    ("gemini", gemini_error(429, "RESOURCE_EXHAUSTED", "over its spending cap"), 1, "quota", "billing", 0),
    ("gemini", gemini_quota("RequestsPerDay", "RequestsPerMinute"), 1, "quota", "Waiting will not help", 0),
    ("gemini", gemini_quota("RequestsPerMinute"), 2, "rate_limit", "again in a few minutes", 0),
    ("gemini", gemini_error(503, "UNAVAILABLE"), 1, "server", "delegate --vendor gpt", 0),
    ("gemini", None, 1, "no_connection", "delegate --vendor gpt", RESERVED),
    ("gemini", gemini(""), 2, "empty", "Reword the mission", GEMINI_USD),
    ("gemini", gemini("", finish="SAFETY"), 1, "refusal", "SAFETY", GEMINI_USD),
    ("gemini", gemini(candidates=None, promptFeedback={"blockReason": "OTHER"}), 1, "refusal", "OTHER", GEMINI_USD),
    ("gemini", gemini("", finish="MAX_TOKENS"), 1, "token_cap", "--max-output-tokens", GEMINI_USD),
    ("gemini", HTML, 1, "malformed", "delegate.endpoints", 0),
    ("gemini", Response({"candidates": 7}), 1, "malformed", "delegate.endpoints", RESERVED),
    ("gemini", Response(b"", 307, headers={"location": "/v1beta/elsewhere"}), 1, "malformed", "HTTP 307", 0),
]


@pytest.mark.parametrize("row", STOPS, ids=[f"{row[0]}-{row[3]}" for row in STOPS])
def test_a_stop(vendors, row):
    vendor, reply, requests, outcome, words, usd = row
    setattr(vendors, vendor, [reply])

    (result,) = vendors.send("--vendor", vendor, "--json", code=1).json["results"]

    assert len(vendors.requests) == requests
    assert pick(result, "status", "error_kind") == ("error", outcome)
    assert words in result["error"]
    assert [attempt["outcome"] for attempt in vendors.attempts()] == [outcome] * requests
    for attempt in vendors.attempts():
        assert attempt["status"] == ("unsettled" if usd is RESERVED else "settled")
        assert (
            Decimal(attempt["cost_usd"]) > Decimal("0.03")
            if usd is RESERVED
            else Decimal(attempt["cost_usd"]) == Decimal(usd)
        )


def test_no_key_names_the_variable_and_the_file(vendors):
    vendors.key_file.unlink()

    done = vendors.send(code=2, env={"OPENAI_API_KEY": "sk-inherited-and-not-to-be-used"})

    assert "OPENAI_API_KEY is not set. Enter it in `/plugin configure" in done.err
    assert f"which saves it in {vendors.key_file}" in done.err
    assert (vendors.requests, vendors.attempts()) == ([], [])


def test_a_rate_limit_is_waited_out_once(vendors):
    vendors.configure(retry_wait_seconds=0.5)
    times = []
    vendors.gpt = [lambda _, reply=reply: times.append(time.monotonic()) or reply for reply in (RATE_LIMIT, gpt())]

    assert "waited 0.5 s and retried once" in vendors.send().out

    assert times[1] - times[0] >= 0.5
    assert [attempt["outcome"] for attempt in vendors.attempts()] == ["rate_limit", "ok"]


def test_a_wait_that_would_pass_the_timeout_is_not_begun(vendors):
    vendors.configure(retry_wait_seconds=3000)
    vendors.gpt = [RATE_LIMIT]

    assert "Not retried" in vendors.send(code=1).err
    assert len(vendors.requests) == 1


def test_an_empty_answer_is_paid_for_beside_its_retry(vendors):
    vendors.gpt = [gpt(""), gpt()]

    (result,) = vendors.send("--json").json["results"]

    assert pick(result, "text", "cost_usd", "error") == ("안녕", 0.032784, None)


@pytest.mark.parametrize(
    "refusal",
    [FREE_TIER, gemini_error(429, "RESOURCE_EXHAUSTED", "metric: generate_content_free_tier_requests, limit: 0")],
    ids=["details", "none"],
)
def test_the_free_tier_goes_once_to_flash_lite_and_says_so(vendors, refusal):
    vendors.gemini = [refusal, gemini(model="gemini-3.1-flash-lite")]

    done = vendors.send("--vendor", "gemini")

    assert [request.path for request in vendors.requests] == [
        f"/v1beta/models/{model}:generateContent" for model in ("gemini-3.1-pro-preview", "gemini-3.1-flash-lite")
    ]
    assert done.out.startswith("🎯 Delegated result — gemini-3.1-flash-lite\n")
    assert "Google may use free-tier prompts" in done.out
    assert [attempt["outcome"] for attempt in vendors.attempts()] == ["free_tier", "ok"]


def test_a_retired_model_is_sent_as_asked_and_then_its_successor_once(vendors):
    vendors.gpt = [NOT_FOUND]

    done = vendors.send("--model", "o3", code=1)

    assert [request.json["model"] for request in vendors.requests] == ["o3", "gpt-6.2-sol"]
    assert "reportedly retired on 2026-12-11" in done.err
    assert "went to its successor, gpt-6.2-sol" in done.err


@pytest.mark.parametrize("vendor", VENDORS)
def test_a_timeout_stays_unsettled(vendors, vendor):
    setattr(vendors, vendor, [lambda _: time.sleep(30)])

    done = vendors.send("--vendor", vendor, "--timeout", "4", code=1)

    assert "no answer within the timeout" in done.err
    assert len(vendors.requests) == 1
    assert [pick(attempt, "status", "outcome") for attempt in vendors.attempts()] == [("unsettled", "timeout")]
    assert vendors.requests[0].headers["x-server-timeout"] in (None, "10")  # the least that Google accepts


@pytest.mark.parametrize("vendor", VENDORS)
def test_a_failed_connection_costs_nothing(vendors, vendor):
    vendors.providers["house"]["url"] = nowhere = "http://127.0.0.1:0"
    vendors.configure(endpoints=dict.fromkeys(("gpt", "gemini"), nowhere))

    assert "the connection failed" in vendors.send("--vendor", vendor, code=1).err

    assert pick(vendors.usage(), "calls", "spent_krw", "unsettled") == (1, 0, [])


@pytest.mark.parametrize("vendor", VENDORS)
def test_a_client_that_cannot_be_set_up_costs_nothing(vendors, vendor):
    assert "SSL_CERT_FILE" in vendors.send("--vendor", vendor, code=1, env={"SSL_CERT_FILE": "/absent.pem"}).err

    assert pick(vendors.usage(), "spent_krw", "unsettled") == (0, [])


def test_the_sandbox_cannot_reach_a_vendor(vendors):
    vendors.configure(endpoints={"gpt": "https://vendor.invalid/v1"})
    assert vendors.box.env["HTTPS_PROXY"].endswith(":0")

    vendors.box.env["HTTPS_PROXY"] = vendors.url  # it refuses a tunnel, which shows that the SDK does use the proxy

    assert "ProxyError" in vendors.send(code=1).err


@pytest.mark.parametrize(
    ("vendor", "reply"),
    [("gpt", gpt(**CAPPED)), ("gemini", gemini(finish="CONTINUATION")), ("house", chat(finish="length"))],
)
def test_a_cut_answer_is_kept_and_not_continued(vendors, vendor, reply):
    setattr(vendors, vendor, [reply])

    assert "cut short" in vendors.send("--vendor", vendor).out
    assert len(vendors.requests) == 1


def test_a_pro_model_runs_in_the_background_and_survives_a_failed_poll(vendors):
    def finished(_request):
        assert vendors.attempts()[0]["response_id"] == "resp_1"
        return gpt(model="gpt-5.5-pro", tokens=(2000, 10_000), cached=0)

    vendors.gpt = [
        gpt("", status="queued", usage=None),
        gpt_error(500, "server_error", None),
        HTML,
        Response(HTML.body),
        finished,
    ]

    (result,) = vendors.send("--model", "gpt-5.5-pro", "--json").json["results"]

    assert [request.method for request in vendors.requests] == ["POST", *["GET"] * 4]
    assert pick(vendors.requests[0].json, "background", "store") == (True, False)
    assert result["cost_usd"] == 1.86


def test_a_background_call_is_cancelled_at_the_timeout(vendors):
    vendors.gpt = [gpt("", status="in_progress", usage=None)]

    vendors.send("--model", "gpt-5.5-pro", "--timeout", "4", code=1)

    assert vendors.requests[-1].path == "/v1/responses/resp_1/cancel"
    assert vendors.attempts()[0]["status"] == "unsettled"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_and_on_an_interrupt_with_its_reserved_cost_shown(box, vendors, number):
    pending = gpt("", status="in_progress", usage=None)

    def interrupt_and_hang(_poll):
        process.send_signal(number)
        process.wait()

    vendors.gpt = [pending, interrupt_and_hang, pending]
    restore_sigint = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job inherits it ignored
    with box.start("delegate", "--mission", "hi", "--model", "pro", preexec_fn=restore_sigint) as process:
        shown = process.communicate()[1].decode()

    assert (process.returncode, vendors.requests[-1].path) == (1, "/v1/responses/resp_1/cancel")
    won = f"{vendors.usage()['spent_krw']:,.2f}"
    assert f"Cost: {won} won" in shown
    assert f"| {won} | interrupted (unsettled) |" in box.read(vendors.ledger.with_suffix(".md"))


def test_errors_come_in_korean_by_default(vendors):
    vendors.configure(language=None)
    vendors.gpt = [gpt_error(401, "invalid_request_error", "invalid_api_key")]

    done = vendors.send(code=1)

    assert "키를 폐기하고 재발급" in done.err
    assert done.err.endswith("OPENAI_API_KEY 값으로 넣어 주세요.\n")
