"""The page /docs, with a content security policy that admits its own scripts and no others."""

import re
from base64 import b64encode
from hashlib import sha256

from fastapi import FastAPI
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import HTMLResponse

from federate.server.headers import CONFINED


def add_api_page(app: FastAPI) -> None:
    @app.get("/docs", include_in_schema=False)
    async def page() -> HTMLResponse:
        response = get_swagger_ui_html(
            openapi_url="openapi.json",
            title=app.title,
            swagger_favicon_url="data:,",
            swagger_ui_parameters={"validatorUrl": None},
        )
        html = bytes(response.body).decode()
        scripts = re.findall(r'<script src="([^"]+)"', html) + [
            f"'sha256-{b64encode(sha256(script.encode()).digest()).decode()}'"
            for script in re.findall(r"<script>(.*?)</script>", html, re.DOTALL)
        ]
        styles = re.findall(r'rel="stylesheet" href="([^"]+)"', html)
        response.headers["content-security-policy"] = (
            f"default-src 'none'; script-src {' '.join(scripts)}; style-src {' '.join(styles)} "
            f"'unsafe-inline'; img-src data:; connect-src 'self'; {CONFINED}"
        )
        return response
