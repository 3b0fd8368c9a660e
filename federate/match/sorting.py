"""Sorting and searching rows of non-negative integers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from federate.arrays import Mask
from federate.records import Ids


def order_by(*columns: NDArray[Any]) -> Ids:
    """The stable order of the rows, first column first. Each column fits in 32 bits.

    It sorts as many columns at a time as fit in one word above the row number, because a plain
    sort is many times faster than lexsort.
    """
    rows = len(columns[0])
    row_bits = rows.bit_length()
    pending = [(column, int(column.max(initial=0)).bit_length()) for column in columns]
    order = None
    while pending:
        packed, bits = np.zeros(rows, np.int64), row_bits
        while pending and bits + pending[-1][1] < 64:
            column, width = pending.pop()
            packed |= np.left_shift(column, bits, dtype=np.int64)
            bits += width
        if order is not None:
            packed = packed[order]
        packed |= np.arange(rows)
        packed.sort()
        packed &= (1 << row_bits) - 1
        order = packed if order is None else order[packed]
    return np.asarray(order)


def runs_of(ascending: Ids, wanted: Ids) -> tuple[Ids, Ids]:
    """Where each wanted number starts among the ascending ones, and how often it occurs."""
    start = np.searchsorted(ascending, wanted)
    return start, np.searchsorted(ascending, wanted, side="right") - start


def is_among(wanted: Ids, ascending: Ids) -> Mask:
    return runs_of(ascending, wanted)[1] > 0
