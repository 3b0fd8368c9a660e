"""The default graph once more, as memory-mapped arrays that a binary search can enter by subject or object.

DuckDB needs milliseconds to plan a query and open its row groups, which is most of a look-up's time.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

from federate.base.arrays import offsets, order_by
from federate.base.records import NODE_MASK, Ids, Nodes
from federate.partitions.spilling import one_column
from federate.partitions.stepping import Derived
from federate.partitions.workers import Workers
from federate.rdf.terms import RESOURCE
from federate.snapshot.table import sorted_positions

# For resources, `sorted_o` is `o` in order, and `sorted_row` says where each came from.
_SCHEMA = pa.schema(
    {**dict.fromkeys(("s", "o", "sorted_o", "sorted_row"), pa.int32()), "text": pa.large_string()}
)
_NO_NODE = 2**31 - 1


@contextmanager
def writing_index(
    file: Path, keys: Sequence[tuple[str, str]], workers: Workers
) -> Iterator[Callable[[pa.Table, Ids, bool], None]]:
    """Takes the statements of each predicate and type in `keys`, in that order and sorted by subject.

    A part holds several keys, with the count of each one's rows, or some of one key's, with whether
    they are its last.
    """
    parts: list[pa.Table] = []

    def add(statements: pa.Table, counts: Ids, is_last: bool) -> None:
        is_kept = np.asarray(statements["repeats"]) == 0
        part = statements.select(["s", "o", "text"])
        part = part if is_kept.all() else part.filter(is_kept)
        if len(counts) > 1:
            shelves = np.repeat(np.arange(len(counts)), counts)[is_kept]
            for batch in _small_shelves(part, shelves, len(counts)):
                writer.write_batch(batch)
            return
        parts.append(part if is_last else workers.keep(part))
        if not is_last:
            return
        s, o, text = (
            one_column(whole.chunks, whole.type, workers) for whole in pa.concat_tables(parts).columns
        )
        parts.clear()
        by_object = [o, o]
        if not o.null_count:
            pairs = sorted_positions(np.asarray(o), workers)
            halves = Derived(lambda some: some >> 32, pairs), Derived(lambda some: some & NODE_MASK, pairs)
            by_object = [one_column([half], pa.int32(), workers) for half in halves]
        writer.write_batch(pa.record_batch([s, o, *by_object, text], schema=_SCHEMA))

    with pa.ipc.new_file(str(file), _SCHEMA.with_metadata({"keys": json.dumps(keys)})) as writer:
        yield add


def _small_shelves(triples: pa.Table, shelves: Ids, count: int) -> Iterator[pa.RecordBatch]:
    """They are sorted all at once, since each step has a cost however few its rows."""
    s, o, text = (column.combine_chunks() for column in triples.columns)
    sizes = np.bincount(shelves, minlength=count)
    order, starts = order_by(shelves, np.asarray(o.fill_null(0))), offsets(sizes)
    rows = pa.array((order - starts[shelves]).astype(np.int32), mask=np.asarray(o.is_null()))
    return map(pa.record_batch([s, o, o.take(order), rows, text], schema=_SCHEMA).slice, starts, sizes)


@dataclass(frozen=True)
class Shelf:
    """The triples of one predicate and one type of object."""

    number: int
    predicate: str
    type: str
    columns: pa.RecordBatch

    @cached_property
    def text_ends(self) -> Ids:
        return np.frombuffer(self.columns["text"].buffers()[1], np.int64)

    @cached_property
    def nodes(self) -> dict[str, Nodes]:
        names = _SCHEMA.names[: 4 if self.type == RESOURCE else 1]
        return {name: self.columns[name].to_numpy() for name in names}


class Index:
    def __init__(self, file: Path) -> None:
        reader = pa.ipc.open_file(pa.memory_map(str(file)))
        keys = json.loads(reader.schema.metadata[b"keys"])
        self.shelves = [
            Shelf(n, predicate, kind, reader.get_batch(n)) for n, (predicate, kind) in enumerate(keys)
        ]
        self.by_predicate: dict[str, list[Shelf]] = {}
        for shelf in self.shelves:
            self.by_predicate.setdefault(shelf.predicate, []).append(shelf)

    def spanning(self, subjects: Ids | Nodes) -> list[Shelf]:
        """Those that may hold one of the subjects. Things of one kind tend to have neighbouring ids."""
        first, last = self._ends
        fits = (first <= subjects.max(initial=-1)) & (last >= subjects.min(initial=_NO_NODE))
        return [self.shelves[number] for number in fits.nonzero()[0].tolist()]

    @cached_property
    def _ends(self) -> Ids:
        subjects = (shelf.nodes["s"] for shelf in self.shelves)
        return (
            np.array([(own[0], own[-1]) if len(own) else (_NO_NODE, -1) for own in subjects], np.int64)
            .reshape(-1, 2)
            .T
        )
