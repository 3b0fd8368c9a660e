"""A database's table or query as a table of strings."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa

from federate.errors import DataError, SourceError
from federate.remote.sql import SqlTable
from federate.sources.cells import as_texts, values_as_texts
from federate.sources.columns import column_names
from federate.sources.parts import Table

_KEYS_TRIED = 20
Read = Callable[[Sequence[str]], Iterable[Sequence[Sequence[Any]]]]


def read_database(table: SqlTable, label: str, wanted: Collection[str], rows_of: Read | None = None) -> Table:
    """Only the `wanted` columns leave the database. A row's `line` is its number, from 1."""
    names, folded = column_names(table.columns), {name.casefold() for name in wanted}
    read = [at for at, name in enumerate(names) if name.casefold() in folded]
    return Table(label, names, _batches(table, read, rows_of or table.read), headers=table.columns)


def check_keys(table: SqlTable, key: str, keys: pa.ChunkedArray) -> None:
    """A database may not find bytes or floats by their text. Some rows may have been deleted just now."""
    column, tried = column_of(table, key), set(keys[:_KEYS_TRIED].to_pylist())
    if tried and 2 * sum(map(len, table.read([column], (column, tried)))) < len(tried):
        raise DataError(
            f"Source '{table.name}' cannot be live, because its rows are not found by the text of their key. "
            f"Give it a `query` that turns {column} into text, or choose another key."
        )


def column_of(table: SqlTable, variable: str) -> str:
    names = dict(zip(column_names(table.columns), table.columns, strict=True))
    if column := names.get(variable) or {n.casefold(): c for n, c in names.items()}.get(variable.casefold()):
        return column
    raise SourceError(table.name, f"it no longer has a column for ?{variable}.")


def text_columns(rows: Sequence[Sequence[Any]]) -> list[pa.Array]:
    return [_texts(values) for values in zip(*rows, strict=True)]


def _batches(table: SqlTable, read: Sequence[int], rows_of: Read) -> Iterator[pa.RecordBatch]:
    count = 0
    for rows in rows_of([table.columns[at] for at in read]):
        found, blank = dict(zip(read, text_columns(rows), strict=False)), pa.nulls(len(rows), pa.string())
        cells = {f"c{at}": found.get(at, blank) for at in range(len(table.columns))}
        yield pa.record_batch({"line": np.arange(count + 1, count + len(rows) + 1), **cells})
        count += len(rows)


def _texts(values: Sequence[Any]) -> pa.Array:
    """Halving finds the values that Arrow has no type for, so that they change no other's spelling."""
    if isinstance(next(filter(None, values), None), Decimal):
        # Arrow parses a decimal's text three times as fast as it takes the object, and refuses to round.
        with suppress(pa.ArrowInvalid):
            texts = pa.array([None if value is None else str(value) for value in values])
            return as_texts(texts.cast(pa.decimal128(38, 12)))
    try:
        return values_as_texts(values)
    except (pa.ArrowException, TypeError, OverflowError):
        if middle := len(values) // 2:
            return pa.concat_arrays([_texts(values[:middle]), _texts(values[middle:])])
        [value] = values
        is_special = isinstance(value, Decimal) and not value.is_finite()
        return values_as_texts([float(value) if is_special else str(value)])
