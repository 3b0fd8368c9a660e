"""The limits on a request's address and headers. uvicorn would hold any amount of them, for any time."""

import asyncio
from http import HTTPStatus
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from federate.server.observing import UNMATCHED, new_id, record
from federate.server.problems import problem

LONGEST_ADDRESS = 65_535  # the most that httptools can parse
LARGEST_HEADERS = 65_536
LONGEST_WAIT = 30  # seconds
_LINGER = 2  # seconds: closing on unread bytes resets the connection, and may destroy the reply
_LONG_ADDRESS = (
    414,
    f"The address is longer than the limit of {LONGEST_ADDRESS:,} bytes. Send a long query by POST.",
)
_LARGE_HEADERS = 431, f"The headers are larger than the limit of {LARGEST_HEADERS:,} bytes."


class Connection(HttpToolsProtocol):
    federation = ""  # whose metrics count its refusals, if the server has only one

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._timer: asyncio.TimerHandle | None = None
        self._refusal: tuple[int, str] | None = None
        self._is_in_head = self._is_refused = False
        self._head_size = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._timer = self.loop.call_later(LONGEST_WAIT, self._give_up)

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_timer()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        if self._is_refused:
            return
        # The parser keeps an unfinished header to itself, so this is the only way to see it grow.
        self._head_size += len(data) * self._is_in_head
        super().data_received(data)
        if self._is_refused:
            return
        if self._is_in_head and self._head_size > LONGEST_ADDRESS + 2 * LARGEST_HEADERS:
            self._refuse(*_LARGE_HEADERS)
        elif not self._timer and self._is_idle():
            # It awaits more headers, or discards the body of a request that it has answered.
            self._timer = self.loop.call_later(LONGEST_WAIT, self._give_up)

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._is_in_head, self._head_size = True, 0

    def on_url(self, url: bytes) -> None:
        super().on_url(url)
        if len(self.url) > LONGEST_ADDRESS:
            self._stop_parsing(_LONG_ADDRESS)

    def on_headers_complete(self) -> None:
        if sum([len(name) + len(value) + 4 for name, value in self.headers]) > LARGEST_HEADERS:
            self._stop_parsing(_LARGE_HEADERS)
        self._is_in_head = False
        self._stop_timer()
        super().on_headers_complete()

    def send_400_response(self, msg: str) -> None:
        self._refuse(*self._refusal or (400, "The request is not valid HTTP."))

    def _stop_parsing(self, refusal: tuple[int, str]) -> None:
        """uvicorn answers any error in parsing through `send_400_response`."""
        self._refusal = refusal
        raise ValueError(refusal)

    def _is_idle(self) -> bool:
        return self.cycle is None or self.cycle.response_complete

    def _give_up(self) -> None:
        if self._is_in_head:
            self._refuse(408, f"The headers took longer than the limit of {LONGEST_WAIT} s.")
        else:
            self.transport.close()

    def _refuse(self, status: int, detail: str) -> None:
        self._is_refused = True
        self._stop_timer()
        reply = problem(status, detail, {"Connection": "close", "X-Request-Id": (id := new_id())})
        record(id, self.federation, "", UNMATCHED, status, 0)
        if self.transport.is_closing():
            return
        if self._is_idle() or not self.cycle.response_started:
            head = [f"HTTP/1.1 {status} {HTTPStatus(status).phrase}".encode()]
            head += map(b": ".join, reply.raw_headers)
            self.transport.write(b"\r\n".join([*head, b"", reply.body]))
        if self._is_idle():
            self.transport.write_eof()
            self._timer = self.loop.call_later(_LINGER, self.transport.close)
        else:
            self.cycle.disconnected = True
            self.transport.close()

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
