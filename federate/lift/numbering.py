"""Numbers more texts than fit in memory, a share of them at a time. The ids do not depend on the shares."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from federate.partitions.spilling import concatenated_texts, end_to_end, slices
from federate.partitions.workers import Workers
from federate.rdf.columns import large
from federate.rdf.dictionary import Dictionary
from federate.records import Nodes

UNBOUND = -1
Numbering = tuple[Dictionary, list[Nodes]]  # with the ids of each part's texts
# The memory that it takes, in times the texts' own.
_HASHING, _SORTING = 3, 6
_SAMPLES = 256  # for each range


def as_they_come(parts: Sequence[pa.Array], workers: Workers) -> tuple[pa.Array, Nodes]:
    """Within a task: the distinct texts in the order of their first use, and the ids of all, end to end."""
    size = sum(part.nbytes for part in parts)
    if (count := workers.parts(_HASHING * size)) == 1 or not any(map(len, parts)):
        return _encoded(parts)
    from federate.cleaning.hashing import hashes_of  # slow to import

    pieces = list(slices(*parts))
    shares = [
        ((hashes_of(piece.fill_null("")) >> np.uint64(32)) % count).astype(np.uint16) for piece in pieces
    ]
    first_use = np.full(sum(map(len, pieces)), UNBOUND, np.int64)
    for share in range(count):
        chosen = [
            (own == share) & np.asarray(one.is_valid()) for one, own in zip(pieces, shares, strict=True)
        ]
        codes = _encoded([piece.filter(own) for piece, own in zip(pieces, chosen, strict=True)])[1]
        at = np.flatnonzero(np.concatenate(chosen))
        # A code's first use is where the highest so far rises.
        first_use[at] = at[np.diff(np.maximum.accumulate(codes), prepend=-1) > 0][codes]
    is_first = np.zeros(len(first_use) + 1, bool)  # the last stands for a null
    is_first[first_use] = True
    ids = np.cumsum(is_first, dtype=np.int32) - np.int32(1)
    ids[UNBOUND] = UNBOUND
    by_piece = np.split(is_first, np.cumsum([len(piece) for piece in pieces]))
    firsts = (piece.filter(own) for piece, own in zip(pieces, by_piece, strict=False))
    return end_to_end(firsts, size, workers), ids[first_use]


def in_order(
    number: Callable[[Sequence[pa.Array]], Numbering], parts: Sequence[pa.Array], workers: Workers
) -> Numbering:
    """What `number` gives for the parts, from a task for each range of the alphabet."""
    count = workers.parts(_SORTING * sum(part.nbytes for part in parts))
    if count == 1:
        return workers.run(number, parts)
    ranges = workers.run(_ranges, parts, count)
    numbered = workers.map(partial(_number_range, number, parts, ranges), range(count))
    return workers.run(_joined, numbered, ranges, workers)


def _encoded(parts: Sequence[pa.Array]) -> tuple[pa.Array, Nodes]:
    encoded = pa.chunked_array(parts, pa.large_string()).dictionary_encode().combine_chunks()
    return encoded.dictionary, np.asarray(encoded.indices.fill_null(UNBOUND))


def _ranges(parts: Sequence[pa.Array], count: int) -> list[np.ndarray]:
    """For each part, the range that each text falls in. A sample sets their bounds."""
    step = max(1, sum(map(len, parts)) // (count * _SAMPLES))
    samples = [large(part.take(np.arange(0, len(part), step))) for part in parts]
    sample = pa.chunked_array(samples, pa.large_string()).combine_chunks().sort()
    bounds = Dictionary(sample.take(np.arange(1, count) * len(sample) // count) if len(sample) else sample)
    none = np.zeros(0, np.uint16)
    return [
        np.concatenate([none, *(bounds.ranks(large(piece)).astype(np.uint16) for piece in slices(part))])
        for part in parts
    ]


def _number_range(
    number: Callable[[Sequence[pa.Array]], Numbering],
    parts: Sequence[pa.Array],
    ranges: Sequence[np.ndarray],
    at: int,
) -> Numbering:
    return number([part.filter(own == at) for part, own in zip(parts, ranges, strict=True)])


def _joined(numbered: Sequence[Numbering], ranges: Sequence[np.ndarray], workers: Workers) -> Numbering:
    ids, start = [np.empty(len(own), np.int32) for own in ranges], 0
    for at, (dictionary, found) in enumerate(numbered):
        for whole, own, numbers in zip(ids, ranges, found, strict=True):
            whole[own == at] = numbers + start
        start += len(dictionary)
    return Dictionary(concatenated_texts([dictionary.texts for dictionary, _ in numbered], workers)), ids
