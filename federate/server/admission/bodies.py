"""The limits on a request's body: its size, its pace and how deeply its JSON nests."""

import asyncio
import time

import numpy as np
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from federate.query.limits import MAX_QUERY_BYTES
from federate.server.problems import problem
from federate.server.settings import Settings

LARGEST_BODY = 32 << 20
# Anyone who may read can send one of these.
LARGEST_PROBE = 1 << 20
# It goes to disk as it arrives.
LARGEST_UPLOAD = 512 << 20
_BY_ROUTE = {
    "/api/session": LARGEST_PROBE,
    "/api/proposals": LARGEST_PROBE,
    "/api/match": LARGEST_PROBE,
    "/reconcile": LARGEST_PROBE,
    "/sparql": 3 * MAX_QUERY_BYTES + 65_536,  # a form spells each byte with up to three
    "/api/dedupe": LARGEST_UPLOAD,
}
LONGEST_PAUSE = 30  # seconds
SLOWEST = 4096  # bytes a second, on average, once that pause is used up
DEEPEST = 64
_NOT_JSON = ("/api/dedupe", "/api/decisions/import")
_PLAIN = bytes(set(range(256)) - set(b'"[]{}'))
_STEPS = np.array([(byte in b"[{") - (byte in b"]}") for byte in range(256)], np.int8)


class BodyLimit:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._settings = app, settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http":
            headers, route = Headers(scope=scope), self._settings.route_of(scope["path"])
            declared, limit = int(headers.get("content-length", 0)), _BY_ROUTE.get(route, LARGEST_BODY)
            if declared > limit:
                app = problem(413, _too_large(limit))
            elif declared or "transfer-encoding" in headers:
                is_json = route.startswith("/api/") and route not in _NOT_JSON
                receive = _Body(receive, limit, Nesting() if is_json else None).receive
        await app(scope, receive, send)


class Nesting:
    """Follows the depth of JSON that arrives in pieces, before any parser recurses into it."""

    def __init__(self) -> None:
        self._depth, self._quotes, self._escape = 0, 0, b""

    def check(self, piece: bytes) -> None:
        text = (self._escape + piece).replace(b"\\\\", b"").replace(b'\\"', b"")
        self._escape = b"\\" * text.endswith(b"\\")
        if not len(marks := np.frombuffer(text.translate(None, _PLAIN), np.uint8)):
            return
        quotes = self._quotes + np.cumsum(marks == ord('"'))
        depths = self._depth + np.cumsum(_STEPS[marks] * (quotes % 2 == 0))
        self._depth, self._quotes = int(depths[-1]), int(quotes[-1])
        if depths.max() > DEEPEST:
            raise HTTPException(413, f"The JSON is nested deeper than the limit of {DEEPEST} levels.")


class _Body:
    def __init__(self, receive: Receive, limit: int, nesting: Nesting | None) -> None:
        self._receive, self._limit, self._nesting = receive, limit, nesting
        self._size, self._waited, self._is_whole = 0, 0.0, False

    async def receive(self) -> Message:
        if self._is_whole:
            return await self._receive()
        message = await self._in_time()
        piece, self._is_whole = message.get("body", b""), not message.get("more_body")
        self._size += len(piece)
        if self._size > self._limit:
            raise HTTPException(413, _too_large(self._limit))
        if self._nesting:
            self._nesting.check(piece)
        return message

    async def _in_time(self) -> Message:
        """Only time spent waiting for the client counts against it."""
        began = time.monotonic()
        try:
            async with asyncio.timeout(LONGEST_PAUSE + min(0, self._size / SLOWEST - self._waited)):
                return await self._receive()
        except TimeoutError:
            limits = f"a pause of {LONGEST_PAUSE} s, and {SLOWEST:,} bytes a second"
            detail = f"The body came too slowly. The limits are {limits}."
            raise HTTPException(408, detail, {"Connection": "close"}) from None
        finally:
            self._waited += time.monotonic() - began


def _too_large(limit: int) -> str:
    return f"The request is larger than the limit of {limit:,} bytes."
