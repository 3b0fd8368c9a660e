"""Numbers texts as they first appear, without holding them all."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from federate.base.arrays import Mask, run_starts
from federate.base.records import Nodes
from federate.cleaning.hashing import hashes_of
from federate.partitions.spilling import end_to_end, filtered, gathered
from federate.partitions.stepping import computed, filled, flagged, places_among, slices, stretches, taken
from federate.partitions.workers import Workers
from federate.rdf.columns import large

# What a hash table takes: for each text, and as a multiple of their bytes.
_ENTRY_BYTES, _COPIES = 100, 3


class Encoded(NamedTuple):
    texts: pa.Array  # distinct
    codes: Nodes  # positions among them, and -1 for a null

    def only(self, is_kept: Mask, workers: Workers) -> "Encoded":
        """With nulls in place of the other texts."""
        if is_kept.all():
            return self
        by_code = np.where(is_kept, places_among(is_kept, workers), -1)
        codes = computed(len(self.codes), lambda own: recoded(self.codes[own], by_code), workers)
        return Encoded(filtered(self.texts, is_kept, workers), codes)

    def as_array(self, workers: Workers) -> pa.DictionaryArray:
        bits = (np.packbits(own >= 0, bitorder="little") for own in slices(self.codes))
        is_valid = filled(bits, (len(self.codes) + 7) // 8, np.uint8, workers)
        buffers = [pa.py_buffer(is_valid), pa.py_buffer(self.codes)]
        indices = pa.Array.from_buffers(pa.int32(), len(self.codes), buffers)
        return pa.DictionaryArray.from_arrays(indices, self.texts, safe=False)


def codes_of(indices: pa.Array) -> Nodes:
    return np.asarray(indices.fill_null(-1))


def recoded(codes: Nodes, by_code: Nodes) -> Nodes:
    """A null stays one."""
    return np.where(codes < 0, codes, by_code.take(codes, mode="clip")) if len(by_code) else codes


def encode(chunks: Iterable[pa.Array], workers: Workers) -> Encoded:
    """What Arrow's `dictionary_encode` gives for the chunks end to end."""
    pieces = list(slices(*chunks))
    count, size = sum(map(len, pieces)), sum(piece.nbytes for piece in pieces)
    if not count:
        return Encoded(pa.array([], pa.large_string()), np.zeros(0, np.int32))
    if (parts := workers.parts(count * _ENTRY_BYTES + size * _COPIES)) == 1:
        found = pa.chunked_array(list(map(large, pieces))).dictionary_encode().chunks
        return Encoded(found[-1].dictionary, np.concatenate([codes_of(own.indices) for own in found]))

    # Each piece by itself first, so that a common text does not crowd its part.
    step = count // parts + 1
    short = (piece[at : at + step] for piece in pieces for at in range(0, len(piece), step))
    local = gathered((large(piece).dictionary_encode() for piece in short), lambda own: own.nbytes, workers)
    texts = end_to_end((own.dictionary for own in local), size, workers)
    first = _first_equals(texts, workers.parts(len(texts) * _ENTRY_BYTES + texts.nbytes * _COPIES), workers)
    marks = (first[own] == np.arange(own.start, own.stop) for own in stretches(len(first)))
    is_first = filled(marks, len(first), np.bool_, workers)
    numbers = taken(places_among(is_first, workers), first, workers)
    starts = np.cumsum([0, *(len(own.dictionary) for own in local)])
    codes = (recoded(codes_of(own.indices), numbers[at:]) for own, at in zip(local, starts, strict=False))
    return Encoded(filtered(texts, is_first, workers), filled(codes, count, np.int32, workers))


def _first_equals(texts: pa.Array, parts: int, workers: Workers) -> Nodes:
    """For each text, where it first occurs."""
    hashes = ((hashes_of(own) >> np.uint64(32)) % np.uint64(parts) for own in slices(texts))
    part_of, first = filled(hashes, len(texts), np.uint32, workers), workers.zeros(len(texts), np.int32)
    for part in range(parts if len(texts) else 0):
        at = flagged(part_of == part, workers)
        codes = np.asarray(texts.take(at).dictionary_encode().indices)
        first[at] = at[run_starts(np.maximum.accumulate(codes))][codes]
    return first
