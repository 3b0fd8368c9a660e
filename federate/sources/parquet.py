"""Parquet files as tables."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from federate.sources.cells import with_text_leaves
from federate.sources.columns import column_names
from federate.sources.files import File
from federate.sources.flattening import Flattener
from federate.sources.json_rows import json_table
from federate.sources.parts import Table
from federate.sources.unpacking import seekable

BATCH_ROWS = 1 << 16


def read_parquet(file: File, wanted: Collection[str]) -> Table:
    """Only the `wanted` columns are decoded, or all if that is empty. A row's `line` is its number."""
    with _opened(file, ()) as parquet:
        schema = parquet.schema_arrow
    columns, flattener = column_names(schema.names), Flattener(wanted)
    read = [at for at, name in enumerate(columns) if flattener.reaches(name)]
    batches = _read(file, schema, read)
    if any(pa.types.is_nested(schema.types[at]) for at in read):
        return json_table(file.label, (_objects(batch, columns) for batch in batches), wanted)
    return Table(file.label, columns, _flat(batches), headers=[name.strip() for name in schema.names])


def read_typed(file: File) -> pa.Table:
    """The whole file, with the types that it was written with."""
    with _opened(file) as parquet:
        table = parquet.read()
        table.validate(full=True)
        return table


@contextmanager
def _opened(file: File, names: Collection[str] | None = None) -> Iterator[Any]:
    """To read the columns with these `names`, or else all."""
    from pyarrow.parquet import ParquetFile

    from federate.sources.parquet_growth import limit_growth

    with file.open() as stream:
        whole = seekable(stream)
        try:
            parquet = ParquetFile(whole, page_checksum_verification=True)
            limit_growth(file, whole, parquet, names)
            yield parquet
        except (pa.ArrowException, OSError, UnicodeError) as error:
            reason = str(error).splitlines()[0][:200].rstrip(".")
            raise file.error(f"this is not a whole, readable Parquet file: {reason}.") from None


def _read(file: File, schema: pa.Schema, read: list[int]) -> Iterator[list[pa.Array]]:
    """All the columns of each batch, as text. Those that are not `read` are null."""
    # Names choose the columns, so they must tell them apart.
    is_plain = len(set(schema.names)) == len(schema) and not any("." in name for name in schema.names)
    chosen = read if read and is_plain else list(range(len(schema)))
    names = [schema.names[at] for at in chosen] if is_plain else None
    with _opened(file, names) as parquet:
        for batch in parquet.iter_batches(BATCH_ROWS, columns=names, use_threads=False):
            batch.validate(full=True)
            found, blank = dict(zip(chosen, batch.columns, strict=True)), pa.nulls(len(batch))
            yield [with_text_leaves(found[at] if at in read else blank) for at in range(len(schema))]


def _flat(batches: Iterator[list[pa.Array]]) -> Iterator[pa.RecordBatch]:
    line = 1
    for columns in batches:
        cells = {f"c{at}": column for at, column in enumerate(columns)}
        yield pa.record_batch({"line": pa.arange(line, line := line + len(columns[0])), **cells})


def _objects(batch: list[pa.Array], names: list[str]) -> list[Any]:
    return list(pa.record_batch(batch, names=names).to_pylist(maps_as_pydicts="lossy"))
