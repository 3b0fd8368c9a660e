"""The application: one federation at the root, or several, each under its folder's name."""

import asyncio
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI, HTTPException
from starlette.types import ASGIApp

from federate.federation import Federation
from federate.partitions.memory import default_memory
from federate.server.admission.access import Access
from federate.server.admission.bodies import BodyLimit
from federate.server.admission.callers import Door
from federate.server.admission.headers import CrossOrigin, SafeHeaders
from federate.server.admission.sessions import Sessions
from federate.server.admission.writers import WriterThreads
from federate.server.background.dedupe_jobs import MOST_RUNNING, Jobs
from federate.server.background.warming import Warmer
from federate.server.logs import log
from federate.server.observing import Observer
from federate.server.problems import translate_errors
from federate.server.routes.api_page import add_api_page
from federate.server.routes.dedupe import add_dedupe
from federate.server.routes.editing import add_editing
from federate.server.routes.entities import add_entities
from federate.server.routes.exports import add_exports
from federate.server.routes.labels import add_labels
from federate.server.routes.listing import add_listing
from federate.server.routes.metrics import add_metrics
from federate.server.routes.overview import add_overview
from federate.server.routes.proposals import add_proposals
from federate.server.routes.quality import add_quality
from federate.server.routes.reconcile import add_reconcile
from federate.server.routes.signing_in import add_signing_in
from federate.server.routes.sparql import add_sparql
from federate.server.routes.stewardship import add_stewardship
from federate.server.routes.validation import add_validation
from federate.server.routes.workbench import add_files, add_workbench
from federate.server.settings import Settings
from federate.server.streaming import Answers

_LAST_WORDS = 0.2  # seconds for requests that outlasted the grace to say so, and to end their queries


def create_app(settings: Settings, sessions: Sessions) -> ASGIApp:
    share = (settings.memory or default_memory()) // len(settings.folders)
    memory = share // settings.workers
    federations = [Federation(folder, memory=memory) for folder in settings.folders]
    warmers = {federation: Warmer(federation) for federation in federations}
    jobs = {federation: Jobs(federation.folder, share // MOST_RUNNING) for federation in federations}

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        stop = threading.Event()
        threading.Thread(target=sessions.keep_tidy, args=[stop]).start()
        for federation in federations:
            # Not a daemon: the interpreter must not end while this is inside DuckDB.
            threading.Thread(target=warmers[federation].keep_warm, args=[stop]).start()
            threading.Thread(target=jobs[federation].keep_tidy, args=[stop]).start()
        try:
            yield
        finally:
            stop.set()
            if any(task.cancelling() for task in asyncio.all_tasks()):
                await asyncio.sleep(_LAST_WORDS)
            if settings.workers > 1:
                log.leave(0)

    answers = Answers(settings)
    apps = {
        federation.folder.name: _app_of(federation, answers, jobs[federation], warmers[federation], settings)
        for federation in federations
    }
    doors = {federation.folder.name: Door(federation, settings, sessions) for federation in federations}
    for name, door in doors.items():
        add_signing_in(apps[name], door, doors.values())
    app = _listing(apps, doors, list(warmers.values())) if len(apps) > 1 else next(iter(apps.values()))
    app.router.lifespan_context = lifespan
    app.add_middleware(WriterThreads, settings)
    app.add_middleware(BodyLimit, settings)
    app.add_middleware(Access, settings, doors)
    # Outside the application, so that they also reach its reply to an unexpected failure.
    return SafeHeaders(Observer(CrossOrigin(app, settings), settings, apps))


def _app_of(
    federation: Federation, answers: Answers, jobs: Jobs, warmer: Warmer, settings: Settings
) -> FastAPI:
    app = _bare_app("/openapi.json", [warmer])
    add_sparql(app, federation, answers, settings)
    add_editing(app, federation, answers)
    add_entities(app, federation)
    add_labels(app, federation)
    add_exports(app, federation, answers)
    add_overview(app, federation)
    add_quality(app, federation, answers, settings.timeout)
    add_stewardship(app, federation)
    add_proposals(app, federation)
    add_api_page(app)
    add_validation(app, federation, answers)
    add_dedupe(app, jobs, answers, settings)
    add_reconcile(app, federation, answers, settings)
    add_metrics(app, federation, warmer, settings)
    add_workbench(app)
    return app


def _listing(apps: dict[str, FastAPI], doors: dict[str, Door], warmers: list[Warmer]) -> FastAPI:
    app = _bare_app(None, warmers)
    add_listing(app, doors)
    for name, inner in apps.items():
        app.mount(f"/{name}", inner)
    add_files(app)
    return app


def _bare_app(openapi_url: str | None, warmers: list[Warmer]) -> FastAPI:
    app = FastAPI(
        title="federate", version=version("federate"), docs_url=None, redoc_url=None, openapi_url=openapi_url
    )
    translate_errors(app)

    @app.get("/healthz")
    async def health() -> dict[str, str]:
        """Answers once a build is being served."""
        if all(warmer.is_damaged for warmer in warmers):
            raise HTTPException(503, "The ledger or the build cannot be read. The log says why.")
        return {"status": "ok"}

    return app
