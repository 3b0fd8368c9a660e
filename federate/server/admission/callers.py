"""Who is asking: the holder of a token, of a session's cookie, or of neither."""

import asyncio
import hmac
import os
import time
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated

from fastapi import Depends, Request
from starlette.datastructures import Headers
from starlette.requests import cookie_parser
from starlette.types import Scope

from federate.federation import Federation
from federate.ledger.tokens import ADMINISTRATOR, ROLES, Role, Token, digest_of
from federate.server.admission.origins import is_direct, is_from_another_site, may_use_cookie
from federate.server.admission.rates import Throttle
from federate.server.admission.sessions import Session, Sessions
from federate.server.settings import PREVIEW, TOKEN_VARIABLE, Settings, is_reconciliation

# Two commits within one tick of the file system's clock leave one time of change.
_TICK = 50_000_000  # nanoseconds


@dataclass(frozen=True)
class Caller:
    name: str | None = None
    role: Role | None = None
    may_read: bool = False
    is_named: bool = False  # by its token, and so cannot sign as another
    has_wrong_token: bool = False

    def has(self, role: Role) -> bool:
        return self.role is not None and ROLES.index(self.role) >= ROLES.index(role)

    def author(self, claimed: str | None = None) -> str:
        return (None if self.is_named else claimed) or self.name or ADMINISTRATOR


async def _caller(request: Request) -> Caller:
    caller: Caller = request.user
    return caller


Asking = Annotated[Caller, Depends(_caller)]


class Door:
    """Recognises the callers of one federation."""

    def __init__(self, federation: Federation, settings: Settings, sessions: Sessions) -> None:
        self.name, self.settings, self.sessions = federation.folder.name, settings, sessions
        self._folder, self._tokens = str(federation.folder), federation.tokens
        secret = os.fsencode(os.environ.get(TOKEN_VARIABLE, ""))
        self._administrator = digest_of(secret) if secret else ""
        self.throttle = Throttle(settings)
        self._known: tuple[object, dict[str, Token]] = None, {}

    async def caller(self, scope: Scope, headers: Headers, route: str) -> Caller:
        scheme, _, secret = headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            session = await self.session_for(scope, secret.encode("latin-1"))
            return (session and await self.holder(session)) or Caller(has_wrong_token=True)
        cookie = self.cookie(scope, headers)
        session = self.sessions.find(cookie) if cookie and may_use_cookie(self.settings, headers) else None
        return (session and await self.holder(session)) or await self.stranger(headers, route)

    async def session_for(self, scope: Scope, secret: bytes, name: str | None = None) -> Session | None:
        """What a token's secret stands for, if anything."""
        session: Session | None = Session(self.name, None, name)
        if not hmac.compare_digest(digest := digest_of(secret.strip()), self._administrator):
            session = Session(self.name, digest, None) if digest in await self._named() else None
        self.throttle.count_token(scope, digest, is_right=session is not None)
        return session

    async def holder(self, session: Session) -> Caller | None:
        if session.federation != self.name:
            return None
        if session.token is None:
            return Caller(session.name or ADMINISTRATOR, ADMINISTRATOR, may_read=True)
        token = (await self._named()).get(session.token)
        return Caller(token.name, token.role, may_read=True, is_named=True) if token else None

    async def stranger(self, headers: Headers, route: str) -> Caller:
        is_at_home = is_direct(self.settings, headers) and not self.is_foreign(headers, route)
        return Caller(may_read=self.settings.public or (is_at_home and not await self._named()))

    def is_foreign(self, headers: Headers, route: str) -> bool:
        if is_reconciliation(route) and headers.get("origin") in self.settings.origins:
            return False
        # The preview's own policy tells the browser who may frame it.
        if route == PREVIEW and headers.get("sec-fetch-dest") == "iframe" and "origin" not in headers:
            return False
        return is_from_another_site(self.settings, headers)

    def cookie(self, scope: Scope, headers: Headers) -> str | None:
        text = headers.get("cookie")
        return cookie_parser(text).get(self.cookie_name(scope, headers)) if text else None

    def cookie_name(self, scope: Scope, headers: Headers) -> str:
        """A browser keeps one set of cookies for all the ports and paths of a host."""
        port = (scope.get("server") or ("", 0))[1]
        return _cookie_name(self.settings.public_url or headers.get("host"), port, self._folder)

    async def _named(self) -> dict[str, Token]:
        """Read again only when the ledger's file has changed, and then off the event loop."""
        state = self._tokens.ledger.file_state()
        if state and state == self._known[0]:
            return self._known[1]
        is_settled = state and abs(time.time_ns() - state.changed) > _TICK
        tokens = await asyncio.to_thread(self._tokens.by_digest)
        self._known = state if is_settled else None, tokens
        return tokens


@lru_cache(256)
def _cookie_name(*place: object) -> str:
    return f"federate-{digest_of(ascii(place).encode())[:12]}"
