"""Records collapsed by their values, so that a crowd of identical records is compared once.

A profile is a source and one cleaned value for each condition. A record has one profile for each
combination of its values, so two records match exactly when two of their profiles do.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from federate.arrays import order_by, run_starts, runs_of, spans
from federate.config.linkmaps import Condition
from federate.errors import DataError
from federate.match.columns import Column
from federate.match.comparisons.base import Comparison
from federate.records import SOURCE_SHIFT, Ids


@dataclass(frozen=True)
class Profiles:
    conditions: list[Condition]
    comparisons: list[Comparison]
    # values[condition][profile] is a position in that comparison's texts.
    values: list[Ids]
    source: Ids
    # Ascending, and equal where all the exact conditions' values are.
    block: Ids
    # A profile's records are the `size` entries of `records` from `start` on.
    start: Ids
    size: Ids
    records: Ids

    def text(self, condition: int, profile: int) -> str:
        return str(self.comparisons[condition].texts[self.values[condition][profile]].as_py())

    def records_of(self, profiles: Ids, count: Ids) -> Ids:
        """The first count[i] records of each profiles[i], end to end."""
        return self.records[spans(self.start[profiles], count)]

    def matching(self, left: Ids, right: Ids, conditions: Iterable[int]) -> tuple[Ids, Ids]:
        """Those of the pairs of profiles that satisfy all these conditions."""
        for condition in conditions:
            values = self.values[condition]
            kept = self.comparisons[condition].holding(values[left], values[right])
            left, right = left[kept], right[kept]
        return left, right


def exact_and_fuzzy(conditions: list[Condition]) -> tuple[list[int], list[int]]:
    exact = [index for index, condition in enumerate(conditions) if condition.compare == "exact"]
    return exact, [index for index in range(len(conditions)) if index not in exact]


def collapse(columns: list[Column], most_rows: int) -> Profiles:
    conditions = [column.condition for column in columns]
    exact, fuzzy = exact_and_fuzzy(conditions)
    records, values = _combinations(columns, most_rows)
    order = order_by(*(values[i] for i in exact), records >> SOURCE_SHIFT, *(values[i] for i in fuzzy))
    records, values = records[order], [column[order] for column in values]
    source = records >> SOURCE_SHIFT
    start = np.flatnonzero(run_starts(source, *values))
    new_block = run_starts(np.zeros(len(start)), *(values[index][start] for index in exact))
    return Profiles(
        conditions=conditions,
        comparisons=[column.comparison for column in columns],
        values=[column[start].astype(np.int64) for column in values],
        source=source[start],
        block=np.cumsum(new_block) - 1,
        start=start,
        size=np.diff(start, append=len(records)),
        records=records,
    )


def _combinations(columns: list[Column], most_rows: int) -> tuple[Ids, list[NDArray[np.int32]]]:
    """Each record once for each combination of its values, and those values by condition."""
    records = columns[0].records[run_starts(columns[0].records)]
    runs = [runs_of(column.records, records) for column in columns]
    combinations = np.ones(len(records))
    for _, count in runs:
        combinations *= count
    if combinations.sum() > most_rows:
        raise DataError(
            f"its records' values make more than {most_rows:,} combinations, the limit: a record has up to "
            f"{' × '.join(f'{count.max():,}' for _, count in runs)} values for the conditions. "
            "Use properties with fewer values to a record."
        )
    owner = np.flatnonzero(combinations)
    values: list[NDArray[np.int32]] = []
    for column, (start, count) in zip(columns, runs, strict=True):
        rows, count = start[owner], count[owner]
        if count.max(initial=1) > 1:
            rows = spans(rows, count)
            owner, values = np.repeat(owner, count), [np.repeat(earlier, count) for earlier in values]
        values.append(column.values[rows])
    return records[owner], values
