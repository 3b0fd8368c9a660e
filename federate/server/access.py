"""Who may read: one person on a laptop, the holder of the token, or anyone on a public server."""

import hmac
import os
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from federate.server.problems import problem
from federate.server.settings import TOKEN_VARIABLE, Settings, is_loopback

_FORWARDING = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip", "via")


class ReadAccess:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._settings = app, settings
        self._token = os.environ.get(TOKEN_VARIABLE, "").encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http" and scope["path"] != "/healthz" and not self._allows(Headers(scope=scope)):
            detail = f"Send {TOKEN_VARIABLE} as `Authorization: Bearer TOKEN`, or serve with --public."
            app = problem(401, detail, {"WWW-Authenticate": "Bearer"})
        await app(scope, receive, send)

    def _allows(self, headers: Headers) -> bool:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        has_token = (
            self._token
            and scheme.lower() == "bearer"
            and hmac.compare_digest(given.encode("latin-1"), self._token)
        )
        return bool(self._settings.public or has_token or self._is_local(headers))

    def _is_local(self, headers: Headers) -> bool:
        """Another site's page can reach loopback through a browser, but its Host or Origin gives it away."""
        host = headers.get("host", "")
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        is_direct = not any(header in headers for header in _FORWARDING)
        is_own_page = headers.get("origin", f"http://{host}") == f"http://{host}"
        return is_loopback(self._settings.host) and is_loopback(name) and is_direct and is_own_page
