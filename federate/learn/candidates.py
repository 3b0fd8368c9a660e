"""The pairs worth comparing: those that share an uncommon key."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from federate.arrays import NO_IDS, Floats, Hashes, PairRanges, Pairs, distinct, mix, pack, run_starts, unpack
from federate.cores import on_all_cores
from federate.learn.comparers.base import Comparer
from federate.learn.counts import tally
from federate.learn.records import Records
from federate.records import Ids

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from federate.learn.comparers.prose import Tokens

# Products or pairs that one step of a pass makes.
_STEP = 1_000_000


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
        return self.ranges().pairs()

    def ranges(self) -> PairRanges:
        block, at = PairRanges(
            np.arange(len(self.start)), self.start, self.size - 1, np.arange(len(self.records))
        ).pairs()
        later = (self.start + self.size)[block] - at - 1
        return PairRanges(self.records[at], at + 1, later, self.records)


def keys_of(comparers: Sequence[Comparer], measures: Sequence[int], share: int = 1) -> tuple[Ids, Hashes]:
    """The records that have all these values, and their keys: of all blocks, or of one in `share`."""
    parts = [comparers[at].block_keys for at in measures]
    # A sum, so that swapped values agree.
    sums = reduce(np.add, parts)
    records = np.flatnonzero(sums <= np.uint64((2**64 - 1) // share))
    records = records[reduce(np.logical_and, (part[records] != 0 for part in parts))]
    return records, mix(sums[records], sum((at + 1) << 16 * place for place, at in enumerate(measures)))


def _tokens(comparer: Comparer) -> "Tokens":
    from federate.learn.comparers.prose import Trigrams

    assert isinstance(comparer, Trigrams)
    return comparer.tokens


def token_holders(comparer: Comparer) -> Ids:
    """How many records hold each token that any does, in ascending order."""
    return np.sort(tally(_tokens(comparer).steps[comparer.codes[comparer.codes >= 0]].indices)[1])


def rare_tokens(comparer: Comparer, cap: int) -> "csr_array":
    """By record, a unit vector of the tokens that the model knows to be held by at most `cap`."""
    return _tokens(comparer).rare(cap)[comparer.codes]


def overlaps(
    records: Records, vectors: "csr_array", one: Pass, crowded: Hashes | None = None, share: int = 1
) -> list[tuple[Ids, Ids, Floats]]:
    """Allowed pairs a < b and their overlaps, for one in `share` of the records as a."""
    from scipy.sparse import csr_array

    tokens, held = tally(vectors.indices)
    is_used = (held > 1) & (held <= one.cap)
    if crowded is not None:
        is_used &= ~np.isin(mix(tokens, one.measures[0]), crowded)
    left = csr_array(vectors[:, tokens[is_used]])
    right = left.T.tocsr()

    def of_rows(rows: Ids) -> tuple[Ids, Ids, Floats]:
        found = left[rows] @ right
        at = np.flatnonzero(found.data >= one.overlap)
        a, b = rows[np.searchsorted(found.indptr, at, "right") - 1], found.indices[at].astype(np.int64)
        kept = (a < b) & records.allows(a, b)
        return a[kept], b[kept], found.data[at[kept]]

    steps = int((held[is_used] ** 2).sum()) // share // _STEP + 1
    return on_all_cores(of_rows, np.array_split(np.arange(0, left.shape[0], share), steps))


def find_candidates(
    records: Records, comparers: Sequence[Comparer], passes: Sequence[Pass], crowded: Hashes | None = None
) -> Pairs:
    """Sorted pairs a <= b. A record pairs with itself for its own rows."""

    def run(one: Pass) -> Ids:
        if one.overlap is not None:
            vectors = rare_tokens(comparers[one.measures[0]], one.cap)
            found = [pack(a, b) for a, b, _ in overlaps(records, vectors, one, crowded)]
        else:
            holders, keys = keys_of(comparers, one.measures)
            kept = slice(None) if crowded is None else ~np.isin(keys, crowded)
            batches = Blocks.of(holders[kept], keys[kept]).up_to(one.cap).ranges().batches(_STEP)
            found = [pack(a, b)[records.allows(a, b)] for a, b in batches]
        return np.concatenate([NO_IDS, *found])

    own = records.repeated()
    return unpack(distinct(np.concatenate([pack(own, own), *on_all_cores(run, passes)])))


def all_keys(records: Records, comparers: Sequence[Comparer], passes: Sequence[Pass]) -> Keys:
    """By record, every key through which it can be a candidate. Its profile is one, for its own rows."""
    every = np.arange(len(records))
    parts = [Keys(every, records.profiles[records.first_row], np.ones_like(every))]
    for one in passes:
        if one.overlap is None:
            holders, keys = keys_of(comparers, one.measures)
        else:
            vectors = rare_tokens(comparers[one.measures[0]], one.cap).tocoo()
            holders, keys = vectors.row.astype(np.int64), mix(vectors.col, one.measures[0])
        parts.append(Keys(holders, keys, np.full(len(keys), one.cap)))
    return Keys(*map(np.concatenate, zip(*parts, strict=True)))
