"""What to expect of each level before any pair is seen."""

import numpy as np

from federate.base.arrays import Floats
from federate.learn.comparers.base import BANDS, Comparer

# Frequencies in fewer records than this say little.
FEW_RECORDS = 100


def among_matches(comparer: Comparer) -> Floats:
    """By level. A match's value is in a band as often as any record's is."""
    graded = np.array([grade.among_matches for grade in comparer.grades])
    shares = comparer.by_band[0] + 0.01
    return np.concatenate([[0], graded, max(1 - graded.sum(), 0.01) * shares / shares.sum()])


def among_others(comparer: Comparer) -> Floats:
    graded = np.array([grade.among_others for grade in comparer.grades])
    counts, squares = comparer.by_band
    shares = counts + 0.01
    trust = counts.sum() / (counts.sum() + FEW_RECORDS)
    typical = np.maximum(squares / shares, 4.0 ** np.arange(BANDS)) / max(counts.sum(), 1)
    chance = np.minimum(typical, 1) ** trust * comparer.equal_by_chance ** (1 - trust)
    return np.concatenate([[0], graded, chance * shares / shares.sum()])


def prior_bits(comparer: Comparer) -> Floats:
    return np.concatenate([[0], np.log2(among_matches(comparer)[1:] / among_others(comparer)[1:])])
