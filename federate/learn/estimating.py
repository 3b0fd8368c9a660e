"""Fellegi-Sunter weights by expectation-maximisation, with dependent measures counted once."""

from collections.abc import Sequence

import numpy as np

from federate.arrays import Floats
from federate.learn import priors
from federate.learn.comparers.base import Comparer, Levels
from federate.learn.records import Records
from federate.learn.sampling import Sample
from federate.learn.weights import Weights, agreements, cells, probability
import os
P = lambda k, d: float(os.environ.get(k, d))

ROUNDS = int(P("ROUNDS", 12))
MOST_PARENTS = 4
# How many pairs the expectations are worth.
PRIOR_PAIRS = 10
MOST_DIFFERENT = 0.25


class Estimate:
    def __init__(self, records: Records, comparers: Sequence[Comparer], sample: Sample, levels: Levels) -> None:
        self._comparers, self._sample, self._levels = comparers, sample, levels
        self._count = len(records)
        self._agrees = agreements(comparers, levels)
        self._groups, self._group_count = records.source_pairs(sample.a, sample.b), records.source_count**2
        self._m0 = list(map(priors.among_matches, comparers))
        self._u0 = list(map(priors.among_others, comparers))
        self._used = [at for at, c in enumerate(comparers) if c.measure.role != "whole"]

    def run(self) -> tuple[Floats, list[Weights], Floats]:
        matched = self._seeds()
        parents = self._parents(matched)
        found = [cells(own, self._agrees, lv, len(m)) for own, lv, m in zip(parents, self._levels, self._m0)]
        for _ in range(ROUNDS):
            same, other = matched * self._sample.weights, (1 - matched) * self._sample.weights
            prior = self._prior(same, other)
            weights = [Weights(own, self._bits(at, len(own), found[at], same, other)) for at, own in enumerate(parents)]
            bits = prior[self._groups] + sum(w.bits.ravel().take(own) for w, own in zip(weights, found))
            matched = probability(bits) * self._sample.is_candidate
        return prior, weights, matched

    def _seeds(self) -> Floats:
        """Pairs that are alike in much, and above all in what is a record's own."""
        total, sums = np.zeros(len(self._groups)), np.zeros((2, 2, len(self._groups)))
        for at in self._used:
            comparer, levels = self._comparers[at], self._levels[at]
            bits = priors.prior_bits(comparer)
            total += np.maximum(bits, 0)[levels]
            own = comparer.measure.role == "own"
            counts = comparer.occurrences
            repeats = min(1, counts[counts > 1].sum() / counts.sum() * 100)
            weight = 1 if own else repeats * min(1, float(self._m0[at] @ np.maximum(bits, 0)) / 8)
            sums[int(own)] += weight * np.array([np.nan_to_num(comparer.closeness())[levels], levels > 0])
        sums[0] /= np.maximum(sums[0, 1], 1)
        close, weight = sums.sum(0)
        alike = close / np.maximum(weight, 1e-9)
        return ((alike >= P("SEED", 0.65)) & (total >= np.log2(self._count) + P("SEEDBITS", 3)) & self._sample.is_candidate) * 1.0

    def _parents(self, matched: Floats) -> list[list[int]]:
        weights, present, agrees = self._sample.weights, self._levels > 0, self._agrees
        other = (1 - matched) * weights
        rate = (agrees @ weights + 1e-3) / (present @ weights + 1)
        agreeing = (agrees * other).astype(np.float32)
        both = agreeing @ agrees.T.astype(np.float32)
        seen = agreeing @ present.T.astype(np.float32)
        follows = both / (seen + PRIOR_PAIRS)
        unexplained = agreeing.sum(1) / (agrees @ weights + 1)
        is_shared = [c.measure.role == "shared" for c in self._comparers]
        parents = []
        for child in range(len(self._comparers)):
            found = [
                parent
                for parent in self._used
                if (rate[parent], parent) < (rate[child], child)
                and follows[parent, child] > 0.03
                and follows[parent, child] > min(3 * rate[child], (1 + rate[child]) / 2)
                and (unexplained[parent] > 0.2 or (is_shared[parent] and is_shared[child]))
            ]
            parents.append(sorted(found, key=lambda parent: -follows[parent, child])[:MOST_PARENTS])
        return parents

    def _prior(self, same: Floats, other: Floats) -> Floats:
        matches, others = (np.bincount(self._groups, own, self._group_count) for own in (same, other))
        return np.log2((matches + 0.5) / (others + 100))

    def _bits(self, at: int, parents: int, found: np.ndarray, same: Floats, other: Floats) -> Floats:
        comparer, m0, u0 = self._comparers[at], self._m0[at], self._u0[at]
        shape = parents + 1, len(m0)
        if at not in self._used:
            return np.zeros(shape)
        m, u = (np.bincount(found, own, shape[0] * shape[1]).reshape(shape) for own in (same, other))
        m[:, 0] = u[:, 0] = 0
        overall = _shrunk(m.sum(0), m0, PRIOR_PAIRS)
        m = np.array([_shrunk(own, overall, PRIOR_PAIRS) for own in m])
        if comparer.measure.role == "own":
            m[:, 1] = np.minimum(m[:, 1], MOST_DIFFERENT)
        # A level that the sample missed may still be as common as half a drawn pair.
        unseen = np.where(np.arange(len(m0)) < comparer.first_equal, self._sample.coarsest, 1) / 2
        total = u[0].sum()
        alone = np.maximum((u[0] + unseen) / (total + unseen / np.maximum(u0, 1e-300)), (u[0] - 2) / (total + 1))
        u = np.array([alone, *(_shrunk(own, alone, PRIOR_PAIRS) for own in u[1:])])
        bits = np.zeros(shape)
        bits[:, 1:] = np.log2(m[:, 1:] / u[:, 1:])
        return bits


def _shrunk(counts: Floats, expected: Floats, pairs: float) -> Floats:
    return np.asarray((counts + pairs * expected) / (counts.sum() + pairs))
