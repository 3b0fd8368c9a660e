"""The outline of learning a model."""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc
from threadpoolctl import threadpool_limits

from federate.arrays import Pairs
from federate.learn.candidates import find_candidates
from federate.learn.comparers import comparers_of
from federate.learn.comparers.base import Comparer
from federate.learn.estimating import Estimate
from federate.learn.fields import Field
from federate.learn.likeness import Likeness
from federate.learn.measures import LONG_TEXT, choose_measures
from federate.learn.model import Model
from federate.learn.planning import default_budget, plan_passes
from federate.learn.priors import among_matches, prior_bits
from federate.learn.records import Records
from federate.learn.refining import LEAST_RECORDS, refine
from federate.learn.sampling import Labels, draw_sample
from federate.learn.scoring import Judge, Scoring, levels_of, probability

IMPORTANCE_PAIRS = 3000
MOST_BLUR = 0.15
# The bits by which evidence may outvote likeness while it is learned.
LEEWAY = 3


class Trained(NamedTuple):
    model: Model
    comparers: list[Comparer]
    candidates: Pairs


class Survey:
    """The candidates under some measures, and a first look at a sample of pairs."""

    def __init__(
        self, fields: Sequence[Field], records: Records, budget: int | None, useless: Collection[int] = ()
    ) -> None:
        self._records = records
        self.comparers = comparers_of(choose_measures(fields, records.values, useless), records.values, None)
        self.passes = plan_passes(records, self.comparers, budget or default_budget(len(records)))
        self.candidates = find_candidates(records, self.comparers, self.passes)
        self.sample = draw_sample(records, self.comparers, self.candidates)
        self.levels = levels_of(self.comparers, self.sample.a, self.sample.b)

    @cached_property
    def likeness(self) -> Likeness:
        return Likeness(self._records, self.comparers, self.sample, self.levels)

    def is_blurred(self) -> bool:
        """Whether useless fields make up so much of the whole record that it is worth starting again."""
        if not self.comparers or self.comparers[-1].measure.role != "whole":
            return False
        lengths = {
            at: pc.sum(
                pc.min_element_wise(pc.utf8_length(own.dictionary), LONG_TEXT).take(own.indices)
            ).as_py()
            or 0
            for at, own in enumerate(self._records.values)
            if at in self.comparers[-1].measure.fields
        }
        return sum(lengths.get(at, 0) for at in self.likeness.useless()) > MOST_BLUR * sum(lengths.values())


def train(
    sources: list[str],
    fields: Sequence[Field],
    records: Records,
    budget: int | None,
    labels: Labels,
    progress: Callable[[str], None],
) -> Trained:
    progress("Finding candidate pairs")
    survey = Survey(fields, records, budget)
    if survey.is_blurred():
        survey = Survey(fields, records, budget, survey.likeness.useless())
    comparers, candidates = survey.comparers, survey.candidates
    progress("Learning the weights")
    # The products are small, so threads only get in each other's way, and would change the rounding.
    with threadpool_limits(1, "blas"):
        judge, threshold, second_match = _learned(records, survey, labels)
    model = Model(
        sources=sources,
        pairing=records.pairing,
        records=len(records.of_row),
        fields=list(fields),
        measures=[comparer.measure for comparer in comparers],
        passes=survey.passes,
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


def _learned(records: Records, survey: Survey, labels: Labels) -> tuple[Judge, float, list[float]]:
    comparers, candidates, sample = survey.comparers, survey.candidates, survey.sample
    second_match = (1.0 - records.is_unique).tolist()
    if not comparers:
        return Judge([Scoring(np.full(records.source_count**2, -100.0), [])]), 0.5, second_match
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
    usual = [scoring.rounded() for scoring in usual]
    if not has_rivals:
        return Judge(usual), 0.5, second_match
    refined = refine(records, comparers, evidence, candidates, labels)
    return Judge(usual, refined.scoring.rounded()), refined.threshold, refined.second_match.tolist()


def _has_rivals(records: Records, survey: Survey) -> bool:
    """Whether there is more to learn from rivals. People's short fields are well served without."""
    a, b = survey.candidates
    if min(len(records), (records.source[a] != records.source[b]).sum()) < LEAST_RECORDS:
        return False
    crossing = records.source[survey.sample.a] != records.source[survey.sample.b]
    has_prose = any(
        comparer.measure.method in ("trigrams", "words") and (own[crossing] > 0).mean() > 0.25
        for comparer, own in zip(survey.comparers, survey.levels, strict=True)
    )
    is_personal = any(comparer.measure.role == "own" for comparer in survey.comparers) and not has_prose
    return survey.likeness.has_title or not (is_personal or records.allowed.all())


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
