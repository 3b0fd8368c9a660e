"""What a write does to the entities, in a steward's terms."""

from collections.abc import Collection
from dataclasses import dataclass

from federate.base.arrays import by_group
from federate.base.records import ABSENT, NODE_MASK
from federate.query.records import Record, record_of
from federate.snapshot.table import as_ids
from federate.snapshot.tables import Tables
from federate.steward.draft import Draft
from federate.steward.reclosing import Reclosed

MOST_LISTED = 1000


@dataclass(frozen=True)
class Group:
    iri: str
    records: list[Record]  # the first thousand
    size: int


@dataclass(frozen=True)
class Change:
    kind: str
    iri: str
    into: list[str]


@dataclass(frozen=True)
class Stranded:
    """A reference to an IRI that is split, from a source that has no record of it to follow."""

    subject: Record
    property: str
    object: str
    entity: str  # what it now means


@dataclass(frozen=True)
class Effect:
    """The entities of the records named, and any others that change."""

    before: list[Group]
    after: list[Group]
    changes: list[Change]
    references: list[Stranded]  # the first thousand
    references_total: int


def effect_of(draft: Draft, reclosed: Reclosed, named: Collection[int]) -> Effect:
    moved = {row.record for row in draft.patch.rows.get("members", ())}
    records = moved.union(named)
    then, now = (tables.entities_of(records) for tables in (draft.before.tables, draft.tables))
    entities = {found[record] for found in (then, now) for record in records if record in found}

    places: dict[int, set[int]] = {}
    for record, entity in now.items():
        places.setdefault(record & NODE_MASK, set()).add(entity)
    split = {record & NODE_MASK for record in moved if len(places.get(record & NODE_MASK, ())) > 1}
    said, iri = draft.build.referrers(draft.tables, split), draft.tables.iri
    meanings = dict(zip(split, draft.tables.meanings(as_ids(split)).tolist(), strict=True))
    stranded = sorted(
        (record, predicate, node)
        for record, predicate, node in zip(*(column.to_pylist() for column in said.columns[:3]), strict=True)
        if record & ~NODE_MASK | node not in now
    )
    references = [
        Stranded(
            record_of(draft.policy, draft.tables, record), iri(predicate), iri(node), iri(meanings[node])
        )
        for record, predicate, node in stranded[:MOST_LISTED]
    ]
    before, after = (_groups(draft, tables, entities) for tables in (draft.before.tables, draft.tables))
    return Effect(before, after, [Change(*event) for event in reclosed.events], references, len(stranded))


def _groups(draft: Draft, tables: Tables, entities: Collection[int]) -> list[Group]:
    records, entity = tables.members.arrays("entity", entities)
    records, entity = records[records < ABSENT], entity[records < ABSENT]
    groups = [
        Group(
            tables.iri(int(entity[own[0]])),
            [record_of(draft.policy, tables, one) for one in tables.in_order(records[own])[:MOST_LISTED]],
            len(own),
        )
        for own in by_group(entity)
    ]
    return sorted(groups, key=lambda group: group.iri)
