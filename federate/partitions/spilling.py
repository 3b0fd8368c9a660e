"""Ways for a task to put together more text than it may hold."""

import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.database import Database
from federate.partitions.parcels import mapped, spill_errors
from federate.partitions.stepping import filled, slices, stretches
from federate.partitions.workers import Workers
from federate.rdf.columns import as_bytes, large

T = TypeVar("T")
_ROW_BYTES = 64  # of a column in the making
_SPILL_BYTES = 16 << 20  # less is not worth a file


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


def one_column(parts: Sequence[Any], type: pa.DataType, workers: Workers) -> pa.Array:
    """The parts end to end. Each is anything whose slices Arrow takes. Numbers are all null, or none is."""
    count, arrays = sum(map(len, parts)), [part for part in parts if isinstance(part, pa.Array)]
    size = count * _ROW_BYTES + sum(array.nbytes for array in arrays)
    if workers.parts(size) == 1 or not count:
        whole = [pa.array(part[:]).cast(type) for part in parts]
        return whole[0] if len(whole) == 1 else pa.chunked_array(whole, type).combine_chunks()

    def pieces() -> Iterator[pa.Array]:
        return (pa.array(part[rows]).cast(type) for part in parts for rows in stretches(len(part)))

    if sum(array.null_count for array in arrays) == count:
        blank = pa.py_buffer(workers.zeros(count + 1, np.int64))
        return pa.Array.from_buffers(type, count, [blank] * type.num_buffers, count)
    if type == pa.large_string():
        return end_to_end(pieces(), size, workers)
    if pa.types.is_dictionary(type):
        texts = pa.chunked_array([piece.dictionary for piece in pieces()]).unique()
        codes = (pc.index_in(piece.dictionary, texts).take(piece.indices) for piece in pieces())
        return pa.DictionaryArray.from_arrays(filled(codes, count, np.int32, workers), texts)
    dtype = np.asarray(pa.array([], type)).dtype
    return pa.array(filled(map(np.asarray, pieces()), count, dtype, workers))


def confined(database: Database, size: int, workers: Workers) -> Database:
    """If a query over `size` bytes may not fit, the database gets the limit of `workers`, and spills."""
    return workers.confine(database) if workers.parts(4 * size) > 1 else database
