"""Statements in bulk: one fragment for each predicate and type of object."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from federate.arrays import pack
from federate.partitions.workers import UNBOUNDED, Workers
from federate.rdf.columns import BATCH_ROWS, Batch, Column
from federate.rdf.terms import RESOURCE
from federate.records import Ids, Nodes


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

    def renumbered(self, number: Callable[[Nodes], Nodes]) -> "Fragment":
        objects = pa.array(number(self.object_nodes)) if self.type == RESOURCE else self.objects
        return replace(self, subjects=number(self.subjects), objects=objects)

    def object_codes(self) -> Nodes:
        """Integers that are equal where the objects are."""
        return np.asarray(self.objects if self.type == RESOURCE else self.objects.dictionary_encode().indices)


def concatenated(fragments: Sequence[Fragment]) -> Fragment:
    if len(fragments) == 1:
        return fragments[0]
    subjects = np.concatenate([fragment.subjects for fragment in fragments])
    objects = pa.concat_arrays([fragment.objects for fragment in fragments])
    return Fragment(fragments[0].predicate, fragments[0].type, subjects, objects)


def distinct(fragments: Iterable[Fragment], workers: Workers = UNBOUNDED) -> list[Fragment]:
    """The same statements as a set, in one fragment for each predicate and type."""
    alike: dict[tuple[str, str], list[Fragment]] = {}
    for fragment in fragments:
        alike.setdefault((fragment.predicate, fragment.type), []).append(replace(fragment, rows=None))
    return [workers.keep(_without_repeats(concatenated(parts))) for parts in alike.values()]


def _without_repeats(fragment: Fragment) -> Fragment:
    if np.diff(np.sort(fragment.subjects)).all():
        return fragment
    pairs = pack(fragment.subjects, fragment.object_codes())
    return fragment.take(np.unique(pairs, return_index=True)[1])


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
    for fragment in fragments:
        count, is_resource = len(fragment), fragment.type == RESOURCE
        columns = [
            fragment.subjects,
            np.full(count, predicate_id(fragment.predicate), np.int32),
            fragment.objects if is_resource else pa.nulls(count, pa.int32()),
            pa.nulls(count, pa.large_string()) if is_resource else fragment.objects,
            pa.DictionaryArray.from_arrays(np.zeros(count, np.int8), [fragment.type]),
        ]
        batches.append(pa.record_batch(columns, schema=schema))
    return pa.Table.from_batches(batches, schema)


_NAMES = pa.dictionary(pa.int8(), pa.string())
