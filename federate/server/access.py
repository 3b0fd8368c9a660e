"""Who may do what. Writing takes the token. So does reading, except on a laptop or a public server."""

import hmac
import os
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from federate.server.problems import problem
from federate.server.settings import TOKEN_VARIABLE, Settings, is_loopback

_FORWARDING = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip", "via")
_READ_BY_POST = ("/sparql", "/api/match")
_CHALLENGE = {"WWW-Authenticate": "Bearer"}


class Access:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._settings = app, settings
        self._token = os.environ.get(TOKEN_VARIABLE, "").encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> Response | None:
        headers, route = Headers(scope=scope), self._settings.route_of(scope["path"])
        if "/healthz" in (route, scope["path"]):
            return None
        # An uploaded file is no part of the federation, so reading its results is guarded like a write.
        is_dedupe = route.startswith("/api/dedupe")
        if not is_dedupe and (scope["method"] in ("GET", "HEAD", "OPTIONS") or route in _READ_BY_POST):
            if self._settings.public or self._has_token(headers) or self._is_local(headers):
                return None
            return problem(
                401,
                f"Send {TOKEN_VARIABLE} as `Authorization: Bearer TOKEN`, or serve with --public.",
                _CHALLENGE,
            )
        if not self._has_token(headers):
            remedy = (
                "Send" if self._token else f"Start the server with {TOKEN_VARIABLE} set to a secret, and send"
            )
            action = "Dedupe" if is_dedupe else "Writing"
            return problem(
                401, f"{action} needs the token. {remedy} it as `Authorization: Bearer TOKEN`.", _CHALLENGE
            )
        return problem(403, "Another site's page cannot write.") if _is_from_another_site(headers) else None

    def _has_token(self, headers: Headers) -> bool:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        return (
            bool(self._token)
            and scheme.lower() == "bearer"
            and hmac.compare_digest(given.encode("latin-1"), self._token)
        )

    def _is_local(self, headers: Headers) -> bool:
        """Another site's page can reach loopback through a browser, but its Host or Origin gives it away."""
        try:
            name = urlsplit(f"//{headers.get('host', '')}").hostname or ""
        except ValueError:
            return False
        is_direct = not any(header in headers for header in _FORWARDING)
        return (
            is_loopback(self._settings.host)
            and is_loopback(name)
            and is_direct
            and not _is_from_another_site(headers)
        )


def _is_from_another_site(headers: Headers) -> bool:
    """A page's scripts and images send no Origin. A link that a person follows to here is harmless."""
    if "origin" in headers:
        return headers["origin"].partition("://")[2] not in (
            headers.get("host"),
            headers.get("x-forwarded-host"),
        )
    return (
        headers.get("sec-fetch-site") in ("cross-site", "same-site")
        and headers.get("sec-fetch-dest") != "document"
    )
