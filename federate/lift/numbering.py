"""Numbers more texts than fit in memory, a share of them at a time. The ids do not depend on the shares."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from federate.base.records import Nodes
from federate.partitions.spilling import concatenated_texts, end_to_end
from federate.partitions.stepping import filled, places_among, slices, taken
from federate.partitions.workers import Workers
from federate.rdf.columns import large
from federate.rdf.dictionary import Dictionary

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
    ends = np.cumsum([len(piece) for piece in pieces])

    def shares_of(piece: pa.Array) -> np.ndarray:
        shares = (hashes_of(piece.fill_null("")) >> np.uint64(32)) % count
        return np.where(piece.is_valid(), shares, count)

    shares = np.split(filled(map(shares_of, pieces), ends[-1], np.min_scalar_type(count), workers), ends[:-1])
    first_use = workers.zeros(ends[-1], np.int64)
    first_use[:] = UNBOUND
    for share in range(count):
        chosen = [np.flatnonzero(own == share) for own in shares]
        codes = _encoded([piece.take(own) for piece, own in zip(pieces, chosen, strict=True)])[1]
        at = np.concatenate([own + start for own, start in zip(chosen, [0, *ends], strict=False)])
        # A code's first use is where the highest so far rises.
        first_use[at] = at[np.diff(np.maximum.accumulate(codes), prepend=-1) > 0][codes]
    is_first = workers.zeros(len(first_use) + 1, bool)  # the last stands for a null
    is_first[first_use] = True
    ids = places_among(is_first, workers)
    ids[UNBOUND] = UNBOUND
    firsts = (piece.filter(own) for piece, own in zip(pieces, np.split(is_first, ends), strict=False))
    return end_to_end(firsts, size, workers), taken(ids, first_use, workers)


def in_order(
    number: Callable[[Sequence[pa.Array]], Numbering], parts: Sequence[pa.Array], workers: Workers
) -> Numbering:
    """What `number` gives for the parts, from a task for each range of the alphabet."""
    count = workers.parts(_SORTING * sum(part.nbytes for part in parts))
    if count == 1:
        return workers.run(number, parts)
    ranges = workers.run(_ranges, parts, count, workers)
    numbered = workers.map(partial(_number_range, number, parts, ranges), range(count))
    return workers.run(_joined, numbered, ranges, workers)


def _encoded(parts: Sequence[pa.Array]) -> tuple[pa.Array, Nodes]:
    encoded = pa.chunked_array(parts, pa.large_string()).dictionary_encode().combine_chunks()
    return encoded.dictionary, np.asarray(encoded.indices.fill_null(UNBOUND))


def _ranges(parts: Sequence[pa.Array], count: int, workers: Workers) -> list[np.ndarray]:
    """For each part, the range that each text falls in. A sample sets their bounds."""
    step = max(1, sum(map(len, parts)) // (count * _SAMPLES))
    samples = [large(part.take(np.arange(0, len(part), step))) for part in parts]
    sample = pa.chunked_array(samples, pa.large_string()).combine_chunks().sort()
    bounds = Dictionary(sample.take(np.arange(1, count) * len(sample) // count) if len(sample) else sample)
    return [
        filled(map(bounds.ranks, map(large, slices(part))), len(part), np.uint16, workers) for part in parts
    ]


def _number_range(
    number: Callable[[Sequence[pa.Array]], Numbering],
    parts: Sequence[pa.Array],
    ranges: Sequence[np.ndarray],
    at: int,
) -> Numbering:
    return number([part.filter(own == at) for part, own in zip(parts, ranges, strict=True)])


def _joined(numbered: Sequence[Numbering], ranges: Sequence[np.ndarray], workers: Workers) -> Numbering:
    ids, start = [workers.zeros(len(own), np.int32) for own in ranges], 0
    for at, (dictionary, found) in enumerate(numbered):
        for whole, own, numbers in zip(ids, ranges, found, strict=True):
            whole[own == at] = numbers + start
        start += len(dictionary)
    return Dictionary(concatenated_texts([dictionary.texts for dictionary, _ in numbered], workers)), ids
