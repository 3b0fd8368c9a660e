"""The routes."""

import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Annotated

from fastapi import FastAPI, Query
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import RedirectResponse

from federate.federation import Federation
from federate.query.entities import Entity
from federate.query.limits import default_memory
from federate.query.search import Page
from federate.server.access import Access
from federate.server.bodies import BodyLimit
from federate.server.exports import add_exports
from federate.server.problems import translate_errors
from federate.server.settings import Settings
from federate.server.sparql import add_sparql
from federate.server.stewardship import Limit, Offset, add_stewardship
from federate.server.streaming import Answers
from federate.server.warming import keep_warm


def create_app(settings: Settings) -> FastAPI:
    federation = Federation(settings.folder, memory=(settings.memory or default_memory()) // settings.workers)
    federation.snapshot()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        stop = threading.Event()
        # Not a daemon: the interpreter must not end while this is inside DuckDB.
        threading.Thread(target=keep_warm, args=(federation, stop)).start()
        try:
            yield
        finally:
            stop.set()

    app = FastAPI(title="federate", version=version("federate"), redoc_url=None, lifespan=lifespan)
    translate_errors(app)
    app.add_middleware(BodyLimit)
    app.add_middleware(Access, settings)
    if settings.public:
        app.add_middleware(
            CORSMiddleware, allow_origins=["*"], allow_methods=["GET", "POST"], allow_headers=["*"]
        )
    answers = Answers(settings)
    add_sparql(app, federation, answers)
    add_exports(app, federation, answers)
    add_stewardship(app, federation)

    @app.get("/api/entity")
    def entity(
        iri: Annotated[str, Query(description="A member's IRI, a former IRI or a record's name.")],
        limit: Annotated[int, Query(ge=1, le=10_000)] = 1000,
        offset: Offset = 0,
    ) -> Entity:
        """An entity's records, golden and other values, references and links. 410 once nothing is left."""
        return federation.entity(iri, limit=limit, offset=offset)

    @app.get("/api/entities")
    def entities(
        q: Annotated[str, Query(max_length=1000, description="Words to find. A typo is forgiven.")] = "",
        type: Annotated[str | None, Query(description="A class, as an IRI or a prefixed name.")] = None,
        limit: Limit = 20,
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
