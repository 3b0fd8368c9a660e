"""Sharper weights where sources are matched against each other, learned from the rivals that lose.

A record's runners-up show what a near miss looks like, which random pairs never do. Each round lets the
pairs compete, and fits a logistic model to the outcome.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from federate.arrays import Floats, Mask, Pairs, best_of_each, pack
from federate.learn.comparers.base import Comparer
from federate.learn.logistic import fit_logistic
from federate.learn.records import Records
from federate.learn.rivals import Rivals
from federate.learn.sampling import Labels
from federate.learn.scoring import Features, Judge, Scoring, in_batches, probability
from federate.records import Ids

ROUNDS = 10
SETTLED = 0.005
MOST_PAIRS = 150_000
# With fewer records there are too few rivals to learn from.
LEAST_RECORDS = 200
# A source may hold a thing twice after all, so a loser keeps this much of its odds.
SECOND_MATCH = 0.4
SEEMS_UNIQUE, MOST_CROWDED, CLOSE_SECOND = 0.02, 0.3, 6
# However many records have found a match, so many are taken to be still free.
LEAST_FREE = 0.1
LEAST_THRESHOLD = 0.22
# Brings a measure's bits to the scale of its similarities.
BITS_PER_UNIT = 20
LABEL_WEIGHT = 5


class Refined(NamedTuple):
    scoring: Scoring
    threshold: float
    second_match: Floats  # see Rivals


def refine(
    records: Records, comparers: Sequence[Comparer], scoring: Scoring, candidates: Pairs, labels: Labels
) -> Refined:
    (a, b), is_chosen = _neighbourhoods(records, comparers, scoring, candidates)
    count, counted = len(a), np.mean([is_chosen[a], is_chosen[b]], axis=0)
    sizes = np.bincount(records.source, minlength=records.source_count) * is_chosen.mean() + 1
    a, b = np.concatenate([a, labels.a]), np.concatenate([b, labels.b])
    parts = in_batches(lambda a, b: _features(comparers, scoring, a, b), a, b)
    by_measure = [np.concatenate(own, axis=1) for own in zip(*parts, strict=True)]
    groups = records.source_pairs(a, b)
    # Centred, so that it only tells pairs of sources apart.
    priors = (scoring.prior - np.median(scoring.prior[groups])) / BITS_PER_UNIT
    features = np.vstack([np.ones(len(a), np.float32), priors[groups].astype(np.float32), *by_measure])
    is_signed = np.array([True, False, *(at == 1 for own in by_measure for at in range(len(own)))])
    bits = scoring.prior[groups] + BITS_PER_UNIT * sum(own[0] for own in by_measure)
    titles = [
        own[2] + 0.5
        for c, own in zip(comparers, by_measure, strict=True)
        if c.measure.is_title or c.measure.role == "whole"
    ]
    if titles:
        bits = _generous(bits, np.max([own * (own != 0.5) for own in titles], axis=0))

    is_scarce = _scarce(records, a[:count], b[:count], bits[:count], is_chosen)
    rivals = Rivals(a[:count], b[:count], records.source, 1.0 - is_scarce)
    chances, slopes = rivals.probabilities(bits[:count]), np.zeros(len(features))
    taught, weights = chances, np.concatenate([counted, np.full(len(labels.a), LABEL_WEIGHT)])
    for _ in range(ROUNDS):
        slopes = fit_logistic(features, np.concatenate([taught, labels.same]), weights, is_signed, slopes)
        bits = (slopes.astype(np.float32) @ features[:, :count]) / np.log(2)
        bonus = _bonus(is_scarce, groups[:count], chances * counted, sizes)
        before, chances = chances, rivals.probabilities(bits + bonus[groups[:count]])
        if np.abs(chances - before) @ counted < SETTLED * (chances @ counted):
            break
        taught = np.maximum(chances, probability(bits + np.log2(SECOND_MATCH)) * (bits > -1))

    intercept, by_prior, *rest = slopes / np.log(2)
    own_slopes = np.split(np.array(rest), np.cumsum(list(map(len, by_measure)))[:-1])
    refined = Scoring(
        intercept + by_prior * priors + bonus,
        [
            replace(weights, bits=weights.bits * own[0] / BITS_PER_UNIT, slopes=own[1:])
            for weights, own in zip(scoring.weights, own_slopes, strict=True)
        ],
    )
    second_match = np.select([records.is_unique, is_scarce], [0, SEEMS_UNIQUE], 1.0)
    return Refined(refined, _threshold(chances, counted, sizes), second_match)


def _scarce(records: Records, a: Ids, b: Ids, bits: Floats, is_chosen: Mask) -> Mask:
    """The sources that hold most things once: a record's best partner there seldom has a close second."""
    best, is_crowded = Rivals(a, b, records.source, np.zeros(records.source_count)).close_seconds(
        bits, CLOSE_SECOND
    )
    far, strength = records.source[np.concatenate([b, a])[best]], np.tile(bits, 2)[best]
    strong = is_chosen[np.concatenate([a, b])[best]] & (strength >= np.quantile(strength, 0.6))
    crowded, seats = (np.bincount(far, own, records.source_count) for own in (strong & is_crowded, strong))
    shares = (crowded + 1) / (seats + 2)
    is_scarce = records.is_unique | (shares < MOST_CROWDED)
    return np.asarray(is_scarce if is_scarce.any() else shares == shares.min())


def _generous(bits: Floats, cosine: Features) -> Floats:
    """A start that takes too many pairs, since rivals can show a pair to be wrong but never to be right."""
    return np.asarray(0.2 * bits + 30 * (cosine - 0.35))


def _neighbourhoods(
    records: Records, comparers: Sequence[Comparer], scoring: Scoring, candidates: Pairs
) -> tuple[Pairs, Mask]:
    """The records to learn from, with all their candidates and those of their best partners."""
    a, b = (end[records.source[candidates[0]] != records.source[candidates[1]]] for end in candidates)
    if len(a) <= MOST_PAIRS:
        return (a, b), np.ones(len(records), np.bool_)
    share = MOST_PAIRS / len(a) / (2 * records.source_count)
    is_chosen = np.random.default_rng(0).random(len(records)) < share
    own, other = np.concatenate(
        [[a[is_chosen[a]], b[is_chosen[a]]], [b[is_chosen[b]], a[is_chosen[b]]]], axis=1
    )
    best = best_of_each(
        pack(own, records.source[other]), -Judge([scoring]).bits(records, comparers, own, other)
    )
    is_heard = is_chosen.copy()
    is_heard[other[best]] = True
    near = is_heard[a] | is_heard[b]
    return (a[near], b[near]), is_chosen


def _features(comparers: Sequence[Comparer], scoring: Scoring, a: Ids, b: Ids) -> list[Features]:
    """By measure: its bits so far, then its comparer's features."""
    levels, features = zip(*(comparer.features(a, b) for comparer in comparers), strict=True)
    terms = (scoring.of_levels(comparers, np.array(levels)) / BITS_PER_UNIT).astype(np.float32)
    return [np.vstack(own) for own in zip(terms, features, strict=True)]


def _bonus(is_scarce: Mask, groups: Ids, chances: Floats, sizes: Floats) -> Floats:
    """By pair of sources, in bits. The fewer records stay single, the less a pair needs to be believed."""
    count = len(is_scarce)
    matches = np.bincount(groups, chances, count**2).reshape(count, count)
    free = np.maximum(1 - (matches + matches.T) / sizes[:, None], LEAST_FREE)
    scarce = np.where(is_scarce, -np.log2(free), 0) * (1 - np.eye(count))
    return np.asarray(scarce + scarce.T).ravel()


def _threshold(chances: Floats, counted: Floats, sizes: Floats) -> float:
    """Half the best expected F1 is the cut that reaches it. It holds only as far as the sources overlap."""
    order = np.argsort(-chances)
    right, taken = (chances * counted)[order].cumsum(), counted[order].cumsum()
    expected = 2 * right / (taken + chances @ counted + 1e-9)
    overlap = (chances > 0.5) @ counted / (sizes.sum() - sizes.max())
    return round(float(max(expected.max(initial=0) / 2, 0.5 - overlap, LEAST_THRESHOLD)), 2)
