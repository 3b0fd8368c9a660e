"""Samples chosen by content, so that the order of rows and columns changes nothing."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.arrays import Hashes, mix
from federate.base.cores import on_all_cores
from federate.base.records import Ids
from federate.cleaning.columns import one_array
from federate.cleaning.hashing import LOW_BYTES, runs_of_bytes

_BATCH = 1 << 15
_ODD = np.uint64(0x9E3779B97F4A7C15)


def _hashes(column: pa.Array | pa.ChunkedArray) -> Hashes:
    """From each text's length and its first and last eight bytes."""
    texts = one_array(column)
    words, bounds = runs_of_bytes(texts, 8)
    sizes = np.diff(bounds)
    if texts.null_count:
        sizes *= texts.is_valid().to_numpy(zero_copy_only=False)
    hashes = words[bounds[:-1]]
    hashes &= LOW_BYTES.take(sizes, mode="clip")
    if sizes.max(initial=0) > 8:
        hashes += words[np.maximum(bounds[1:] - 8, 0)] * _ODD * (sizes > 8)
    hashes += sizes.view(np.uint64)
    hashes *= _ODD
    hashes ^= hashes >> np.uint64(29)
    return np.asarray(hashes)


def _row_hashes(rows: pa.Table) -> Hashes:
    return mix(sum(map(_hashes, rows.columns), np.zeros(rows.num_rows, np.uint64)), 0)


def sample_rows(rows: pa.Table, size: int) -> pa.Table:
    """About `size` rows, in an order that their content fixes. The first of them are a sample too."""
    parts = [rows[at : at + _BATCH] for at in range(0, max(rows.num_rows, 1), _BATCH)]
    hashes = np.concatenate(on_all_cores(_row_hashes, parts))
    if rows.num_rows > size:
        is_chosen = hashes <= np.partition(hashes, size)[size]
        # Unlike `take`, this does not join each column's chunks first.
        rows, hashes = rows.filter(is_chosen).combine_chunks(), hashes[is_chosen]
    return rows.take(sorted_by([hashes, *(rows[name] for name in sorted(rows.column_names))])[:size])


def sorted_by(keys: Sequence[Any]) -> Ids:
    """The order of the rows of these numpy or Arrow columns, first column first."""
    names = list(map(str, range(len(keys))))
    order = pc.sort_indices(pa.table(keys, names=names), [(name, "ascending") for name in names])
    return np.asarray(order, np.int64)
