"""Fellegi-Sunter weights by expectation-maximisation, with dependent measures counted once."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from federate.base.arrays import Floats
from federate.base.cores import on_all_cores
from federate.base.records import Ids
from federate.learn.comparers import priors
from federate.learn.comparers.base import Comparer, Levels
from federate.learn.comparers.short import SIMILAR
from federate.learn.rows.records import Records
from federate.learn.weights.sampling import LABEL_PAIRS, Labels, Sample
from federate.learn.weights.scoring import (
    AGREEMENT,
    Scoring,
    Weights,
    agreements,
    cells,
    levels_of,
    probability,
)

ROUNDS = 10
MOST_PARENTS = 4
# How many pairs the expectations are worth.
PRIOR_PAIRS = 10
# Pairs that differ more often than this in what is a record's own are relatives, and not matches.
MOST_DIFFERENT = 0.25
# The pairs of strangers that the smallest input is taken to have.
FEWEST_OTHERS = 100
# An address and a family name alone never suffice, whatever the data seems to show.
HOUSEHOLD, LEAST_RELATED = 4, 0.25
# The share of those in one household who were born on one day.
TWINS = 0.03
LEAST_SURE = 0.25


class Estimate:
    def __init__(
        self, records: Records, comparers: Sequence[Comparer], sample: Sample, levels: Levels, labels: Labels
    ) -> None:
        self._comparers, self._sample, self._labels = comparers, sample, labels
        a, b = np.concatenate([sample.a, labels.a]), np.concatenate([sample.b, labels.b])
        self._weights = np.concatenate([sample.weights, np.full(len(labels.a), LABEL_PAIRS)])
        is_open = np.concatenate([sample.is_candidate, np.ones(len(labels.a), np.bool_)])
        self._open, self._closed = np.flatnonzero(is_open), np.flatnonzero(~is_open)
        self._levels = np.concatenate([levels, levels_of(comparers, labels.a, labels.b)], axis=1)
        self._agrees = agreements(comparers, self._levels)
        self._groups, self._group_count = records.source_pairs(a, b), records.source_count**2
        self._expected = [(priors.among_matches(c)[1:], priors.among_others(c)[1:]) for c in comparers]
        self._is_shared = np.array([comparer.measure.role == "shared" for comparer in comparers])
        self._vouched = {
            at: self._vouched_for(at)[is_open] for at, c in enumerate(comparers) if c.measure.role == "own"
        }
        is_home = self._is_shared & [bool(self._vouched) and _is_household(c) for c in comparers]
        is_birth = np.array([(c.measure.method, c.measure.role) == ("date", "own") for c in comparers])
        # [parent, child]
        self._least_related = np.outer(is_home, self._is_shared * LEAST_RELATED + is_birth * TWINS)

    def run(self, seeds: Floats, ceiling: Floats) -> Scoring:
        """Both give a probability for each candidate in the sample: its first, and its highest."""
        count = len(seeds)
        matched: Floats = np.concatenate([seeds, self._labels.same])
        # Only candidates and labelled pairs can be matches, so the others are counted once.
        weights, groups = self._weights[self._open], self._groups[self._open]
        parents = self._parents(matched)
        found, strangers = zip(*on_all_cores(self._cells, range(len(parents)), parents), strict=True)
        apart = np.bincount(self._groups[self._closed], self._weights[self._closed], self._group_count)
        for _ in range(ROUNDS):
            same, other = matched * weights, (1 - matched) * weights
            matches, others = (np.bincount(groups, own, self._group_count) for own in (same, other))
            tables = map(partial(self._bits, same, other), range(len(parents)), parents, found, strangers)
            scoring = Scoring(
                np.log2((matches * self._credit(same) + 0.5) / (others + apart + FEWEST_OTHERS)),
                list(map(Weights, parents, tables)),
            )
            bits = scoring.prior[groups]
            for own, at in zip(scoring.weights, found, strict=True):
                bits += own.bits.take(at)
            matched[:count] = np.minimum(probability(bits[:count]), ceiling)
        return scoring

    def _cells(self, at: int, parents: list[int]) -> tuple[Ids, Floats]:
        """In a measure's table: where each open pair falls, and the weight of the closed ones."""
        width = len(self._expected[at][0]) + 1
        found = cells(parents, self._agrees, self._levels[at], width)
        closed = np.bincount(found[self._closed], self._weights[self._closed], (len(parents) + 1) * width)
        return found[self._open], closed.astype(np.float64)

    def _vouched_for(self, at: int) -> Floats:
        """The pairs that show how matches fare in an own measure: those that another such joins.

        Relatives would otherwise pass for matches that often differ in it, and so become ever more like them.
        """
        if self._comparers[at].measure.is_title:
            return np.ones(len(self._weights))
        measures = [comparer.measure for comparer in self._comparers]
        codes = [other for other, measure in enumerate(measures) if measure.is_code]
        own = [other for other, measure in enumerate(measures) if other != at and measure.role == "own"]
        # Twins share a birth date, so it vouches for a given name only where there is no code.
        has_codes = measures[at].method == "given" and any(self._comparers[c].repeats() == 1 for c in codes)
        witnesses = codes if has_codes else codes + own
        vouched = np.array(self._agrees[witnesses].any(0), np.float64)
        vouched[len(self._sample.a) :] = 1
        return vouched

    def _parents(self, matched: Floats) -> list[list[int]]:
        """For each measure, the more selective ones that make it agree between records that do not match."""
        present, agrees = self._levels > 0, self._agrees
        agreeing = agrees @ self._weights
        rate = (agreeing + 1e-3) / (present @ self._weights + 1)
        unmatched = self._weights.astype(np.float32)
        unmatched[self._open] *= 1 - matched
        others = agrees * unmatched
        both, seen = (others @ child.T.astype(np.float32) for child in (agrees, present))
        household = np.outer(self._is_shared, self._is_shared)
        follows = (both + household * PRIOR_PAIRS / 2) / (seen + PRIOR_PAIRS)
        # Where nearly all who agree are matches, the rest are more likely missed matches than relatives.
        is_telling = (others.sum(1) > 0.2 * agreeing)[:, None]
        depends = is_telling & (follows > np.maximum(0.02, np.minimum(3 * rate, (1 + rate) / 2))) | household
        depends |= self._least_related > 0
        # What twins share comes after what makes them a household.
        homes = (self._least_related > 0) & ~self._is_shared
        rank = np.argsort(np.argsort(np.maximum(rate, 1.01 * (homes * rate[:, None]).max(0)), kind="stable"))
        depends &= (rank[:, None] < rank) & present.any(1, keepdims=True)
        return [
            sorted(np.flatnonzero(own).tolist(), key=lambda parent: -strength[parent])[:MOST_PARENTS]
            for own, strength in zip(depends.T, follows.T, strict=True)
        ]

    def _credit(self, same: Floats) -> float:
        """True matches often agree in two own measures at once. Where too few do, most are not true."""
        if len(self._vouched) < 2:
            return 1
        both = sorted(self._vouched, key=lambda at: -self._comparers[at].occurrences.sum())[:2]
        comparable = (self._levels[both] > 0).all(0) @ self._weights / self._weights.sum()
        sure = self._agrees[both].take(self._open, 1).all(0) @ same
        return float(min(1, (sure + 1) / (LEAST_SURE * comparable * same.sum() + 1)))

    def _bits(
        self, same: Floats, other: Floats, at: int, parents: list[int], found: Ids, closed: Floats
    ) -> Floats:
        comparer, (m0, u0) = self._comparers[at], self._expected[at]
        shape, grades = (len(parents) + 1, len(m0) + 1), len(comparer.grades)
        if comparer.measure.role == "whole":
            return np.zeros(shape)
        matches = np.bincount(found, same, len(closed)).reshape(shape)[:, 1:]
        others = (np.bincount(found, other, len(closed)) + closed).reshape(shape)[:, 1:]
        if at in self._vouched:
            vouched = np.bincount(found, same * self._vouched[at], len(closed)).reshape(shape).sum(0)[1:]
            matches = (vouched + (matches.sum() - vouched.sum()) * m0)[None]
        support = matches.sum(0) + PRIOR_PAIRS * m0
        m = support / support.sum()
        if comparer.measure.role == "own":
            m[0] = min(m[0], MOST_DIFFERENT)
        if comparer.measure.is_code:
            # Pairs whose codes are more often similar than equal are look-alikes, and not matches.
            m[SIMILAR] = min(m[SIMILAR], max(m[grades:].sum(), m0[SIMILAR]))
        # A level that the sample missed may still be as common as half a drawn pair.
        unseen = np.where(np.arange(len(m0)) < grades, self._sample.coarsest, 1) / 2
        total = others[0].sum()
        u = np.maximum((others[0] + unseen) / (total + unseen / u0), (others[0] - 2) / (total + 1))
        closeness = comparer.closeness()[1:]
        trust = support + np.minimum(others[0], 1)
        # Of a common value that only one large group holds, nothing is known among strangers.
        trust[grades:] = np.minimum(trust, others[0] + 1)[grades:]
        bits = _ordered(np.log2(m / u), trust, closeness[:grades])
        agrees, table = closeness >= AGREEMENT, [bits]
        for parent, own in zip(parents, others[1:], strict=True):
            # Of the others who agree on the parent, some share this value as matches do, the rest by chance.
            expected = PRIOR_PAIRS / 2 * (self._is_shared[at] & self._is_shared[parent])
            follows = (own[agrees].sum() + expected) / (own.sum() + PRIOR_PAIRS)
            related = np.clip(
                (follows - u[agrees].sum()) / max((m - u)[agrees].sum(), 0.01),
                self._least_related[parent, at],
                0.95,
            )
            table.append(-np.log2(related + (1 - related) * np.exp2(-bits)))
        return np.pad(np.array(table), ((0, 0), (1, 0)))


def _is_household(comparer: Comparer) -> bool:
    """Whether hardly more records share a value than a family has."""
    counts = comparer.occurrences
    return bool(2 * counts[counts <= HOUSEHOLD].sum() >= counts.sum())


def _ordered(bits: Floats, support: Floats, closeness: Floats) -> Floats:
    """A closer grade never counts for less, nor does a rarer equal value."""
    grades, order = len(closeness), np.argsort(closeness, kind="stable")
    bits[order] = _rising(bits[order], support[order])
    bits[grades:] = np.maximum(_rising(bits[grades:][::-1], support[grades:][::-1])[::-1], 0)
    bits[:grades] = np.minimum(bits[:grades], bits[grades])
    bits[0] = min(bits[0], 0)
    return bits


def _rising(values: Floats, weights: Floats) -> Floats:
    """Isotonic regression, by its min-max formula. scipy's takes longer to import than this to run."""
    spans = np.triu(np.ones((len(values),) * 2))
    means = (spans * values * weights).cumsum(1) / np.maximum((spans * weights).cumsum(1), 1e-300)
    least = np.minimum.accumulate(means[:, ::-1], 1)[:, ::-1]
    return np.asarray(np.where(spans, least, -np.inf).max(0))
