"""The routes of the quality report."""

import json
from dataclasses import asdict
from typing import Annotated

from fastapi import FastAPI, Query, Request, Response

from federate.federation import Federation
from federate.quality import report, survey
from federate.server.stewardship import Limit, Offset
from federate.server.streaming import Answer, Answers

Source = Annotated[str | None, Query(description="Only this source's.")]
Reference = Annotated[str | None, Query(description="The source whose values count as true.")]
Partial = Annotated[bool, Query(description="Do without the live sources that fail.")]
Name = Annotated[str | None, Query(description="An IRI or a prefixed name.")]


def add_quality(app: FastAPI, federation: Federation, answers: Answers) -> None:
    @app.get("/api/quality", response_model=report.Quality)
    async def quality(
        request: Request, source: Source = None, reference: Reference = None, partial: Partial = False
    ) -> Response:
        """A figure for each measure, source and property, each with the link to its examples."""
        root = request.scope.get("root_path", "")
        return answers.response(
            lambda deadline: _json(
                report.assess(
                    federation.snapshot(), survey.Request(deadline, reference, partial, root), source
                )
            )
        )

    @app.get(report.EXAMPLES_ROUTE, response_model=report.Examples)
    async def examples(
        request: Request,
        measure: str,
        source: Source = None,
        property: Name = None,
        type: Name = None,
        reference: Reference = None,
        partial: Partial = False,
        limit: Limit = 20,
        offset: Offset = 0,
    ) -> Response:
        """What a figure counts as faulty, with the rows that it came from."""
        root, selection = (
            request.scope.get("root_path", ""),
            report.Selection(measure, source, property, type),
        )
        return answers.response(
            lambda deadline: _json(
                report.examples(
                    federation.snapshot(),
                    survey.Request(deadline, reference, partial, root),
                    selection,
                    limit,
                    offset,
                )
            )
        )


def _json(found: report.Quality | report.Examples) -> Answer:
    return Answer("application/json", iter([json.dumps(asdict(found), ensure_ascii=False).encode()]))
