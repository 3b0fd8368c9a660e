"""The route that puts names to IRIs."""

from contextlib import suppress
from typing import Annotated

from fastapi import FastAPI, Query

from federate.errors import GoneError, NotFoundError
from federate.federation import Federation
from federate.live.fetching import Fetcher
from federate.query.labels import summaries
from federate.query.records import find_entity


def add_labels(app: FastAPI, federation: Federation) -> None:
    @app.get("/api/labels")
    def labels(iri: Annotated[list[str], Query(max_length=100)]) -> dict[str, str | None]:
        """The label of the entity that each IRI or record's name leads to, where it has one."""
        snapshot, entities = federation.snapshot(), {}
        for given in iri:
            with suppress(NotFoundError, GoneError):
                entities[given] = find_entity(snapshot, given)
        known = summaries(snapshot, set(entities.values()), Fetcher(snapshot, partial=True))
        return dict.fromkeys(iri) | {given: known[entity].label for given, entity in entities.items()}
