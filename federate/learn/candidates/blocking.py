"""The pairs worth comparing: those that share an uncommon key."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from federate.base.arrays import Floats, Hashes, PairRanges, Pairs, mix, spans
from federate.base.cores import on_all_cores
from federate.base.records import Ids
from federate.learn.comparers.base import Comparer
from federate.learn.comparers.counts import tally
from federate.learn.rows.records import Records

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from federate.learn.comparers.prose import Tokens

# Products or pairs that one step of a pass makes.
STEP = 1_000_000
_ALL = slice(0, None)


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
    def of(cls, records: Ids, keys: Hashes, last: int = 0) -> "Blocks":
        """Given the `last` record of the whole, a part of the keys makes the blocks that the whole would."""
        # One plain sort, with the record in the low bits, is much quicker than an argsort.
        low = np.uint64((1 << int(records.max(initial=last)).bit_length()) - 1)
        packed = keys & ~low
        packed |= records.astype(np.int64, copy=False).view(np.uint64)
        packed.sort()
        continues = np.concatenate([[False], packed[1:] ^ packed[:-1] <= low, [False]])
        start, end = np.flatnonzero(continues[1:] != continues[:-1]).reshape(-1, 2).T
        packed &= low
        return cls(packed.view(np.int64), start, end - start + 1)

    def up_to(self, cap: int) -> "Blocks":
        return Blocks(self.records, self.start[self.size <= cap], self.size[self.size <= cap])

    def pairs(self) -> Pairs:
        return self.ranges().pairs()

    def ranges(self) -> PairRanges:
        at = spans(self.start, self.size - 1)
        later = np.repeat(self.start + self.size - 1, self.size - 1) - at
        return PairRanges(self.records[at], at + 1, later, self.records)


def keys_of(
    comparers: Sequence[Comparer], measures: Sequence[int], share: int = 1, among: slice = _ALL
) -> tuple[Ids, Hashes]:
    """The records that have all these values, and their keys: of all blocks, or of one in `share`."""
    parts = [comparers[at].block_keys[among] for at in measures]
    # A sum, so that swapped values agree.
    sums = reduce(np.add, parts)
    is_taken = sums <= np.uint64((2**64 - 1) // share)
    records = np.flatnonzero(reduce(np.logical_and, (part != 0 for part in parts), is_taken))
    salt = sum((at + 1) << 16 * place for place, at in enumerate(measures))
    return records + among.start, mix(sums[records], salt)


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


class Vectors(NamedTuple):
    """For a pass by tokens: those of each record that can pair it, and the same by token."""

    by_record: "csr_array"
    by_token: "csr_array"
    products: int
    least: float | None

    @classmethod
    def of(cls, comparer: Comparer, one: Pass, crowded: Hashes | None = None) -> "Vectors":
        from scipy.sparse import csr_array

        vectors = rare_tokens(comparer, one.cap)
        tokens, held = tally(vectors.indices)
        is_used = (held > 1) & (held <= one.cap)
        if crowded is not None:
            is_used &= ~np.isin(mix(tokens, one.measures[0]), crowded)
        used = csr_array(vectors[:, tokens[is_used]])
        return cls(used, used.T.tocsr(), int((held[is_used] ** 2).sum()), one.overlap)

    def overlaps(self, records: Records, share: int, first: int = 0) -> list[tuple[Ids, Ids, Floats]]:
        """Allowed pairs a < b and their overlaps, for one in `share` of the records as a."""

        def of_rows(rows: Ids) -> tuple[Ids, Ids, Floats]:
            found = self.by_record[rows] @ self.by_token
            at = np.flatnonzero(found.data >= self.least)
            a, b = rows[np.searchsorted(found.indptr, at, "right") - 1], found.indices[at].astype(np.int64)
            kept = (a < b) & records.allows(a, b)
            return a[kept], b[kept], found.data[at[kept]]

        steps = self.products // share // STEP + 1
        return on_all_cores(of_rows, np.array_split(np.arange(first, len(records), share), steps))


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
