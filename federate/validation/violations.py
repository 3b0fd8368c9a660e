"""Checks a snapshot: the merged entities, and then each source's own records."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.database import Database
from federate.base.deadline import Deadline
from federate.base.records import record_ids
from federate.compiler.context import Context
from federate.compiler.dataset import Statements
from federate.errors import ConfigError, choices
from federate.lift.keyed_hash import KEYED_HASH
from federate.lift.mappings import load_rules
from federate.live.fetching import Fetcher
from federate.live.wanted import Wanted
from federate.query.limits import within_limits
from federate.query.rewriting import Rewriter
from federate.rdf.terms import RDF_TYPE, RESOURCE, XSD_STRING, Term
from federate.resolve.history import NONE
from federate.shacl import VIOLATIONS, Shapes, read_shapes
from federate.shacl.checking import Checker
from federate.shacl.data import SUBCLASS_OF, Data
from federate.shacl.vocabulary import Vocabulary, check_vocabulary
from federate.snapshot.overlay import meant
from federate.snapshot.snapshot import Snapshot
from federate.snapshot.stored import StoredBuild
from federate.sparql import algebra as a

# `source` is null for a merged entity, and `entity` where the focus is a literal.
LOCATED = pa.schema([*VIOLATIONS, ("source", pa.large_string()), ("entity", pa.large_string())])
_MOST_KEPT = 1 << 27  # bytes


class Found(NamedTuple):
    table: pa.Table  # LOCATED, in no order
    warnings: list[str]


class _Last:
    def __init__(self, _: StoredBuild) -> None:
        self.answer: tuple[object, Found] | None = None


class _Merged(Data):
    """Here a member's IRI in a shape means its entity, as it does in a query."""

    def __init__(self, snapshot: Snapshot, cursor: Database, context: Context, deadline: Deadline) -> None:
        super().__init__(cursor, context, snapshot.dataset, snapshot.manifest.hierarchy, deadline)
        self._snapshot = snapshot

    def meant(self, term: Term) -> Term:
        return Term(self._snapshot.entity_iri(term.text)) if term.type == RESOURCE else term

    def rewritten(self, query: a.Query) -> a.Select:
        return Rewriter(self._snapshot).rewrite(query).select


def shapes_of(snapshot: Snapshot) -> Shapes:
    """As the files are now, so that a new shape needs no build."""
    manifest = snapshot.manifest
    shapes = read_shapes(snapshot.build.ledger.folder.parent, manifest.base, manifest.prefixes)
    for shape in shapes.by_node.values():
        for place in shape.places:
            if place.type == XSD_STRING and place.text not in snapshot.sources:
                known = choices(place.text, snapshot.sources, "sources")
                raise ConfigError(f"{shape.label}: federate:appliesTo names no source: {place}.{known}")
    return shapes


def check_terms(snapshot: Snapshot, shapes: Shapes) -> list[str]:
    """See `check_vocabulary`."""
    manifest, dictionary, project = snapshot.manifest, snapshot.dictionary, snapshot.build.project
    properties = {*snapshot.view.predicates, *(iri for own in manifest.live.values() for iri in own)}

    def load() -> Vocabulary:
        query = f"SELECT DISTINCT object FROM {snapshot.view.table} WHERE p = ? AND object IS NOT NULL"
        with closing(snapshot.cursor()) as cursor:
            classes = cursor.execute(query, [dictionary.find(RDF_TYPE)]).fetchall()
        rules = (rule for name in snapshot.sources for rule in load_rules(project, name, [KEYED_HASH]))
        return Vocabulary({dictionary.text(node) for (node,) in classes}, properties).with_mappings(rules)

    def is_used(iri: str) -> bool:
        return iri in properties or dictionary.find(iri) is not None

    return check_vocabulary(shapes, manifest.hierarchy, is_used, load)


def with_live_statements(snapshot: Snapshot, shapes: Shapes, deadline: Deadline) -> Snapshot:
    """With all that the shapes can read of live sources. One that fails is an error."""
    if not (shapes and snapshot.manifest.live):
        return snapshot
    read, wanted = shapes.predicates, Wanted()
    if read is not None:
        paths = tuple(snapshot.manifest.hierarchy.widened(Term(p)) for p in (*read, RDF_TYPE, SUBCLASS_OF))
        wanted = Wanted(frozenset(term.text for term in a.walk(paths, Term)))
    fetcher = Fetcher(snapshot, deadline)
    fetcher.fetch([wanted])
    return fetcher.snapshot


def find_violations(snapshot: Snapshot, shapes: Shapes, deadline: Deadline) -> pa.Table:
    return check(snapshot, shapes, deadline, None).table


def check(snapshot: Snapshot, shapes: Shapes, deadline: Deadline, source: str | None) -> Found:
    """Everything, or one source's records. The snapshot has the live statements already."""
    if not shapes:
        return Found(LOCATED.empty_table(), [])
    # Each page of a report asks again.
    last, asked = snapshot.lineage.kept(_Last), (snapshot.head, source, shapes.identity)
    if (known := last.answer) and known[0] == asked:
        return known[1]
    found = _checked(snapshot, shapes, deadline, source)
    if not (snapshot.manifest.live or shapes.is_volatile) and found.table.nbytes <= _MOST_KEPT:
        last.answer = asked, found
    return found


def _checked(snapshot: Snapshot, shapes: Shapes, deadline: Deadline, source: str | None) -> Found:
    tables, idle = [], []
    with closing(snapshot.cursor()) as cursor, within_limits(cursor, deadline, snapshot.build.memory_limit):
        for name, data in _graphs(snapshot, cursor, deadline):
            if source in (None, name):
                checker = Checker(shapes, data, name)
                tables.append(_located(snapshot, name, checker.violations()))
                idle += [shape.label for shape in checker.idle if name is None]
    more = f" So do those of {len(idle) - 1:,} more." * (len(idle) > 1)
    return Found(
        pa.concat_tables(tables), [f"{label}: its targets find nothing.{more}" for label in idle[:1]]
    )


def _graphs(snapshot: Snapshot, cursor: Database, deadline: Deadline) -> Iterator[tuple[str | None, Data]]:
    context, table = Context(snapshot.dictionary, snapshot.functions), snapshot.view.table
    yield None, _Merged(snapshot, cursor, context, deadline)
    stated = cursor.execute(f"SELECT DISTINCT source, p FROM {table}").fetchall()
    for position, name in enumerate(snapshot.sources):
        iris = (snapshot.dictionary.text(p) for source, p in stated if source == position)
        own = f"""(SELECT subject AS s, p, object AS o, text, type, number, amount FROM {table}
            WHERE source = {position})"""
        predicates = {iri: snapshot.view.predicates[iri] for iri in iris}
        dataset = replace(snapshot.dataset, default=Statements(own), predicates=predicates)
        yield name, Data(cursor, context, dataset, snapshot.manifest.hierarchy, deadline)


def _located(snapshot: Snapshot, source: str | None, found: pa.Table) -> pa.Table:
    entities = pc.if_else(pc.equal(found["focus_type"], RESOURCE), found["focus"], None).combine_chunks()
    if source is not None and len(found):
        iris = entities.dictionary_encode()
        nodes = snapshot.dictionary.find_all(iris.dictionary)
        records = record_ids(snapshot.sources.index(source), np.maximum(nodes, 0))
        ids = snapshot.built_on.membership.of(records)
        ids[ids == NONE] = meant(snapshot.tables, records[ids == NONE])
        texts = pc.if_else(nodes < 0, iris.dictionary, snapshot.dictionary.take(ids))
        entities = texts.take(iris.indices)
    sources = pa.repeat(pa.scalar(source, pa.large_string()), len(found))
    return pa.table([*found.columns, sources, entities], schema=LOCATED)
