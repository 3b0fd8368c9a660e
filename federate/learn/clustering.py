"""Merging by average linkage, which resists chains."""

from typing import NamedTuple

import numpy as np

from federate.arrays import Floats, Mask, pack, run_starts, unpack
from federate.learn.records import Records
from federate.records import Ids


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
    groups = np.arange(len(records))
    members = np.zeros((len(records), records.source_count), np.float32)
    members[groups, records.source] = 1
    allowed = records.allowed.astype(np.float32)
    a, b, sums = pairs.a, pairs.b, np.array([pairs.score, abstentions])
    while len(a):
        left, right = members.take(a, 0), members.take(b, 0)
        mean = sums[0] / np.maximum((left @ allowed * right).sum(1) - sums[1], 1)
        at = np.flatnonzero((mean > least) & ~(left * right)[:, records.is_unique].any(1))
        if not len(at):
            break
        at, ranks, best = (
            at[np.argsort(mean[at], kind="stable")],
            np.arange(len(at)),
            np.full(len(groups), -1),
        )
        for end in (a, b):
            np.maximum.at(best, end[at], ranks)
        is_busy = best >= 0
        at = at[(best[a[at]] == ranks) & (best[b[at]] == ranks)]
        step = np.arange(len(groups))
        step[b[at]] = a[at]
        members[a[at]] += members[b[at]]
        groups = step[groups]
        # A mean is never above its parts', so a cluster with no open pair will have none later.
        kept = np.flatnonzero(is_busy[a] & is_busy[b] & (step[a] != step[b]))
        a, b, sums = summed(step[a[kept]], step[b[kept]], sums[:, kept])
    return groups


def summed(a: Ids, b: Ids, sums: Floats) -> tuple[Ids, Ids, Floats]:
    """Each pair once and in order, with its columns of `sums` added up."""
    keys = pack(np.minimum(a, b), np.maximum(a, b))
    order = np.argsort(keys, kind="stable")
    first = np.flatnonzero(run_starts(keys[order]))
    return *unpack(keys[order[first]]), np.add.reduceat(sums[:, order], first, axis=1)
