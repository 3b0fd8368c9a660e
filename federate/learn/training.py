"""The outline of learning a model."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from federate.arrays import Pairs
from federate.learn.candidates import find_candidates
from federate.learn.comparers import comparers_of
from federate.learn.comparers.base import Comparer
from federate.learn.estimating import Estimate
from federate.learn.fields import Field
from federate.learn.likeness import Likeness
from federate.learn.measures import choose_measures
from federate.learn.model import Model
from federate.learn.planning import default_budget, plan_passes
from federate.learn.priors import among_matches, prior_bits
from federate.learn.records import Records
from federate.learn.refining import LEAST_RECORDS, refine
from federate.learn.sampling import Labels, draw_sample
from federate.learn.scoring import Judge, Scoring, levels_of, probability

P = lambda k, d: float(os.environ.get(k, d))

IMPORTANCE_PAIRS = 5000


class Trained(NamedTuple):
    model: Model
    comparers: list[Comparer]
    candidates: Pairs


def train(
    sources: list[str],
    fields: Sequence[Field],
    records: Records,
    budget: int | None,
    labels: Labels,
    progress: Callable[[str], None],
) -> Trained:
    measures = choose_measures(fields, records.values)
    comparers = comparers_of(measures, records.values, None)
    progress("Finding candidate pairs")
    passes = plan_passes(records, comparers, budget or default_budget(len(records)))
    candidates = find_candidates(records, comparers, passes)
    progress("Learning the weights")
    judge, threshold, second_match = _learned(records, comparers, candidates, labels)
    model = Model(
        sources=sources,
        pairing=records.pairing,
        records=len(records.of_row),
        fields=list(fields),
        measures=measures,
        passes=passes,
        judge=judge,
        second_match=second_match,
        threshold=threshold,
        shares=_importance(len(fields), records, comparers, judge, candidates),
        frequencies=[
            comparer.frequencies(any(own.weights[at].slopes is not None for own in judge.scorings()))
            for at, comparer in enumerate(comparers)
        ],
    )
    return Trained(model, comparers, candidates)


def _learned(
    records: Records, comparers: Sequence[Comparer], candidates: Pairs, labels: Labels
) -> tuple[Judge, float, list[float]]:
    second_match = (1.0 - records.is_unique).tolist()
    if not comparers:
        return Judge([Scoring(np.full(records.source_count**2, -100.0), [])]), 0.5, second_match
    sample = draw_sample(records, comparers, candidates)
    levels = levels_of(comparers, sample.a, sample.b)
    likeness, estimate = (
        Likeness(records, comparers, sample, levels),
        Estimate(records, comparers, sample, levels, labels),
    )
    crossing = int((records.source[candidates[0]] != records.source[candidates[1]]).sum())
    has_rivals = min(len(records), crossing) >= LEAST_RECORDS and (
        likeness.has_title or not records.allowed.all()
    )
    if likeness.has_title:
        opinion = Judge([likeness.opinion(False)])
        ends = sample.a[sample.is_candidate], sample.b[sample.is_candidate]
        bits = opinion.bits(records, comparers, *ends)
        evidence = estimate.run(probability(bits), probability(bits + P("CEIL", 3)))
        second = likeness.opinion(True) if has_rivals else opinion.usual[0]
        usual = [second] if likeness.stands_alone() else [evidence, second]
    else:
        usual = [evidence := estimate.run(likeness.seeds(), 1)]
    usual = [scoring.rounded() for scoring in usual]
    if not has_rivals:
        return Judge(usual), 0.5, second_match
    refined = refine(records, comparers, evidence, candidates, labels)
    return Judge(usual, refined.scoring.rounded()), refined.threshold, refined.second_match.tolist()


def _importance(
    fields: int, records: Records, comparers: Sequence[Comparer], judge: Judge, candidates: Pairs
) -> list[float]:
    """By field, its share of the bits that a match gets beyond a pair of strangers."""
    rng = np.random.default_rng(0)
    a, b = (end[:: len(end) // IMPORTANCE_PAIRS + 1] for end in candidates)
    terms = judge.terms(records, comparers, a, b)
    gains = (terms - judge.terms(records, comparers, a, rng.permutation(b)))[1:] @ probability(terms.sum(0))
    shares = np.zeros(fields)
    for comparer, gain in zip(comparers, gains, strict=True):
        if comparer.measure.role != "whole":
            # With few matches, what such a field usually gives decides.
            usual = among_matches(comparer) @ prior_bits(comparer) * comparer.measure.is_field
            shares[comparer.measure.fields[0]] += max(gain + usual, 0)
    return [round(share, 4) for share in (shares / (shares.sum() or 1)).tolist()]
