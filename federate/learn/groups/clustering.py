"""Merging by average linkage, which resists chains."""

from typing import NamedTuple

import numpy as np

from federate.base.arrays import Floats, Mask, pack, roots_of, run_starts, unpack
from federate.base.records import Ids
from federate.learn.rows.records import Records


class Scored(NamedTuple):
    a: Ids
    b: Ids
    score: Floats

    def take(self, kept: Mask | Ids) -> "Scored":
        return Scored(self.a[kept], self.b[kept], self.score[kept])


def cluster(records: Records, pairs: Scored, abstentions: Floats, least: float, leniency: float = 0) -> Ids:
    """For each record, the smallest of its cluster.

    Two clusters merge when the mean score of the pairs between them is above `least`. A pair that is not
    listed scores 0, and one that abstains counts for so much less. Each round merges the clusters that are
    each other's best, which gives what merging one by one would.

    A thing with many records is likelier to have one more. So a stray or two need up to the share
    `leniency` less to join a large cluster.
    """
    paired, places = np.unique(np.concatenate([pairs.a, pairs.b]), return_inverse=True)
    # A round touches only the clusters that still have pairs, since there can be many rounds.
    merged_into, best = np.arange(len(paired)), np.full(len(paired), -1)
    # By cluster: its records, and those of each source whose own records may not match.
    closed = np.flatnonzero(~records.allowed.diagonal())
    counts = np.vstack([np.ones(len(paired), np.float32), records.source[paired] == closed[:, None]])
    (a, b), sums = places.reshape(2, -1), np.array([pairs.score, abstentions])
    while len(a):
        possible, is_open = counts[0, a] * counts[0, b], np.ones(len(a), np.bool_)
        for own, is_unique in zip(counts[1:], records.is_unique[closed], strict=True):
            possible -= (forbidden := own[a] * own[b])
            if is_unique:
                is_open &= forbidden == 0
        mean = sums[0] / np.maximum(possible - sums[1], 1)
        # A mean is never above its parts', so a cluster with no such pair will have none later.
        is_near = is_open & (mean > least * (1 - leniency))
        smaller, larger = np.minimum(counts[0, a], counts[0, b]), np.maximum(counts[0, a], counts[0, b])
        at = np.flatnonzero(
            is_near & (mean > least * (1 - leniency * np.maximum(1 / smaller - 2 / larger, 0)))
        )
        if not len(at):
            break
        at, ranks = at[np.argsort(mean[at], kind="stable")], np.arange(len(at))
        ends = a[at], b[at]
        for end in ends:
            np.maximum.at(best, end, ranks)
        at = at[(best[ends[0]] == ranks) & (best[ends[1]] == ranks)]
        merged_into[b[at]] = a[at]
        counts[:, a[at]] += counts[:, b[at]]
        is_busy = np.zeros(len(paired), np.bool_)
        is_busy[a[is_near]] = is_busy[b[is_near]] = True
        is_busy = is_busy[a] & is_busy[b]
        for end in ends:
            best[end] = -1
        a, b = merged_into[a], merged_into[b]
        kept = np.flatnonzero(is_busy & (a != b))
        a, b, sums = summed(a[kept], b[kept], sums[:, kept])
    smallest = np.arange(len(records))
    smallest[paired] = paired[roots_of(merged_into)]
    return smallest


def summed(a: Ids, b: Ids, sums: Floats) -> tuple[Ids, Ids, Floats]:
    """Each pair once and in order, with its columns of `sums` added up."""
    keys = pack(np.minimum(a, b), np.maximum(a, b))
    order = np.argsort(keys, kind="stable")
    first = np.flatnonzero(run_starts(keys[order]))
    return *unpack(keys[order[first]]), np.add.reduceat(sums[:, order], first, axis=1)
