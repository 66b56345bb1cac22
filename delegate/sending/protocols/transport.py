"""Call a protocol module without leaking an exception or a key, or waiting past the deadline."""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from json import JSONDecodeError
from typing import Any, Protocol, cast

from delegate.background import in_background
from delegate.money.tokens import NOT_BILLED
from delegate.providers import MODEL_ID, ProtocolName
from delegate.sending.protocols.outcome import Outcome, not_the_api
from delegate.sending.protocols.request import VendorRequest

_CANCELLING_SECONDS = 5
_MAX_DETAIL = 300


class ProtocolModule(Protocol):
    def connect(self, request: VendorRequest) -> Any:
        """Create the SDK's client, without sending anything."""

    def send(self, client: Any, request: VendorRequest) -> Outcome: ...


def load_protocol(name: ProtocolName) -> ProtocolModule:
    """Import a protocol module. The SDKs' variables are removed first, since they could send a key elsewhere."""
    for variable in [key for key in os.environ if key.startswith(("OPENAI_", "GOOGLE_", "GEMINI_"))]:
        del os.environ[variable]
    return cast(ProtocolModule, import_module(f"delegate.sending.protocols.{name}"))


def exchange(protocol: ProtocolModule, request: VendorRequest, redact: Callable[[str], str]) -> Outcome:
    """Send a request and return its outcome. Everything from a vendor passes through here, and is redacted once."""
    outcome = _send(protocol, request)
    was_cut_off = outcome.failure == "timeout" and request.interrupt.is_set()
    return replace(
        outcome,
        failure="interrupted" if was_cut_off else outcome.failure,
        text=redact(outcome.text).encode(errors="replace").decode(),
        detail=" ".join(redact(str(outcome.detail)).split())[:_MAX_DETAIL],
        model=outcome.model if MODEL_ID.fullmatch(redact(outcome.model)) else "",
        service_tier=outcome.service_tier if re.fullmatch("[a-z]{1,12}", redact(outcome.service_tier)) else "",
    )


def _send(protocol: ProtocolModule, request: VendorRequest) -> Outcome:
    try:
        client = protocol.connect(request)
    except Exception as error:
        return Outcome(NOT_BILLED, "no_connection", f"{type(error).__name__}; *_PROXY, SSL_CERT_FILE")
    if request.interrupt.is_set():
        return Outcome(NOT_BILLED, "interrupted")
    sending = in_background(lambda: protocol.send(client, request))
    request.wait_for(sending)  # the SDKs' timeouts bound each wait on the network, not the whole call
    try:
        return sending.result(_CANCELLING_SECONDS if request.runs_in_background else 0)
    except Exception as error:
        return _outcome_of(error)


def _outcome_of(error: BaseException) -> Outcome:
    """Return the outcome for an exception. Its text can contain the key, so only its type is shown."""
    import httpx2

    if isinstance(error.__cause__, httpx2.HTTPError) and not isinstance(error, httpx2.HTTPError):
        error = error.__cause__  # OpenAI's SDK wraps what Google's lets through
    name = type(error).__name__
    if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
        return Outcome(NOT_BILLED, "no_connection", name)
    if isinstance(error, TimeoutError | httpx2.TimeoutException):
        return Outcome(None, "timeout")
    if isinstance(error, httpx2.TransportError):  # dropped after the request had left
        return Outcome(None, "no_connection", name)
    return not_the_api(error.doc) if isinstance(error, JSONDecodeError) else Outcome(None, "malformed", name)
