"""What a query editor needs: the model, the examples, and an answer as a file."""

from typing import Annotated

from fastapi import FastAPI, Query, Response

from federate.base.deadline import Deadline
from federate.errors import QueryError
from federate.federation import Federation
from federate.query.examples import Example, example_queries
from federate.query.model import Model, Vocabulary
from federate.query.results import formats_of, serialized
from federate.server.routes.protocol import MEDIA_TYPES
from federate.server.streaming import Answer, Answers


def add_editing(app: FastAPI, federation: Federation, answers: Answers) -> None:
    @app.get("/api/model")
    def model() -> Model:
        """The prefixes, graphs and functions, and the classes and properties in use, commonest first."""
        snapshot = federation.snapshot()
        return snapshot.lineage.kept(Vocabulary).model(snapshot)

    @app.get("/api/queries")
    def queries() -> dict[str, list[Example]]:
        """The example queries in queries/*.rq."""
        return {"items": example_queries(federation.folder)}

    @app.get("/api/answer")
    async def answer(
        query: str, format: Annotated[str, Query(description=f"One of {', '.join(MEDIA_TYPES)}.")]
    ) -> Response:
        """A query's whole answer as a file, for a link, which cannot choose a format by `Accept`."""

        def file(deadline: Deadline) -> Answer:
            prepared = federation.prepare(query)
            if format not in (formats := formats_of(prepared)):
                raise QueryError(f"{prepared.form} has no format '{format}'. Choose {', '.join(formats)}.")
            headers = {"content-disposition": f'attachment; filename="answer.{format}"'}
            chunks = serialized(prepared, prepared.batches(deadline), format)
            return Answer(MEDIA_TYPES[format][0], chunks, headers)

        return answers.response(file)
