"""Array idioms for groups of rows and the pairs between them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from federate.base.records import Ids

Mask = NDArray[np.bool_]
Floats = NDArray[np.float64]
Hashes = NDArray[np.uint64]
Pairs = tuple[Ids, Ids]
Element = TypeVar("Element", bound=np.generic)

NO_IDS: Ids = np.zeros(0, np.int64)


def run_starts(*columns: NDArray[Any]) -> Mask:
    """Marks each row that differs from the row before it."""
    starts = np.zeros(len(columns[0]), np.bool_)
    starts[:1] = True
    for column in columns:
        starts[1:] |= column[1:] != column[:-1]
    return starts


def distinct(values: NDArray[Element]) -> NDArray[Element]:
    """Like np.unique, whose hash table is 30 times slower than a sort on millions of integers."""
    values = np.sort(values)
    return values[run_starts(values)]


def positions_in(ordered: Ids, values: Ids) -> Ids:
    """Where each value is in the sorted array, or -1."""
    at = np.searchsorted(ordered, values)
    found = at < len(ordered)
    found[found] = ordered[at[found]] == values[found]
    return np.where(found, at, -1)


def best_of_each(keys: Ids, *criteria: NDArray[Any]) -> Ids:
    """For each key in order, the position of its row with the smallest criteria."""
    order = np.argsort(keys, kind="stable")
    starts = run_starts(keys[order])
    # Most keys have one row, and sorting by several columns is slow.
    rivals = np.flatnonzero(~(starts & np.roll(starts, -1)))
    rows = order[rivals]
    order[rivals] = rows[np.lexsort([column[rows] for column in (*criteria[::-1], keys)])]
    return order[starts]


def by_group(keys: NDArray[Any]) -> list[Ids]:
    """For each key in order, its positions."""
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(run_starts(keys[order])))[1:]


def pack(high: NDArray[np.integer], low: NDArray[np.integer]) -> Ids:
    packed: Ids = high.astype(np.int64, copy=False) << 32 | low
    return packed


def unpack(packed: Ids) -> Pairs:
    return packed >> 32, packed & 0xFFFFFFFF


def offsets(counts: Ids) -> Ids:
    """Where each group starts, when groups of these sizes lie end to end."""
    return np.cumsum(counts) - counts


def spans(starts: Ids, counts: Ids) -> Ids:
    """The ranges starts[i] .. starts[i] + counts[i], end to end."""
    return np.repeat(starts - offsets(counts), counts) + np.arange(counts.sum())


def roots_of(parents: Ids) -> Ids:
    """Where each position's chain of parents ends. A root is its own parent."""
    while not np.array_equal(parents, higher := parents[parents]):
        parents = higher
    return parents


def mix(seed: NDArray[Any], value: NDArray[Any] | int) -> Hashes:
    """Folds a value into a hash. A collision only ever adds a candidate pair."""
    mixed: Hashes = seed.astype(np.uint64)
    mixed += np.uint64(1)
    mixed *= np.uint64(0x9E3779B97F4A7C15)
    mixed ^= mixed >> np.uint64(32)
    mixed = mixed + np.asarray(value).astype(np.uint64, copy=False)
    mixed *= np.uint64(0xBF58476D1CE4E5B9)
    return mixed


@dataclass(frozen=True)
class PairRanges:
    """Pairs, counted but not yet made: left[i] with the count[i] entries of right from start[i] on."""

    left: Ids
    start: Ids
    count: Ids
    right: Ids

    def total(self) -> int:
        return int(self.count.sum())

    def pairs(self, rows: slice = slice(None)) -> Pairs:
        count = self.count[rows]
        return np.repeat(self.left[rows], count), self.right[spans(self.start[rows], count)]

    def batches(self, size: int) -> Iterator[Pairs]:
        """The pairs, about `size` at a time. One left entry's pairs stay together."""
        ends = np.cumsum(self.count)
        done = 0
        while len(ends) and done < ends[-1]:
            row = int(np.searchsorted(ends, done, side="right"))
            stop = max(row + 1, int(np.searchsorted(ends, done + size, side="right")))
            yield self.pairs(slice(row, stop))
            done = ends[stop - 1]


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


def runs_of(ascending: NDArray[Element], wanted: NDArray[Element]) -> tuple[Ids, Ids]:
    """Where each wanted number starts among the ascending ones, and how often it occurs."""
    start = np.searchsorted(ascending, wanted)
    return start, np.searchsorted(ascending, wanted, side="right") - start


def is_among(wanted: np.ndarray, ascending: np.ndarray) -> Mask:
    return positions_in(ascending, wanted) >= 0
