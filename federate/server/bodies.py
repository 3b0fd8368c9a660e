"""The limit on a request's size."""

from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LARGEST_BODY = 32 << 20
# Anyone who may read can send one of these.
LARGEST_PROBE = 1 << 20


class BodyLimit:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        limit, size = LARGEST_PROBE if scope.get("path", "").endswith("/api/match") else LARGEST_BODY, 0

        async def counted() -> Message:
            nonlocal size
            message = await receive()
            if (size := size + len(message.get("body", b""))) > limit:
                raise HTTPException(413, f"The request is larger than the limit of {limit:,} bytes.")
            return message

        await self._app(scope, counted, send)
