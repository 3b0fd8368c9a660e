"""The outline of learning a model."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from federate.base.arrays import Pairs
from federate.base.cores import on_all_cores
from federate.learn.candidates.passes import Candidates
from federate.learn.comparers.base import Comparer
from federate.learn.comparers.priors import among_matches, prior_bits
from federate.learn.fields import Field
from federate.learn.model import Model
from federate.learn.rows.records import Records
from federate.learn.survey import Survey, surveyed
from federate.learn.weights.calibrating import calibrated
from federate.learn.weights.estimating import Estimate
from federate.learn.weights.refining import Learned, refine
from federate.learn.weights.sampling import Labels
from federate.learn.weights.scoring import Judge, Scoring, probability
from federate.partitions.workers import Workers

IMPORTANCE_PAIRS = 3000
# The bits by which evidence may outvote likeness while it is learned.
LEEWAY = 3
# With fewer there are too few rivals to learn from.
LEAST_RECORDS = 200


class Trained(NamedTuple):
    model: Model
    comparers: list[Comparer]
    candidates: Candidates


def train(
    sources: list[str],
    fields: Sequence[Field],
    records: Records,
    budget: int | None,
    labels: Labels,
    progress: Callable[[str], None],
    workers: Workers,
) -> Trained:
    progress("Finding candidate pairs")
    survey = surveyed(fields, records, budget, workers)
    if survey.blurring:
        survey = surveyed(fields, records, budget, workers, survey.blurring)
    progress("Learning the weights")
    model = workers.run(_model, sources, fields, records, survey, labels)
    return Trained(model, survey.comparers, survey.parts)


def _model(
    sources: list[str], fields: Sequence[Field], records: Records, survey: Survey, labels: Labels
) -> Model:
    comparers, candidates = survey.comparers, survey.candidates
    # The products are small, so threads only get in each other's way, and would change the rounding.
    with threadpool_limits(1, "blas"):
        judge, threshold, second_match = _learned(records, survey, labels)
    judge = calibrated(judge, records, comparers, labels)
    return Model(
        sources=sources,
        pairing=records.pairing,
        records=len(records.of_row),
        fields=list(fields),
        measures=[comparer.measure for comparer in comparers],
        passes=survey.passes,
        judge=judge,
        second_match=second_match,
        threshold=threshold,
        importance=_importance(len(fields), records, comparers, judge, candidates),
        frequencies=[
            comparer.frequencies(any(own.weights[at].uses_last_feature for own in judge.scorings()))
            for at, comparer in enumerate(comparers)
        ],
    )


def _learned(records: Records, survey: Survey, labels: Labels) -> Learned:
    comparers, candidates, sample = survey.comparers, survey.candidates, survey.sample
    second_match = (1.0 - records.is_unique).tolist()
    if not comparers:
        return Learned(Judge([Scoring(np.full(records.source_count**2, -100.0), [])]), 0.5, second_match)
    likeness, estimate = survey.likeness, Estimate(records, comparers, sample, survey.levels, labels)
    has_rivals = _has_rivals(records, survey)
    if likeness.has_title:
        opinion = likeness.opinion(False)
        bits = likeness.bits(opinion)
        evidence = estimate.run(probability(bits), probability(bits + LEEWAY))
        second = likeness.opinion(True) if has_rivals else opinion
        usual = [second] if likeness.stands_alone() else [evidence, second]
    else:
        ceiling = likeness.ceiling()
        usual = [evidence := estimate.run(likeness.seeds() * ceiling, ceiling)]
    if has_rivals:
        return refine(records, comparers, Judge(usual), evidence, candidates, labels)
    return Learned(Judge(usual), 0.5, second_match)


def _has_rivals(records: Records, survey: Survey) -> bool:
    """Whether there is more to learn from rivals. People's short fields are well served without."""
    crossing = records.source[survey.sample.a] != records.source[survey.sample.b]
    has_prose = crossing.any() and any(
        comparer.measure.method in ("trigrams", "words") and (own[crossing] > 0).mean() > 0.25
        for comparer, own in zip(survey.comparers, survey.levels, strict=True)
    )
    is_personal = any(comparer.measure.role == "own" for comparer in survey.comparers) and not has_prose
    if not survey.likeness.has_title and (is_personal or records.allowed.all()):
        return False
    a, b = survey.candidates
    return bool(min(len(records), (records.source[a] != records.source[b]).sum()) >= LEAST_RECORDS)


def _importance(
    fields: int, records: Records, comparers: Sequence[Comparer], judge: Judge, candidates: Pairs
) -> list[float]:
    """By field, its share of the bits that a match gets beyond a pair of strangers."""
    rng = np.random.default_rng(0)
    a, b = (end[:: len(end) // IMPORTANCE_PAIRS + 1] for end in candidates)
    terms, of_strangers = on_all_cores(partial(judge.terms, records, comparers, a), [b, rng.permutation(b)])
    gains = (terms - of_strangers)[1:] @ probability(terms.sum(0))
    shares = np.zeros(fields)
    for comparer, gain in zip(comparers, gains, strict=True):
        if comparer.measure.role != "whole":
            # With few matches, what such a field usually gives decides.
            usual = among_matches(comparer) @ prior_bits(comparer) * comparer.measure.is_field
            shares[comparer.measure.fields[0]] += max(gain + usual, 0)
    return [round(share, 4) for share in (shares / (shares.sum() or 1)).tolist()]
