"""Hashes of texts and of their parts, a whole array at a time. They are stored, so they never change."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from federate.base.arrays import Hashes, distinct, mix, pack, unpack
from federate.base.records import Ids
from federate.cleaning.characters import bytes_of
from federate.cleaning.columns import one_array
from federate.cleaning.tokens import characters
from federate.rdf.columns import joined

TOKEN_BITS = 22
# So many at a time stay in the processor's cache.
_CACHED = 1 << 15
LOW_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)
_BIGRAM_BITS = np.uint64(1) << (mix(np.arange(1 << 16), 0) >> np.uint64(58))


def runs_of_bytes(texts: pa.Array, width: int) -> tuple[NDArray[Any], Ids]:
    """By position in the texts end to end, so many bytes from there on as one number. Then their bounds."""
    data, bounds = bytes_of(one_array(texts))
    padded = np.concatenate([data, np.zeros(width, np.uint8)])
    return np.ndarray(len(data) + 1, f"<u{width}", padded, strides=(1,)), bounds


def hashes_of(texts: pa.Array) -> Hashes:
    if len(texts) > _CACHED:
        return np.concatenate([hashes_of(texts[at : at + _CACHED]) for at in range(0, len(texts), _CACHED)])
    words, bounds = runs_of_bytes(texts, 8)
    at, left = bounds[:-1], np.diff(bounds)
    hashes = mix(left, words[at] & LOW_BYTES[np.minimum(left, 8)])
    rows = np.arange(len(texts))
    while (longer := left > 8).any():
        rows, at, left = rows[longer], at[longer] + 8, left[longer] - 8
        hashes[rows] = mix(hashes[rows], words[at] & LOW_BYTES[np.minimum(left, 8)])
    return mix(hashes, 0)


def row_hashes(values: pa.DictionaryArray) -> Hashes:
    """Zero for a null."""
    hashes: Hashes = np.append(hashes_of(values.dictionary), np.uint64(0))
    return hashes.take(np.asarray(values.indices.fill_null(-1)))


def signatures_of(texts: pa.Array) -> Hashes:
    """A bit for each pair of adjacent bytes. Texts that share few bits are not alike."""
    bigrams, bounds = runs_of_bytes(texts, 2)
    signatures = np.zeros(len(texts), np.uint64)
    filled = np.flatnonzero(np.diff(bounds))
    for rows in np.array_split(filled, len(filled) // 20_000 + 1) if len(filled) else ():
        starts, ends = bounds[rows], bounds[rows + 1]
        bits = _BIGRAM_BITS.take(bigrams[starts[0] : ends[-1]])
        bits[ends - starts[0] - 1] = _BIGRAM_BITS[bigrams[ends - 1] & 255]
        signatures[rows] = (
            np.bitwise_or.reduceat(bits, starts - starts[0]) | _BIGRAM_BITS[~bigrams[starts] & 255]
        )
    return signatures


def trigrams_of(texts: pa.Array) -> tuple[Ids, Ids]:
    """Each text's position once for each of its distinct trigrams, and those as tokens, in order.

    Spaces count for nothing, so that "LRG 303" is "LRG303".
    """
    padded = characters(joined(" ", pc.replace_substring(texts, " ", ""), " "))
    points, owner = padded.tokens.astype(np.uint64), padded.owners()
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
