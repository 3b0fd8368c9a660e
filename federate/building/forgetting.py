"""Takes out of a model the counts of values that no record has any more. No pair's score changes."""

from dataclasses import replace

import numpy as np

from federate.base.arrays import NO_IDS
from federate.base.records import Ids
from federate.learn.comparers.counts import Counts, Frequencies
from federate.learn.matcher import Matcher
from federate.resolve.trained import Trained


def without_unused(trained: Trained, matcher: Matcher | None) -> Trained:
    """`matcher` has the model and all the records, if there are any."""
    model, kept = trained.model, []
    for at, known in enumerate(model.frequencies):
        counts = [known.values, *known.tokens]
        used = matcher.comparers[at].counted_keys(len(known.tokens)) if matcher else [NO_IDS] * len(counts)
        values, *tokens = map(_only, counts, used)
        kept.append(Frequencies(values, tokens, known.documents))
    return replace(trained, model=replace(model, frequencies=kept))


def _only(counts: Counts, keys: Ids) -> Counts:
    is_used = np.isin(counts.keys, keys)
    return Counts(counts.keys[is_used], counts.steps[is_used])
