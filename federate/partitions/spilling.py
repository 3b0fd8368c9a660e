"""Ways for a task to put together more text than it may hold."""

import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np
import pyarrow as pa

from federate.database import Database
from federate.partitions.parcels import mapped, spill_errors
from federate.partitions.workers import Workers
from federate.rdf.columns import as_bytes, large

T = TypeVar("T")
_SLICE_ROWS = 1 << 18
_SPILL_BYTES = 16 << 20  # less is not worth a file


def slices(*arrays: pa.Array) -> Iterator[pa.Array]:
    """Their values in order, in pieces that are cheap to copy."""
    return (one[at : at + _SLICE_ROWS] for one in arrays for at in range(0, len(one), _SLICE_ROWS))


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


def confined(database: Database, size: int, workers: Workers) -> Database:
    """If a query over `size` bytes may not fit, the database gets the limit of `workers`, and spills."""
    return workers.confine(database) if workers.parts(4 * size) > 1 else database
