"""Serves the workbench, which is static files that call the REST API."""

import mimetypes
from pathlib import Path

from fastapi import FastAPI
from starlette.responses import FileResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

FOLDER = Path(__file__).parents[2] / "workbench"

# Windows' registry may call it plain text, which a browser refuses as a module.
mimetypes.add_type("text/javascript", ".js")


class _Files(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        # Kept but checked, so that an upgrade never mixes old modules with new.
        response.headers["Cache-Control"] = "no-cache"
        return response


def add_workbench(app: FastAPI) -> None:
    @app.get("/", include_in_schema=False)
    async def home() -> FileResponse:
        return FileResponse(FOLDER / "index.html")

    add_files(app)


def add_files(app: FastAPI) -> None:
    app.mount("/static", _Files(directory=FOLDER))
