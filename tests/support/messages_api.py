"""A scripted Messages API for the real client.

A script is a conversation's replies in order. Each is a text, a tool call, a list of those made at once, an HTTP
`Response`, None to drop the connection, or a function from the request to any of these. A `[[name]]` in its prompt
tells which conversation a request belongs to, and one that is past the end of its script answers "done".
"""

import json
import re
import uuid
from dataclasses import dataclass, field

from tests.support.loopback import Response

USAGE = {
    "input_tokens": 21_000,
    "cache_read_input_tokens": 40_000,
    "cache_creation_input_tokens": 9_000,
    "cache_creation": {"ephemeral_5m_input_tokens": 6_000, "ephemeral_1h_input_tokens": 3_000},
}
OUTPUT_TOKENS = 2_500
REVIEW_USAGE = {"input_tokens": 0, "output_tokens": 0}  # of auto mode's classifier
HANDBACK = "SubagentHandback"


@dataclass
class MessagesApi:
    scripts: dict
    usage: dict = field(default_factory=dict)  # laid over USAGE in every reply
    headers: dict = field(default_factory=dict)
    requests: dict = field(default_factory=dict)  # by conversation

    def answer(self, request):
        if request.path.partition("?")[0] != "/v1/messages":
            return Response({}, 404)
        body = request.json
        # The client's own side requests, such as for a title, quote a prompt but have no tools.
        name, turn = _position(body["messages"]) if body.get("tools") else ("other", 0)
        self.requests.setdefault(name, []).append(body)
        if name == "other" and "<severity>" in json.dumps(body.get("system")):
            return _harmless(body)
        reply = [*self.scripts.get(name, ())[turn:], "done"][0]
        if callable(reply):
            reply = reply(body)
        if reply is None or isinstance(reply, Response):
            return reply
        if isinstance(reply, str) and _owes_a_handback(body):
            reply = {"type": "tool_use", "name": HANDBACK, "input": {"message": reply}}
        events = _events(body, reply if isinstance(reply, list) else [reply], self.usage)
        text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
        return Response(text.encode(), content_type="text/event-stream", headers=self.headers)

    def served(self, name):
        """The one (model family, effort) that all requests of a conversation asked for."""
        (served,) = set(map(model_and_effort, self.requests[name]))
        return served

    def told_model(self, name="main"):
        return json.dumps(self.requests[name][-1]["messages"], ensure_ascii=False)


def model_and_effort(request):
    return request["model"].removeprefix("claude-").split("-")[0], request.get("output_config", {}).get("effort")


def _owes_a_handback(request):
    """In auto mode a subagent's plain text is not delivered, so it reports through a tool."""
    return any(tool["name"] == HANDBACK for tool in request.get("tools", ()))


def _position(messages):
    """Which conversation this is, and how many replies it has had. A fork inherits markers, so the last one counts."""
    name, turn = "other", 0
    for message in messages:
        if message["role"] == "assistant":
            turn += 1
            continue
        content = message["content"]
        texts = [content] if isinstance(content, str) else [block.get("text", "") for block in content]
        prompts = " ".join(text for text in texts if "<task-notification>" not in text)
        markers = re.findall(r"\[\[([\w.-]+)\]\]", prompts)
        quotes_the_user = markers[-1:] == ["main"] and name not in ("other", "main")  # as a resumed agent's does
        if markers and not quotes_the_user:
            name, turn = markers[-1], 0
    return name, turn


def _events(request, blocks, extra_usage):
    # The real API starts at 1, but now and then the client saves a row before the final count, which makes tests flaky.
    usage = {**USAGE, "output_tokens": OUTPUT_TOKENS, **extra_usage}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "content": []}
    yield {"type": "message_start", "message": {**message, "model": request["model"], "usage": usage}}
    calls = []
    for index, block in enumerate(blocks):
        if isinstance(block, str):
            start, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": block}
        else:
            calls.append(f"toolu_{uuid.uuid4().hex}")
            start = {**block, "id": calls[-1], "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": "tool_use" if calls else "end_turn"}
    if "safeguards" in request:
        ending["safeguard_results"] = [_nothing_flagged(calls)]
    yield {"type": "message_delta", "delta": ending, "usage": {"output_tokens": OUTPUT_TOKENS, **extra_usage}}
    yield {"type": "message_stop"}


def _nothing_flagged(calls):
    """Auto mode's review of a reply's calls, as a gateway gives it."""
    verdicts = {call: {"type": "evaluated", "outcome": "not_flagged"} for call in calls}
    return {"type": "dangerous_tool_use", "status": {"type": "available", "tool_uses": verdicts}}


def _harmless(request):
    """The answer to auto mode's own classifier, which judges what a gateway cannot, such as a workflow."""
    content = [{"type": "text", "text": "<severity>0</severity>"}]
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": request["model"]}
    return Response({**message, "content": content, "stop_reason": "end_turn", "usage": REVIEW_USAGE})
