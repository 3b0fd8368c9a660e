"""The route that validates."""

import json
from dataclasses import asdict
from typing import Annotated, Any

from fastapi import FastAPI, Query, Request, Response

from federate.base.deadline import Deadline
from federate.federation import Federation
from federate.rdf.graph_formats import GRAPH_FORMATS
from federate.server.routes.parameters import Offset
from federate.server.routes.protocol import MEDIA_TYPES, negotiate
from federate.server.streaming import Answer, Answers
from federate.validation.report import PAGE, Results, Validation

_JSON = "application/json"
_REPORTS: dict[str, Any] = {MEDIA_TYPES[format][0]: {} for format in GRAPH_FORMATS}


def add_validation(app: FastAPI, federation: Federation, answers: Answers) -> None:
    @app.get("/api/validate", response_model=Validation, responses={200: {"content": _REPORTS}})
    async def validate(
        request: Request,
        source: Annotated[str | None, Query(description="Only the results on its records.")] = None,
        entity: Annotated[str | None, Query(description="Any IRI of it, or a record's name.")] = None,
        shape: Annotated[str | None, Query(description="An IRI or a prefixed name.")] = None,
        limit: Annotated[int | None, Query(ge=1, le=1000, description=f"{PAGE}, or all as RDF.")] = None,
        offset: Offset = 0,
    ) -> Response:
        """Checks records and entities against the shapes. Ask for RDF to get the standard SHACL report."""
        format, media_type = negotiate(",".join(request.headers.getlist("accept")), ["json", *GRAPH_FORMATS])

        def answer(deadline: Deadline) -> Answer:
            results = Results(federation.snapshot(), deadline, source, entity, shape)
            if format != "json":
                return Answer(media_type, results.standard(format, limit, offset))
            page = asdict(results.page(limit or PAGE, offset))
            return Answer(_JSON, iter([json.dumps(page, ensure_ascii=False).encode()]))

        return answers.response(answer)
