"""The first half of learning: measures, candidates, and a sample of pairs."""

from collections.abc import Collection, Sequence
from functools import cached_property

import pyarrow.compute as pc

from federate.learn.candidates import find_candidates
from federate.learn.comparers import comparers_of
from federate.learn.fields import Field
from federate.learn.likeness import Likeness
from federate.learn.measures import LONG_TEXT, choose_measures
from federate.learn.planning import default_budget, plan_passes
from federate.learn.records import Records
from federate.learn.sampling import draw_sample
from federate.learn.scoring import levels_of

MOST_BLUR = 0.15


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
