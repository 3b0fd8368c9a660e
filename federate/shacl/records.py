"""Checks one source's own statements, before any merging."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.compute as pc

from federate.base.deadline import Deadline
from federate.base.records import Nodes
from federate.compiler.context import Context
from federate.compiler.dataset import dataset_over
from federate.compiler.delegate import connect_for_queries
from federate.lift.statements import Fragment, as_table, distinct
from federate.partitions.spilling import confined
from federate.partitions.workers import UNBOUNDED, Workers
from federate.rdf.dictionary import Dictionary
from federate.rdf.terms import RESOURCE, SAME_AS
from federate.shacl.checking import Checker
from federate.shacl.data import Data
from federate.shacl.findings import VIOLATIONS
from federate.shacl.shapes import Shapes
from federate.sparql.hierarchy import Hierarchy


def check_source(
    shapes: Shapes,
    source: str,
    fragments: list[Fragment],
    dictionary: Dictionary,
    hierarchy: Hierarchy,
    focus: Nodes | None = None,
    workers: Workers = UNBOUNDED,
) -> pa.Table:
    """The results for a source's records, or for those in `focus`, as VIOLATIONS.

    A record fails for lacking a value only if another in the fragments has one, or the shape says so.
    """
    if not (shapes and fragments):
        return VIOLATIONS.empty_table()
    # A source's owl:sameAs is a link, and no statement of the record.
    stated = [
        fragment for fragment in fragments if (fragment.predicate, fragment.type) != (SAME_AS, RESOURCE)
    ]
    with data_of(stated, dictionary, hierarchy, workers) as data:
        found = Checker(shapes, data, source).violations()
    return found if focus is None else found.filter(pc.is_in(found["focus"], dictionary.take(focus)))


@contextmanager
def data_of(
    fragments: Sequence[Fragment], dictionary: Dictionary, hierarchy: Hierarchy, workers: Workers = UNBOUNDED
) -> Iterator[Data]:
    predicates = dict.fromkeys(fragment.predicate for fragment in fragments)
    dictionary = dictionary.plus(iri for iri in predicates if dictionary.find(iri) is None)
    statements = as_table(distinct(fragments, workers), dictionary.find)
    with confined(connect_for_queries(lambda: dictionary, {}), statements.nbytes, workers) as database:
        database.from_arrow(statements).create("statements")
        dataset = dataset_over(database, "statements", dictionary)
        yield Data(database, Context(dictionary), dataset, hierarchy, Deadline())
