"""The SPARQL endpoint."""

from urllib.parse import quote

from fastapi import FastAPI, Request, Response

from federate.base.deadline import Deadline
from federate.federation import Federation
from federate.query.results import formats_of, serialized
from federate.rdf.columns import batches_of
from federate.rdf.graph_formats import GRAPH_FORMATS, write_graph
from federate.rdf.terms import is_iri
from federate.server.routes.description import PREFIXES, describe_service
from federate.server.routes.protocol import DIRECT, FORM, MEDIA_TYPES, negotiate, read_operation
from federate.server.settings import Settings
from federate.server.streaming import Answer, Answers

PARTIAL_HEADER = "federate-partial"
_TEXT = {"type": "string"}
_DATASET = [
    {"name": f"{kind}-graph-uri", "in": "query", "schema": {"type": "array", "items": _TEXT}}
    for kind in ("default", "named")
] + [{"name": "partial", "in": "query", "schema": {"type": "boolean"}}]
_ANSWERS = {200: {"description": "The answer.", "content": {types[0]: {} for types in MEDIA_TYPES.values()}}}
_BODIES = {DIRECT: {"schema": _TEXT}, FORM: {"schema": {"type": "object", "properties": {"query": _TEXT}}}}


def add_sparql(app: FastAPI, federation: Federation, answers: Answers, settings: Settings) -> None:
    async def sparql(request: Request) -> Response:
        """The SPARQL 1.1 Protocol, for queries only. A bare GET gives the service description."""
        operation = await read_operation(request)
        accept = ",".join(request.headers.getlist("accept"))

        def answer(deadline: Deadline) -> Answer:
            if operation.query is None:
                format, media_type = negotiate(accept, list(GRAPH_FORMATS))
                address = f"{settings.root_of(request.url, federation.folder.name)}/sparql"
                triples = describe_service(
                    federation.snapshot(), address if is_iri(address) else "urn:federate:endpoint", deadline
                )
                return Answer(media_type, write_graph(batches_of(triples), format, PREFIXES))
            query = federation.prepare(operation.query, operation.graphs, partial=operation.partial)
            format, media_type = negotiate(accept, formats_of(query))
            chunks = serialized(query, query.batches(deadline), format)
            marks = {PARTIAL_HEADER: ", ".join(map(quote, query.missing))} if query.missing else {}
            return Answer(media_type, chunks, marks)

        return answers.response(answer)

    get = {"parameters": [{"name": "query", "in": "query", "schema": _TEXT}, *_DATASET]}
    post = {"parameters": _DATASET, "requestBody": {"content": _BODIES}}
    for method, described in (("GET", get), ("POST", post)):
        app.add_api_route(
            "/sparql", sparql, methods=[method], openapi_extra=described | {"responses": _ANSWERS}
        )
    app.add_api_route("/.well-known/void", sparql, include_in_schema=False)
