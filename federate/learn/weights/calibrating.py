"""Moves a model's odds up or down as far as stewards' answers show it to be too strict or too lax."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from federate.base.arrays import Floats, Mask
from federate.learn.comparers.base import Comparer
from federate.learn.rows.records import Records
from federate.learn.weights.sampling import Labels
from federate.learn.weights.scoring import Judge, Scoring, probability

SHIFTS = np.linspace(-8, 8, 65)
# The usual error of the odds, in bits.
SPREAD = 2
# An answer may rest on something that no field shows.
SURPRISES = 0.02


def calibrated(judge: Judge, records: Records, comparers: Sequence[Comparer], labels: Labels) -> Judge:
    bits = judge.bits(records, comparers, labels.a, labels.b)
    is_usual = judge.is_usual(records, labels.a, labels.b)

    def moved(scoring: Scoring, chosen: Mask) -> Scoring:
        return replace(scoring, prior=scoring.prior + _shift(bits[chosen], labels.same[chosen])).rounded()

    usual = [moved(scoring, is_usual) for scoring in judge.usual]
    return Judge(usual, judge.across and moved(judge.across, ~is_usual))


def _shift(bits: Floats, same: Mask) -> float:
    sign = np.where(same, 1, -1)
    fits = [np.log(SURPRISES + probability(sign * (bits + shift))).sum() for shift in SHIFTS]
    return float(SHIFTS[np.argmax(fits - SHIFTS**2 / (2 * SPREAD**2))])
