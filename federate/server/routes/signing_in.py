"""The routes that begin, describe and end a browser's session."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from federate.api.arguments import login_name
from federate.errors import ConfigError
from federate.ledger.tokens import Role, checked_name
from federate.server.admission.access import CHALLENGE, WRONG_TOKEN
from federate.server.admission.callers import Caller, Door
from federate.server.admission.origins import is_direct
from federate.server.admission.sessions import LIFETIME, Session

ROUTE = "/api/session"


@dataclass(frozen=True)
class Standing:
    name: str | None
    role: Role | None
    may_read: bool
    signed_in: bool
    federation: str


class Credentials(BaseModel):
    """Either a `token`, or the `code` of the link that `serve` printed."""

    model_config = ConfigDict(extra="forbid")
    token: str | None = None
    name: str | None = Field(default=None, description="Signs the writes, unless the token has a name.")
    code: str | None = None


def add_signing_in(app: FastAPI, door: Door, doors: Iterable[Door]) -> None:
    def standing(caller: Caller) -> Standing:
        return Standing(caller.name, caller.role, caller.may_read, caller.role is not None, door.name)

    @app.get(ROUTE)
    async def session(request: Request) -> Standing:
        """Who the server takes you for."""
        return standing(await door.caller(request.scope, request.headers, ROUTE))

    @app.post(ROUTE)
    async def sign_in(given: Credentials, request: Request, response: Response) -> Standing:
        """Sets a cookie that stands for the token for 12 hours."""
        if given.code is not None and given.token is None:
            _spend(door, request, given.code)
            begun = {one: Session(one.name, None, login_name()) for one in doors}
        elif given.token is not None and given.code is None:
            name = checked_name(given.name) if given.name and given.name.strip() else None
            token = given.token.encode(errors="surrogatepass")
            if not (found := await door.session_for(request.scope, token, name)):
                raise HTTPException(401, WRONG_TOKEN, CHALLENGE)
            begun = {door: found}
        else:
            raise ConfigError("Send either `token` or `code`.")
        for one, its in begun.items():
            secret = await asyncio.to_thread(one.sessions.begin, its)
            _end(one, request)
            response.set_cookie(value=secret, max_age=LIFETIME, **_cookie(one, request))
        return standing(await door.holder(begun[door]) or Caller())

    @app.delete(ROUTE)
    async def sign_out(request: Request, response: Response) -> Standing:
        """Ends the session, on the server too."""
        _end(door, request)
        response.delete_cookie(**_cookie(door, request))
        return standing(await door.stranger(request.headers, ROUTE))


def _spend(door: Door, request: Request, code: str) -> None:
    if not is_direct(door.settings, request.headers):
        raise HTTPException(403, "The link works only on the server's own machine. Sign in with a token.")
    if not door.sessions.spend(code):
        raise HTTPException(
            401, "The link was used already, or is too old. `federate serve` prints a new one.", CHALLENGE
        )


def _end(door: Door, request: Request) -> None:
    if secret := door.cookie(request.scope, request.headers):
        door.sessions.end(secret)


def _cookie(door: Door, request: Request) -> dict[str, Any]:
    headers = request.headers
    schemes = (door.settings.public_url, request.scope["scheme"], headers.get("origin"))
    is_secure = any((one or "").startswith("https") for one in (*schemes, headers.get("x-forwarded-proto")))
    name = door.cookie_name(request.scope, headers)
    return {"key": name, "httponly": True, "samesite": "strict", "secure": is_secure}
