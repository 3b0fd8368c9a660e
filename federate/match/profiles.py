"""Records collapsed by their values, so that a crowd of identical records is compared once.

A profile is a source and one cleaned value for each condition. A record has one profile for each
combination of its values, so two records match exactly when two of their profiles do.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.arrays import run_starts, spans
from federate.config.linkmaps import Condition
from federate.database import Database
from federate.errors import DataError
from federate.match.cleaners import usable_values
from federate.match.comparisons import comparison_of
from federate.match.comparisons.base import Comparison
from federate.records import SOURCE_SHIFT, Ids


@dataclass(frozen=True)
class ConditionValues:
    """One condition's usable values."""

    condition: Condition
    comparison: Comparison
    # Columns `record`, and `value`: a position in the comparison's texts.
    rows: pa.Table
    # How many values the comparison could not read, and the least of them.
    unreadable: tuple[int, str] | None


def read_values(condition: Condition, raw: pa.Table) -> ConditionValues:
    encoded = usable_values(raw["text"], condition).dictionary_encode()
    comparison = comparison_of(condition, encoded.dictionary)
    readable = pa.array(comparison.readable(), pa.bool_()).take(encoded.indices)
    rows = pa.table({"record": raw["record"], "value": encoded.indices}).filter(readable)
    failed = encoded.dictionary.take(encoded.indices.filter(pc.invert(readable)))
    unreadable = (len(failed), pc.min(failed).as_py()) if len(failed) else None
    return ConditionValues(condition, comparison, rows, unreadable)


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


def collapse(database: Database, read: list[ConditionValues], most_rows: int) -> Profiles:
    conditions = [values.condition for values in read]
    exact, fuzzy = exact_and_fuzzy(conditions)
    records, *values = _combinations(database, read, exact, fuzzy, most_rows)
    source = records >> SOURCE_SHIFT
    start = np.flatnonzero(run_starts(source, *values))
    values = [column[start].astype(np.int64) for column in values]
    new_block = run_starts(np.zeros(len(start)), *(values[index] for index in exact))
    return Profiles(
        conditions=conditions,
        comparisons=[values.comparison for values in read],
        values=values,
        source=source[start],
        block=np.cumsum(new_block) - 1,
        start=start,
        size=np.diff(start, append=len(records)),
        records=records,
    )


def _combinations(
    database: Database, read: list[ConditionValues], exact: list[int], fuzzy: list[int], most_rows: int
) -> list[Ids]:
    """Columns of each record and each combination of its values, sorted into blocks and profiles."""
    joined, *others = (
        database.from_arrow(values.rows)
        .select(f"record, value AS value{index}")
        .distinct()
        .set_alias(f"condition{index}")
        for index, values in enumerate(read)
    )
    for other in others:
        joined = joined.join(other, "record")
    columns = [f"value{index}" for index in range(len(read))]
    order = [*(columns[i] for i in exact), f"record >> {SOURCE_SHIFT}", *(columns[i] for i in fuzzy)]
    rows = joined.select(", ".join(["record", *columns])).limit(most_rows + 1).order(", ".join(order))
    result = [np.asarray(column) for column in rows.fetchnumpy().values()]
    if len(result[0]) > most_rows:
        counts = (pc.max(pc.value_counts(values.rows["record"]).field("counts")) for values in read)
        raise DataError(
            f"its records' values make more than {most_rows:,} combinations, the limit: a record has up to "
            f"{' × '.join(f'{count.as_py():,}' for count in counts)} values for the conditions. "
            "Use properties with fewer values to a record."
        )
    return result
