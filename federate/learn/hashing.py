"""Hashes of texts and of their parts, a whole array at a time. Models store them, so they never change."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from federate.arrays import Hashes, distinct, mix, pack, unpack
from federate.records import Ids

TOKEN_BITS = 22
# So many at a time stay in the processor's cache.
_CACHED = 1 << 15
_LOW_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)
_BIGRAM_BITS = np.uint64(1) << (mix(np.arange(1 << 16), 0) >> np.uint64(58))


def _bytes_of(texts: pa.Array) -> tuple[NDArray[np.uint8], Ids]:
    """The texts end to end with eight zeros after them, and where each starts and the last ends."""
    if not len(texts):
        return np.zeros(8, np.uint8), np.zeros(1, np.int64)
    _, offsets, data = texts.cast(pa.large_string()).buffers()
    bounds = np.frombuffer(offsets, np.int64)[texts.offset * (texts.type == pa.large_string()) :]
    bounds = bounds[: len(texts) + 1]
    used = np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]]
    return np.concatenate([used, np.zeros(8, np.uint8)]), bounds - bounds[0]


def hashes_of(texts: pa.Array) -> Hashes:
    if len(texts) > _CACHED:
        return np.concatenate([hashes_of(texts[at : at + _CACHED]) for at in range(0, len(texts), _CACHED)])
    data, bounds = _bytes_of(texts)
    words: Hashes = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))
    at, left = bounds[:-1], np.diff(bounds)
    hashes = mix(left, words[at] & _LOW_BYTES[np.minimum(left, 8)])
    rows = np.arange(len(texts))
    while (longer := left > 8).any():
        rows, at, left = rows[longer], at[longer] + 8, left[longer] - 8
        hashes[rows] = mix(hashes[rows], words[at] & _LOW_BYTES[np.minimum(left, 8)])
    return mix(hashes, 0)


def row_hashes(values: pa.DictionaryArray) -> Hashes:
    """Zero for a null."""
    hashes: Hashes = np.append(hashes_of(values.dictionary), np.uint64(0))
    return hashes.take(np.asarray(values.indices.fill_null(-1)))


def signatures_of(texts: pa.Array) -> Hashes:
    """A bit for each pair of adjacent bytes. Texts that share few bits are not alike."""
    data, bounds = _bytes_of(texts)
    signatures = np.zeros(len(texts), np.uint64)
    bigrams: NDArray[np.uint16] = np.ndarray(len(data) - 1, "<u2", data, strides=(1,))
    filled = np.flatnonzero(np.diff(bounds))
    for rows in np.array_split(filled, len(filled) // 20_000 + 1) if len(filled) else ():
        starts, ends = bounds[rows], bounds[rows + 1]
        bits = _BIGRAM_BITS.take(bigrams[starts[0] : ends[-1]])
        bits[ends - starts[0] - 1] = _BIGRAM_BITS[data[ends - 1]]
        signatures[rows] = np.bitwise_or.reduceat(bits, starts - starts[0]) | _BIGRAM_BITS[data[starts] ^ 255]
    return signatures


def trigrams_of(texts: pa.Array) -> tuple[Ids, Ids]:
    """Each text's position once for each of its distinct trigrams, and those as tokens, in order.

    Spaces count for nothing, so that "LRG 303" is "LRG303".
    """
    padded = [f" {text} " for text in pc.replace_substring(texts, " ", "").to_pylist()]
    points = np.frombuffer("".join(padded).encode("utf-32-le"), "<u4").astype(np.uint64)
    owner = np.repeat(np.arange(len(padded)), np.fromiter(map(len, padded), np.int64, len(padded)))
    grams = points[:-2] << np.uint64(42) | points[1:-1] << np.uint64(21) | points[2:]
    inside = owner[:-2] == owner[2:]
    return _tokens(owner[2:][inside], mix(grams[inside], 1))


def words_of(texts: pa.Array) -> tuple[Ids, Ids]:
    """Like `trigrams_of`, for words."""
    return _tokens(*_words(texts))


def phrases_of(texts: pa.Array) -> tuple[Ids, Ids]:
    """Like `trigrams_of`, for words and pairs of adjacent words."""
    owner, words = _words(texts)
    inside = owner[:-1] == owner[1:]
    pairs = mix(words[:-1], words[1:])[inside]
    return _tokens(np.concatenate([owner, owner[1:][inside]]), np.concatenate([words, pairs]))


def _words(texts: pa.Array) -> tuple[Ids, Hashes]:
    split = pc.split_pattern(texts, " ")
    words = split.flatten()
    filled = np.asarray(pc.binary_length(words)) > 0
    return np.asarray(pc.list_parent_indices(split))[filled], hashes_of(words)[filled]


def _tokens(owner: Ids, hashes: Hashes) -> tuple[Ids, Ids]:
    return unpack(distinct(pack(owner, (hashes >> np.uint64(64 - TOKEN_BITS)).astype(np.int64))))
