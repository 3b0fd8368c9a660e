"""Finds the records of a column by value. What that needs is prepared on first use."""

from bisect import bisect_left
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from federate.base.arrays import NO_IDS, distinct, offsets, order_by, spans
from federate.base.records import Ids
from federate.config.linkmaps import Condition
from federate.match.columns import Column
from federate.match.comparisons.base import Comparison

# Below this many stored texts for each wanted one, a scan is too quick to repay sorting them.
SCANNED_PER_TEXT = 20_000


class Lookup:
    """Safe to share between threads: at worst, two prepare the same thing."""

    def __init__(self, column: Column) -> None:
        self.column = column
        self._comparisons = {_test_of(column.condition): column.comparison}

    def matching(self, condition: Condition, texts: pa.Array) -> Ids:
        """The ascending values that satisfy the condition with any of these distinct, readable texts."""
        if condition.compare == "exact":
            return self._equal_to(texts)
        return distinct(np.concatenate([NO_IDS, *map(self._comparison(condition).near, texts.to_pylist())]))

    def count(self, values: Ids) -> int:
        return int(self._by_value[2][values].sum())

    def records_with(self, values: Ids) -> Ids:
        rows, starts, counts = self._by_value
        return distinct(self.column.records[rows[spans(starts[values], counts[values])]])

    def _comparison(self, condition: Condition) -> Comparison:
        test = _test_of(condition)
        if test not in self._comparisons:
            self._comparisons[test] = self.column.under(condition).comparison
        return self._comparisons[test]

    @cached_property
    def _by_value(self) -> tuple[NDArray[np.int32], Ids, Ids]:
        counts = np.bincount(self.column.values, minlength=len(self.column.comparison.texts))
        return order_by(self.column.values).astype(np.int32), offsets(counts), counts

    @cached_property
    def _in_text_order(self) -> NDArray[np.int32]:
        return np.asarray(pc.sort_indices(self.column.comparison.texts)).astype(np.int32)

    def _equal_to(self, texts: pa.Array) -> Ids:
        stored = self.column.comparison.texts
        if len(stored) <= SCANNED_PER_TEXT * len(texts):
            return np.flatnonzero(np.asarray(pc.is_in(stored, texts)))
        order, found = self._in_text_order, []
        for text in texts.to_pylist():
            # UTF-8 bytes sort as their code points do, so Arrow and Python agree.
            at = bisect_left(order, text, key=lambda value: stored[value].as_py())
            found += [value for value in order[at : at + 1] if stored[value].as_py() == text]
        return np.sort(np.array(found, np.int64))


def _test_of(condition: Condition) -> tuple[str, float]:
    return condition.compare, condition.threshold()
