"""A scripted stand-in for the vendors, which the real SDKs reach over HTTP on loopback."""

import json
import shlex

from tests.support.loopback import Response

GPT_KEY = "sk-proj-TESTONLYopenai0123456789abcdWXYZ"
GEMINI_KEY = "AQ.TESTONLYgemini0123456789abcdefghijKLMN"
HOUSE_KEY = "TESTONLYhouse0123456789"
IN_SESSION = {"CLAUDE_CODE_SESSION_ID": "s1"}


def gpt(text="안녕", model="gpt-5.5-2026-04-23", tokens=(1200, 500), cached=1024, written=0, **changes):
    """By default 0.016392 USD."""
    content = [{"type": "output_text", "text": text, "annotations": []}]
    message = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": content}
    usage = {
        "input_tokens": tokens[0],
        "input_tokens_details": {"cached_tokens": cached, "cache_write_tokens": written},
        "output_tokens": tokens[1],
        "output_tokens_details": {"reasoning_tokens": 300},
    }
    body = {"id": "resp_1", "object": "response", "status": "completed", "model": model, "service_tier": "default"}
    output = [{"type": "reasoning", "id": "rs_1", "summary": []}, *[message] * bool(text)]
    return Response({**body, "error": None, "output": output, "usage": usage, **changes})


def gpt_error(status, kind, code, message="said the vendor"):
    return Response({"error": {"message": message, "type": kind, "param": None, "code": code}}, status)


def chat(text="안녕", finish="stop", refusal=None, **changes):
    """By default 0.0022 USD, at the price that `add_house` gives."""
    choice = {
        "index": 0,
        "finish_reason": finish,
        "message": {"role": "assistant", "content": text, "refusal": refusal},
    }
    usage = {"prompt_tokens": 1200, "completion_tokens": 500, "total_tokens": 1700}
    return Response({"id": "chat_1", "model": "House-7B", "choices": [choice], "usage": usage, **changes})


def gemini(text="안녕", model="gemini-3.1-pro-preview", finish="STOP", **changes):
    """By default 0.0066 USD."""
    candidate = {"content": {"role": "model", "parts": [{"text": text}] * bool(text)}, "finishReason": finish}
    counts = {"prompt": 1200, "cachedContent": 1000, "candidates": 200, "thoughts": 300}
    usage = {f"{name}TokenCount": count for name, count in counts.items()}
    return Response({"candidates": [candidate], "usageMetadata": usage, "modelVersion": model, **changes})


def gemini_error(code, status, message="said the vendor", details=()):
    return Response({"error": {"code": code, "status": status, "message": message, "details": list(details)}}, code)


def gemini_quota(*quota_ids):
    violations = [{"quotaId": quota_id} for quota_id in quota_ids]
    failure = {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": violations}
    return gemini_error(429, "RESOURCE_EXHAUSTED", details=[failure, {"retryDelay": "25s"}])


class Vendors:
    """`gpt`, `gemini` and `house` are the replies in order, the last repeating. A function makes one from a request."""

    def __init__(self, box):
        self.box = box
        self.vault = box.home / ".delegate"
        self.key_file = self.vault / "_secrets" / ".env"
        self.ledger = self.vault / "_logs" / "llm_usage.jsonl"
        self.gpt, self.gemini, self.house = [gpt()], [gemini()], [chat()]
        self.providers = {}
        self.requests = []
        self.url = ""

    def answer(self, request):
        self.requests.append(request)
        script = {"v1beta": self.gemini, "house": self.house}.get(request.path.split("/")[1], self.gpt)
        reply = script.pop(0) if len(script) > 1 else script[0]
        return reply(request) if callable(reply) else reply

    def configure(self, **settings):
        endpoints = {"gpt": f"{self.url}/v1", "gemini": self.url}
        defaults = {"language": "en", "retry_wait_seconds": 0, "endpoints": endpoints, "providers": self.providers}
        self.box.write(self.box.user_config, {"delegate": defaults | settings})

    def add_house(self, **fields):
        """A provider of the user's own, on Chat Completions, with a key and a price."""
        house = {"protocol": "chat", "url": f"{self.url}/house/v1", "key": "HOUSE_API_KEY", "default": "House-7B"}
        self.providers["house"] = house | fields
        self.configure()
        self.box.write(self.key_file, f"{self.box.read(self.key_file)}HOUSE_API_KEY={HOUSE_KEY}\n")
        self.box.write(
            self.ledger.with_name("llm_pricing.json"), {"House-7B": {"input": 1, "output": 2, "note": "ours"}}
        )

    def save_keys(self):
        self.box.write(self.key_file, f"OPENAI_API_KEY={GPT_KEY}\nGEMINI_API_KEY={GEMINI_KEY}\n").chmod(0o600)

    def send(self, *arguments, **options):
        return self.box.run("delegate", "--mission", "리뷰해줘", *arguments, **options)

    def send_in_session(self, *arguments, env=None, **options):
        """As Claude would, with the user agreeing to whatever the hook asks."""
        command = shlex.join(["delegate", "--mission", "리뷰해줘", *arguments])
        self.box.hook("PreToolUse", "delegate-hook", tool_name="Bash", tool_input={"command": command})
        return self.send(*arguments, env=IN_SESSION | (env or {}), **options)

    def attempts(self):
        """The standing row of each attempt."""
        rows = map(json.loads, self.ledger.read_bytes().splitlines()) if self.ledger.exists() else ()
        return list({row["id"]: row for row in rows if "id" in row}.values())

    def usage(self, *arguments, **options):
        return self.box.run("delegate", "usage", "--json", *arguments, **options).json
