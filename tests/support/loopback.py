"""An HTTP server on loopback whose answers come from a function."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    method: str
    path: str
    headers: Message
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Response:
    body: object = b""
    status: int = 200
    content_type: str = "application/json"
    headers: dict = field(default_factory=dict)


class Server(ThreadingHTTPServer):
    request_queue_size = 64


@contextmanager
def serve(answer):
    """Yield the server's URL. Where `answer` returns None, the connection is dropped."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            response = answer(Request(self.command, self.path, self.headers, body))
            if response is not None:
                with suppress(ConnectionError):
                    self.send(response)

        do_GET = do_POST

        def send(self, response):
            body = response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
            self.send_response(response.status)
            headers = {"content-type": response.content_type, "content-length": len(body), **response.headers}
            for name, value in headers.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
