"""Rows collapsed by their values and sorted by a hash of them, so that row order counts for nothing."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from federate.base.arrays import Hashes, Mask, mix, run_starts
from federate.base.cores import on_all_cores
from federate.base.records import Ids
from federate.cleaning.hashing import hashes_of
from federate.learn.fields import Field, Table
from federate.learn.forms.reading import read_field
from federate.match.encoding import codes_of
from federate.match.pairing import Pairing
from federate.partitions.stepping import stretches
from federate.partitions.workers import Workers


class Column(NamedTuple):
    """One field's values, and the hashes of the distinct ones, followed by 0 for a missing one."""

    values: pa.DictionaryArray
    hashes: Hashes

    @classmethod
    def of(cls, values: pa.DictionaryArray) -> "Column":
        return cls(values, np.append(hashes_of(values.dictionary), np.uint64(0)))


def read_records(
    fields: Sequence[Field],
    tables: Sequence[Table],
    sources: Sequence[str],
    pairing: Pairing,
    workers: Workers,
) -> "Records":
    places = np.array([sources.index(table.name) for table in tables], np.int64)
    sizes = np.array([table.rows.num_rows for table in tables], np.int64)
    columns = workers.map(lambda field: Column.of(read_field(field, tables, workers)), fields)
    return workers.run(lambda: Records(columns, np.repeat(places, sizes), len(sources), pairing))


def _in_order(hashes: Hashes) -> Ids:
    """A stable argsort, but quicker: a plain sort by the high bits leaves few ties."""
    bits = np.uint64(len(hashes).bit_length())
    packed = np.sort(hashes >> bits << bits | np.arange(len(hashes), dtype=np.uint64))
    order, starts = (packed - (packed >> bits << bits)).astype(np.int64), run_starts(packed >> bits)
    tied = np.flatnonzero(~(starts & np.roll(starts, -1)))
    order[tied] = order[tied][np.argsort(hashes[order[tied]], kind="stable")]
    return order


class Records:
    """A record here stands for all the rows of one source that read the same."""

    def __init__(self, columns: Sequence[Column], source: Ids, source_count: int, pairing: Pairing) -> None:
        """The columns and `source` are by row."""
        self.pairing, self.source_count = pairing, source_count

        def profiles(rows: slice) -> Hashes:
            by_field = (hashes.take(codes_of(values.indices[rows])) for values, hashes in columns)
            return reduce(mix, by_field, mix(source[rows], 0))

        self.profiles = np.concatenate(on_all_cores(profiles, list(stretches(len(source))) or [slice(0, 0)]))
        self.rows = _in_order(self.profiles)
        is_first = run_starts(self.profiles[self.rows])
        # A record's rows are the `size` entries of `rows` from `start` on.
        self.start = np.flatnonzero(is_first)
        self.size = np.diff(self.start, append=len(source))
        self.of_row = np.empty(len(source), np.int64)
        self.of_row[self.rows] = np.cumsum(is_first) - 1
        self.first_row = self.rows[self.start]
        self.source = source[self.first_row]
        self._narrow_source = self.source.astype(np.min_scalar_type(source_count**2))  # stays in the cache
        first_rows = pa.array(self.first_row)
        self.columns = on_all_cores(lambda own: Column(own.values.take(first_rows), own.hashes), columns)
        self.values: list[pa.DictionaryArray] = [column.values for column in self.columns]
        every = np.arange(source_count)
        # [source, source]
        self.allowed = pairing.allows(*np.meshgrid(every, every))
        self.is_unique = np.isin(every, list(pairing.unique_sources))

    def __len__(self) -> int:
        return len(self.start)

    def source_pairs(self, a: Ids, b: Ids) -> Ids:
        """A number for each unordered pair of sources."""
        left, right = self._narrow_source.take(a), self._narrow_source.take(b)
        return np.asarray(np.minimum(left, right) * self.source_count + np.maximum(left, right), np.int64)

    def allows(self, a: Ids, b: Ids) -> Mask:
        return np.ones(len(a), np.bool_) if self.allowed.all() else self.allowed.take(self.source_pairs(a, b))

    def repeated(self) -> Ids:
        """The records whose own rows may pair."""
        several = np.flatnonzero(self.size > 1)
        return several[self.allows(several, several)]
