"""The values, records and rows behind a page of violations."""

from contextlib import closing
from dataclasses import dataclass
from typing import Any

from federate.base.deadline import Deadline
from federate.base.records import NO_SOURCE
from federate.config.project import Project
from federate.errors import FederateError
from federate.rdf.terms import RDF_TYPE, RESOURCE, Term
from federate.shacl.shapes import Shapes, constraint_predicates
from federate.snapshot.as_built import UNREADABLE, rows_of
from federate.snapshot.snapshot import Snapshot
from federate.snapshot.stored import among
from federate.sparql import algebra as a

MOST = 20  # values or rows, for one violation
Found = dict[str, Any]  # a row of the table of violations


@dataclass(frozen=True)
class Stated:
    property: str
    value: str
    type: str
    source: str
    record: str  # its IRI


@dataclass(frozen=True)
class Origin:
    source: str
    record: str
    file: str
    line: int | None
    key: str | None


def values_behind(snapshot: Snapshot, shapes: Shapes, page: list[Found]) -> list[list[Stated]]:
    """For each result on a merged entity, who states the values that it is about."""
    find, text = snapshot.dictionary.find, snapshot.dictionary.text
    read = [_properties(snapshot, shapes, found) if found["source"] is None else set() for found in page]
    subjects = {find(found["focus"]) for found, iris in zip(page, read, strict=True) if iris} - {None}
    predicates = {find(iri) for iris in read for iri in iris} - {None}
    query = f"""SELECT s, p, o, text, type::VARCHAR, source, subject FROM {snapshot.view.table}
        WHERE {among("s", subjects)} AND {among("p", predicates)} AND source <> {NO_SOURCE}
        QUALIFY row_number() OVER (PARTITION BY s, p ORDER BY repeats, source, subject, o, text) <= 1000
        ORDER BY p, source, subject, o, text"""
    said: dict[str, list[Stated]] = {}
    with closing(snapshot.cursor()) as cursor:
        for s, p, o, spelling, kind, source, subject in cursor.execute(query).fetchall():
            value = text(o) if kind == RESOURCE else spelling
            stated = Stated(text(p), value, kind, snapshot.sources[source], text(subject))
            said.setdefault(text(s), []).append(stated)
    return [
        [one for one in said.get(found["focus"], []) if one.property in iris and _is_meant(found, one)][:MOST]
        for found, iris in zip(page, read, strict=True)
    ]


def _properties(snapshot: Snapshot, shapes: Shapes, found: Found) -> set[str]:
    shape, name = shapes.by_node[Term(found["source_shape"])], found["constraint"]
    iris = {iri for c in shape.constraints if c.name == name for iri in constraint_predicates(c)}
    if not shape.path:
        iris = iris.union(
            *(s.named_predicates for c in shape.constraints if c.name == name for s in c.shapes)
        )
    iris = iris - {RDF_TYPE} | {found["path"]} - {None}
    return {t.text for iri in iris for t in a.walk(snapshot.manifest.hierarchy.widened(Term(iri)), Term)}


def _is_meant(found: Found, stated: Stated) -> bool:
    """A result with a value of its path is not about the path's other values."""
    is_other = found["value"] is not None and (stated.value, stated.type) != (
        found["value"],
        found["value_type"],
    )
    return not (is_other and stated.property == found["path"])


def rows_behind(
    snapshot: Snapshot, page: list[Found], values: list[list[Stated]], deadline: Deadline
) -> list[list[Origin]]:
    records = [_records(snapshot, found, stated) for found, stated in zip(page, values, strict=True)]
    wanted: dict[str, set[str]] = {}
    for source, iri in (record for own in records for record in own):
        wanted.setdefault(source, set()).add(iri)
    origins: dict[tuple[str, str], list[Origin]] = {}
    for source, iris in wanted.items():
        deadline.check()
        for origin in _origins(snapshot, source, sorted(iris)):
            origins.setdefault((source, origin.record), []).append(origin)
    return [[origin for record in own for origin in origins.get(record, [])][:MOST] for own in records]


def _origins(snapshot: Snapshot, source: str, iris: list[str]) -> list[Origin]:
    try:
        project = Project.load(snapshot.build.ledger.folder.parent)
    except FederateError:  # the last build outlives a broken federation.toml
        return [Origin(source, iri, UNREADABLE, None, None) for iri in iris]
    return [Origin(source, *row.values()) for row in rows_of(project, source, iris).to_pylist()]


def _records(snapshot: Snapshot, found: Found, values: list[Stated]) -> list[tuple[str, str]]:
    if found["entity"] is None:
        return []
    if found["source"] is not None:
        return [(found["source"], found["focus"])]
    if values:
        return list(dict.fromkeys((stated.source, stated.record) for stated in values))
    entity = snapshot.dictionary.find(found["entity"])
    records = [] if entity is None else snapshot.tables.records_of(entity)
    named = ((snapshot.policy.source_of(record), snapshot.tables.iri(record)) for record in records[:MOST])
    return [(source, iri) for source, iri in named if source in snapshot.sources and source]
