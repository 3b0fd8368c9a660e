"""Rows collapsed by their values and sorted by a hash of them, so that row order counts for nothing."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from federate.base.arrays import Hashes, Mask, mix, run_starts
from federate.base.cores import on_all_cores
from federate.base.records import Ids
from federate.cleaning.hashing import row_hashes
from federate.learn.fields import Field, Table
from federate.learn.reading import read_field
from federate.match.pairing import Pairing
from federate.partitions.workers import Workers


class Column(NamedTuple):
    """One field, by row."""

    values: pa.DictionaryArray
    hashes: Hashes


def read_records(
    fields: Sequence[Field],
    tables: Sequence[Table],
    sources: Sequence[str],
    pairing: Pairing,
    workers: Workers,
) -> "Records":
    sizes = [(list(sources).index(table.name), table.rows.num_rows) for table in tables]
    return workers.run(
        Records, workers.map(partial(_column, tables, workers), fields), sizes, len(sources), pairing
    )


def _column(tables: Sequence[Table], workers: Workers, field: Field) -> Column:
    return Column(values := read_field(field, tables, workers), row_hashes(values))


class Records:
    """A record here stands for all the rows of one source that read the same."""

    def __init__(
        self, columns: Sequence[Column], sizes: Sequence[tuple[int, int]], source_count: int, pairing: Pairing
    ) -> None:
        """`sizes` has each table's source and number of rows."""
        self.pairing, self.source_count = pairing, source_count
        source = np.repeat(*np.array(sizes, np.int64).reshape(-1, 2).T)
        self.profiles: Hashes = mix(source, 0)
        for column in columns:
            self.profiles = mix(self.profiles, column.hashes)
        self.rows = np.argsort(self.profiles)
        is_first = run_starts(self.profiles[self.rows])
        # A record's rows are the `size` entries of `rows` from `start` on.
        self.start = np.flatnonzero(is_first)
        self.size = np.diff(self.start, append=len(source))
        self.of_row = np.empty(len(source), np.int64)
        self.of_row[self.rows] = np.cumsum(is_first) - 1
        shared = np.flatnonzero(np.repeat(self.size > 1, self.size))
        self.rows[shared] = self.rows[shared][np.lexsort([self.rows[shared], self.of_row[self.rows[shared]]])]
        self.first_row = self.rows[self.start]
        self.source = source[self.first_row]
        self.values: list[pa.DictionaryArray] = on_all_cores(
            lambda column: column.values.take(self.first_row), columns
        )
        every = np.arange(source_count)
        # [source, source]
        self.allowed = pairing.allows(*np.meshgrid(every, every))
        self.is_unique = np.isin(every, list(pairing.unique_sources))

    def __len__(self) -> int:
        return len(self.start)

    def source_pairs(self, a: Ids, b: Ids) -> Ids:
        """A number for each unordered pair of sources."""
        left, right = self.source.take(a), self.source.take(b)
        return np.asarray(np.minimum(left, right) * self.source_count + np.maximum(left, right))

    def allows(self, a: Ids, b: Ids) -> Mask:
        return np.ones(len(a), np.bool_) if self.allowed.all() else self.allowed.take(self.source_pairs(a, b))

    def repeated(self) -> Ids:
        """The records whose own rows may pair."""
        several = np.flatnonzero(self.size > 1)
        return several[self.allows(several, several)]
