"""Reading a location whole, as one row for each record."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.arrays import run_starts
from federate.deduping.inputs import SEPARATOR, Input, input_of
from federate.deduping.locations import Location
from federate.errors import ConfigError, choices
from federate.sources.columns import column_names
from federate.sources.headers import looks_like_data
from federate.sources.lines import LINES, read_lines, text_format
from federate.sources.parquet import read_typed
from federate.sources.parts import Graph, Part, Table
from federate.sources.reading import READERS, read_file
from federate.sources.remote import read_remote

_BASE = "https://example.org/"  # for relative IRIs
_CHUNK_ROWS = 1 << 16


def read_input(
    location: Location, class_name: str | None, keep: Callable[[pa.RecordBatch], pa.RecordBatch]
) -> Input:
    """`keep` may spill a batch."""
    file, source = location.file, location.source
    if file and (source.format or file.extension) == "parquet":
        typed = read_typed(file)
        return input_of(location.name, typed.column_names, typed.columns)
    part = _part(location)
    batches = list(map(keep, part.batches))
    notes = [location.wording(note) for note in part.notes]
    if isinstance(part, Graph):
        from federate.deduping.subjects import subject_rows

        return subject_rows(location.name, batches, class_name, notes)
    return _whole(location.name, part, batches, notes)


def _part(location: Location) -> Part:
    name, source, file = location.name, location.source, location.file
    if source.url:
        from federate.remote.sql import SqlTable
        from federate.sources.databases import read_database

        table = SqlTable(name, source, location.folder)
        return read_database(table, name, column_names(table.columns))
    if not file:
        return read_remote(name, source, location.folder, (), None)
    if source.format and source.format not in (formats := [*READERS, LINES]):
        raise ConfigError(
            f"Unknown `input_format` '{source.format}'.{choices(source.format, formats, 'formats')}"
        )
    format, notes = text_format(file, source)
    if format == LINES:
        part: Part = read_lines(file, source)
    else:
        part = read_file(file, source.model_copy(update={"format": format}), (), scope=name, base=_BASE)
    part.notes.extend(notes)
    return part


def _whole(name: str, table: Table, batches: list[pa.RecordBatch], notes: list[str]) -> Input:
    columns = [
        pa.chunked_array(
            [
                batch[key] if key in batch.schema.names else pa.nulls(len(batch), pa.string())
                for batch in batches
            ],
            pa.string(),
        )
        for key in (f"c{at}" for at in range(len(table.headers)))
    ]
    if table.is_sparse and batches:
        starts = np.flatnonzero(run_starts(np.concatenate([batch["line"] for batch in batches])))
        columns = [_folded(column, starts) for column in columns]
    # Trailing separators make columns with neither a name nor a value.
    while columns and not table.headers[len(columns) - 1] and columns[-1].null_count == len(columns[-1]):
        columns.pop()
    headers = table.headers[: len(columns)]
    if any(headers) and not table.is_sparse and (doubt := _doubt_of_header(headers, columns)):
        notes = [*notes, f"{table.label}: the first row was taken for the header. {doubt}"]
    return input_of(name, headers, list(map(_in_large_chunks, columns)), notes)


def _in_large_chunks(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Small arrays are never spilled."""
    if cells.num_chunks < 2 or len(cells) >= _CHUNK_ROWS // 4 * cells.num_chunks:
        return cells
    parts = (cells[at : at + _CHUNK_ROWS] for at in range(0, len(cells), _CHUNK_ROWS))
    return pa.chunked_array(
        [chunk for part in parts for chunk in pa.table([part], [""]).combine_chunks()[0].chunks], cells.type
    )


def _folded(cells: pa.ChunkedArray, starts: np.ndarray) -> pa.ChunkedArray:
    """A record's arrays come as several rows, which repeat its other values. Here each array is one cell."""
    if len(starts) == len(cells):
        return cells
    cells = cells.combine_chunks()
    firsts, sizes = cells.take(starts), np.diff(starts, append=len(cells))
    is_repeat = np.asarray(
        pc.equal(cells, firsts.take(np.repeat(np.arange(len(starts)), sizes))).fill_null(False)
    )
    is_filled = np.asarray(cells.is_valid())
    counts = np.add.reduceat(is_filled.astype(np.int64), starts)
    items = pa.ListArray.from_arrays(np.append(0, np.cumsum(counts)), cells.filter(is_filled))
    is_one = np.logical_and.reduceat(is_repeat, starts) | (counts == 0)
    return pa.chunked_array([pc.if_else(is_one, firsts, pc.binary_join(items, SEPARATOR))])


def _doubt_of_header(headers: list[str], columns: list[pa.ChunkedArray]) -> str | None:
    if headers.count("") > 1 and all(len(column) and column[0].is_valid for column in columns):
        return "If it is a title, remove it."
    return (
        "If it is data, turn off `header`." if looks_like_data(zip(headers, columns, strict=True)) else None
    )
