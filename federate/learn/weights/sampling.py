"""A weighted sample that stands for all pairs of records, and is rich in the rare ones that matter."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from federate.base.arrays import NO_IDS, Floats, Mask, Pairs, distinct, is_among, pack, unpack
from federate.base.cores import on_all_cores
from federate.base.records import Ids
from federate.learn.candidates.blocking import Blocks
from federate.learn.comparers.base import Comparer
from federate.learn.rows.records import Records

CANDIDATES, AT_RANDOM, AGREEING, AGREEING_IN_ALL = 60_000, 25_000, 4_000, 40_000
# With more measures each pair costs more and says more, so the sample shrinks, down to this share.
FEW_MEASURES, LEAST_SHARE = 40, 0.2


class Labels(NamedTuple):
    """Pairs whose answer is known."""

    a: Ids
    b: Ids
    same: Mask


# How many pairs one answer is worth.
LABEL_PAIRS = 5
NO_LABELS = Labels(NO_IDS, NO_IDS, np.zeros(0, np.bool_))


@dataclass(frozen=True)
class Sample:
    a: Ids
    b: Ids
    weights: Floats  # how many pairs each stands for
    is_candidate: Mask
    coarsest: float  # the weight of a pair that only chance could draw


def draw_sample(records: Records, comparers: Sequence[Comparer], candidates: Pairs) -> Sample:
    """A pair's weight is one over the number of times that all the draws together are expected to give it."""
    count, rng, packed = len(records), np.random.default_rng(0), pack(*candidates)
    share = min(1, max(FEW_MEASURES / max(len(comparers), 1), LEAST_SHARE))
    rate, at_random = min(1, share * CANDIDATES / max(len(packed), 1)), int(share * AT_RANDOM)
    chosen = packed[rng.random(len(packed)) < rate]
    if count**2 <= 2 * at_random:
        a, b = unpack(distinct(np.concatenate([packed, pack(*np.triu_indices(count, 1))])))
        a, b = a[kept := records.allows(a, b)], b[kept]
        return Sample(a, b, np.ones(len(a)), is_among(pack(a, b), packed), 1)

    blocked = [c for c in comparers if c.measure.is_field]
    each = min(AGREEING, int(share * AGREEING_IN_ALL) // max(len(blocked), 1), count)
    drawn = [(rng.integers(count, size=at_random), rng.integers(count, size=at_random))]
    turns = [_turns(comparer, rng.integers(count, size=each), rng) for comparer in blocked]
    drawn += on_all_cores(_agreeing, blocked, turns)
    a, b = map(np.concatenate, zip(*drawn, strict=True))
    others = pack(np.minimum(a, b), np.maximum(a, b))[(a != b) & records.allows(a, b)]
    pairs, times = np.unique(np.concatenate([chosen, others]), return_counts=True)
    (a, b), is_candidate = unpack(pairs), is_among(pairs, packed)
    expected = np.full(len(a), 2 * at_random / count**2)
    for comparer in blocked:
        x = comparer.codes[a]
        at = np.flatnonzero((x >= 0) & (x == comparer.codes[b]))
        expected[at] += 2 * each / count / np.maximum(comparer.occurrences[x[at]] - 1, 1)
    expected = expected * (a != b) + rate * is_candidate
    return Sample(a, b, times / expected, is_candidate, count**2 / 2 / at_random)


def _turns(comparer: Comparer, chosen: Ids, rng: np.random.Generator) -> Pairs:
    """The chosen records whose value others have, and for each which of those others to take."""
    chosen = chosen[comparer.codes[chosen] >= 0]
    others = comparer.occurrences[comparer.codes[chosen]] - 1
    return chosen[others > 0], rng.integers(others[others > 0])


def _agreeing(comparer: Comparer, turns: Pairs) -> Pairs:
    """Each chosen record with another that has its value."""
    codes, (chosen, turn) = comparer.codes, turns
    wanted = np.zeros(len(comparer.texts) + 1, np.bool_)
    wanted[codes[chosen]] = True
    holders = np.flatnonzero(wanted.take(codes))
    # By the value's hash, since codes follow the order of the rows.
    blocks = Blocks.of(holders, comparer.hashes[codes[holders]])
    position = np.empty(len(codes), np.int64)
    position[blocks.records] = np.arange(len(holders))
    block = np.searchsorted(blocks.start, position[chosen], "right") - 1
    start, size = blocks.start[block], blocks.size[block]
    return chosen, blocks.records[start + (position[chosen] - start + 1 + turn) % size]
