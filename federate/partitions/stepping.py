"""Ways for a task to go through more numbers than it may hold, some rows at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike

from federate.base.arrays import pack
from federate.base.records import Ids, Nodes
from federate.partitions.workers import Workers

_SLICE_ROWS = 1 << 16  # larger pieces of text leave gaps in the heap


class Derived:
    """A column that is made only as slices of it are asked for, from the same slice of another."""

    def __init__(self, function: Callable[[Any], Any], given: Any) -> None:
        self._function, self._given = function, given

    def __len__(self) -> int:
        return len(self._given)

    def __getitem__(self, rows: slice) -> Any:
        return self._function(self._given[rows])


def slices(*arrays: pa.Array) -> Iterator[pa.Array]:
    """Their values in order, in pieces that are cheap to copy."""
    return (one[at : at + _SLICE_ROWS] for one in arrays for at in range(0, len(one), _SLICE_ROWS))


def stretches(count: int) -> Iterator[slice]:
    """The positions of the `slices` of an array so long."""
    return (slice(at, min(at + _SLICE_ROWS, count)) for at in range(0, count, _SLICE_ROWS))


def filled(pieces: Iterable[np.ndarray], most: int, dtype: DTypeLike, workers: Workers) -> np.ndarray:
    """One array of all these numbers, which are at `most` so many. If that is much, it lies in a file."""
    whole, count = workers.zeros(most, dtype), 0
    for piece in pieces:
        whole[count : count + len(piece)] = piece
        count += len(piece)
    return whole[:count]


def concatenated_numbers(arrays: Sequence[np.ndarray], dtype: DTypeLike, workers: Workers) -> np.ndarray:
    return filled(arrays, sum(map(len, arrays)), dtype, workers)


def computed(count: int, of_rows: Callable[[slice], np.ndarray], workers: Workers) -> np.ndarray:
    """Like `of_rows(slice(0, count))`."""
    return filled(map(of_rows, stretches(count)), count, of_rows(slice(0, 0)).dtype, workers)


def taken(numbers: np.ndarray, positions: np.ndarray, workers: Workers) -> np.ndarray:
    """Like `numbers[positions]`."""
    return computed(len(positions), lambda own: numbers[positions[own]], workers)


def hits(count: int, test: Callable[[slice], np.ndarray]) -> Iterator[Ids]:
    """The positions that pass the test, in pieces."""
    return (np.flatnonzero(test(own)) + own.start for own in stretches(count))


def where(count: int, test: Callable[[slice], np.ndarray], workers: Workers) -> Ids:
    return flagged(computed(count, test, workers), workers)


def flagged(mask: np.ndarray, workers: Workers, dtype: DTypeLike = np.int64) -> np.ndarray:
    """Like `np.flatnonzero`."""
    return filled(hits(len(mask), mask.__getitem__), int(np.count_nonzero(mask)), dtype, workers)


def places_among(mask: np.ndarray, workers: Workers) -> Nodes:
    """For each marked position, how many marked ones come before it."""
    places, last = workers.zeros(len(mask), np.int32), -1
    for own in stretches(len(mask)):
        places[own] = np.cumsum(mask[own], dtype=np.int32) + last
        last = places[own.stop - 1]
    return places


def stable_order(keys: np.ndarray, workers: Workers) -> Iterator[Ids]:
    """The positions that sort these integers, in pieces. Equal keys stay in order, and in one piece."""
    # The keys' high bits are sorted in place, with their positions. That leaves a piece little to do.
    shift = max(0, max(int(keys.max(initial=0)), ~int(keys.min(initial=0))).bit_length() - 31)
    pieces = (pack(keys[own] >> shift, np.arange(own.start, own.stop)) for own in stretches(len(keys)))
    rest = filled(pieces, len(keys), np.int64, workers)
    rest.sort()
    while len(rest):
        count = rest.searchsorted(rest[:_SLICE_ROWS][-1] | 0xFFFFFFFF, "right")
        order, rest = rest[:count] & 0xFFFFFFFF, rest[count:]
        yield order[np.argsort(keys[order], kind="stable")] if shift else order
