"""The page /docs. FastAPI's own needs a CDN and an inline script, which the policy refuses."""

from fastapi import FastAPI
from fastapi.responses import FileResponse

from federate.server.routes.workbench import FOLDER


def add_api_page(app: FastAPI) -> None:
    @app.get("/docs", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(FOLDER / "docs.html")
