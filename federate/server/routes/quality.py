"""The routes of the quality report."""

import json
from dataclasses import asdict
from typing import Annotated

import pyarrow.compute as pc
from fastapi import FastAPI, Query, Request, Response

from federate.base.deadline import Deadline
from federate.federation import Federation
from federate.quality import report, survey
from federate.server.routes.latest_quality import Latest, LatestQuality
from federate.server.routes.parameters import Limit, Offset
from federate.server.streaming import Answer, Answers
from federate.validation.report import Results, Validation

Source = Annotated[str | None, Query(description="Only this source's.")]
Reference = Annotated[str | None, Query(description="The source whose values count as true.")]
Partial = Annotated[bool, Query(description="Do without the live sources that fail.")]
Rows = Annotated[bool, Query(description="Find the rows behind them, which reads their sources again.")]
Name = Annotated[str | None, Query(description="An IRI or a prefixed name.")]


def add_quality(app: FastAPI, federation: Federation, answers: Answers, timeout: float) -> None:
    kept = LatestQuality(federation, timeout)

    @app.get("/api/quality", response_model=report.Quality)
    async def quality(
        request: Request, source: Source = None, reference: Reference = None, partial: Partial = False
    ) -> Response:
        """A figure for each measure, source and property, each with the link to its examples."""
        root = request.scope.get("root_path", "")

        def answer(deadline: Deadline) -> Answer:
            snapshot = federation.snapshot()
            known = kept.exact(snapshot) if source is None and reference is None and not partial else None
            return _json(
                known or report.assess(snapshot, survey.Request(deadline, reference, partial, root), source)
            )

        return answers.response(answer)

    @app.get("/api/quality/latest")
    def latest(
        request: Request,
        refresh: Annotated[bool, Query(description="Measure again now, if the report may be stale.")] = False,
    ) -> Latest:
        """The last report and its age, without waiting. A stale one is renewed in the background."""
        return kept.get(request.scope.get("root_path", ""), refresh)

    @app.get("/api/quality/violations", response_model=Validation)
    async def violations(
        shape: str,
        constraint: str,
        severity: str,
        path: str | None = None,
        source: Annotated[str | None, Query(description="Without it, those on merged entities.")] = None,
        limit: Limit = 20,
        offset: Offset = 0,
        rows: Rows = True,
    ) -> Response:
        """The results behind one count in the summary of a validation, named as it names them."""
        wanted = {
            "shape": shape,
            "constraint": constraint,
            "severity": severity,
            "path": path,
            "source": source,
        }

        def answer(deadline: Deadline) -> Answer:
            snapshot = federation.snapshot()
            if source is not None:
                survey.position_of(snapshot, source)
            results = Results(snapshot, deadline)
            for name, value in wanted.items():
                column = pc.field(name)
                results.table = results.table.filter(column.is_null() if value is None else column == value)
            return _json(results.page(limit, offset, rows))

        return answers.response(answer)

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
        rows: Rows = True,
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
                    rows,
                )
            )
        )


def _json(found: report.Quality | report.Examples | Validation) -> Answer:
    return Answer("application/json", iter([json.dumps(asdict(found), ensure_ascii=False).encode()]))
