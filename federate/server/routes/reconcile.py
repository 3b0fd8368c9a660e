"""The routes of the Reconciliation Service API 0.2. There is no JSONP, which any site's page could read."""

import json
from collections.abc import Callable
from typing import Annotated, Any, Literal
from urllib.parse import parse_qsl, quote

from fastapi import FastAPI, HTTPException, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from federate.base.deadline import Deadline
from federate.errors import ConfigError, FederateError
from federate.federation import Federation
from federate.reconcile import suggesting
from federate.reconcile.extending import extend
from federate.reconcile.identifiers import iri_of
from federate.reconcile.manifest import manifest
from federate.reconcile.preview import (
    MOST_SHOWN,
    STYLE_HASH,
    notice_page,
    preview_body,
    preview_page,
    term_body,
)
from federate.reconcile.queries import LONGEST_TEXT, read_batch, read_extension
from federate.reconcile.reconciling import reconcile
from federate.reconcile.terms import Terms
from federate.server.admission.bodies import Nesting
from federate.server.routes.parameters import Offset
from federate.server.routes.protocol import FORM
from federate.server.settings import Settings
from federate.server.streaming import Answer, Answers

Id = Annotated[str, Query(max_length=LONGEST_TEXT, description="An id from the service, or an IRI.")]
Prefix = Annotated[str, Query(max_length=LONGEST_TEXT, description="What was typed so far.")]
Type = Annotated[str | None, Query(max_length=LONGEST_TEXT, description="A type's id.")]

_PREVIEW_POLICY = (
    f"default-src 'none'; style-src {STYLE_HASH}; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
)
_FIELDS = {
    "queries": "A batch of queries, as JSON.",
    "extend": "The `ids` and `properties` of a data extension, as JSON.",
}
_SCHEMAS = {name: {"type": "string", "description": text} for name, text in _FIELDS.items()}
_IN_URL = {"parameters": [{"name": name, "in": "query", "schema": one} for name, one in _SCHEMAS.items()]}
_IN_FORM = {"requestBody": {"content": {FORM: {"schema": {"type": "object", "properties": _SCHEMAS}}}}}


def add_reconcile(app: FastAPI, federation: Federation, answers: Answers, settings: Settings) -> None:
    def root_of(request: Request) -> str:
        return settings.root_of(request.url, federation.folder.name)

    def page_of(request: Request, iri: str) -> str:
        return f"{root_of(request)}/#/entity?iri={quote(iri, safe='')}"

    def as_json(reply: Callable[[Deadline], Any]) -> Response:
        # Escaped to ASCII, since a key is sent back even if it holds half a character.
        return answers.response(
            lambda deadline: Answer("application/json", iter([json.dumps(reply(deadline)).encode()]))
        )

    @app.get("/reconcile", openapi_extra=_IN_URL)
    @app.post("/reconcile", openapi_extra=_IN_FORM)
    async def reconciliation(request: Request) -> Response:
        """Answers `queries` or `extend`. With neither, it gives the service's manifest."""
        fields = await _fields(request)
        if "callback" in fields:
            raise ConfigError("JSONP is not offered. Serve with --allow-origin and the page's origin.")
        if "query" in fields or fields.keys() >= _FIELDS.keys():
            raise ConfigError('Send either `queries`, such as {"q0": {"query": "Ada"}}, or `extend`.')
        if "queries" in fields:
            batch = read_batch(fields["queries"])
            return as_json(lambda deadline: reconcile(federation.snapshot(), batch, deadline))
        if "extend" in fields:
            extension = read_extension(fields["extend"])
            return as_json(lambda deadline: extend(federation.snapshot(), extension, deadline))
        url = root_of(request) + "/reconcile"
        return as_json(lambda _: manifest(federation.snapshot(), federation.folder.resolve().name, url))

    @app.get("/reconcile/suggest/entity")
    def suggest_entities(prefix: Prefix = "", type: Type = None, cursor: Offset = 0) -> dict[str, Any]:
        """Completes an entity's name, or finds it by its id."""
        return {"result": suggesting.suggest_entities(federation.snapshot(), prefix, type, cursor)}

    @app.get("/reconcile/suggest/type")
    def suggest_types(prefix: Prefix = "", cursor: Offset = 0) -> dict[str, Any]:
        """Completes a class."""
        return {"result": suggesting.suggest_types(federation.snapshot(), prefix, cursor)}

    @app.get("/reconcile/suggest/property")
    def suggest_properties(prefix: Prefix = "", type: Type = None, cursor: Offset = 0) -> dict[str, Any]:
        """Completes a property or a path."""
        return {"result": suggesting.suggest_properties(federation.snapshot(), prefix, type, cursor)}

    @app.get("/reconcile/properties")
    def propose_properties(
        type: Type = None, limit: Annotated[int | None, Query(ge=0)] = None
    ) -> dict[str, Any]:
        """The properties that a type's entities have, commonest first."""
        return suggesting.propose_properties(federation.snapshot(), type, limit or None)

    @app.get("/reconcile/flyout/{kind}")
    def flyout(kind: Literal["entity", "type", "property"], id: Id) -> dict[str, str]:
        """HTML to show beside a suggestion."""
        terms = Terms(federation.snapshot())
        if kind == "entity":
            return {"id": id, "html": preview_body(terms, federation.entity(iri_of(id), limit=MOST_SHOWN))}
        path = (terms.type(id),) if kind == "type" else terms.path(id)
        return {"id": id, "html": term_body(terms, *path)}

    @app.get("/reconcile/preview", response_class=HTMLResponse)
    def preview(request: Request, id: Id) -> Response:
        """An entity's golden values, as a page for a frame."""
        policy = " ".join([_PREVIEW_POLICY, *settings.origins])
        try:
            entity = federation.entity(iri_of(id), limit=MOST_SHOWN)
            page, status = (
                preview_page(Terms(federation.snapshot()), entity, page_of(request, entity.iri)),
                200,
            )
        except FederateError as error:
            page, status = notice_page(str(error)), error.http_status
        return HTMLResponse(page, status, {"Content-Security-Policy": policy})

    @app.get("/reconcile/view", status_code=303, response_class=RedirectResponse)
    async def view(request: Request, id: Id) -> Response:
        """Leads to the entity's page in the workbench."""
        return RedirectResponse(page_of(request, iri_of(id)), 303)


async def _fields(request: Request) -> dict[str, str]:
    body = await request.body()
    if body and request.headers.get("content-type", "").partition(";")[0].strip().lower() != FORM:
        raise HTTPException(415, f"Post `queries` or `extend` as a field of {FORM}.")
    try:
        encoded = (request.scope["query_string"] + b"&" + body).decode()
        fields = dict(parse_qsl(encoded, keep_blank_values=True, errors="strict"))
    except UnicodeDecodeError:
        raise ConfigError("The request is not UTF-8.") from None
    if body and fields.keys().isdisjoint(_FIELDS):
        raise ConfigError("The form has no field `queries` or `extend`.")
    for name in _FIELDS:
        Nesting().check(fields.get(name, "").encode())
    return fields
