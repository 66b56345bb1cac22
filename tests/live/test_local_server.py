"""`delegate` against a real model on a real server. `make test-live` runs this, and CI does not."""

import os
import socket
import subprocess
import time
from pathlib import Path

import httpx2
import pytest

from tests.support.loopback import Response, serve
from tests.support.sandbox import pick
from tests.support.vendors import Vendors

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PATIENCE_SECONDS = 600  # the first run downloads the model
COUNTS = {"chat": ("prompt_tokens", "completion_tokens"), "responses": ("input_tokens", "output_tokens")}


@pytest.fixture(scope="module")
def server():
    """An HTTP client for a `transformers serve` of our own."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [Path(os.environ["LIVE_SERVER"]).absolute(), "serve", "--host", "127.0.0.1", "--port", str(port)]
    client = httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=PATIENCE_SECONDS, trust_env=False)
    with subprocess.Popen(command, env={"OMP_NUM_THREADS": "1", **os.environ}) as process, client:
        try:
            deadline = time.monotonic() + PATIENCE_SECONDS
            while not is_up(client):
                assert process.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.5)
            greeting = {"model": MODEL, "messages": [{"role": "user", "content": "Hi"}], "max_tokens": 1}
            client.post("/v1/chat/completions", json=greeting).raise_for_status()  # loads the model
            yield client
        finally:
            process.terminate()  # which lets it end its workers


def is_up(client):
    try:
        return client.get("/health").is_success
    except httpx2.TransportError:
        return False


@pytest.mark.parametrize("protocol", COUNTS)
def test_a_mission_and_its_follow_up_are_logged_with_the_servers_own_counts(box, server, protocol):
    vendors, counts = Vendors(box), []

    def relay(request):
        """Passes the bytes on as they are, and notes what the server counted."""
        reply = server.post(request.path, content=request.body, headers={"content-type": "application/json"})
        if reply.is_success:
            counts.append(pick(reply.json()["usage"], *COUNTS[protocol]))
        return Response(reply.content, reply.status_code)

    with serve(relay) as vendors.url:
        vendors.providers["local"] = {"protocol": protocol, "url": f"{vendors.url}/v1", "default": MODEL, "free": True}
        vendors.configure(keep_missions=True, max_output_tokens=24)
        first = box.run("delegate", "--vendor", "local", "--mission", "What is the capital of France?", "--json")
        second = box.run("delegate", "--continue", "--mission", "And of Italy?", "--json")

    answers = [done.json["results"][0]["text"] for done in (first, second)]
    print(answers, counts)
    assert all(map(str.strip, answers))
    assert [pick(attempt, "input_tokens", "output_tokens") for attempt in vendors.attempts()] == counts
    assert counts[1][0] > sum(counts[0])  # the follow-up carried the thread
    assert all(written <= 24 for _, written in counts)
    assert pick(vendors.usage(), "calls", "spent_krw", "unsettled") == (2, 0, [])
