"""Who may do what: the role that each route takes, and the check of every request."""

import re
from collections.abc import Mapping
from typing import Literal

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from federate.errors import FederateError
from federate.ledger.tokens import ADMINISTRATOR, Role
from federate.server.admission.callers import Caller, Door
from federate.server.admission.origins import is_from_another_site
from federate.server.problems import problem
from federate.server.settings import TOKEN_VARIABLE, Settings, is_reconciliation

# `reading` takes a reader's token only where the server is neither public nor one person's own.
Need = Literal["nothing", "own page", "reading"] | Role
CHALLENGE = {"WWW-Authenticate": "Bearer"}
WRONG_TOKEN = f"The token is wrong or revoked. It is neither {TOKEN_VARIABLE} nor one of the named tokens."

# The first that matches "METHOD route" holds. Whatever is not here takes an administrator.
_RULES: list[tuple[str, Need]] = [
    (r"(GET|HEAD) /(|healthz|docs|static/.*|api/session)", "nothing"),
    (r"(POST|DELETE) /api/session", "own page"),
    # An uploaded file is no part of the federation, so reading its results is guarded like a write.
    (r"\S+ /api/dedupe.*", "steward"),
    (r"(GET|HEAD|OPTIONS) .*", "reading"),
    (r"POST /(sparql|api/match|reconcile|reconcile/.*)", "reading"),
    (r"POST /api/proposals", "reader"),
    (r"POST /api/proposals/[^/]+/(accept|reject)", "steward"),
    (r"POST /api/decisions(|/detach|/pin|/import)", "steward"),
    (r"DELETE /api/decisions/[^/]+", "steward"),
]
_PATTERNS = [(re.compile(pattern, re.DOTALL), need) for pattern, need in _RULES]
_HOW = "Sign in, or send it as `Authorization: Bearer TOKEN`."
_WHENCE = f"A token is the server's {TOKEN_VARIABLE}, or comes from `federate token add`."


def need_of(method: str, route: str) -> Need:
    asked = f"{method} {route}"
    return next((need for pattern, need in _PATTERNS if pattern.fullmatch(asked)), ADMINISTRATOR)


def unlisted_origin(headers: Headers) -> str:
    return f"To let that page reconcile, serve with --allow-origin {headers.get('origin', 'ORIGIN')}"


class Access:
    """Refuses a request, or passes it on with its `Caller` as the scope's user."""

    def __init__(self, app: ASGIApp, settings: Settings, doors: Mapping[str, Door]) -> None:
        self._app, self._settings, self._doors = app, settings, doors

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            refusal = await self._refusal(scope) if scope["type"] == "http" else None
        except FederateError as error:
            refusal = problem(error.http_status, str(error))
        except HTTPException as error:
            refusal = problem(error.status_code, error.detail, error.headers)
        await (refusal or self._app)(scope, receive, send)

    async def _refusal(self, scope: Scope) -> Response | None:
        path, headers = scope["path"], Headers(scope=scope)
        route = self._settings.route_of(path)
        if not (door := self._door_of(path)):
            is_served = path in ("/", "/healthz") or path.startswith("/static/")
            return None if is_served else problem(404, "No federation is served under that name.")
        if (need := need_of(scope["method"], route)) == "nothing":
            return None
        if need == "own page":
            door.throttle.count_request(scope, None)
        else:
            caller = scope["user"] = await door.caller(scope, headers, route)
            door.throttle.count_request(scope, caller.name if caller.is_named else caller.role)
            if caller.has_wrong_token:
                return problem(401, WRONG_TOKEN, CHALLENGE)
            if need == "reading":
                return None if caller.may_read else _no_reading(door, headers, route)
            if not caller.has(need):
                return _too_low(caller, need)
            if self._settings.is_replica:
                return problem(
                    403, "This server is a read replica. Send this to the one that takes the writes."
                )
        if is_from_another_site(self._settings, headers):
            return problem(403, "Another site's page cannot write. Behind a proxy, serve with --public-url.")
        return None

    def _door_of(self, path: str) -> Door | None:
        if len(self._doors) == 1:
            return next(iter(self._doors.values()))
        return self._doors.get(path[1:].partition("/")[0])


def _no_reading(door: Door, headers: Headers, route: str) -> Response:
    if is_reconciliation(route) and door.is_foreign(headers, route):
        return problem(401, f"Another site's page needs a token. {unlisted_origin(headers)}", CHALLENGE)
    return problem(401, f"Reading needs a token, unless the server has --public. {_HOW} {_WHENCE}", CHALLENGE)


def _too_low(caller: Caller, need: Role) -> Response:
    if caller.role:
        return problem(403, f"This takes the role {need}, and {caller.name} has the role {caller.role}.")
    return problem(401, f"This needs the token of someone with the role {need}. {_HOW} {_WHENCE}", CHALLENGE)
