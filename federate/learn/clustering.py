"""Merging by average linkage, which resists chains."""

from typing import NamedTuple

import numpy as np

from federate.arrays import Floats, pack, run_starts, unpack
from federate.records import Ids


class Scored(NamedTuple):
    a: Ids
    b: Ids
    score: Floats

    def take(self, kept: np.ndarray) -> "Scored":
        return Scored(self.a[kept], self.b[kept], self.score[kept])


def cluster(pairs: Scored, source: Ids, allowed: np.ndarray, unique: np.ndarray, least: float, best: float = 0.5) -> Ids:
    """For each record, the smallest of its cluster. A pair that is not listed scores 0.

    Each round merges the clusters that are each other's best, which gives what merging one by one would.
    """
    count = len(source)
    groups = np.arange(count)
    members = np.zeros((count, len(allowed)), np.int32)
    members[groups, source] = 1
    a, b, total = pairs
    top = total
    while len(a):
        left, right = members[a], members[b]
        mean = total / np.maximum(((left @ allowed.astype(np.float32)) * right).sum(1), 1)
        is_open = (mean > least) & (top > best) & ~((left * right)[:, unique]).any(1)
        at = np.flatnonzero(is_open)
        if not len(at):
            break
        rank = np.full(count, -1)
        at = at[np.argsort(mean[at], kind="stable")]
        np.maximum.at(rank, a[at], np.arange(len(at)))
        np.maximum.at(rank, b[at], np.arange(len(at)))
        at = at[(rank[a[at]] == np.arange(len(at))) & (rank[b[at]] == np.arange(len(at)))]
        step = np.arange(count)
        step[b[at]] = a[at]
        members[a[at]] += members[b[at]]
        groups = step[groups]
        a, b = step[a], step[b]
        key = pack(np.minimum(a, b), np.maximum(a, b))
        order = np.flatnonzero(a != b)
        order = order[np.argsort(key[order], kind="stable")]
        if not len(order):
            break
        first = np.flatnonzero(run_starts(key[order]))
        total, top = np.add.reduceat(total[order], first), np.maximum.reduceat(top[order], first)
        a, b = unpack(key[order[first]])
    return groups
