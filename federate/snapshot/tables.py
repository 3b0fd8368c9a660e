"""The tables that say who is who and why, and the patches by which a write changes them."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.arrays import positions_in
from federate.base.disk import replacing
from federate.base.records import NODE_MASK, SOURCE_SHIFT, Ids
from federate.partitions.spilling import one_column
from federate.partitions.workers import UNBOUNDED, Workers
from federate.rdf.dictionary import Dictionary
from federate.snapshot.table import Table, as_ids, as_rows

_NODES = "nodes.arrow"


class Member(NamedTuple):
    record: int  # or an IRI that links pass through
    entity: int


class Name(NamedTuple):
    """See `naming.Entities`. An IRI without a row means itself."""

    node: int
    meaning: int
    leads: int
    born: int
    namer: int


class Link(NamedTuple):
    origin: int
    a: int
    b: int
    score: float
    refusal: int


class Plausible(NamedTuple):
    """See `linkmaps.Plausible`."""

    origin: int
    a: int
    b: int
    score: float
    is_uncertain: bool


class Claim(NamedTuple):
    origin: int
    a: int
    b: int
    same: bool


class Hold(NamedTuple):
    """A record of a held group, which the other three columns tell apart."""

    record: int
    first: int
    origin: int
    reason: str


class Pinned(NamedTuple):
    record: int
    fallback: int
    predicate: int
    object: int  # -1 for a literal
    text: str | None
    type: str
    decision: int


class Key(NamedTuple):
    """A source's own rows with one key."""

    key: int
    source: int
    digest: int


class Minted(NamedTuple):
    """A record or blank node that had all its statements from one row."""

    key: int
    record: int


class Said(NamedTuple):
    """What a record says, under the IRIs that its source gave."""

    record: int
    predicate: int
    object: int  # -1 for a literal
    text: str | None
    type: str


class Stated(NamedTuple):
    """A statement of a pushed row, or about a subject that several rows describe."""

    key: int
    row: int
    record: int
    predicate: int
    object: int
    text: str | None
    type: str


class RowKey(NamedTuple):
    """The key, as its database spells it, of a row that describes a live source's record."""

    record: int
    key: str


class Voided(NamedTuple):
    """A record whose statements in the built view no longer count. It has only those in `stated`."""

    record: int


class Quarantined(NamedTuple):
    """One reason why a record is kept out of the view."""

    record: int
    reason: str


class Reading(NamedTuple):
    """A record's cleaned value for a LinkMap, in place of the index's. The condition -1 marks the record."""

    record: int
    linkmap: str
    condition: int
    text: str


_RECORD, _NODE, _SMALL, _TEXT = pa.int64(), pa.int32(), pa.int16(), pa.large_string()
_RECURRING = pa.dictionary(pa.int32(), pa.string())
# By table: its rows, its indexed columns, and all its columns' types.
LAYOUTS: dict[str, tuple[Any, list[str], list[pa.DataType]]] = {
    "members": (Member, ["record", "entity"], [_RECORD, _NODE]),
    "names": (Name, ["node", "leads", "namer"], [_NODE, _NODE, _NODE, pa.int64(), _RECORD]),
    "links": (Link, ["a", "b"], [_SMALL, _RECORD, _RECORD, pa.float64(), pa.int8()]),
    "plausible": (Plausible, ["a", "b"], [_SMALL, _RECORD, _RECORD, pa.float64(), pa.bool_()]),
    "claims": (Claim, ["a", "b"], [_SMALL, _RECORD, _RECORD, pa.bool_()]),
    "holds": (Hold, ["record", "first"], [_RECORD, _RECORD, _SMALL, _RECURRING]),
    "pins": (Pinned, ["record", "fallback"], [_RECORD, _RECORD, _NODE, _NODE, _TEXT, _TEXT, pa.int64()]),
    "keys": (Key, ["key"], [pa.int64(), _SMALL, pa.int64()]),
    "minted": (Minted, ["key", "record"], [pa.int64(), _RECORD]),
    "stated": (
        Stated,
        ["key", "record", "object"],
        [pa.int64(), pa.int64(), _RECORD, _NODE, _NODE, _TEXT, _RECURRING],
    ),
    "withheld": (
        Stated,
        ["key", "record", "object"],
        [pa.int64(), pa.int64(), _RECORD, _NODE, _NODE, _TEXT, _RECURRING],
    ),
    "quarantined": (Quarantined, ["record"], [_RECORD, _TEXT]),
    "row_keys": (RowKey, ["record"], [_RECORD, _TEXT]),
    "identifying": (Said, ["record"], [_RECORD, _NODE, _NODE, _TEXT, _RECURRING]),
    "voided": (Voided, ["record"], [_RECORD]),
    "readings": (Reading, ["record"], [_RECORD, _TEXT, _SMALL, _TEXT]),
}


def schema_of(name: str) -> pa.Schema:
    row, _, types = LAYOUTS[name]
    return pa.schema(zip(row._fields, types, strict=True))


def batch_of(name: str, parts: Iterable[Iterable[Any]], workers: Workers = UNBOUNDED) -> pa.RecordBatch:
    """A table's rows, from some lists of its columns."""
    schema = schema_of(name)
    columns = [one_column(pieces, type, workers) for type, *pieces in zip(schema.types, *parts, strict=True)]
    return pa.record_batch(columns, schema=schema)


@dataclass
class Patch:
    """New IRIs, and by table each row that was added (True) or removed."""

    nodes: list[str] = field(default_factory=list)
    rows: dict[str, dict[Any, bool]] = field(default_factory=dict)

    def note(self, table: str, changes: Iterable[tuple[Any, bool]]) -> None:
        rows = self.rows.setdefault(table, {})
        for row, is_added in changes:
            if rows.pop(row, None) is None:
                rows[row] = is_added

    def of(self, table: str, is_added: bool) -> list[Any]:
        return [row for row, sign in self.rows.get(table, {}).items() if sign == is_added]

    def dumps(self) -> str:
        return json.dumps(
            [self.nodes, {table: list(rows.items()) for table, rows in self.rows.items() if rows}]
        )

    @classmethod
    def loads(cls, texts: Iterable[str]) -> "Patch":
        """The sum of the patches."""
        patch, changes = cls(), defaultdict[str, list[Any]](list)
        for nodes, tables in map(json.loads, texts):
            patch.nodes += nodes
            for table, own in tables.items():
                changes[table] += own
        for table, own in changes.items():
            rows, signs = zip(*own, strict=True)
            patch.note(table, zip(as_rows(LAYOUTS[table][0], rows), signs, strict=True))
        return patch


@dataclass(frozen=True)
class Tables:
    dictionary: Dictionary
    members: Table[Member]
    names: Table[Name]
    links: Table[Link]
    plausible: Table[Plausible]
    claims: Table[Claim]
    holds: Table[Hold]
    pins: Table[Pinned]
    keys: Table[Key]
    minted: Table[Minted]
    stated: Table[Stated]
    withheld: Table[Stated]  # what quarantined records say, which is in no answer
    quarantined: Table[Quarantined]
    row_keys: Table[RowKey]
    identifying: Table[Said]  # what the build keeps of live sources, which is in no answer
    voided: Table[Voided]
    readings: Table[Reading]

    @classmethod
    def open(cls, folder: Path) -> "Tables":
        tables = {name: Table.open(row, folder / f"{name}.arrow") for name, (row, *_) in LAYOUTS.items()}
        return cls(Dictionary.open(folder / _NODES), **tables)

    @staticmethod
    def write(
        folder: Path, dictionary: Dictionary, parts: Mapping[str, Iterable[Iterable[Any]]], workers: Workers
    ) -> None:
        with replacing(folder / _NODES) as draft:
            dictionary.save(draft)
        for name, (_, indexed, _) in LAYOUTS.items():
            with replacing(folder / f"{name}.arrow") as draft:
                Table.write(draft, batch_of(name, parts.get(name, ()), workers), indexed, workers)

    def patched(self, patch: Patch) -> "Tables":
        changed = {
            name: getattr(self, name).patched(patch.of(name, False), patch.of(name, True))
            for name, rows in patch.rows.items()
            if rows
        }
        return replace(self, dictionary=self.dictionary.plus(patch.nodes), **changed)

    def since(self, built: "Tables") -> Patch:
        """The patch that turns the build's tables into these."""
        rows = {name: getattr(self, name).changes(getattr(built, name)) for name in LAYOUTS}
        return Patch(self.dictionary.added[len(built.dictionary.added) :].to_pylist(), rows)

    def entities_of(self, records: Iterable[int]) -> dict[int, int]:
        """Of these records, and of the others with their IRIs."""
        found, entities = self.members.arrays("record", records)
        return dict(zip(found.tolist(), entities.tolist(), strict=True))

    def entities_at(self, records: Ids, otherwise: Ids | int) -> Ids:
        found, entities = self.members.arrays("record", records)
        return _values_at(found, entities, records, otherwise)

    def meanings(self, nodes: Ids) -> Ids:
        node, meaning, *_ = self.names.arrays("node", nodes)
        return _values_at(node, meaning, nodes, nodes)

    def records_of(self, entity: int) -> list[int]:
        """In the order of their sources and IRIs, with the IRIs that links pass through."""
        return self.in_order(self.members.arrays("entity", [entity])[0])

    def in_order(self, records: Iterable[int]) -> list[int]:
        ordered = np.sort(as_ids(records))
        if (ordered & NODE_MASK).max(initial=0) >= len(self.dictionary.texts):
            # Only the IRIs that came after the build have ids out of their order.
            texts = self.dictionary.take(ordered & NODE_MASK)
            ordered = ordered[np.lexsort([pc.rank(texts), ordered >> SOURCE_SHIFT])]
        return cast(list[int], ordered.tolist())

    def links_of(self, records: Iterable[int]) -> set[Link]:
        wanted = set(records)
        return self.links.exactly("a", wanted) | self.links.exactly("b", wanted)

    def links_between(self, left: Collection[int], right: Collection[int]) -> set[Link]:
        """Those that touch both sets of records."""
        fewer, more = map(set, sorted((left, right), key=len))
        return {link for link in self.links_of(fewer) if link.a in more or link.b in more}

    def iri(self, record: int) -> str:
        return self.dictionary.text(record & NODE_MASK)


def _values_at(keys: Ids, values: Ids, wanted: Ids, otherwise: Ids | int) -> Ids:
    order = np.argsort(keys)
    at = positions_in(keys[order], wanted)
    return np.where(at < 0, otherwise, np.append(values[order], 0)[at])
