"""Sharper weights for records of different sources, learned from the rivals that lose.

A record's runners-up show what a near miss looks like, which random pairs never do. Each round fits a
logistic model to the last outcome, and lets the pairs compete under it.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from federate.base.arrays import Floats, Pairs
from federate.base.records import Ids
from federate.learn.comparers.base import Comparer
from federate.learn.rows.records import Records
from federate.learn.weights.contest import BITS_PER_LIKENESS, CLEAR, Contest, Neighbourhoods
from federate.learn.weights.logistic import fit_logistic
from federate.learn.weights.sampling import LABEL_PAIRS, Labels
from federate.learn.weights.scoring import Features, Judge, Scoring, in_batches

# Among look-alikes the matches dwindle slowly and without end, so the rounds are few.
ROUNDS, SETTLED = 10, 0.005
# Brings a measure's bits to the scale of its similarities.
BITS_PER_UNIT = 20
# A measure's rows of features.
_BITS, _PRESENT, _SIMILARITY = range(3)


class Learned(NamedTuple):
    judge: Judge
    threshold: float
    second_match: list[float]


def refine(
    records: Records,
    comparers: Sequence[Comparer],
    judge: Judge,
    evidence: Scoring,
    candidates: Pairs,
    labels: Labels,
) -> Learned:
    """Gives the judge a scoring across sources, which starts from the `evidence`."""
    pairs = Neighbourhoods.of(records, comparers, evidence, candidates)
    a, b, count = np.concatenate([pairs.a, labels.a]), np.concatenate([pairs.b, labels.b]), len(pairs.a)
    parts = in_batches(lambda a, b: _features(comparers, evidence, a, b), a, b)
    by_measure = [np.concatenate(own, axis=1) for own in zip(*parts, strict=True)]
    groups = records.source_pairs(a, b)
    # Centred, so that it only tells pairs of sources apart.
    priors = (evidence.prior - np.median(evidence.prior[groups])) / BITS_PER_UNIT
    features = np.vstack([np.ones(len(a), np.float32), priors[groups].astype(np.float32), *by_measure])
    # Being more alike never counts against a pair.
    is_signed = np.array([True, False, *(at == _PRESENT for own in by_measure for at in range(len(own)))])

    bits = evidence.prior[groups] + BITS_PER_UNIT * sum(own[_BITS] for own in by_measure)
    contest = Contest(records, pairs, bits[:count], _likeness(comparers, by_measure, bits)[:count])
    weights = np.concatenate([contest.counted, np.full(len(labels.a), LABEL_PAIRS)])
    slopes = np.zeros(len(features))
    for _ in range(ROUNDS):
        taught: Floats = np.concatenate([contest.taught, labels.same])
        slopes = fit_logistic(features, taught, weights, is_signed, slopes)
        if contest.play(slopes.astype(np.float32) @ features[:, :count] / np.log(2)) < SETTLED:
            break

    intercept, by_prior, *rest = slopes / np.log(2)
    own_slopes = np.split(np.array(rest), np.cumsum(list(map(len, by_measure)))[:-1])
    across = Scoring(
        intercept + by_prior * priors + (contest.bonus + contest.bonus.T).ravel(),
        [
            replace(old, bits=old.bits * own[_BITS] / BITS_PER_UNIT, slopes=own[_PRESENT:])
            for old, own in zip(evidence.weights, own_slopes, strict=True)
        ],
    )
    return Learned(replace(judge, across=across), contest.threshold(), contest.second_match())


def _features(comparers: Sequence[Comparer], evidence: Scoring, a: Ids, b: Ids) -> list[Features]:
    levels, features = zip(*(comparer.features(a, b) for comparer in comparers), strict=True)
    terms = (
        (bits / BITS_PER_UNIT).astype(np.float32) for bits in evidence.of_levels(comparers, np.array(levels))
    )
    return [np.vstack(own) for own in zip(terms, features, strict=True)]


def _likeness(comparers: Sequence[Comparer], by_measure: list[Features], bits: Floats) -> Floats:
    """Of the title or the whole record, whichever is higher. With neither, the bits stand in."""
    cosines = [
        (own[_SIMILARITY] + 0.5) * (own[_PRESENT] > 0)
        for comparer, own in zip(comparers, by_measure, strict=True)
        if comparer.measure.is_title or comparer.measure.role == "whole"
    ]
    return np.max(cosines, axis=0) if cosines else np.clip(CLEAR + bits / BITS_PER_LIKENESS, 0, 1)
