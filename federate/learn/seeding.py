"""A first guess at which pairs match, from what is known of the kinds of fields alone."""

import os
from collections.abc import Sequence

import numpy as np

from federate.arrays import Floats
from federate.learn import priors
from federate.learn.comparers.base import Comparer, Levels
from federate.learn.sampling import Sample
from federate.learn.scoring import probability

P = lambda k, d: float(os.environ.get(k, d))

LEAST_ALIKE = P("SEED", 0.65)
# Evidence beyond what singles one record out.
SPARE_BITS = 3
# A title stands alone when all other fields together give a match fewer bits than this.
WEAK_BITS = 8
# Where each record has one duplicate, titles this alike are as likely one thing as two.
EVEN_LIKENESS, BITS_PER_LIKENESS = P("EVEN", 0.65), P("SL", 16)
FEWEST_DUPLICATES, MOST_DUPLICATES = 0.1, 8


def seeds(comparers: Sequence[Comparer], levels: Levels, sample: Sample) -> Floats:
    """Pairs that are alike in much, and above all in what is a record's own."""
    count = len(comparers[0].codes)
    total, sums, others = np.zeros(len(sample.a)), np.zeros((2, 2, len(sample.a))), 0.0
    for comparer, own in zip(comparers, levels, strict=True):
        bits, counts = np.maximum(priors.prior_bits(comparer), 0), comparer.occurrences
        total += bits[own]
        is_own, weight = comparer.measure.role == "own", 1.0
        # A column whose values never occur again, such as a row number, says nothing.
        expected = float(priors.among_matches(comparer) @ bits) * min(
            1, 100 * counts[counts > 1].sum() / count
        )
        if not is_own:
            weight = min(1, expected / 8)
        if comparer.measure.is_field and not comparer.measure.is_title:
            others += expected * (counts.sum() / count) ** 2
        sums[int(is_own)] += weight * np.array([np.nan_to_num(comparer.closeness())[own], own > 0])
    sums[0] /= np.maximum(sums[0, 1], 1)
    close, weights = sums.sum(0)
    alike = close / np.maximum(weights, 1e-9)
    if others < WEAK_BITS and any(comparer.measure.is_title for comparer in comparers):
        return _by_title(alike, sample, count)
    return ((alike >= LEAST_ALIKE) & (total >= np.log2(count) + SPARE_BITS) & sample.is_candidate) * 1.0


def _by_title(alike: Floats, sample: Sample, count: int) -> Floats:
    """Nothing can vouch for a pair. But the more duplicates a record has, the less one needs to be believed."""
    duplicates = FEWEST_DUPLICATES
    for _ in range(20):
        chances = probability(BITS_PER_LIKENESS * (alike - EVEN_LIKENESS) + np.log2(duplicates))
        chances *= sample.is_candidate & (chances > 0.05)
        duplicates = np.clip(2 * (chances @ sample.weights) / count, FEWEST_DUPLICATES, MOST_DUPLICATES)
    return chances
