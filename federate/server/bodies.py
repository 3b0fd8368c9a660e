"""The limit on a request's size."""

from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LARGEST_BODY = 32 << 20
# Anyone who may read can send one of these.
LARGEST_PROBE = 1 << 20
# It goes to disk as it arrives.
LARGEST_UPLOAD = 512 << 20
_BY_ROUTE = {
    "/api/session": LARGEST_PROBE,
    "/api/proposals": LARGEST_PROBE,
    "/api/match": LARGEST_PROBE,
    "/api/dedupe": LARGEST_UPLOAD,
}


class BodyLimit:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path, size = scope.get("path", ""), 0
        limit = next((most for route, most in _BY_ROUTE.items() if path.endswith(route)), LARGEST_BODY)

        async def counted() -> Message:
            nonlocal size
            message = await receive()
            if (size := size + len(message.get("body", b""))) > limit:
                raise too_large(limit)
            return message

        await self._app(scope, counted, send)


def too_large(limit: int) -> HTTPException:
    return HTTPException(413, f"The request is larger than the limit of {limit:,} bytes.")
