"""Each condition's usable values, by record."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from federate.base.arrays import Pairs, order_by, run_starts, runs_of, spans, unpack
from federate.base.records import Ids
from federate.config.linkmaps import Condition, LinkMap
from federate.match.cleaners import usable_values
from federate.match.comparisons import comparison_of
from federate.match.comparisons.base import Comparison
from federate.match.encoding import encode
from federate.partitions.stepping import taken
from federate.partitions.workers import UNBOUNDED, Workers

# One table for each condition, of cleaned, usable and readable values: columns `record` and `text`.
Values = list[pa.Table]
# Cleaning takes this many times the memory of the raw values.
_CLEANING = 5


@dataclass(frozen=True)
class Column:
    """One condition's values, as rows in ascending order of record. No row repeats."""

    condition: Condition
    comparison: Comparison
    records: Ids
    # Positions in the comparison's texts.
    values: NDArray[np.int32]
    # How many values the comparison could not read, and the least of them.
    unreadable: tuple[int, str] | None = None

    @classmethod
    def of(
        cls, condition: Condition, records: Ids, texts: Iterable[pa.Array], workers: Workers = UNBOUNDED
    ) -> "Column":
        """From cleaned texts, in chunks, leaving out nulls and what the comparison cannot read."""
        distinct, values = encode(texts, workers)
        comparison, unreadable = comparison_of(condition, distinct), None
        if not (kept := values >= 0).all():
            records, values = records[kept], values[kept]
        if not (readable := comparison.readable()).all():
            kept = readable[values]
            unreadable = (int((~kept).sum()), pc.min(distinct.filter(~readable)).as_py())
            records, values = records[kept], values[kept]
        rows = _distinct_rows(records, values)
        return cls(
            condition, comparison, taken(records, rows, workers), taken(values, rows, workers), unreadable
        )

    def under(self, condition: Condition) -> "Column":
        """The same values, compared in another way."""
        if condition == self.condition:
            return self
        return replace(self, condition=condition, comparison=comparison_of(condition, self.comparison.texts))

    def rows_of(self, records: Ids) -> Pairs:
        """The rows of these records: for each, its record's position among them, and its value."""
        start, count = runs_of(self.records, records)
        return np.repeat(np.arange(len(records)), count), self.values[spans(start, count)].astype(np.int64)

    def table(self, records: Ids | None = None) -> pa.Table:
        """The values of these records, or of all."""
        if records is None:
            return pa.table({"record": self.records, "text": self.comparison.texts.take(self.values)})
        owner, values = self.rows_of(records)
        return pa.table({"record": records[owner], "text": self.comparison.texts.take(values)})


def _distinct_rows(records: Ids, values: NDArray[np.int32]) -> Ids:
    """The first of each set of equal rows, in stable order of record."""
    rows = order_by(*unpack(records))
    first = run_starts(records[rows])
    if first.all():
        return rows
    crowded = np.flatnonzero(~(first & np.roll(first, -1)))
    owner, value = np.cumsum(first[crowded]), values[rows[crowded]]
    order = order_by(owner, value)
    return np.delete(rows, crowded[order[~run_starts(owner[order], value[order])]])


def records_in(table: pa.Table) -> Ids:
    return np.asarray(table["record"].to_numpy(), np.int64)


def columns_of(conditions: list[Condition], values: Values) -> list[Column]:
    return [
        Column.of(condition, records_in(table), table["text"].chunks)
        for condition, table in zip(conditions, values, strict=True)
    ]


def _read(condition: Condition, raw: pa.Table) -> Column:
    return Column.of(condition, records_in(raw), [usable_values(raw["text"], condition)])


def read_columns(linkmap: LinkMap, raw: list[pa.Table], workers: Workers = UNBOUNDED) -> list[Column]:
    """Cleans a whole build's raw values. raw[i] holds condition i's, as columns `record` and `text`."""
    conditions, parts = linkmap.match, [workers.parts(_CLEANING * table.nbytes) for table in raw]
    if max(parts, default=1) == 1:
        return workers.map(_read, conditions, raw)

    def clean(task: tuple[int, int]) -> pa.Array:
        at, part = task
        start, stop = (len(raw[at]) * bound // parts[at] for bound in (part, part + 1))
        return usable_values(raw[at]["text"][start:stop], conditions[at])

    def column(condition: Condition, table: pa.Table, texts: list[pa.Array]) -> Column:
        return Column.of(condition, records_in(table), texts, workers)

    cleaned = iter(workers.map(clean, [(at, part) for at, own in enumerate(parts) for part in range(own)]))
    return workers.map(column, conditions, raw, [list(islice(cleaned, own)) for own in parts])


def cleaned_values(linkmap: LinkMap, raw: list[pa.Table]) -> Values:
    return [column.table() for column in map(_read, linkmap.match, raw)]
