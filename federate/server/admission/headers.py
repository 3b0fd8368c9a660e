"""The headers that tell a browser what a reply may be used for, and by whom."""

from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from federate.server.admission.access import unlisted_origin
from federate.server.problems import problem
from federate.server.settings import Settings, is_reconciliation

CONFINED = "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    f"font-src 'self'; {CONFINED}"
)
_DEFAULTS = [
    (b"content-security-policy", POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


class SafeHeaders:
    """Adds those that the route did not set."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def completed(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = list(message.get("headers", ()))
                names = {name.lower() for name, _ in own}
                message["headers"] = own + [header for header in _DEFAULTS if header[0] not in names]
            await send(message)

        await self._app(scope, receive, completed)


class CrossOrigin:
    """Reconciliation is open to the listed origins alone, and the rest to all if the server is public."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        def shared(origins: list[str]) -> ASGIApp:
            return CORSMiddleware(app, origins, ["GET", "POST"], allow_headers=["*"], expose_headers=["*"])

        self._settings = settings
        self._reconciliation, self._rest = shared(settings.origins), shared(["*"]) if settings.public else app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._rest
        if scope["type"] == "http" and is_reconciliation(self._settings.route_of(scope["path"])):
            app, headers = self._reconciliation, Headers(scope=scope)
            is_preflight = scope["method"] == "OPTIONS" and "access-control-request-method" in headers
            if is_preflight and headers.get("origin") not in self._settings.origins:
                app = problem(403, f"This origin is not listed. {unlisted_origin(headers)}")
        await app(scope, receive, send)
