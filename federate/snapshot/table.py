"""A build's table with the rows that were added or removed since. A change gives a new value."""

from collections.abc import Collection, Iterable, Sequence
from copy import copy
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

import numpy as np
import pyarrow as pa

from federate.base.arrays import pack, spans
from federate.base.records import Ids
from federate.partitions.stepping import computed
from federate.partitions.workers import UNBOUNDED, Workers

Row = TypeVar("Row", bound=tuple[Any, ...])
# An index knows a value by these bits: a node's id, also within a record's, or part of a hash.
_KEY = (1 << 31) - 1


class Table(Generic[Row]):
    """A set of named tuples. The build's are memory-mapped, with a sorted index on some columns."""

    def __init__(self, row: type[Row], stored: pa.RecordBatch) -> None:
        self._row: Any = row
        fields = cast(Any, row)._fields
        self._columns = stored.select(fields)
        names = stored.column_names[len(fields) :]
        self._indexes = {name.removeprefix("by "): stored[name].to_numpy() for name in names}
        self.removed: frozenset[Row] = frozenset()
        self.added: frozenset[Row] = frozenset()
        self._added: dict[str, dict[int, frozenset[Row]]] = {name: {} for name in self._indexes}

    @classmethod
    def of(cls, row: type[Row], columns: pa.RecordBatch, indexed: Sequence[str]) -> "Table[Row]":
        return cls(row, _with_indexes(columns, indexed, UNBOUNDED))

    @classmethod
    def open(cls, row: type[Row], file: Path) -> "Table[Row]":
        return cls(row, pa.ipc.open_file(pa.memory_map(str(file))).get_batch(0))

    @staticmethod
    def write(file: Path, columns: pa.RecordBatch, indexed: Sequence[str], workers: Workers) -> None:
        stored = _with_indexes(columns, indexed, workers)
        with pa.ipc.new_file(str(file), stored.schema) as writer:
            writer.write_batch(stored)

    @property
    def stored(self) -> pa.RecordBatch:
        return self._columns

    def changes(self, other: "Table[Row]") -> dict[Row, bool]:
        """The rows that this has (True) or lacks, unlike another state of the same table."""
        if other is self:
            return {}
        lacks = (other.added - self.added) | (self.removed - other.removed)
        return dict.fromkeys(lacks, False) | dict.fromkeys(
            (self.added - other.added) | (other.removed - self.removed), True
        )

    def find(self, column: str, values: Iterable[int]) -> set[Row]:
        """The rows with one of the values. In a column of records, a node finds them in every source."""
        keys = {value & _KEY for value in values}
        return self._rows(self.positions(column, keys)) - self.removed | self.find_added(column, keys)

    def find_added(self, column: str, values: Iterable[int]) -> set[Row]:
        added = self._added[column]
        return {row for value in values for row in added.get(value & _KEY, ())} if added else set()

    def exactly(self, column: str, values: Collection[int]) -> set[Row]:
        wanted = set(values)
        return {row for row in self.find(column, wanted) if getattr(row, column) in wanted}

    def positions(self, column: str, values: Iterable[int]) -> Ids:
        """In `stored`."""
        index, keys = self._indexes[column], (np.fromiter(values, np.int64) & _KEY) << 32
        starts = index.searchsorted(keys)
        return np.asarray(index[spans(starts, index.searchsorted(keys | 0xFFFFFFFF) - starts)] & 0xFFFFFFFF)

    def whole(self) -> pa.Table:
        column, kept = next(iter(self._indexes)), np.ones(len(self._columns), bool)
        suspects = self.positions(column, {getattr(row, column) for row in self.removed})
        kept[suspects] = [row not in self.removed for row in self._tuples(suspects)]
        stored = self._columns.filter(kept) if len(suspects) else self._columns
        return pa.Table.from_batches([stored, as_batch(self.added, stored.schema)])

    def patched(self, removed: Collection[Row], added: Collection[Row]) -> "Table[Row]":
        """Every removed row is in the table, and no added one."""
        dropped, new = self.added.intersection(removed), set(added) - self.removed
        table = copy(self)
        table.removed = _toggled(self.removed, (set(removed) - dropped) | (set(added) - new))
        table.added = _toggled(self.added, new | dropped)
        table._added = {}
        for column, index in self._added.items():
            changed: dict[int, set[Row]] = {}
            for row in new | dropped:
                changed.setdefault(getattr(row, column) & _KEY, set()).add(row)
            table._added[column] = index | {
                key: frozenset(rows ^ index.get(key, set())) for key, rows in changed.items()
            }
        return table

    def _rows(self, positions: Ids) -> set[Row]:
        return set(map(self._row._make, self._tuples(positions))) if len(positions) else set()

    def _tuples(self, positions: Ids) -> Iterable[tuple[Any, ...]]:
        columns = self._columns.take(positions).columns
        return zip(
            *(np.asarray(c).tolist() if pa.types.is_primitive(c.type) else c.to_pylist() for c in columns),
            strict=True,
        )


def as_batch(rows: Collection[tuple[Any, ...]], schema: pa.Schema) -> pa.RecordBatch:
    return pa.record_batch(list(zip(*rows, strict=True)) or [() for _ in schema], schema=schema)


def as_arrays(rows: Collection[tuple[Any, ...]], *types: type) -> list[Any]:
    """A numpy array for each column."""
    return [np.array([row[at] for row in rows], type) for at, type in enumerate(types)]


def _toggled(rows: frozenset[Row], some: set[Row]) -> frozenset[Row]:
    # This way round, Python copies the large set whole instead of row by row.
    return frozenset(some) ^ rows if some else rows


def _with_indexes(columns: pa.RecordBatch, indexed: Sequence[str], workers: Workers) -> pa.RecordBatch:
    for name in indexed:
        index = sorted_positions(np.asarray(columns[name]), workers)
        columns = columns.append_column(f"by {name}", pa.array(index))
    return columns


def sorted_positions(values: np.ndarray, workers: Workers) -> Ids:
    """Each value's key with its position in the low half, in order."""
    index = computed(
        len(values), lambda rows: pack(values[rows] & _KEY, np.arange(rows.start, rows.stop)), workers
    )
    index.sort()
    return index
