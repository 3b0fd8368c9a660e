"""Exports as downloads."""

from fastapi import FastAPI, Response

from federate.federation import Federation
from federate.query.exports import checked_format, exported
from federate.server.routes.protocol import MEDIA_TYPES
from federate.server.streaming import Answer, Answers

FILE_TYPES = {format: types[0] for format, types in MEDIA_TYPES.items()} | {
    "parquet": "application/vnd.apache.parquet",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "sssom": MEDIA_TYPES["tsv"][0],
    "alignment": MEDIA_TYPES["rdf"][0],
}


def add_exports(app: FastAPI, federation: Federation, answers: Answers) -> None:
    @app.get("/api/export/{what}")
    async def export(what: str, format: str | None = None, type: str | None = None) -> Response:
        """What `federate export` writes. `type` limits golden records to a class."""
        chosen = checked_format(what, format)
        return answers.response(
            lambda _: Answer(FILE_TYPES[chosen], exported(federation.snapshot(), what, chosen, type))
        )
