"""A database's table or query as a table of strings."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from federate.remote.sql import SqlTable
from federate.sources.cells import values_as_texts
from federate.sources.columns import column_names
from federate.sources.parts import Table


def read_database(table: SqlTable, label: str, wanted: Collection[str]) -> Table:
    """Only the `wanted` columns leave the database. A row's `line` is its number, from 1."""
    names, folded = column_names(table.columns), {name.casefold() for name in wanted}
    read = [at for at, name in enumerate(names) if name.casefold() in folded]
    return Table(label, names, _batches(table, read), headers=table.columns)


def text_columns(rows: Sequence[Sequence[Any]]) -> list[pa.Array]:
    return [_texts(values) for values in zip(*rows, strict=True)]


def _batches(table: SqlTable, read: Sequence[int]) -> Iterator[pa.RecordBatch]:
    count = 0
    for rows in table.read([table.columns[at] for at in read]):
        found, blank = dict(zip(read, text_columns(rows), strict=False)), pa.nulls(len(rows), pa.string())
        cells = {f"c{at}": found.get(at, blank) for at in range(len(table.columns))}
        yield pa.record_batch({"line": np.arange(count + 1, count + len(rows) + 1), **cells})
        count += len(rows)


def _texts(values: Sequence[Any]) -> pa.Array:
    """Halving finds the values that Arrow has no type for, so that they change no other's spelling."""
    try:
        return values_as_texts(values)
    except (pa.ArrowException, TypeError, OverflowError):
        if middle := len(values) // 2:
            return pa.concat_arrays([_texts(values[:middle]), _texts(values[middle:])])
        return pa.array([str(values[0])])
