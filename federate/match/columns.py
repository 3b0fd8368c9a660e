"""Each condition's usable values, by record."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from federate.arrays import Pairs, order_by, run_starts, runs_of, spans, unpack
from federate.cleaning.columns import one_array
from federate.config.linkmaps import Condition, LinkMap
from federate.match.cleaners import usable_values
from federate.match.comparisons import comparison_of
from federate.match.comparisons.base import Comparison
from federate.partitions.workers import UNBOUNDED, Workers
from federate.records import Ids

# One table for each condition, of cleaned, usable and readable values: columns `record` and `text`.
Values = list[pa.Table]


@dataclass(frozen=True)
class Column:
    """One condition's values, as rows in ascending order of record. No row repeats."""

    condition: Condition
    comparison: Comparison
    records: Ids
    # Positions in the comparison's texts.
    values: NDArray[np.int32]
    # How many values the comparison could not read, and the least of them.
    unreadable: tuple[int, str] | None = None

    @classmethod
    def of(cls, condition: Condition, records: Ids, texts: pa.Array | pa.ChunkedArray) -> "Column":
        """From cleaned texts, leaving out nulls and what the comparison cannot read."""
        encoded = one_array(texts).dictionary_encode()
        comparison = comparison_of(condition, encoded.dictionary)
        values, unreadable = encoded.indices, None
        if values.null_count:
            records, values = records[np.asarray(values.is_valid())], values.drop_null()
        values, readable = np.asarray(values), comparison.readable()
        if not readable.all():
            kept = readable[values]
            unreadable = (int((~kept).sum()), pc.min(encoded.dictionary.filter(~readable)).as_py())
            records, values = records[kept], values[kept]
        rows = _distinct_rows(records, values)
        return cls(condition, comparison, records[rows], values[rows], unreadable)

    def under(self, condition: Condition) -> "Column":
        """The same values, compared in another way."""
        if condition == self.condition:
            return self
        return replace(self, condition=condition, comparison=comparison_of(condition, self.comparison.texts))

    def rows_of(self, records: Ids) -> Pairs:
        """The rows of these records: for each, its record's position among them, and its value."""
        start, count = runs_of(self.records, records)
        return np.repeat(np.arange(len(records)), count), self.values[spans(start, count)].astype(np.int64)

    def table(self, records: Ids | None = None) -> pa.Table:
        """The values of these records, or of all."""
        if records is None:
            return pa.table({"record": self.records, "text": self.comparison.texts.take(self.values)})
        owner, values = self.rows_of(records)
        return pa.table({"record": records[owner], "text": self.comparison.texts.take(values)})


def _distinct_rows(records: Ids, values: NDArray[np.int32]) -> Ids:
    """The first of each set of equal rows, in stable order of record."""
    rows = order_by(*unpack(records))
    first = run_starts(records[rows])
    if first.all():
        return rows
    crowded = np.flatnonzero(~(first & np.roll(first, -1)))
    owner, value = np.cumsum(first[crowded]), values[rows[crowded]]
    order = order_by(owner, value)
    return np.delete(rows, crowded[order[~run_starts(owner[order], value[order])]])


def records_in(table: pa.Table) -> Ids:
    return np.asarray(table["record"].to_numpy(), np.int64)


def columns_of(conditions: list[Condition], values: Values) -> list[Column]:
    return [
        Column.of(condition, records_in(table), table["text"])
        for condition, table in zip(conditions, values, strict=True)
    ]


def _read(linkmap: LinkMap, raw: list[pa.Table], each: Callable[..., Iterator[pa.Array]]) -> list[Column]:
    cleaned = each(usable_values, [table["text"] for table in raw], linkmap.match)
    return list(map(Column.of, linkmap.match, map(records_in, raw), cleaned))


def read_columns(linkmap: LinkMap, raw: list[pa.Table], workers: Workers = UNBOUNDED) -> list[Column]:
    """Cleans a whole build's raw values. raw[i] holds condition i's, as columns `record` and `text`."""
    # Arrow's kernels use one core each, and let go of the interpreter's lock. Only cleaning runs in
    # the pool, as what numpy frees on another thread is not reused by this one.
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return _read(linkmap, raw, pool.map)


def cleaned_values(linkmap: LinkMap, raw: list[pa.Table]) -> Values:
    return [column.table() for column in _read(linkmap, raw, map)]
