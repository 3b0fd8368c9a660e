"""Each group's representative, the row closest to the rest, and every row's similarity to it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from federate.base.arrays import NO_IDS, Floats, Mask, PairRanges, Pairs, offsets, run_starts
from federate.base.components import components
from federate.base.records import Ids
from federate.deduping.twins import Twins

# A group with more different rows than this compares each with so many, spread evenly over the group.
PROBES = 32
_BATCH = 1 << 19
# Sums of whole numbers are the same in any order.
_STEPS = 1_000_000

Similarity = Callable[[Ids, Ids], Floats]


class Demands(NamedTuple):
    # Whether each row may stay with its representative, to which it has that similarity.
    stays: Callable[[Ids, Ids, Floats], Mask]
    links: Pairs


class Represented(NamedTuple):
    by: Ids
    score: Floats


def represent(groups: Ids, twins: Twins, similarity: Similarity, demands: Demands | None) -> Represented:
    """Rows that may not stay leave their group. Those of them that are linked form groups of their own."""
    by, score = np.arange(len(groups)), np.ones(len(groups))
    weights = np.bincount(twins.leader, minlength=len(groups))
    rows = twins.ranked[weights[twins.ranked] > 0]
    labels, (a, b) = groups[rows], demands.links if demands else (NO_IDS, NO_IDS)
    while len(rows):
        by[rows], score[rows] = _closest(rows, labels, weights[rows], similarity)
        if demands is None:
            break
        others = rows[by[rows] != rows]
        leaving = others[~demands.stays(others, by[others], score[others])]
        # The rest of such a group may now have a better representative.
        rows = rows[np.isin(by[rows], by[leaving])]
        side = np.full(len(groups), -1)
        side[rows] = 2 * by[rows]
        side[leaving] += 1
        a, b = twins.leader[a], twins.leader[b]
        is_inside = (side[a] == side[b]) & (side[a] >= 0)
        a, b = a[is_inside], b[is_inside]
        linked, smallest = components(np.append(a, rows), np.append(b, rows))
        labels = smallest[np.searchsorted(linked, rows)]
        order = np.argsort(labels, kind="stable")
        rows, labels = rows[order], labels[order]
    return Represented(by[twins.leader], score[twins.leader])


def _closest(rows: Ids, labels: Ids, weights: Ids, similarity: Similarity) -> Represented:
    """For each row, its group's representative. A row counts `weights` times, and the first wins a tie."""
    is_first = run_starts(labels)
    start, group = np.flatnonzero(is_first), np.cumsum(is_first) - 1
    size = np.diff(start, append=len(rows))
    # Of two rows, the one with more duplicates is closer, whatever their similarity.
    closeness = (weights * _STEPS).astype(np.float64)

    at = np.flatnonzero(size[group] <= PROBES)
    later = (start + size)[group[at]] - at - 1
    # Each of those rows' similarities to the later ones of its group, end to end.
    similar = [np.zeros(0)]
    for x, y in PairRanges(at, at + 1, later, np.arange(len(rows))).batches(_BATCH):
        similar.append(similarity(rows[x], rows[y]))
        found = np.rint(similar[-1] * _STEPS) * (size[group[x]] > 2)
        np.add.at(closeness, x, found * weights[y])
        np.add.at(closeness, y, found * weights[x])

    for first, count in zip(start[size > PROBES], size[size > PROBES], strict=True):
        own = slice(first, first + count)
        closeness[own] = _sampled_closeness(rows[own], weights[own], similarity)
    highest = np.flatnonzero(closeness == np.maximum.reduceat(closeness, start)[group])
    best = highest[run_starts(group[highest])][group]

    score, where = np.ones(len(rows)), np.zeros(len(rows), np.int64)
    where[at] = offsets(later)
    others = at[best[at] != at]
    x, y = np.minimum(others, best[others]), np.maximum(others, best[others])
    score[others] = np.concatenate(similar)[where[x] + y - x - 1]
    others = np.flatnonzero((size[group] > PROBES) & (rows[best] != rows))
    score[others] = similarity(rows[others], rows[best[others]])
    return Represented(rows[best], score)


def _sampled_closeness(rows: Ids, weights: Ids, similarity: Similarity) -> Floats:
    ends = np.cumsum(weights)
    probes = np.searchsorted(ends, (np.arange(PROBES) + 0.5) * ends[-1] / PROBES)
    x, y = np.repeat(np.arange(len(rows)), PROBES), np.tile(probes, len(rows))
    # A probe's likeness to itself would favour it.
    counts = (x != y) | (weights[x] > 1)
    found = np.rint(similarity(rows[x], rows[y]) * _STEPS) * counts
    return np.asarray(found.reshape(-1, PROBES).sum(1) / counts.reshape(-1, PROBES).sum(1))
