"""The SPARQL endpoint."""

from collections.abc import Iterable
from urllib.parse import quote

from fastapi import FastAPI, Request, Response

from federate.base.deadline import Deadline
from federate.federation import Federation
from federate.query.engine import PreparedQuery
from federate.query.results import formats_of, serialized
from federate.rdf.columns import Batch, batches_of
from federate.rdf.graph_formats import GRAPH_FORMATS, write_graph
from federate.rdf.terms import is_iri
from federate.server.routes.description import PREFIXES, describe_service
from federate.server.routes.latest_snapshot import LatestSnapshot
from federate.server.routes.protocol import DIRECT, FORM, MEDIA_TYPES, negotiate, read_operation
from federate.server.settings import Settings
from federate.server.streaming import Answer, Answers

PARTIAL_HEADER = "federate-partial"
_SHORT = 2000  # characters of a query, which take about a millisecond to parse
_TEXT = {"type": "string"}
_DATASET = [
    {"name": f"{kind}-graph-uri", "in": "query", "schema": {"type": "array", "items": _TEXT}}
    for kind in ("default", "named")
] + [{"name": "partial", "in": "query", "schema": {"type": "boolean"}}]
_ANSWERS = {200: {"description": "The answer.", "content": {types[0]: {} for types in MEDIA_TYPES.values()}}}
_BODIES = {DIRECT: {"schema": _TEXT}, FORM: {"schema": {"type": "object", "properties": {"query": _TEXT}}}}


def add_sparql(app: FastAPI, federation: Federation, answers: Answers, settings: Settings) -> None:
    latest = LatestSnapshot(federation)

    async def sparql(request: Request) -> Response:
        """The SPARQL 1.1 Protocol, for queries only. A bare GET gives the service description."""
        operation = await read_operation(request)
        accept = ",".join(request.headers.getlist("accept"))

        prepared: PreparedQuery | None = None

        def at_once() -> Answer | None:
            """Passing a look-up to a thread and back would take as long as answering it."""
            nonlocal prepared
            if not (operation.query and _is_light(operation.query) and (snapshot := latest.at_once())):
                return None
            prepared = PreparedQuery(snapshot, operation.query, operation.graphs, operation.partial)
            return None if (batches := prepared.at_once()) is None else _answer(prepared, batches, accept)

        def answer(deadline: Deadline) -> Answer:
            if operation.query is None:
                format, media_type = negotiate(accept, list(GRAPH_FORMATS))
                address = f"{settings.root_of(request.url, federation.folder.name)}/sparql"
                triples = describe_service(
                    federation.snapshot(), address if is_iri(address) else "urn:federate:endpoint", deadline
                )
                return Answer(media_type, write_graph(batches_of(triples), format, PREFIXES))
            query = prepared or PreparedQuery(
                latest.read(), operation.query, operation.graphs, operation.partial
            )
            return _answer(query, query.batches(deadline), accept)

        return answers.response(answer, at_once)

    get = {"parameters": [{"name": "query", "in": "query", "schema": _TEXT}, *_DATASET]}
    post = {"parameters": _DATASET, "requestBody": {"content": _BODIES}}
    for method, described in (("GET", get), ("POST", post)):
        app.add_api_route(
            "/sparql", sparql, methods=[method], openapi_extra=described | {"responses": _ANSWERS}
        )
    app.add_api_route("/.well-known/void", sparql, include_in_schema=False)


def _is_light(query: str) -> bool:
    """Without a bracket it has no call, whose regular expression could take long to check."""
    return len(query) <= _SHORT and "(" not in query


def _answer(query: PreparedQuery, batches: Iterable[Batch], accept: str) -> Answer:
    format, media_type = negotiate(accept, formats_of(query))
    marks = {PARTIAL_HEADER: ", ".join(map(quote, query.missing))} if query.missing else {}
    return Answer(media_type, serialized(query, batches, format), marks)
