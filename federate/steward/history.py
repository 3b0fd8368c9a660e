"""The change feed, whole or for one entity."""

from contextlib import suppress

from federate.errors import GoneError
from federate.ledger import changes
from federate.ledger.changes import Feed
from federate.query.records import find_entity
from federate.snapshot.snapshot import Snapshot


def changes_of(snapshot: Snapshot, iri: str | None, since: int, limit: int) -> Feed:
    iris = _iris_of(snapshot, iri) if iri else None
    with snapshot.build.ledger.reading() as transaction:
        return changes.feed(transaction, since, limit, iris)


def _iris_of(snapshot: Snapshot, given: str) -> set[str]:
    """All that the entity, or a part of it, may have been published as."""
    tables, iris = snapshot.tables, {snapshot.expand(given)}
    with suppress(GoneError):
        entity = find_entity(snapshot, given)
        records = tables.records_of(entity)
        former = [name.node for name in tables.names.find("leads", [entity])]
        iris |= {*map(tables.iri, [entity, *records, *former]), *map(snapshot.name_of, records)}
    return iris
