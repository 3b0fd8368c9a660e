"""A build's table with the rows that were added or removed since. A change gives a new value."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence, Set
from copy import copy
from itertools import repeat
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar, cast

import numpy as np
import pyarrow as pa

from federate.base.arrays import NO_IDS, Mask, distinct, is_among, pack, runs_of, spans
from federate.base.records import Ids
from federate.partitions.stepping import computed
from federate.partitions.workers import UNBOUNDED, Workers

Row = TypeVar("Row", bound=tuple[Any, ...])
# An index knows a value by these bits: a node's id, also within a record's, or part of a hash.
_KEY = (1 << 31) - 1


class _Added(NamedTuple):
    """The rows that were added since the build, in order of their keys in one column."""

    value_of: Callable[[Any], int]
    keys: Ids = NO_IDS
    rows: np.ndarray = np.zeros(0, object)

    def find(self, keys: Ids) -> list[Any]:
        return [*self.rows[spans(*runs_of(self.keys, keys))]] if len(self.keys) else []

    def patched(self, dropped: Set[Any], new: Set[Any]) -> "_Added":
        keys, rows = self.keys, self.rows
        if dropped:
            suspects = spans(*runs_of(keys, _keys(map(self.value_of, dropped))))
            gone = suspects[_are_in(dropped, rows[suspects])]
            keys, rows = np.delete(keys, gone), np.delete(rows, gone)
        if new:
            keys = np.append(keys, as_ids(map(self.value_of, new)) & _KEY)
            order = np.argsort(keys, kind="stable")  # which is quick on what is sorted already
            keys, rows = keys[order], np.append(rows, np.fromiter(new, object))[order]
        return _Added(self.value_of, keys, rows)


class Table(Generic[Row]):
    """A set of named tuples. The build's are memory-mapped, with a sorted index on some columns."""

    def __init__(self, row: type[Row], stored: pa.RecordBatch) -> None:
        self._row: Any = row
        fields = cast(Any, row)._fields
        self._columns = stored.select(fields)
        self._arrays = [one.to_numpy() if _is_numbers(one) else one for one in self._columns.columns]
        names = stored.column_names[len(fields) :]
        self._indexes = {name.removeprefix("by "): stored[name].to_numpy() for name in names}
        self.removed: frozenset[Row] = frozenset()
        self.added: frozenset[Row] = frozenset()
        self._added = {name: _Added(attrgetter(name)) for name in self._indexes}
        self._removed_at: Ids | None = None  # found when first needed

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
        keys = _keys(values)
        found = self._rows(self._positions(column, keys)) - self.removed
        found.update(self._added[column].find(keys))
        return found

    def arrays(self, column: str, values: Iterable[int]) -> list[Any]:
        """What `find` gives, as an array for each column. Only for a table of numbers."""
        keys = _keys(values)
        positions = self._standing(self._positions(column, keys))
        found = [np.asarray(one.take(positions)) for one in self._arrays]
        if added := self._added[column].find(keys):
            found = list(map(np.append, found, as_arrays(added, *(one.dtype for one in found))))
        return [one.astype(np.int64, copy=False) if one.dtype.kind == "i" else one for one in found]

    def find_added(self, column: str, values: Iterable[int]) -> set[Row]:
        return set(self._added[column].find(_keys(values)))

    def exactly(self, column: str, values: Collection[int]) -> set[Row]:
        wanted = set(values)
        return {row for row in self.find(column, wanted) if getattr(row, column) in wanted}

    def whole(self) -> pa.Table:
        stored = self._columns
        if self.removed:
            kept = np.ones(len(stored), bool)
            kept[self._removed_positions()] = False
            stored = stored.filter(kept)
        return pa.Table.from_batches([stored, as_batch(self.added, stored.schema)])

    def patched(self, removed: Collection[Row], added: Collection[Row]) -> "Table[Row]":
        """Every removed row is in the table, and no added one."""
        dropped, new = self.added.intersection(removed), set(added) - self.removed
        table = copy(self)
        table.removed = _toggled(self.removed, (set(removed) - dropped) | (set(added) - new))
        table.added = _toggled(self.added, new | dropped)
        table._added = {name: index.patched(dropped, new) for name, index in self._added.items()}
        table._removed_at = None
        return table

    def _positions(self, column: str, keys: Ids) -> Ids:
        index, keys = self._indexes[column], keys << 32
        starts = index.searchsorted(keys)
        return np.asarray(index[spans(starts, index.searchsorted(keys | 0xFFFFFFFF) - starts)] & 0xFFFFFFFF)

    def _standing(self, positions: Ids) -> Ids:
        if not self.removed:
            return positions
        if len(positions) < len(self.removed):
            return positions[~_are_in(self.removed, self._tuples(positions))]
        return positions[~is_among(positions, self._removed_positions())]

    def _removed_positions(self) -> Ids:
        if self._removed_at is None:
            column = next(iter(self._indexes))
            suspects = self._positions(column, _keys(map(attrgetter(column), self.removed)))
            self._removed_at = np.sort(suspects[_are_in(self.removed, self._tuples(suspects))])
        return self._removed_at

    def _rows(self, positions: Ids) -> set[Row]:
        return set(as_rows(self._row, self._tuples(positions))) if len(positions) else set()

    def _tuples(self, positions: Ids) -> Iterable[tuple[Any, ...]]:
        columns = (one.take(positions) for one in self._arrays)
        return zip(*(one.tolist() for one in columns), strict=True)


def as_list(column: pa.Array | pa.ChunkedArray) -> list[Any]:
    """numpy makes Python's numbers many times faster than Arrow does."""
    values: list[Any] = column.to_numpy().tolist() if _is_numbers(column) else column.to_pylist()
    return values


def as_rows(row: type[Row], values: Iterable[Iterable[Any]]) -> Iterator[Row]:
    """Like `row._make` for each, which would run Python code for each."""
    return map(tuple.__new__, repeat(row), values)


def as_batch(rows: Collection[tuple[Any, ...]], schema: pa.Schema) -> pa.RecordBatch:
    return pa.record_batch(list(zip(*rows, strict=True)) or [() for _ in schema], schema=schema)


def as_arrays(rows: Collection[tuple[Any, ...]], *types: Any) -> list[Any]:
    """A numpy array for each column."""
    return [np.fromiter(map(itemgetter(at), rows), type, len(rows)) for at, type in enumerate(types)]


def as_ids(values: Iterable[int]) -> Ids:
    return values.astype(np.int64) if isinstance(values, np.ndarray) else np.fromiter(values, np.int64)


def _is_numbers(column: pa.Array | pa.ChunkedArray) -> bool:
    return (pa.types.is_integer(column.type) or pa.types.is_floating(column.type)) and not column.null_count


def _keys(values: Iterable[int]) -> Ids:
    return distinct(as_ids(values) & _KEY)


def _are_in(rows: Set[Any], asked: Iterable[Any]) -> Mask:
    return np.fromiter(map(rows.__contains__, asked), bool)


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
