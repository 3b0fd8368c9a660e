"""The routes that show and find entities."""

from typing import Annotated

from fastapi import FastAPI, Query

from federate.federation import Federation
from federate.query.entities import Entity
from federate.query.search import Page
from federate.query.tracing import Trace
from federate.server.routes.parameters import Limit, Offset

Partial = Annotated[bool, Query(description="Do without the live sources that fail.")]
Records = Annotated[int | None, Query(ge=1, le=10**9)]


def add_entities(app: FastAPI, federation: Federation) -> None:
    @app.get("/api/entity")
    def entity(
        iri: Annotated[str, Query(description="A member's IRI, a former IRI or a record's name.")],
        limit: Annotated[int, Query(ge=1, le=10_000)] = 1000,
        offset: Offset = 0,
        partial: Partial = False,
    ) -> Entity:
        """An entity's records, golden and other values, references and links. 410 once nothing is left."""
        return federation.entity(iri, limit=limit, offset=offset, partial=partial)

    @app.get("/api/trace")
    def trace(
        iri: Annotated[str, Query(description="An entity's IRI, or a record's name for that record alone.")],
        property: Annotated[str | None, Query(description="An IRI or a prefixed name.")] = None,
    ) -> Trace:
        """The cell behind each value, and the functions that changed it. The sources are read again."""
        return federation.trace(iri, property)

    @app.get("/api/entities")
    def entities(
        q: Annotated[str, Query(max_length=1000, description="Words to find. A typo is forgiven.")] = "",
        type: Annotated[str | None, Query(description="A class, as an IRI or a prefixed name.")] = None,
        source: Annotated[list[str] | None, Query(description="It has a record of each.")] = None,
        min_records: Records = None,
        max_records: Records = None,
        link: Annotated[
            str | None, Query(description="A rule that holds it together, as in the overview.")
        ] = None,
        limit: Limit = 20,
        offset: Offset = 0,
        partial: Partial = False,
    ) -> Page:
        """Searches entities, best first. Without words, it lists those that pass the filters."""
        return federation.entities(
            q,
            type,
            source=source or (),
            min_records=min_records,
            max_records=max_records,
            link=link,
            limit=limit,
            offset=offset,
            partial=partial,
        )
