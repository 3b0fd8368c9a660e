"""The root of a server of several federations: JSON for a program, and links for a browser."""

from collections.abc import Mapping
from html import escape
from urllib.parse import quote

from fastapi import FastAPI, Request
from fastapi.responses import HTMLResponse, JSONResponse, Response

from federate.server.admission.callers import Door
from federate.server.routes.workbench import FOLDER


def add_listing(app: FastAPI, doors: Mapping[str, Door]) -> None:
    @app.get("/")
    async def federations(request: Request) -> Response:
        """Those that the caller may read."""
        callers = {
            name: await door.caller(request.scope, request.headers, "/") for name, door in doors.items()
        }
        names = [name for name, caller in callers.items() if caller.may_read]
        if "text/html" in request.headers.get("accept", ""):
            return HTMLResponse(_page(names))
        return JSONResponse({"federations": names})


def _page(names: list[str]) -> str:
    links = "".join(f'<li><a href="./{quote(name)}/">{escape(name)}</a></li>' for name in names)
    return (FOLDER / "federations.html").read_text(encoding="utf-8").replace("<!-- links -->", links)
