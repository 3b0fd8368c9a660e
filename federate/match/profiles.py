"""Records collapsed by their values, so that a crowd of identical records is compared once.

A profile is a source and one cleaned value for each condition. A record has one profile for each
combination of its values, so two records match exactly when two of their profiles do.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from federate.base.arrays import offsets, order_by, run_starts, runs_of, spans
from federate.base.records import SOURCE_SHIFT, Ids
from federate.config.linkmaps import Condition
from federate.errors import DataError
from federate.match.columns import Column
from federate.match.comparisons.base import Comparison

_RECORDS_AT_A_TIME = 1 << 18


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

    def take(self, chosen: Ids) -> "Profiles":
        """These ascending profiles by themselves, with only the texts that they have."""
        size = self.size[chosen]
        return Profiles(
            conditions=self.conditions,
            comparisons=self.comparisons,
            values=[values[chosen] for values in self.values],
            source=self.source[chosen],
            block=np.cumsum(run_starts(self.block[chosen])) - 1,
            start=offsets(size),
            size=size,
            records=self.records_of(chosen, size),
        ).compacted()

    def compacted(self) -> "Profiles":
        """A fuzzy comparison prepares all its texts, so a task drops those that it will not meet."""
        comparisons, values = list(self.comparisons), list(self.values)
        for at in exact_and_fuzzy(self.conditions)[1]:
            is_used = np.zeros(len(comparisons[at].texts), np.bool_)
            is_used[values[at]] = True
            comparisons[at] = comparisons[at].over(np.flatnonzero(is_used))
            values[at] = (np.cumsum(is_used) - 1)[values[at]]
        return replace(self, comparisons=comparisons, values=values)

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


def collapse(columns: list[Column]) -> Profiles:
    conditions = [column.condition for column in columns]
    exact, fuzzy = exact_and_fuzzy(conditions)
    records, values = _combinations(columns)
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


def check_combinations(columns: list[Column], most_rows: int) -> None:
    """Before `collapse`, which makes a row for each."""
    if len(columns[0].records) <= most_rows and all(map(_has_one_each, columns)):
        return
    records, total, most = _holders(columns[0]), 0.0, np.zeros(len(columns), np.int64)
    for at in range(0, len(records), _RECORDS_AT_A_TIME):
        own = records[at : at + _RECORDS_AT_A_TIME]
        counts = np.array([runs_of(column.records, own)[1] for column in columns])
        total, most = total + counts.prod(axis=0, dtype=float).sum(), np.maximum(most, counts.max(axis=1))
    if total > most_rows:
        raise DataError(
            f"its records' values make more than {most_rows:,} combinations, the limit: a record has up to "
            f"{' × '.join(f'{count:,}' for count in most)} values for the conditions. "
            "Use properties with fewer values to a record."
        )


def _has_one_each(column: Column) -> bool:
    return bool((column.records[1:] != column.records[:-1]).all())


def _holders(column: Column) -> Ids:
    return column.records[run_starts(column.records)]


def _runs(column: Column, records: Ids) -> tuple[Ids, Ids]:
    if not (len(column.records) and _has_one_each(column)):
        return runs_of(column.records, records)
    start = np.searchsorted(column.records, records)
    return start, (column.records.take(start, mode="clip") == records).astype(np.int64)


def _combinations(columns: list[Column]) -> tuple[Ids, list[NDArray[np.int32]]]:
    """Each record once for each combination of its values, and those values by condition."""
    records = _holders(min(columns, key=lambda column: len(column.records)))
    runs = [_runs(column, records) for column in columns]
    owner = np.flatnonzero(np.all([count > 0 for _, count in runs], axis=0))
    values: list[NDArray[np.int32]] = []
    for column, (start, count) in zip(columns, runs, strict=True):
        rows, count = start[owner], count[owner]
        if count.max(initial=1) > 1:
            rows = spans(rows, count)
            owner, values = np.repeat(owner, count), [np.repeat(earlier, count) for earlier in values]
        values.append(column.values[rows])
    return records[owner], values
