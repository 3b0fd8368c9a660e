"""Statements in bulk: one fragment for each predicate and type of object."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from federate.base.arrays import Mask, pack, run_starts
from federate.base.records import Ids, Nodes
from federate.partitions.spilling import concatenated_texts, taken_texts
from federate.partitions.stepping import (
    concatenated_numbers,
    filled,
    flagged,
    slices,
    stable_order,
    stretches,
    taken,
)
from federate.partitions.workers import UNBOUNDED, Workers
from federate.rdf.columns import BATCH_ROWS, Batch, Column
from federate.rdf.terms import RESOURCE

_RENUMBERING = 64  # bytes for each statement, at most


@dataclass(frozen=True)
class Fragment:
    predicate: str
    type: str
    subjects: Nodes
    objects: pa.Array  # texts, or node ids if the type is RESOURCE
    rows: Ids | None = None  # over a table, the row that gave each statement

    def __len__(self) -> int:
        return len(self.subjects)

    @property
    def object_nodes(self) -> Nodes:
        return np.asarray(self.objects)

    def take(self, positions: Ids) -> "Fragment":
        rows = None if self.rows is None else self.rows[positions]
        return replace(
            self, subjects=self.subjects[positions], objects=self.objects.take(positions), rows=rows
        )

    def pieces(self) -> Iterator["Fragment"]:
        """Its statements in order, a few at a time. Nothing is copied."""
        for own in stretches(len(self)):
            rows = None if self.rows is None else self.rows[own]
            yield replace(self, subjects=self.subjects[own], objects=self.objects[own], rows=rows)

    def where(self, is_kept: Mask, workers: Workers) -> "Fragment":
        if is_kept.all():
            return self
        at = flagged(is_kept, workers)
        if self.type == RESOURCE:
            objects = pa.array(taken(self.object_nodes, at, workers))
        else:
            objects = taken_texts(self.objects, at, workers)
        rows = None if self.rows is None else taken(self.rows, at, workers)
        return replace(self, subjects=taken(self.subjects, at, workers), objects=objects, rows=rows)

    def renumbered(self, number: Callable[[Nodes], Nodes], workers: Workers = UNBOUNDED) -> "Fragment":
        def numbered(nodes: Nodes) -> Nodes:
            if workers.parts(_RENUMBERING * len(nodes)) == 1:
                return number(nodes)
            return filled(map(number, slices(nodes)), len(nodes), np.int32, workers)

        objects = pa.array(numbered(self.object_nodes)) if self.type == RESOURCE else self.objects
        return replace(self, subjects=numbered(self.subjects), objects=objects)

    def object_codes(self) -> Nodes:
        """Integers that are equal where the objects are."""
        return np.asarray(self.objects if self.type == RESOURCE else self.objects.dictionary_encode().indices)


def concatenated(fragments: Sequence[Fragment], workers: Workers = UNBOUNDED) -> Fragment:
    if len(fragments) == 1:
        return fragments[0]
    first, subjects = fragments[0], concatenated_numbers([f.subjects for f in fragments], np.int32, workers)
    if first.type == RESOURCE:
        objects = pa.array(concatenated_numbers([f.object_nodes for f in fragments], np.int32, workers))
    else:
        objects = concatenated_texts([fragment.objects for fragment in fragments], workers)
    return Fragment(first.predicate, first.type, subjects, objects)


def about(fragments: Iterable[Fragment], is_chosen: Mask, workers: Workers) -> list[Fragment]:
    """The statements whose subjects are chosen."""
    found = (workers.keep(fragment.where(is_chosen[fragment.subjects], workers)) for fragment in fragments)
    return [fragment for fragment in found if len(fragment)]


def distinct(fragments: Iterable[Fragment], workers: Workers = UNBOUNDED) -> list[Fragment]:
    """The same statements as a set, in one fragment for each predicate and type."""
    alike: dict[tuple[str, str], list[Fragment]] = {}
    for fragment in fragments:
        alike.setdefault((fragment.predicate, fragment.type), []).append(replace(fragment, rows=None))
    return [workers.keep(_without_repeats(concatenated(parts, workers), workers)) for parts in alike.values()]


def _without_repeats(fragment: Fragment, workers: Workers) -> Fragment:
    if (fragment.subjects[1:] > fragment.subjects[:-1]).all():
        return fragment
    is_first = np.ones(len(fragment), bool)
    for order in stable_order(fragment.subjects, workers):
        starts = run_starts(fragment.subjects[order])
        if len(at := order[~(starts & np.roll(starts, -1))]):
            rivals = fragment.take(at)
            is_first[at] = False
            is_first[at[np.unique(pack(rivals.subjects, rivals.object_codes()), return_index=True)[1]]] = True
    return fragment.where(is_first, workers)


def as_batches(fragments: Iterable[Fragment], nodes: pa.Array) -> Iterator[Batch]:
    for fragment in fragments:
        for start in range(0, len(fragment), BATCH_ROWS):
            subjects, objects = (
                fragment.subjects[start : start + BATCH_ROWS],
                fragment.objects[start : start + BATCH_ROWS],
            )
            columns = [
                Column(nodes.take(subjects), RESOURCE),
                Column(pa.repeat(fragment.predicate, len(subjects)), RESOURCE),
                Column(nodes.take(objects) if fragment.type == RESOURCE else objects, fragment.type),
            ]
            yield Batch(columns, len(subjects))


def as_table(fragments: Sequence[Fragment], predicate_id: Callable[[str], int | None]) -> pa.Table:
    """The columns s, p, o, text and type, as the compiler reads them."""
    schema = pa.schema(
        {"s": pa.int32(), "p": pa.int32(), "o": pa.int32(), "text": pa.large_string(), "type": _NAMES}
    )
    batches = []
    most = max((len(piece) for fragment in fragments for piece in fragment.pieces()), default=0)
    # All batches share these, so that the table takes no memory of its own.
    no_nodes, no_texts, zeros = (
        pa.nulls(most, pa.int32()),
        pa.nulls(most, pa.large_string()),
        np.zeros(most, np.int8),
    )
    for fragment in fragments:
        predicates = np.full(min(most, len(fragment)), predicate_id(fragment.predicate), np.int32)
        for piece in fragment.pieces():
            count, is_resource = len(piece), fragment.type == RESOURCE
            columns = [
                piece.subjects,
                predicates[:count],
                piece.objects if is_resource else no_nodes[:count],
                no_texts[:count] if is_resource else piece.objects,
                pa.DictionaryArray.from_arrays(zeros[:count], [fragment.type]),
            ]
            batches.append(pa.record_batch(columns, schema=schema))
    return pa.Table.from_batches(batches, schema)


_NAMES = pa.dictionary(pa.int8(), pa.string())
