"""Writes may wait a minute for the ledger, so each brings a thread of its own, and reads keep theirs."""

from anyio.to_thread import current_default_thread_limiter
from starlette.types import ASGIApp, Receive, Scope, Send

from federate.ledger.tokens import ROLES
from federate.server.admission.access import need_of
from federate.server.settings import Settings

MOST_ADDED = 200


class WriterThreads:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._settings, self._added = app, settings, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not self._is_write(scope) or self._added == MOST_ADDED:
            await self._app(scope, receive, send)
            return
        self._add(1)
        try:
            await self._app(scope, receive, send)
        finally:
            self._add(-1)

    def _is_write(self, scope: Scope) -> bool:
        method = scope.get("method", "GET")
        return method != "GET" and need_of(method, self._settings.route_of(scope["path"])) in ROLES

    def _add(self, threads: int) -> None:
        self._added += threads
        current_default_thread_limiter().total_tokens += threads
