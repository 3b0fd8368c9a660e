"""The first half of learning: measures, candidates, and a sample of pairs."""

from collections.abc import Collection, Sequence
from functools import cached_property

import pyarrow.compute as pc

from federate.learn.candidates.blocking import Pass
from federate.learn.candidates.passes import Candidates, all_pairs, find_candidates
from federate.learn.candidates.planning import default_budget, plan_passes
from federate.learn.comparers import comparers_of
from federate.learn.comparers.base import Comparer
from federate.learn.comparers.measures import LONG_TEXT, choose_measures
from federate.learn.fields import Field
from federate.learn.rows.records import Records
from federate.learn.weights.likeness import Likeness
from federate.learn.weights.sampling import draw_sample
from federate.learn.weights.scoring import levels_of
from federate.partitions.workers import Workers

MOST_BLUR = 0.15


def surveyed(
    fields: Sequence[Field],
    records: Records,
    budget: int | None,
    workers: Workers,
    useless: Collection[int] = (),
) -> "Survey":
    measures = workers.run(choose_measures, fields, records.values, useless)
    comparers = comparers_of(measures, records, None, workers)
    passes = workers.run(plan_passes, records, comparers, budget or default_budget(len(records)))
    parts = find_candidates(records, comparers, passes, None, workers)
    return workers.run(Survey, records, comparers, passes, parts)


class Survey:
    """The candidates under some measures, and a first look at a sample of pairs."""

    def __init__(
        self, records: Records, comparers: list[Comparer], passes: list[Pass], parts: Candidates
    ) -> None:
        self._records, self.comparers, self.passes, self.parts = records, comparers, passes, parts
        self.candidates = all_pairs(parts)
        self.sample = draw_sample(records, self.comparers, self.candidates)
        self.levels = levels_of(self.comparers, self.sample.a, self.sample.b)
        self.blurring = self.likeness.useless() if self._is_blurred() else set()

    @cached_property
    def likeness(self) -> Likeness:
        return Likeness(self._records, self.comparers, self.sample, self.levels)

    def _is_blurred(self) -> bool:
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
