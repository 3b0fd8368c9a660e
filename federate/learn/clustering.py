"""Merging by average linkage, which resists chains."""

from typing import NamedTuple

import numpy as np

from federate.base.arrays import Floats, Mask, pack, roots_of, run_starts, unpack
from federate.base.records import Ids
from federate.learn.records import Records


class Scored(NamedTuple):
    a: Ids
    b: Ids
    score: Floats

    def take(self, kept: Mask | Ids) -> "Scored":
        return Scored(self.a[kept], self.b[kept], self.score[kept])


def cluster(records: Records, pairs: Scored, abstentions: Floats, least: float) -> Ids:
    """For each record, the smallest of its cluster.

    Two clusters merge when the mean score of the pairs between them is above `least`. A pair that is not
    listed scores 0, and one that abstains counts for so much less. Each round merges the clusters that are
    each other's best, which gives what merging one by one would.
    """
    # A round touches only the clusters that still have pairs, since there can be many rounds.
    merged_into, best = np.arange(len(records)), np.full(len(records), -1)
    # [source, cluster]: its records, and those of them that a record of that source may match.
    members = np.zeros((records.source_count, len(records)), np.float32)
    members[records.source, merged_into] = 1
    reach = records.allowed.astype(np.float32).take(records.source, 1)
    a, b, sums = pairs.a, pairs.b, np.array([pairs.score, abstentions])
    while len(a):
        right = members.take(b, 1)
        mean = sums[0] / np.maximum((reach.take(a, 1) * right).sum(0) - sums[1], 1)
        is_open = mean > least
        for source in np.flatnonzero(records.is_unique):
            is_open &= members[source, a] * right[source] == 0
        at = np.flatnonzero(is_open)
        at, ranks = at[np.argsort(mean[at], kind="stable")], np.arange(len(at))
        ends = a[at], b[at]
        for end in ends:
            np.maximum.at(best, end, ranks)
        at = at[(best[ends[0]] == ranks) & (best[ends[1]] == ranks)]
        merged_into[b[at]] = a[at]
        for counts in (members, reach):
            counts[:, a[at]] += counts[:, b[at]]
        # A mean is never above its parts', so a cluster with no open pair will have none later.
        is_busy = (best[a] >= 0) & (best[b] >= 0)
        for end in ends:
            best[end] = -1
        a, b = merged_into[a], merged_into[b]
        kept = np.flatnonzero(is_busy & (a != b))
        a, b, sums = summed(a[kept], b[kept], sums[:, kept])
    return roots_of(merged_into)


def summed(a: Ids, b: Ids, sums: Floats) -> tuple[Ids, Ids, Floats]:
    """Each pair once and in order, with its columns of `sums` added up."""
    keys = pack(np.minimum(a, b), np.maximum(a, b))
    order = np.argsort(keys, kind="stable")
    first = np.flatnonzero(run_starts(keys[order]))
    return *unpack(keys[order[first]]), np.add.reduceat(sums[:, order], first, axis=1)
