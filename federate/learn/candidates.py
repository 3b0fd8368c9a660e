"""The pairs worth comparing: those that share an uncommon key."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa

from federate.arrays import NO_IDS, Floats, Hashes, PairRanges, Pairs, distinct, mix, pack, run_starts, unpack
from federate.learn.comparers.base import Comparer
from federate.learn.records import Records
from federate.records import Ids

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Products that one step of the search by tokens makes.
_STEP = 4_000_000


@dataclass(frozen=True)
class Pass:
    """Pairs the records that agree on all these measures, unless more than `cap` of them do.

    With `overlap`, it pairs those whose tokens that at most `cap` records hold have so high a cosine.
    """

    measures: list[int]
    cap: int
    overlap: float | None = None


class Keys(NamedTuple):
    rows: Ids
    keys: Hashes
    weights: Floats
    caps: Ids


class Blocks(NamedTuple):
    """Records in the order of their keys, where each block starts, and its size."""

    records: Ids
    start: Ids
    size: Ids

    @classmethod
    def of(cls, records: Ids, keys: Hashes) -> "Blocks":
        # One plain sort, with the record in the low bits, is much quicker than an argsort.
        bits = np.uint64(int(records.max(initial=0)).bit_length())
        packed = np.sort(keys >> bits << bits | records.astype(np.uint64))
        ordered: Ids = (packed - (packed >> bits << bits)).astype(np.int64)
        start = np.flatnonzero(run_starts(packed >> bits))
        size = np.diff(start, append=len(packed))
        return cls(ordered, start[size > 1], size[size > 1])

    def up_to(self, cap: int) -> "Blocks":
        return Blocks(self.records, self.start[self.size <= cap], self.size[self.size <= cap])

    def pairs(self) -> Pairs:
        block, at = PairRanges(
            np.arange(len(self.start)), self.start, self.size - 1, np.arange(len(self.records))
        ).pairs()
        later = (self.start + self.size)[block] - at - 1
        return PairRanges(self.records[at], at + 1, later, self.records).pairs()


def keys_of(comparers: Sequence[Comparer], measures: Sequence[int], share: int = 1) -> tuple[Ids, Hashes]:
    """The records that have all these values, and their keys: of all blocks, or of one in `share`."""
    parts = [comparers[at].block_keys for at in measures]
    # A sum, so that swapped values agree.
    sums = reduce(np.add, parts)
    records = np.flatnonzero(sums <= np.uint64((2**64 - 1) // share))
    records = records[reduce(np.logical_and, (part[records] != 0 for part in parts))]
    return records, mix(sums[records], sum((at + 1) << 16 * place for place, at in enumerate(measures)))


def rare_tokens(comparer: Comparer, cap: int) -> "csr_array":
    """By record, a unit vector of the tokens that the model knows to be held by at most `cap`."""
    from federate.learn.comparers.prose import Trigrams

    assert isinstance(comparer, Trigrams)
    vectors = comparer.tokens.vectors[np.maximum(comparer.codes, 0)]
    sizes = np.diff(vectors.indptr)
    vectors.data *= (vectors.data >= comparer.tokens.rarity_at(cap)) & np.repeat(comparer.codes >= 0, sizes)
    vectors.data /= np.repeat(np.sqrt(np.maximum(vectors.power(2).sum(1), 1e-9)), sizes)
    vectors.eliminate_zeros()
    return vectors


def overlaps(
    vectors: "csr_array", one: Pass, crowded: Hashes | None = None, share: int = 1
) -> Iterator[tuple[Ids, Ids, Floats]]:
    """Pairs a < b and their overlaps, for one in `share` of the records as a."""
    from scipy.sparse import csr_array

    held = np.bincount(vectors.indices, minlength=1)
    tokens = np.flatnonzero((held > 1) & (held <= one.cap))
    if crowded is not None:
        tokens = tokens[~np.isin(mix(tokens, one.measures[0]), crowded)]
    left = csr_array(vectors[:, tokens])
    right = left.T.tocsr()
    steps = int((held[tokens] ** 2).sum()) // share // _STEP + 1
    for rows in np.array_split(np.arange(0, left.shape[0], share), steps):
        found = left[rows] @ right
        at = np.flatnonzero(found.data >= one.overlap)
        a, b = rows[np.searchsorted(found.indptr, at, "right") - 1], found.indices[at].astype(np.int64)
        yield a[a < b], b[a < b], found.data[at[a < b]]


def find_candidates(
    records: Records, comparers: Sequence[Comparer], passes: Sequence[Pass], crowded: Hashes | None = None
) -> Pairs:
    """Sorted pairs a <= b. A record pairs with itself for its own rows."""

    def run(one: Pass) -> Ids:
        if one.overlap is not None:
            vectors = rare_tokens(comparers[one.measures[0]], one.cap)
            found = [part[:2] for part in overlaps(vectors, one, crowded)]
        else:
            holders, keys = keys_of(comparers, one.measures)
            kept = slice(None) if crowded is None else ~np.isin(keys, crowded)
            found = [Blocks.of(holders[kept], keys[kept]).up_to(one.cap).pairs()]
        return np.concatenate([NO_IDS, *(pack(a, b)[records.allows(a, b)] for a, b in found)])

    own = records.repeated()
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return unpack(distinct(np.concatenate([pack(own, own), *pool.map(run, passes)])))


def all_keys(records: Records, comparers: Sequence[Comparer], passes: Sequence[Pass]) -> Keys:
    """By record, every key through which it can be a candidate. Its profile is one, for its own rows."""
    every = np.arange(len(records))
    parts = [Keys(every, records.profiles[records.first_row], np.ones(len(every)), np.ones_like(every))]
    for one in passes:
        if one.overlap is None:
            holders, keys = keys_of(comparers, one.measures)
            weights = np.ones(len(keys))
        else:
            vectors = rare_tokens(comparers[one.measures[0]], one.cap).tocoo()
            holders, keys, weights = (
                vectors.row.astype(np.int64),
                mix(vectors.col, one.measures[0]),
                vectors.data,
            )
        parts.append(Keys(holders, keys, weights, np.full(len(keys), one.cap)))
    return Keys(*map(np.concatenate, zip(*parts, strict=True)))
