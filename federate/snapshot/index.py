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


@contextmanager
def writing_index(
    file: Path, keys: Sequence[tuple[str, str]], workers: Workers
) -> Iterator[Callable[[pa.Table, bool], None]]:
    """Takes the statements of each predicate and type in `keys`, in that order and sorted by subject.

    They come in parts, each with whether it is its key's last.
    """
    parts: list[pa.Table] = []

    def add(statements: pa.Table, is_last: bool) -> None:
        part = statements.select(["s", "o", "text"]).filter(np.asarray(statements["repeats"]) == 0)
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
