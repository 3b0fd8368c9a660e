"""The routes."""

from importlib.metadata import version
from typing import Annotated

from fastapi import FastAPI, Query
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import RedirectResponse

from federate.federation import Federation
from federate.query.entities import Entity
from federate.query.limits import default_memory
from federate.query.search import Page
from federate.server.access import ReadAccess
from federate.server.problems import translate_errors
from federate.server.settings import Settings
from federate.server.sparql import add_sparql

Offset = Annotated[int, Query(ge=0, le=10**9)]


def create_app(settings: Settings) -> FastAPI:
    federation = Federation(settings.folder, memory=(settings.memory or default_memory()) // settings.workers)
    federation.snapshot()
    app = FastAPI(title="federate", version=version("federate"), redoc_url=None)
    translate_errors(app)
    app.add_middleware(ReadAccess, settings)
    if settings.public:
        app.add_middleware(
            CORSMiddleware, allow_origins=["*"], allow_methods=["GET", "POST"], allow_headers=["*"]
        )
    add_sparql(app, federation, settings)

    @app.get("/api/entity")
    def entity(
        iri: Annotated[str, Query(description="Any member's IRI, or a record's name.")],
        limit: Annotated[int, Query(ge=1, le=10_000)] = 1000,
        offset: Offset = 0,
    ) -> Entity:
        """An entity's records, its values with their sources, references to it, and its links."""
        return federation.entity(iri, limit=limit, offset=offset)

    @app.get("/api/entities")
    def entities(
        q: Annotated[str, Query(max_length=1000, description="Words to find. A typo is forgiven.")] = "",
        type: Annotated[str | None, Query(description="A class, as an IRI or a prefixed name.")] = None,
        limit: Annotated[int, Query(ge=1, le=1000)] = 20,
        offset: Offset = 0,
    ) -> Page:
        """Searches entities, best first."""
        return federation.entities(q, type, limit=limit, offset=offset)

    @app.get("/healthz")
    async def health() -> dict[str, str]:
        """Answers once a build is being served."""
        return {"status": "ok"}

    @app.get("/", include_in_schema=False)
    async def home() -> RedirectResponse:
        return RedirectResponse("docs")

    return app
