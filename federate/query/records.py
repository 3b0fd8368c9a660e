"""From the names that people give to entities and records, and back."""

from collections.abc import Container, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from federate.base.records import ABSENT, NO_SOURCE, NODE_MASK, SOURCE_SHIFT, record_name
from federate.errors import FederateError, GoneError, NotFoundError
from federate.query.quarantine import quarantined_as
from federate.resolve.history import NONE
from federate.resolve.policy import Policy
from federate.snapshot.snapshot import Snapshot
from federate.snapshot.table import as_ids
from federate.snapshot.tables import Tables


@dataclass(frozen=True)
class Record:
    source: str | None  # None for an IRI that links pass through, but no source holds
    iri: str
    record: str


def record_of(policy: Policy, tables: Tables, record: int) -> Record:
    iri = tables.iri(record)
    return Record(policy.source_of(record), iri, policy.name_of(record, iri))


def find_entity(snapshot: Snapshot, given: str, referred: Container[int] = ()) -> int:
    """The entity of a member's IRI, a former IRI or a record's name, or else an IRI that sources refer to.

    `referred` are some that they are known to refer to.
    """
    iri, tables = snapshot.expand(given), snapshot.tables
    entity, was_published = snapshot.entity_of(iri), False
    if entity is None and (record := snapshot.reference(iri)) is not None and record < ABSENT:
        # A record that has left leads where its IRI does, unless that is another source's.
        entity = None if tables.entities_of([record]) else record & NODE_MASK
    if entity is not None:
        for name in tables.names.find("node", [entity]):
            if was_published := name.leads != NONE:
                entity = name.leads
        is_used = (
            entity in referred
            or len(tables.members.arrays("entity", [entity])[0])
            or len(snapshot.build.referrers(tables, [entity]))
        )
        if is_used or iri in snapshot.view.predicates or (iri.startswith("_:") and not was_published):
            return entity
    if withheld := " ".join(map(str, quarantined_as(snapshot, given))):
        raise NotFoundError(withheld)  # not gone, since it returns once it is mended
    if was_published:
        raise GoneError(f"Nothing is left of <{iri}>: its records have left their sources.")
    raise NotFoundError(f"No source mentions <{iri}>.")


def names_of(snapshot: Snapshot, given: str) -> list[str]:
    """What decisions on an IRI, or on its entity's records, may call them. Those records may have left."""
    iri, records = snapshot.policy.named(snapshot.expand(given))[1], []
    with suppress(FederateError if quarantined_as(snapshot, given) else GoneError):
        records = snapshot.tables.records_of(find_entity(snapshot, given))
    own = (record_name(snapshot.policy.base, source, iri) for source in snapshot.sources)
    return [
        *map(snapshot.name_of, records),
        *([] if any(snapshot.tables.iri(r) == iri for r in records) else [iri, *own]),
    ]


def find_records(snapshot: Snapshot, given: str) -> list[int]:
    return RecordFinder(snapshot, [given]).records(given)


class RecordFinder:
    """Looks many IRIs and records' names up at once, to answer for each in turn."""

    def __init__(self, snapshot: Snapshot, wanted: Iterable[str]) -> None:
        self._snapshot, tables = snapshot, snapshot.tables
        iris = {given: snapshot.expand(given) for given in wanted}
        self._named = dict(zip(iris, snapshot.references(iris.values()), strict=True))
        nodes = as_ids({named & NODE_MASK for named in self._named.values() if named is not None})
        self._meanings = dict(zip(nodes.tolist(), tables.meanings(nodes).tolist(), strict=True))
        self._holders: dict[int, dict[int, int]] = {}  # by node, its records' entities
        for record, entity in tables.entities_of(nodes).items():
            self._holders.setdefault(record & NODE_MASK, {})[record] = entity

    def records(self, given: str) -> list[int]:
        """The record of a name, or those with an IRI in the entity that it stands for."""
        snapshot, named, entity = self._snapshot, self._named[given], None
        holders = {} if named is None else self._holders.get(named & NODE_MASK, {})
        if named in holders:
            return [named]
        if named is not None and named >> SOURCE_SHIFT == NO_SOURCE:
            entity = self._meanings[named & NODE_MASK]
        if entity is None or entity not in holders.values():
            entity = find_entity(snapshot, given, self._referred)
        if own := sorted(record for record, its in holders.items() if its == entity):
            return own
        # A former IRI stands for its entity's first record, and one that is only referred to for itself.
        return snapshot.tables.records_of(entity)[:1] or [NO_SOURCE << SOURCE_SHIFT | entity]

    @cached_property
    def _referred(self) -> set[int]:
        """Asking takes a scan, so it is done once for all that no record has."""
        unheld = self._meanings.keys() - self._holders.keys()
        return set(self._snapshot.build.referrers(self._snapshot.tables, unheld)["object"].to_pylist())
