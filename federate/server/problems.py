"""Errors as application/problem+json."""

from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import asdict
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from federate.errors import ConflictError, FederateError

request_id = ContextVar("request_id", default="")


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None, **more: Any) -> JSONResponse:
    detail = detail.encode(errors="backslashreplace").decode()  # it may quote half a character
    body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "detail": detail}
    if status >= 500:
        more["request_id"] = request_id.get()
    return JSONResponse(body | more, status, headers, "application/problem+json")


def failure() -> JSONResponse:
    return problem(500, "The server failed. Its log has the details, under this request_id.")


def translate_errors(app: FastAPI) -> None:
    @app.exception_handler(FederateError)
    async def ours(_: Request, error: FederateError) -> JSONResponse:
        return problem(error.http_status, str(error))

    @app.exception_handler(ConflictError)
    async def conflict(_: Request, error: ConflictError) -> JSONResponse:
        return problem(error.http_status, str(error), chain=list(map(asdict, error.chain)))

    @app.exception_handler(HTTPException)
    async def http(_: Request, error: HTTPException) -> JSONResponse:
        return problem(error.status_code, error.detail, error.headers)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        return problem(
            400, " ".join(f"{(found['loc'] or ['body'])[-1]}: {found['msg']}." for found in error.errors())
        )

    @app.exception_handler(ClientDisconnect)
    async def hung_up(_: Request, __: ClientDisconnect) -> JSONResponse:
        return problem(400, "The body was cut short.")

    @app.exception_handler(Exception)
    async def unexpected(_: Request, __: Exception) -> JSONResponse:
        return failure()
