"""A federation's records as the matcher's rows."""

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.arrays import NO_IDS, distinct, positions_in, run_starts
from federate.base.records import SOURCE_SHIFT, Ids
from federate.cleaning.columns import one_array
from federate.learn.fields import Table
from federate.match.columns import Values, records_in
from federate.match.literals import first_values

SEPARATOR = " ; "


def described(values: Values) -> Ids:
    """The sorted records that have any value."""
    return in_any(map(records_in, values))


def in_any(records: Iterable[Ids]) -> Ids:
    return reduce(lambda found, more: distinct(np.concatenate([found, more])), records, NO_IDS)


def as_tables(names: Sequence[str], values: Values, records: Ids, sources: Mapping[int, str]) -> list[Table]:
    """A row for each of the records, which are in order of source. A source without any has no table."""
    return by_source(pa.table([cells_by_record(table, records) for table in values], names), records, sources)


def by_source(rows: pa.Table, records: Ids, sources: Mapping[int, str]) -> list[Table]:
    starts = np.flatnonzero(run_starts(records >> SOURCE_SHIFT))
    return [
        Table(sources[int(records[start]) >> SOURCE_SHIFT], rows.slice(start, size))
        for start, size in zip(starts, np.diff(starts, append=len(records)), strict=True)
    ]


def cells_by_record(table: pa.Table, records: Ids) -> pa.Array:
    owners, texts = first_values(records_in(table), one_array(table["text"]))
    starts = np.flatnonzero(run_starts(owners))
    if len(starts) < len(owners):
        lists = pa.LargeListArray.from_arrays(np.append(starts, len(owners)), texts)
        texts = pc.binary_join(lists, pa.scalar(SEPARATOR, texts.type))
    at = positions_in(owners[starts], records)
    return texts.take(pa.array(at, mask=at < 0))
