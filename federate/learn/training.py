"""The outline of learning a model."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from federate.arrays import Pairs
from federate.learn.candidates import find_candidates
from federate.learn.comparers import comparers_of
from federate.learn.comparers.base import Comparer
from federate.learn.estimating import Estimate
from federate.learn.fields import Field
from federate.learn.measures import choose_measures
from federate.learn.model import Model
from federate.learn.planning import default_budget, plan_passes
from federate.learn.priors import among_matches, prior_bits
from federate.learn.records import Records
from federate.learn.refining import LEAST_RECORDS, refine
from federate.learn.sampling import Labels, draw_sample
from federate.learn.scoring import Scoring, probability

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
    scoring, threshold = Scoring(np.full(records.source_count**2, -100.0), []), 0.5
    if comparers:
        scoring = Estimate(records, comparers, draw_sample(records, comparers, candidates), labels).run()
    has_rivals = records.source_count > 1 and not records.allowed.all()
    if has_rivals and min(len(records), len(candidates[0])) >= LEAST_RECORDS:
        scoring, threshold = refine(records, comparers, scoring, candidates, labels)
    model = Model(
        sources=sources,
        pairing=records.pairing,
        records=len(records.of_row),
        fields=list(fields),
        measures=measures,
        passes=passes,
        scoring=scoring.rounded(),
        threshold=threshold,
        shares=_importance(len(fields), records, comparers, scoring, candidates),
        frequencies=[
            comparer.frequencies(weights.slopes is not None)
            for comparer, weights in zip(comparers, scoring.weights, strict=True)
        ],
    )
    return Trained(model, comparers, candidates)


def _importance(
    fields: int, records: Records, comparers: Sequence[Comparer], scoring: Scoring, candidates: Pairs
) -> list[float]:
    """By field, its share of the bits that a match gets beyond a pair of strangers."""
    rng = np.random.default_rng(0)
    a, b = (end[:: len(end) // IMPORTANCE_PAIRS + 1] for end in candidates)
    terms = scoring.terms(comparers, a, b)
    chances = probability(scoring.prior[records.source_pairs(a, b)] + terms.sum(0))
    gains = (terms - scoring.terms(comparers, a, rng.permutation(b))) @ chances
    shares = np.zeros(fields)
    for comparer, gain in zip(comparers, gains, strict=True):
        if comparer.measure.role != "whole":
            # With few matches, what such a field usually gives decides.
            usual = among_matches(comparer) @ prior_bits(comparer) * comparer.measure.is_field
            shares[comparer.measure.fields[0]] += max(gain + usual, 0)
    return [round(share, 4) for share in (shares / (shares.sum() or 1)).tolist()]
