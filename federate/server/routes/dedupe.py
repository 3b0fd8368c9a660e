"""`federate dedupe` as a service: a few records at once, or a file as a job."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from decimal import Decimal, InvalidOperation
from typing import Any, Literal, get_origin
from urllib.parse import urlsplit

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from federate.base.deadline import Deadline
from federate.deduping.api import dedupe
from federate.deduping.options import Options
from federate.deduping.writing import written
from federate.errors import ConfigError, LimitError
from federate.ledger.tokens import ADMINISTRATOR
from federate.server.admission.bodies import LARGEST_UPLOAD, Nesting
from federate.server.admission.callers import Asking
from federate.server.background.dedupe_jobs import Job, Jobs, no_room
from federate.server.background.dedupe_worker import GROUPS, RESULT, REVIEW
from federate.server.routes.dedupe_groups import Groups, Order, one_for_each_group, page_of_groups
from federate.server.routes.exports import FILE_TYPES
from federate.server.routes.parameters import Limit, Offset
from federate.server.settings import Settings
from federate.server.streaming import Answer, Answers
from federate.steward.rows import parsed_json

MOST_RECORDS = 5000
LARGEST_RECORDS = 4 << 20
Format = Literal["csv", "tsv", "parquet", "xlsx"]
_UPLOADING = "Send the file itself as the body, with ?filename=NAME, as curl's --data-binary @FILE does."
_RECORDS = {"type": "array", "items": {"type": "object"}}
_OPTIONS = Options.model_json_schema()["properties"]
_DESCRIPTION = {
    "parameters": [{"name": name, "in": "query", "schema": schema} for name, schema in _OPTIONS.items()],
    "requestBody": {
        "content": {
            "application/json": {
                "schema": {"type": "object", "properties": {"records": _RECORDS, **_OPTIONS}}
            },
            "application/octet-stream": {"schema": {"type": "string", "format": "binary"}},
        }
    },
}


@dataclass(frozen=True)
class Kept:
    items: list[Job]
    largest_upload: int = LARGEST_UPLOAD  # in bytes


def add_dedupe(app: FastAPI, jobs: Jobs, answers: Answers, settings: Settings) -> None:
    prefix = urlsplit(settings.public_url or "").path

    @app.post("/api/dedupe", openapi_extra=_DESCRIPTION, responses={202: {"model": Job}})
    async def start(request: Request, caller: Asking, filename: str | None = None) -> Response:
        """Answers for `records` at once. With `filename`, the body is a file, and the answer is its job."""
        given, media_type = _query_options(request), request.headers.get("content-type", "").partition(";")[0]
        if media_type.startswith("multipart/"):
            raise HTTPException(415, _UPLOADING)
        if filename is None and media_type in ("text/csv", "text/tab-separated-values"):
            filename = "upload.csv"
        if filename is None:
            return await run_in_threadpool(_at_once, await _small_body(request), given)
        job = await _uploaded(request, jobs, _checked_name(filename), Options.of(given), caller.author())
        return JSONResponse(asdict(job), 202, {"Location": f"{prefix}{request.url.path}/{job.id}"})

    @app.get("/api/dedupe")
    def listed(caller: Asking) -> Kept:
        """Your jobs, newest first, or for an administrator everyone's. An id cannot be guessed."""
        return Kept([job for job in jobs.listed() if job.owner == caller.name or caller.has(ADMINISTRATOR)])

    @app.get("/api/dedupe/{id}")
    def job(id: str) -> Job:
        """Its state, the steps that it has begun, and at last its report or its error."""
        return jobs.job(id)

    @app.get("/api/dedupe/{id}/groups")
    def groups(id: str, order: Order = "size", limit: Limit = 20, offset: Offset = 0) -> Groups:
        """The groups that have duplicates: the largest first, or by `score` the least alike."""
        return page_of_groups(jobs.table(id, GROUPS), order, limit, offset)

    def download(id: str, name: str, format: str, representatives: bool = False) -> Response:
        def answer(_: Deadline) -> Answer:
            table = jobs.table(id, name)
            headers = {"content-disposition": f'attachment; filename="{name.partition(".")[0]}.{format}"'}
            chunks = written(one_for_each_group(table) if representatives else table, format)
            return Answer(FILE_TYPES[format], chunks, headers)

        return answers.response(answer)

    @app.get("/api/dedupe/{id}/result")
    async def result(id: str, format: Format = "csv", representatives: bool = False) -> Response:
        """What `federate dedupe` writes. With `representatives`, only one row of each group."""
        return download(id, RESULT, format, representatives)

    @app.get("/api/dedupe/{id}/review")
    async def review(id: str, format: Format = "csv") -> Response:
        """The uncertain pairs."""
        return download(id, REVIEW, format)

    @app.delete("/api/dedupe/{id}", status_code=204)
    def delete(id: str) -> None:
        """Stops the job, and removes its file and results."""
        jobs.delete(id)


def _query_options(request: Request) -> dict[str, Any]:
    given: dict[str, Any] = {}
    for name in request.query_params.keys() - {"filename"}:
        field, values = Options.model_fields.get(name), request.query_params.getlist(name)
        given[name] = values if field and get_origin(field.annotation) in (list, dict) else values[-1]
    return given


def _checked_name(filename: str) -> str:
    name = re.split(r"[/\\]", filename)[-1]
    if not name.strip(".") or not name.isprintable() or len(name.encode()) > 200:
        raise ConfigError("`filename` is the file's name, such as customers.csv, in at most 200 bytes.")
    return name


async def _uploaded(request: Request, jobs: Jobs, filename: str, options: Options, owner: str) -> Job:
    draft = await run_in_threadpool(jobs.draft, filename, options, owner)
    try:
        with draft.file.open("wb") as file:
            async for chunk in request.stream():
                await run_in_threadpool(file.write, chunk)
            if not file.tell():
                raise ConfigError(f"The body is empty. {_UPLOADING}")
        return jobs.start(draft)
    except BaseException as error:
        draft.abandon()
        if isinstance(error, OSError):
            raise no_room(error) from None
        raise


async def _small_body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > LARGEST_RECORDS:
            raise LimitError(f"Records may take at most {LARGEST_RECORDS:,} bytes. {_UPLOADING}", 413)
    return bytes(body)


def _at_once(body: bytes, given: Mapping[str, Any]) -> Response:
    if not body.lstrip().startswith((b"{", b"[")):
        raise ConfigError(f'The body is not JSON with "records". {_UPLOADING}')
    Nesting().check(body)
    parsed_json(body, "The body")
    try:
        parsed = json.loads(body, parse_float=_number)
    except ValueError:
        raise ConfigError("A number has too many digits. Send it as text.") from None
    options = {"records": parsed} if isinstance(parsed, list) else parsed
    records = options.pop("records", None)
    inputs = records if isinstance(records, dict) else {"records": records}
    # A text here would name a file or a URL.
    if not all(isinstance(one, list) for one in inputs.values()):
        raise ConfigError('"records" is a list of objects, or an object of such lists under their names.')
    if sum(map(len, inputs.values())) > MOST_RECORDS:
        raise LimitError(f"At most {MOST_RECORDS:,} records are answered at once. {_UPLOADING}", 413)
    chosen = Options.of({**given, **options})
    rows, report, review = dedupe(inputs, **chosen.model_dump())
    return Response(
        json.dumps({"rows": rows, "report": asdict(report), "review": review}), media_type="application/json"
    )


def _number(text: str) -> float | str:
    """One that a float would change comes back as text."""
    with suppress(InvalidOperation):
        if Decimal(repr(float(text))) == Decimal(text):
            return float(text)
    return text
