"""A source's traits, from its statements."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.records import Ids, Nodes
from federate.ledger.traits import Column, Traits, no_values, traits_of
from federate.lift.placeholders import is_name
from federate.lift.statements import Fragment
from federate.partitions.stepping import filled, slices, stable_order, stretches, taken
from federate.partitions.workers import Workers
from federate.rdf.terms import BLANK_PREFIX, RESOURCE


def source_traits(
    empty: Traits, subjects: Nodes, texts: pa.Array, fragments: Sequence[Fragment], workers: Workers
) -> tuple[Traits, Nodes]:
    """Of the subjects that have values, in the order of their keys, with their nodes. `texts` are by node."""
    by_property, has_values = dict[str, list[Fragment]](), np.zeros(len(texts), bool)
    for fragment in fragments:
        by_property.setdefault(fragment.predicate, []).append(fragment)
        has_values[fragment.subjects] = True
    subjects = filled((own[has_values[own]] for own in slices(subjects)), len(subjects), np.int32, workers)
    with ThreadPoolExecutor(1) as pool:  # often only one source has changed
        ordering = pool.submit(_in_order, empty, subjects, texts, workers)
        values = {
            iri: [workers.keep(_values(fragment, texts, empty.salt, workers)) for fragment in found]
            for iri, found in by_property.items()
        }
    (keys, nodes), row_of = ordering.result(), workers.zeros(len(texts), np.int32)
    row_of[:] = -1
    for own in stretches(len(nodes)):
        row_of[nodes[own]] = np.arange(own.start, own.stop)
    columns = {
        iri: workers.keep(_column(found, values.pop(iri), row_of, len(keys), workers))
        for iri, found in by_property.items()
    }
    return replace(empty, keys=keys, columns=columns), nodes


def _in_order(empty: Traits, subjects: Nodes, texts: pa.Array, workers: Workers) -> tuple[Ids, Nodes]:
    keys = filled(map(empty.keys_of, map(texts.take, slices(subjects))), len(subjects), np.int64, workers)
    order = filled(stable_order(keys, workers), len(keys), np.int64, workers)
    return taken(keys, order, workers), taken(subjects, order, workers)


def _values(fragment: Fragment, texts: pa.Array, salt: int, workers: Workers) -> Column:
    def of(objects: pa.Array) -> Column:
        if fragment.type != RESOURCE:
            return traits_of(objects, is_name(fragment), salt)
        iris = texts.take(objects)
        return np.asarray(traits_of(iris, False, salt) * ~np.asarray(pc.starts_with(iris, BLANK_PREFIX)))

    return filled(map(of, slices(fragment.objects)), len(fragment), np.uint32, workers)


def _column(
    fragments: Sequence[Fragment], values: Sequence[Column], row_of: Nodes, count: int, workers: Workers
) -> Column:
    """More than two values say too little about who it is."""

    def stated() -> Iterator[tuple[Nodes, Column]]:
        for subjects, traits in zip(
            slices(*(one.subjects for one in fragments)), slices(*values), strict=True
        ):
            rows = row_of.take(subjects)
            is_said = (rows >= 0) & (traits != 0)
            yield (rows, traits) if is_said.all() else (rows[is_said], traits[is_said])

    first, said = no_values(1, count, workers), 0
    for rows, traits in stated():
        first[0][rows] = traits
        said += len(rows)
    if said == np.count_nonzero(first) or all((first[0][rows] == traits).all() for rows, traits in stated()):
        return first
    column = no_values(2, count, workers)
    column[:] = first
    for rows, traits in stated():
        is_rival = first[0][rows] != traits
        column[1, rows[is_rival]] = traits[is_rival]
    for rows, traits in stated():
        column[:, rows[(column[:, rows] != traits).all(0)]] = 0
    for own in stretches(count):
        column[:, own].sort(0)
    return column
