"""The 360-degree view: all that the sources say about one entity, and what holds it together."""

from dataclasses import dataclass
from typing import Any, Literal

from federate.errors import NotFoundError
from federate.query.labels import summaries
from federate.rdf.terms import BLANK_PREFIX, XSD_STRING
from federate.records import NO_SOURCE, record_name
from federate.snapshot.snapshot import Snapshot


@dataclass(frozen=True)
class Record:
    source: str | None  # None for an IRI that links pass through, but no source holds
    iri: str
    record: str


@dataclass(frozen=True)
class Value:
    property: str
    value: str
    kind: Literal["iri", "blank", "literal"]
    datatype: str | None
    language: str | None
    label: str | None
    sources: list[str]
    records: list[str]


@dataclass(frozen=True)
class Reference:
    subject: str
    label: str | None
    property: str
    sources: list[str]


@dataclass(frozen=True)
class Link:
    a: Record
    b: Record
    strategy: str
    rule: str
    score: float
    refused: str | None


@dataclass(frozen=True)
class Entity:
    """`values`, `incoming` and `links` are pages, of the totals beside them."""

    iri: str
    label: str | None
    types: list[str]
    records: list[Record]
    values: list[Value]
    values_total: int
    incoming: list[Reference]
    incoming_total: int
    links: list[Link]
    links_total: int


def view_entity(snapshot: Snapshot, iri: str, limit: int, offset: int) -> Entity:
    entity = snapshot.entity_of(iri)
    if entity is None:
        raise NotFoundError(f"No source mentions <{iri}>.")
    cursor, text = snapshot.cursor(), snapshot.dictionary.text

    def record(source: int, node: int) -> Record:
        name, iri = snapshot.source_name(source), text(node)
        return Record(name, iri, record_name(snapshot.manifest.base, name, iri) if name else iri)

    def page(query: str, order: str) -> tuple[list[tuple[Any, ...]], int]:
        rows = cursor.execute(f"{query} ORDER BY {order} LIMIT {int(limit)} OFFSET {int(offset)}").fetchall()
        is_last = len(rows) < limit and (rows or not offset)
        return rows, offset + len(rows) if is_last else cursor.execute(
            f"SELECT count(*) FROM ({query})"
        ).fetchall()[0][0]

    members = cursor.execute(
        f"SELECT source, node FROM build.records WHERE entity = {entity} ORDER BY ALL"
    ).fetchall()
    stated = f"FROM build.statements WHERE source <> {NO_SOURCE}"
    values, values_total = page(
        f"SELECT p, o, text, type::VARCHAR, list((source, subject)) {stated} AND s = {entity} GROUP BY ALL",
        "p, min(source), o, text, 4",
    )
    incoming, incoming_total = page(
        f"SELECT s, p, list(DISTINCT source) {stated} AND o = {entity} GROUP BY ALL", "p, s"
    )
    ends = " OR ".join(f"({end}_entity = {entity})" for end in "ab")
    links, links_total = page(
        f"SELECT * EXCLUDE (a_entity, b_entity) FROM build.links WHERE {ends}",
        "ALL",
    )
    known = summaries(
        snapshot, {entity, *(row[1] for row in values if row[1] is not None), *(row[0] for row in incoming)}
    )

    def value(
        predicate: int, node: int | None, literal: str, term_type: str, said: list[tuple[int, int]]
    ) -> Value:
        records = [record(*one) for one in sorted(set(said))]
        origins = list(dict.fromkeys(str(one.source) for one in records)), [one.record for one in records]
        if node is not None:
            kind: Literal["iri", "blank"] = "blank" if text(node).startswith(BLANK_PREFIX) else "iri"
            return Value(text(predicate), text(node), kind, None, None, known[node].label, *origins)
        language = term_type[1:] if term_type.startswith("@") else None
        datatype = None if language or term_type == XSD_STRING else term_type
        return Value(text(predicate), literal, "literal", datatype, language, None, *origins)

    return Entity(
        iri=text(entity),
        label=known[entity].label,
        types=known[entity].types,
        records=[record(*member) for member in members],
        values=[value(*row) for row in values],
        values_total=values_total,
        incoming=[
            Reference(
                text(s), known[s].label, text(p), [snapshot.sources[source] for source in sorted(sources)]
            )
            for s, p, sources in incoming
        ],
        incoming_total=incoming_total,
        links=[Link(record(*row[:2]), record(*row[2:4]), *row[4:]) for row in links],
        links_total=links_total,
    )
