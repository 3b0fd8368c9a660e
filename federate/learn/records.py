"""Rows collapsed by their values and sorted by a hash of them, so that row order counts for nothing."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from federate.arrays import Hashes, Mask, mix, run_starts
from federate.cleaning.hashing import row_hashes
from federate.cores import on_all_cores
from federate.learn.fields import Field, Table
from federate.learn.reading import read_field
from federate.match.pairing import Pairing
from federate.records import Ids


class Records:
    """A record here stands for all the rows of one source that read the same."""

    def __init__(
        self, fields: Sequence[Field], tables: Sequence[Table], sources: Sequence[str], pairing: Pairing
    ) -> None:
        self.pairing, self.source_count = pairing, len(sources)
        by_row: list[pa.DictionaryArray] = on_all_cores(partial(read_field, tables=tables), fields)
        positions = np.array([list(sources).index(table.name) for table in tables], np.int64)
        source = np.repeat(positions, [table.rows.num_rows for table in tables])
        self.profiles: Hashes = mix(source, 0)
        for at in range(0, len(fields), pa.cpu_count()):
            for own in on_all_cores(row_hashes, by_row[at : at + pa.cpu_count()]):
                self.profiles = mix(self.profiles, own)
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
            lambda values: values.take(self.first_row), by_row
        )
        every = np.arange(len(sources))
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
