"""A scripted HTTP server on loopback, for faults and for JSON APIs."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    path: str
    parameters: dict  # from the address and the form
    headers: dict  # by lower-case name


@dataclass
class Answer:
    body: object = b""  # bytes, or a value to send as JSON
    status: int = 200
    headers: dict = field(default_factory=dict)
    # Seconds before each byte, from the status line on.
    drip: float = 0

    def as_bytes(self):
        body = self.body if isinstance(self.body, bytes) else json.dumps(self.body).encode()
        headers = {"Content-Type": "application/json", "Content-Length": len(body), "Connection": "close"}
        lines = [f"{name}: {value}" for name, value in (headers | self.headers).items() if value is not None]
        return "\r\n".join([f"HTTP/1.1 {self.status} Mock", *lines, "", ""]).encode() + body


@contextmanager
def mock(respond):
    """`respond` gives a Request's Answer, or just its body. The server has `url` and `requests`."""
    closing = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            address = urlsplit(self.path)
            form = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            headers = {name.lower(): value for name, value in self.headers.items()}
            request = Request(address.path, dict(parse_qsl(address.query) + parse_qsl(form)), headers)
            server.requests.append(request)
            answer = respond(request)
            answer = answer if isinstance(answer, Answer) else Answer(answer)
            data = answer.as_bytes()
            with suppress(ConnectionError):
                for piece in [bytes([byte]) for byte in data] if answer.drip else [data]:
                    if not closing.wait(answer.drip):
                        self.wfile.write(piece)

        do_POST = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.requests = f"http://127.0.0.1:{server.server_port}", []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            closing.set()
            server.shutdown()


def in_turn(*answers):
    """Gives each answer once, and then the last for ever."""
    waiting = list(answers)
    return lambda _: waiting.pop(0) if waiting[1:] else waiting[0]
