"""Answer each line from the mod with a line of JSON. The process exits when its input ends with the session."""

import sys

import msgspec

from hooks.exporting.sender import start_catching_up
from hooks.fail_open import describe_exception, log_error
from hooks.server.messages import Batch, Replies
from hooks.server.server import Server


def serve() -> None:
    server = Server()
    for number, line in enumerate(sys.stdin.buffer):
        sys.stdout.buffer.write(answer_line(server, line) + b"\n")
        sys.stdout.buffer.flush()
        if number == 0:
            _sender = start_catching_up()  # the sender runs for as long as this reference exists


def answer_line(server: Server, line: bytes) -> bytes:
    """Return the reply to a batch, or `null` if it cannot be answered, which the mod takes for an outage."""
    replies: Replies | None = None
    try:
        replies = server.answer(msgspec.json.decode(line, type=Batch))
    except Exception as error:
        log_error(None, "Batch", *describe_exception(error))
    return msgspec.json.encode(replies)
