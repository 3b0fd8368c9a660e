"""From two records to the log2 odds that they are one thing."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from federate.base.arrays import Floats, Mask
from federate.base.cores import on_all_cores
from federate.base.records import Ids
from federate.learn.comparers.base import Comparer, Levels
from federate.learn.rows.records import Records

T = TypeVar("T")
Features = NDArray[np.float32]
# A level at least this close counts as agreement.
AGREEMENT = 0.75
# Less likely pairs, in log2 odds, count for nothing. That keeps the effect of one changed row local.
FLOOR = -5
# The pairs in a batch, and in a wide table the terms.
BATCH, BATCH_TERMS = 50_000, 1_500_000


@dataclass(frozen=True)
class Weights:
    """One measure's evidence."""

    # Measures whose agreement makes this one's likely even between different things.
    parents: list[int]
    # [context, level]. Context 0 is where no parent agrees, and 1 + i where parent i is the first that does.
    bits: Floats
    # The bits added for each unit of the comparer's `features`, if they were learned.
    slopes: Floats | None = None

    @property
    def uses_last_feature(self) -> bool:
        """For a text it is the cosine of words, which takes tokens of its own."""
        return self.slopes is not None and bool(self.slopes[-1])


@dataclass(frozen=True)
class Scoring:
    prior: Floats  # bits, by Records.source_pairs
    weights: list[Weights]

    def rounded(self) -> "Scoring":
        """For a model file that people can read, and that gives the very same scores."""
        weights = [
            Weights(w.parents, w.bits.round(3) + 0.0, None if w.slopes is None else w.slopes.round(3) + 0.0)
            for w in self.weights
        ]
        return Scoring(self.prior.round(3), weights)

    def terms(self, comparers: Sequence[Comparer], a: Ids, b: Ids, groups: Ids) -> Floats:
        """[1 + measure, pair], in bits: the prior of the pairs' `groups`, and then each measure's."""
        levels = np.zeros((len(comparers), len(a)), np.uint8)
        parents, finer = {at for weights in self.weights for at in weights.parents}, {}
        for at, (comparer, weights) in enumerate(zip(comparers, self.weights, strict=True)):
            if weights.slopes is not None:
                levels[at], features = comparer.features(a, b, weights.uses_last_feature)
                # No matrix product, whose rounding would depend on the other pairs.
                finer[at] = total(weights.slopes[:, None] * features)
            elif weights.bits.any() or at in parents:
                levels[at] = comparer.levels(a, b)
        terms = np.empty((1 + len(comparers), len(a)))
        terms[0] = self.prior[groups]
        for at, bits in enumerate(self.of_levels(comparers, levels)):
            terms[1 + at] = bits + finer[at] if at in finer else bits
        return terms

    def of_levels(self, comparers: Sequence[Comparer], levels: Levels) -> Iterator[Floats]:
        agrees = agreements(comparers, levels)
        for weights, own in zip(self.weights, levels, strict=True):
            yield weights.bits.take(cells(weights.parents, agrees, own, weights.bits.shape[1]))


@dataclass(frozen=True)
class Judge:
    """Which scorings decide a pair."""

    # The lowest counts. Later ones are asked only about pairs above the floor.
    usual: list[Scoring]
    # In their place for records of two sources, where that could be learned from rivals.
    across: Scoring | None = None

    def terms(self, records: Records, comparers: Sequence[Comparer], a: Ids, b: Ids) -> Floats:
        """[1 + measure, pair], in bits: the prior, and then each measure's."""
        groups = records.source_pairs(a, b)

        def of(scoring: Scoring, at: Ids | slice) -> Floats:
            return scoring.terms(comparers, a[at], b[at], groups[at])

        is_usual = self.is_usual(records, a, b)
        if is_usual.all():
            terms = of(self.usual[0], slice(None))
        else:
            terms = np.zeros((1 + len(comparers), len(a)))
            for scoring, chosen in ((self.usual[0], is_usual), (self.across or self.usual[0], ~is_usual)):
                terms[:, chosen] = of(scoring, np.flatnonzero(chosen))
        for scoring in self.usual[1:]:
            at = np.flatnonzero(is_usual & (total(terms) > FLOOR))
            second = of(scoring, at)
            is_lower = total(second) < total(terms[:, at])
            terms[:, at[is_lower]] = second[:, is_lower]
        return terms

    def bits(self, records: Records, comparers: Sequence[Comparer], a: Ids, b: Ids) -> Floats:
        def of_batch(a: Ids, b: Ids) -> Floats:
            return total(self.terms(records, comparers, a, b))

        return np.concatenate(in_batches(of_batch, a, b, min(BATCH, BATCH_TERMS // (1 + len(comparers)))))

    def is_usual(self, records: Records, a: Ids, b: Ids) -> Mask:
        return (
            np.asarray(records.source[a] == records.source[b]) if self.across else np.ones(len(a), np.bool_)
        )

    def scorings(self) -> list[Scoring]:
        return [*self.usual, self.across] if self.across else self.usual


def total(terms: Floats) -> Floats:
    """Row by row, since numpy's own sum may round otherwise for another number of pairs."""
    sums = np.zeros(terms.shape[1])
    for row in terms:
        sums += row
    return sums


def in_batches(function: Callable[[Ids, Ids], T], a: Ids, b: Ids, size: int = BATCH) -> list[T]:
    parts = len(a) // size + 1
    return on_all_cores(function, np.array_split(a, parts), np.array_split(b, parts))


def levels_of(comparers: Sequence[Comparer], a: Ids, b: Ids) -> Levels:
    """[measure, pair]. The whole record has no level, as its parts are counted already."""

    def of_measure(comparer: Comparer) -> Levels:
        return np.zeros(len(a), np.uint8) if comparer.measure.role == "whole" else comparer.levels(a, b)

    return np.array(on_all_cores(of_measure, comparers), np.uint8).reshape(len(comparers), len(a))


def agreements(comparers: Sequence[Comparer], levels: Levels) -> NDArray[np.bool_]:
    """[measure, pair]"""
    by_measure = [(c.closeness() >= AGREEMENT).take(own) for c, own in zip(comparers, levels, strict=True)]
    return np.array(by_measure, np.bool_).reshape(levels.shape)


def cells(parents: Sequence[int], agrees: NDArray[np.bool_], levels: Levels, width: int) -> Ids:
    """Each pair's position in a flattened table of bits."""
    context = np.zeros(len(levels), np.uint8)
    for position, parent in reversed(list(enumerate(parents, 1))):
        np.putmask(context, agrees[parent], position)
    return (context * np.uint8(width) + levels).astype(np.int64)


def probability(bits: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp2(-np.clip(bits, -100, 100))))
