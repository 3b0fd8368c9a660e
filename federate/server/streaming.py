"""Runs queries off the event loop, streams their answers, and stops them when no one is waiting."""

import asyncio
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from types import MappingProxyType
from typing import NamedTuple

from fastapi import Response
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from federate.base.deadline import Deadline
from federate.errors import FederateError
from federate.server.meters import queries_of
from federate.server.settings import Settings


class Answer(NamedTuple):
    media_type: str
    chunks: Iterator[bytes]
    headers: Mapping[str, str] = MappingProxyType({})


AtOnce = Callable[[], Answer | None]
# An answer up to this size is sent whole, so that any error in it gets its own status.
_BUFFERED = 1 << 20
# A proxy may hide a cut connection, so the text is also made one that no format's parser accepts.
_POISON = b'\n"\t<\0 INCOMPLETE ANSWER: '
_LAST_WORDS = 1  # seconds to send that in


class Answers:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._threads = ThreadPoolExecutor(settings.max_queries)
        self._running = 0

    def response(self, answer: Callable[[Deadline], Answer], at_once: AtOnce | None = None) -> Response:
        """`at_once` is asked first, on the event loop, and so must never wait or take long."""
        return _Deferred(partial(self._serve, answer, at_once))

    async def _serve(
        self,
        answer: Callable[[Deadline], Answer],
        at_once: AtOnce | None,
        scope: Scope,
        receive: Receive,
        send: Send,
    ) -> None:
        if self._running >= self._settings.max_queries:
            detail = (
                f"The limit of {self._settings.max_queries} concurrent queries (--max-queries) is reached."
            )
            raise HTTPException(503, detail, {"Retry-After": "1"})
        if at_once and (whole := at_once()):
            body = b"".join(whole.chunks)
            await send(_start(whole.media_type, whole.headers, len(body)))
            return await send({"type": "http.response.body", "body": body})
        deadline = Deadline(self._settings.timeout)
        reader = _Reader(answer, deadline)
        self._running += 1
        (in_progress := queries_of(scope["federation"])).inc()
        hang_up = asyncio.ensure_future(_cancel_on_hang_up(receive, deadline))
        try:
            await self._send(reader, deadline, send)
        finally:
            self._running -= 1
            in_progress.dec()
            hang_up.cancel()
            if not reader.is_done:
                deadline.cancel()
                self._threads.submit(reader.close)

    async def _send(self, reader: "_Reader", deadline: Deadline, send: Send) -> None:
        read = partial(asyncio.get_running_loop().run_in_executor, self._threads, reader.read)
        body = await read()
        await send(_start(reader.media_type, reader.headers, len(body) if reader.is_done else None))
        try:
            while not reader.is_done:
                following = read()
                try:
                    # A client that stops reading must not keep its query open.
                    async with asyncio.timeout(deadline.remaining):
                        await send({"type": "http.response.body", "body": body, "more_body": True})
                finally:
                    body = await following
        except Exception as failure:
            error = (deadline.error or failure) if isinstance(failure, TimeoutError) else failure
            reason = str(error) if isinstance(error, FederateError) else "The server failed."
            with suppress(TimeoutError):
                async with asyncio.timeout(_LAST_WORDS):
                    await send(
                        {"type": "http.response.body", "body": _POISON + reason.encode(), "more_body": True}
                    )
            if not isinstance(error, FederateError | TimeoutError):
                raise
            return  # without the last chunk, so that the server cuts the connection
        await send({"type": "http.response.body", "body": body})


def _start(media_type: str, own: Mapping[str, str], length: int | None) -> Message:
    headers = {
        "content-type": media_type + "; charset=utf-8" * media_type.startswith("text/"),
        "vary": "Accept",
        **own,
        **({} if length is None else {"content-length": str(length)}),
    }
    encoded = [(name.encode(), value.encode()) for name, value in headers.items()]
    return {"type": "http.response.start", "status": 200, "headers": encoded}


class _Reader:
    def __init__(self, answer: Callable[[Deadline], Answer], deadline: Deadline) -> None:
        self._chunks: Iterator[bytes] | None = self._start(answer, deadline)
        self.media_type, self.is_done = "", False
        self.headers: Mapping[str, str] = {}

    def read(self) -> bytes:
        chunks, size = [], 0
        for chunk in self._chunks or ():
            chunks.append(chunk)
            if (size := size + len(chunk)) >= _BUFFERED:
                break
        else:
            self.is_done = True
        return b"".join(chunks)

    def close(self) -> None:
        """Dropping the generators ends the query that they hold."""
        self._chunks = None

    def _start(self, answer: Callable[[Deadline], Answer], deadline: Deadline) -> Iterator[bytes]:
        self.media_type, chunks, self.headers = answer(deadline)
        yield from chunks


class _Deferred(Response):
    """A response whose status is not known until its query has begun to answer."""

    def __init__(self, serve: ASGIApp) -> None:
        super().__init__()
        self._serve = serve

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._serve(scope, receive, send)


async def _cancel_on_hang_up(receive: Receive, deadline: Deadline) -> None:
    with suppress(HTTPException):  # a body that no one asked for has passed a limit
        while (await receive())["type"] != "http.disconnect":
            pass
    deadline.cancel()
