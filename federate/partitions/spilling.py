"""Ways for a task to put together more text or numbers than it may hold."""

import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike

from federate.arrays import pack
from federate.database import Database
from federate.partitions.parcels import mapped, spill_errors
from federate.partitions.workers import Workers
from federate.rdf.columns import as_bytes, large
from federate.records import Ids, Nodes

T = TypeVar("T")
_SLICE_ROWS = 1 << 18
_SPILL_BYTES = 16 << 20  # less is not worth a file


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


def taken(numbers: np.ndarray, positions: np.ndarray, workers: Workers) -> np.ndarray:
    """Like `numbers[positions]`."""
    return filled((numbers[own] for own in slices(positions)), len(positions), numbers.dtype, workers)


def flagged(mask: np.ndarray, workers: Workers, dtype: DTypeLike = np.int64) -> np.ndarray:
    """Like `np.flatnonzero`."""
    pieces = (np.flatnonzero(mask[own]) + own.start for own in stretches(len(mask)))
    return filled(pieces, int(np.count_nonzero(mask)), dtype, workers)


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


def gathered(items: Iterable[T], size_of: Callable[[T], int], workers: Workers) -> list[T]:
    """Like `list`, but where memory is short they spill as they come."""
    done, waiting, size = list[T](), list[T](), 0
    for item in items:
        waiting.append(item)
        if (size := size + size_of(item)) >= _SPILL_BYTES:
            done += workers.keep(waiting)
            waiting, size = [], 0
    return done + workers.keep(waiting)


def end_to_end(pieces: Iterable[pa.Array], size: int, workers: Workers) -> pa.Array:
    """One array of all these texts, which take about `size` bytes. If that is much, it lies in files."""
    if workers.parts(2 * size) == 1:
        found = list(map(large, pieces)) or [pa.array([], pa.large_string())]
        return workers.keep(pa.concat_arrays(found) if found[1:] else found[0])
    stem = workers.folder / secrets.token_hex(12)
    files, is_valid = (stem.with_suffix(".ends"), stem.with_suffix(".texts")), [np.zeros(0, bool)]
    with spill_errors(), files[0].open("xb") as ends, files[1].open("xb") as texts:
        ends.write(bytes(8))
        for piece in (large(part) for given in pieces for part in slices(given)):
            bounds = np.frombuffer(piece.buffers()[1], np.int64)[piece.offset :][: len(piece) + 1]
            ends.write((bounds[1:] - bounds[0] + texts.tell()).tobytes())
            texts.write(as_bytes(piece))
            is_valid.append(np.asarray(piece.is_valid()))
        texts.write(b"\0")  # an empty file cannot be mapped
    valid = pa.array(np.concatenate(is_valid))
    bits = valid.buffers()[1] if valid.false_count else None
    return pa.Array.from_buffers(
        pa.large_string(), len(valid), [bits, *map(mapped, files)], valid.false_count
    )


def concatenated_texts(arrays: Sequence[pa.Array], workers: Workers) -> pa.Array:
    if len(arrays) == 1:
        return large(arrays[0])
    return end_to_end(arrays, sum(array.nbytes for array in arrays), workers)


def filtered(texts: pa.Array, is_kept: np.ndarray, workers: Workers) -> pa.Array:
    pieces = (piece.filter(own) for piece, own in zip(slices(texts), slices(is_kept), strict=True))
    return end_to_end(pieces, texts.nbytes, workers)


def taken_texts(texts: pa.Array, positions: np.ndarray, workers: Workers) -> pa.Array:
    """Like `texts.take(positions)`."""
    size = texts.nbytes * len(positions) // max(1, len(texts))
    if workers.parts(2 * size) == 1:
        return texts.take(positions)
    return end_to_end(map(texts.take, slices(positions)), size, workers)


def confined(database: Database, size: int, workers: Workers) -> Database:
    """If a query over `size` bytes may not fit, the database gets the limit of `workers`, and spills."""
    return workers.confine(database) if workers.parts(4 * size) > 1 else database
