"""The 360-degree view: all that the sources say about one entity, and what holds it together."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from federate.base.records import ABSENT, NO_SOURCE, SOURCE_SHIFT
from federate.compiler import sql
from federate.live.fetching import Fetcher
from federate.live.wanted import Wanted
from federate.query.evidence import Link, described, page_of_links
from federate.query.golden import Golden
from federate.query.labels import summaries
from federate.query.quarantine import Quarantined, quarantined
from federate.query.records import Record, find_entity, record_of
from federate.rdf.terms import BLANK_PREFIX, RDF_TYPE, XSD_STRING, Term
from federate.snapshot.snapshot import Snapshot
from federate.snapshot.stored import RECORD, among

# With more statements, values come record by record, or one property's could fill the first page.
_MANY = 500


@dataclass(frozen=True)
class Object:
    property: str
    value: str
    kind: Literal["iri", "blank", "literal"]
    datatype: str | None
    language: str | None
    label: str | None


@dataclass(frozen=True)
class Value(Object):
    sources: list[str]
    records: list[str]
    conflict: bool  # the records disagree on this property: none of them has all its values


@dataclass(frozen=True)
class GoldenValue(Object):
    source: str | None
    record: str
    rule: str
    decision: int | None  # that pins it


@dataclass(frozen=True)
class Incoming:
    subject: str
    label: str | None
    property: str
    sources: list[str]


@dataclass(frozen=True)
class Outgoing:
    object: str
    label: str | None
    property: str
    sources: list[str]


@dataclass(frozen=True)
class Entity:
    """Each list that has a total beside it is a page."""

    iri: str
    label: str | None
    types: list[str]
    records: list[Record]
    golden: list[GoldenValue]
    golden_total: int
    values: list[Value]
    values_total: int
    incoming: list[Incoming]
    incoming_total: int
    outgoing: list[Outgoing]
    outgoing_total: int
    links: list[Link]
    links_total: int
    missing: list[str]  # the live sources that failed, if a partial answer was asked for
    quarantined: list[Quarantined]  # the records with its IRIs, or the one asked for, that are kept out


def view_entity(snapshot: Snapshot, iri: str, limit: int, offset: int, partial: bool) -> Entity:
    entity, fetcher = find_entity(snapshot, iri), Fetcher(snapshot, partial=partial)
    fetcher.fetch(
        [fetcher.about([entity]), Wanted(objects=frozenset([Term(snapshot.dictionary.text(entity))]))]
    )
    snapshot, tables, dictionary = fetcher.snapshot, fetcher.snapshot.tables, fetcher.snapshot.dictionary
    golden, text = Golden(snapshot, [entity]), dictionary.text
    cursor, is_stated = golden.cursor(), f"source <> {NO_SOURCE}"
    about = snapshot.statements_about([entity])
    own = f"CREATE TEMP TABLE own AS FROM {about} WHERE {is_stated} AND s = {entity}"
    [(stated,)] = cursor.execute(own).fetchall()

    def page(query: str, order: str) -> tuple[list[tuple[Any, ...]], int]:
        rows = cursor.execute(f"{query} ORDER BY {order} LIMIT {limit:d} OFFSET {offset:d}").fetchall()
        if len(rows) < limit and (rows or not offset):
            return rows, offset + len(rows)
        return rows, cursor.execute(f"SELECT count(*) FROM ({query})").fetchall()[0][0]

    by_record, by_property = f"min({RECORD}), p", "p, min(source)"
    values, values_total = page(
        f"SELECT p, o, text, type::VARCHAR, list({RECORD}) FROM own GROUP BY ALL",
        f"{by_record if stated > _MANY else by_property}, o, text, 4",
    )
    survivors, golden_total = page(
        f"SELECT p, o, text, type::VARCHAR, record, rule, decision FROM {golden.table('own')}", "ALL"
    )
    is_reference = sql.negated(among("p", [dictionary.find(RDF_TYPE)]))
    outgoing, outgoing_total = page(
        f"SELECT o, p, list(DISTINCT source) FROM own WHERE o IS NOT NULL AND {is_reference} GROUP BY ALL",
        "p, o",
    )
    incoming, incoming_total = page(
        f"""SELECT s, p, list(DISTINCT source) FROM {snapshot.view.table}
        WHERE {is_stated} AND o = {entity} GROUP BY ALL""",
        "p, s",
    )
    gathered = [dictionary.find(iri) for iri, rule in snapshot.manifest.golden.items() if rule.rule == "all"]
    conflicts = {p for (p,) in cursor.execute(_CONFLICTS).fetchall()}.difference(gathered)

    members = tables.records_of(entity)
    former = [entity, *(name.node for name in tables.names.find("leads", [entity]))]
    asked = snapshot.reference(snapshot.expand(iri))
    links, links_total = page_of_links(snapshot, members, slice(offset, offset + limit))
    objects = [row[1] for row in (*values, *survivors) if row[1] is not None]
    known = summaries(snapshot, {entity, *objects, *(row[0] for row in (*incoming, *outgoing))}, fetcher)

    named = cache(lambda record: record_of(snapshot.policy, tables, record))

    def term(predicate: int, node: int | None, literal: str, term_type: str) -> dict[str, Any]:
        if node is not None:
            kind: Literal["iri", "blank"] = "blank" if text(node).startswith(BLANK_PREFIX) else "iri"
            return vars(Object(text(predicate), text(node), kind, None, None, known[node].label))
        language = term_type[1:] if term_type.startswith("@") else None
        datatype = None if language or term_type == XSD_STRING else term_type
        return vars(Object(text(predicate), literal, "literal", datatype, language, None))

    def value(row: tuple[Any, ...]) -> Value:
        records = [
            named(one) for one in sorted(set(row[4]), key=lambda one: (one >> SOURCE_SHIFT, named(one).iri))
        ]
        return Value(
            **term(*row[:4]),
            sources=list(dict.fromkeys(str(record.source) for record in records)),
            records=[record.record for record in records],
            conflict=row[0] in conflicts,
        )

    def reference(node: int, predicate: int, sources: list[int]) -> tuple[str, str | None, str, list[str]]:
        return (
            text(node),
            known[node].label,
            text(predicate),
            [snapshot.sources[at] for at in sorted(sources)],
        )

    return Entity(
        iri=text(entity),
        label=known[entity].label,
        types=known[entity].types,
        records=[named(record) for record in members if record < ABSENT],
        golden=[
            GoldenValue(
                **term(*row),
                source=snapshot.policy.source_of(record),
                record=snapshot.name_of(record),
                rule=rule,
                decision=decision,
            )
            for *row, record, rule, decision in survivors
        ],
        golden_total=golden_total,
        values=list(map(value, values)),
        values_total=values_total,
        incoming=[Incoming(*reference(*row)) for row in incoming],
        incoming_total=incoming_total,
        outgoing=[Outgoing(*reference(*row)) for row in outgoing],
        outgoing_total=outgoing_total,
        links=described(snapshot, links),
        links_total=links_total,
        missing=fetcher.missing,
        quarantined=quarantined(snapshot, [*members, *former, *([] if asked is None else [asked])]),
    )


_CONFLICTS = """SELECT p FROM (
    SELECT p, count(DISTINCT (o, text, type)) AS own, sum((repeats = 0)::INTEGER) AS first
    FROM own GROUP BY p, source, subject
) GROUP BY p HAVING max(own) < sum(first)"""
