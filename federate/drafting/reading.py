"""Reads a source, as a build would, into one row for each record."""

from collections.abc import Container, Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.arrays import distinct, run_starts
from federate.cleaning.hashing import hashes_of
from federate.cleaning.steps import BLANKS
from federate.config.sources import Source
from federate.drafting.credentials import Credentials
from federate.drafting.graphs import classes_in
from federate.drafting.keys import may_be_key
from federate.drafting.locating import checked
from federate.drafting.plan import Place, Records
from federate.learn.forms.placeholders import NO_VALUE
from federate.learn.schema.headers import role_by_name
from federate.sources import read_source
from federate.sources.columns import column_names, positional_name
from federate.sources.headers import looks_like_data
from federate.sources.parts import Graph, Part, Table

# Rows or statements. A draft is made from this many of each source.
MOST_READ = 2_000_000
_NO_VALUE = pa.array(
    sorted(
        {spelling for text in NO_VALUE for spelling in (text, text.upper(), text.capitalize(), text.title())}
        | {"NULL", "null", "NaN"}
    )
)


def read_place(
    place: Place, folder: Path, base: str, credentials: Credentials, notes: list[str]
) -> list[Records] | None:
    """None where the source is empty. A graph with only links between IRIs has no records."""
    part = _part(place, checked(place.settings, credentials), folder, base)
    batches, rest = _first(part.batches, place.name, notes)
    if isinstance(part, Graph):
        notes += part.notes
        return classes_in(place, batches) if any(map(len, batches)) else None
    rows = _columns(part, batches, set(part.columns))
    if "header" not in place.settings and _is_delimited(place, part) and _header_is_data(part, rows):
        notes.append(f"{place.name}: the first row looks like data, so it is not taken for a header.")
        place.settings["header"] = False
        return read_place(place, folder, base, credentials, notes)
    notes += part.notes
    if not (rows.num_rows and rows.num_columns):
        return None
    records = _records(place, part, batches, rows)
    if rest and "path" in place.settings and not part.is_sparse:
        records.failing_later = _failing_later(part, rows, rest)
    return [records]


def _part(place: Place, source: Source, folder: Path, base: str) -> Part:
    wanted: list[str] = []
    if source.url:
        from federate.remote.sql import SqlTable

        wanted = column_names(SqlTable(place.name, source, folder).columns)
    return next(read_source(source, folder, wanted, scope=place.name, base=base))


def _first(
    batches: Iterator[pa.RecordBatch], name: str, notes: list[str]
) -> tuple[list[pa.RecordBatch], Iterator[pa.RecordBatch] | None]:
    """Those to profile, and the rest if there are more."""
    first: list[pa.RecordBatch] = []
    count = 0
    for batch in batches:
        if count >= MOST_READ:
            notes.append(f"{name}: only its first {count:,} rows or statements were profiled.")
            return first, chain([batch], batches)
        count += len(batch)
        first.append(batch)
    return first, None


def _failing_later(table: Table, rows: pa.Table, rest: Iterator[pa.RecordBatch]) -> set[str]:
    """A key that repeats would make one record of two rows, so it must hold to the end of the file."""
    hashes = {
        name: list(map(hashes_of, rows[name].chunks))
        for name in rows.column_names
        if may_be_key(name) and not rows[name].null_count
    }
    failing: set[str] = set()
    for batch in rest if hashes else ():
        later = _columns(table, [batch], hashes)
        for name in hashes.keys() - failing:
            if name in later.column_names and not later[name].null_count:
                hashes[name] += map(hashes_of, later[name].chunks)
            elif len(batch):
                failing.add(name)
    whole = ((name, np.concatenate(parts)) for name, parts in hashes.items())
    return failing | {name for name, own in whole if len(distinct(own)) < len(own)}


def _columns(table: Table, batches: list[pa.RecordBatch], wanted: Container[str]) -> pa.Table:
    """The columns that hold anything, trimmed as a mapping gets them."""
    columns = {}
    for at, name in enumerate(table.columns):
        if name not in wanted:
            continue
        chunks = [
            batch[f"c{at}"] if f"c{at}" in batch.schema.names else pa.nulls(len(batch), pa.string())
            for batch in batches
        ]
        cells = pc.utf8_trim(pa.chunked_array(chunks, pa.string()), BLANKS)
        cells = pc.if_else(pc.equal(cells, ""), None, cells)
        if cells.null_count < len(cells):
            columns[name] = cells
    return pa.table(columns)


def _is_delimited(place: Place, table: Table) -> bool:
    return "path" in place.settings and not table.is_sparse and ".parquet" not in table.label.lower()


def _header_is_data(table: Table, rows: pa.Table) -> bool:
    named = zip(table.headers, table.columns, strict=False)
    columns = [(header, rows[name]) for header, name in named if name in rows.column_names]
    # A header may have a date for each column of figures, but it starts with a name that says something.
    return looks_like_data(columns, repeats=2) and not any(map(_is_telling, table.headers))


def _is_telling(header: str) -> bool:
    return role_by_name(header) in ("identifier", "name", "given_name", "family_name") and " " not in header


def _records(place: Place, table: Table, batches: list[pa.RecordBatch], rows: pa.Table) -> Records:
    records = Records(place.name, place, rows)
    if table.is_sparse:
        starts = run_starts(np.concatenate([batch["line"] for batch in batches]))
        if not starts.all():
            _fold(records, starts)
    positional = {positional_name(at) for at in range(len(table.columns))}
    if _is_delimited(place, table) and positional.issuperset(rows.column_names):
        place.settings.setdefault("header", True)
    found = [pc.is_in(cells, _NO_VALUE) for cells in records.rows.columns]
    marked = (cells.filter(mask).unique() for cells, mask in zip(records.rows.columns, found, strict=True))
    records.missing = sorted({text for texts in marked for text in texts.to_pylist()})
    return records


def _fold(records: Records, starts: np.ndarray) -> None:
    """A record's arrays come as several rows. This keeps each column's first value."""
    owners, columns = np.cumsum(starts) - 1, {}
    for name, cells in zip(records.rows.column_names, records.rows.columns, strict=True):
        filled = np.flatnonzero(np.asarray(cells.is_valid()))
        firsts = filled[run_starts(owners[filled])]
        at = np.full(owners[-1] + 1, -1)
        at[owners[firsts]] = firsts
        columns[name] = cells.take(pa.array(at, mask=at < 0))
        if not cells.equals(columns[name].take(owners)):
            records.repeated.add(name)
    records.rows = pa.table(columns)
