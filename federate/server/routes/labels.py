"""The route that puts names to IRIs."""

from contextlib import suppress
from typing import Annotated

from fastapi import FastAPI, Query

from federate.errors import GoneError, NotFoundError
from federate.federation import Federation
from federate.live.fetching import Fetcher
from federate.query.labels import summaries
from federate.query.records import find_entity, find_records


def add_labels(app: FastAPI, federation: Federation) -> None:
    @app.get("/api/labels")
    def labels(iri: Annotated[list[str], Query(max_length=100)]) -> dict[str, str | None]:
        """The label that each record gives itself, or else that of the entity that an IRI leads to."""
        snapshot = federation.snapshot()
        fetcher, found = Fetcher(snapshot, partial=True), dict[str, str | None].fromkeys(iri)
        for given in found:
            with suppress(NotFoundError, GoneError):
                entity = find_entity(snapshot, given)
                for record in (find_records(snapshot, given)[0], None):
                    found[given] = (
                        found[given] or summaries(snapshot, [entity], fetcher, record)[entity].label
                    )
        return found
