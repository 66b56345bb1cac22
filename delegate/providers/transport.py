"""Calling a vendor's module so that nothing escapes: no exception, no key, and no wait past the deadline."""

import os
import re
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from importlib import import_module
from json import JSONDecodeError
from threading import Thread
from typing import Any, Protocol, TypeVar, cast

from delegate.keys import Keys
from delegate.providers.outcome import NOT_BILLED, Failure, Outcome, Request, not_the_api

T = TypeVar("T")

MODEL_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9._:/-]{0,99}")

_GRACE_SECONDS = 0.5  # for cancelling a background call
_MAX_DETAIL = 300


class Vendor(Protocol):
    def connect(self, request: Request) -> Any:
        """The SDK's client. Nothing leaves the machine yet."""

    def send(self, client: Any, request: Request) -> Outcome: ...


def load_vendor(name: str) -> Vendor:
    """The SDKs read endpoints, headers and Vertex switches from the environment, which could send a key elsewhere."""
    for variable in [key for key in os.environ if key.startswith(("OPENAI_", "GOOGLE_", "GEMINI_"))]:
        del os.environ[variable]
    return cast(Vendor, import_module(f"delegate.providers.{name}"))


def in_background(work: Callable[[], T]) -> Future[T]:
    """On a daemon thread, unlike an executor's, so that a server that never answers cannot keep us from exiting."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future


def exchange(vendor: Vendor, request: Request, keys: Keys) -> Outcome:
    """Everything that a vendor says passes here, and is redacted once."""
    try:
        client = vendor.connect(request)
    except Exception as error:
        return Outcome(NOT_BILLED, Failure.NO_CONNECTION, f"{type(error).__name__}; *_PROXY, SSL_CERT_FILE")
    try:
        # The SDKs' timeouts bound each wait on the network, not the whole call.
        outcome = in_background(lambda: vendor.send(client, request)).result(request.seconds_left + _GRACE_SECONDS)
    except Exception as error:
        outcome = _outcome_of(error)
    return replace(
        outcome,
        text=keys.redact(outcome.text).encode(errors="replace").decode(),
        detail=" ".join(keys.redact(outcome.detail).split())[:_MAX_DETAIL],
        model=outcome.model if MODEL_ID.fullmatch(keys.redact(outcome.model)) else "",
        service_tier=outcome.service_tier if re.fullmatch("[a-z]{1,12}", keys.redact(outcome.service_tier)) else "",
    )


def _outcome_of(error: BaseException) -> Outcome:
    """An exception's text can hold the key, so only its type is shown."""
    import httpx2

    if isinstance(error.__cause__, httpx2.HTTPError) and not isinstance(error, httpx2.HTTPError):
        error = error.__cause__  # OpenAI's SDK wraps what Google's lets through
    name = type(error).__name__
    if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
        return Outcome(NOT_BILLED, Failure.NO_CONNECTION, name)
    if isinstance(error, TimeoutError | httpx2.TimeoutException):
        return Outcome(None, Failure.TIMEOUT)
    if isinstance(error, httpx2.TransportError):  # dropped after the request had left
        return Outcome(None, Failure.NO_CONNECTION, name)
    return not_the_api(error.doc) if isinstance(error, JSONDecodeError) else Outcome(None, Failure.MALFORMED, name)
