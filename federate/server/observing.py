"""Gives each request an id, a line in the log and a place in the metrics."""

import asyncio
import time
from http import HTTPMethod
from random import getrandbits

from fastapi import FastAPI
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from federate.server import meters
from federate.server.logs import log
from federate.server.problems import failure, problem, request_id
from federate.server.settings import Settings

UNMATCHED = "unmatched"
_STATIC = "/static/{file}"
_METHODS = frozenset(HTTPMethod.__members__)


class Templates:
    """Names a request's route even if it is refused before routing, and never by what the client wrote."""

    def __init__(self, app: FastAPI) -> None:
        routes = [route for route in app.routes if isinstance(route, Route)]
        self._fixed = {route.path for route in routes if not route.param_convertors}
        self._varying = {route.path: route.path_regex for route in routes if route.param_convertors}

    def of(self, route: str) -> str:
        if route in self._fixed:
            return route
        if route.startswith("/static/"):
            return _STATIC
        return next((path for path, regex in self._varying.items() if regex.match(route)), UNMATCHED)


class Observer:
    def __init__(self, app: ASGIApp, settings: Settings, apps: dict[str, FastAPI]) -> None:
        self._app, self._settings, self._names = app, settings, list(apps)
        self._templates = Templates(apps[self._names[0]])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        began, id, status, is_whole = time.perf_counter(), new_id(), 0, False
        request_id.set(id)

        async def noted(message: Message) -> None:
            nonlocal status, is_whole
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), (b"x-request-id", id.encode())]
            else:
                is_whole = not message.get("more_body")
            await send(message)

        federation, route = self._place_of(scope["path"])
        scope["federation"] = federation
        try:
            await self._app(scope, receive, noted)
        except asyncio.CancelledError:
            if not status:
                stopping = problem(503, "The server stopped before it could answer.", {"Retry-After": "5"})
                await stopping(scope, receive, noted)
        except Exception as error:
            log.failure(error, request_id=id)
            if not status:
                await failure()(scope, receive, noted)
        finally:
            role = getattr(scope.get("user"), "role", None)
            seconds = time.perf_counter() - began
            record(id, federation, scope["method"], route, status, seconds, role, is_whole)

    def _place_of(self, path: str) -> tuple[str, str]:
        if not self._names[1:]:
            return self._names[0], self._templates.of(path)
        if (name := path[1:].partition("/")[0]) in self._names:
            return name, self._templates.of(self._settings.route_of(path))
        return "", self._templates.of(path)


def new_id() -> str:
    return f"{getrandbits(64):016x}"


def record(
    id: str,
    federation: str,
    method: str,
    route: str,
    status: int,
    seconds: float,
    role: str | None = None,
    is_whole: bool = True,
) -> None:
    method = method if method in _METHODS else "other"
    meters.count_request(federation, method, route, status, seconds)
    if route == _STATIC and status < 400:  # one visit to the workbench would fill a terminal
        return
    log.event(
        "error" if status >= 500 else "info" if is_whole and status < 400 else "warning",
        "request",
        request_id=id,
        federation=federation or None,
        method=method,
        route=route,
        status=status,
        duration_ms=round(seconds * 1000, 2),
        role=role,
        **({} if is_whole else {"cut": True}),
    )
