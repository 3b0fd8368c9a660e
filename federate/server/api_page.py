"""The page /docs. FastAPI's own takes Swagger UI from a CDN and starts it inline, which the policy refuses."""

from fastapi import FastAPI
from fastapi.responses import FileResponse

from federate.server.workbench import FOLDER


def add_api_page(app: FastAPI) -> None:
    @app.get("/docs", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(FOLDER / "docs.html")
