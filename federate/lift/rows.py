"""A source's tables as one table of clean cells, with a column for each variable that is read."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.arrays import distinct, pack, positions_in
from federate.base.records import Ids
from federate.config.sources import Source
from federate.errors import ConfigError, DataError
from federate.partitions.spilling import gathered
from federate.partitions.stepping import concatenated_numbers, stretches
from federate.partitions.workers import UNBOUNDED, Workers
from federate.sources import variable_name
from federate.sources.cells import cleaned
from federate.sources.parts import Table


@dataclass(frozen=True)
class Rows:
    cells: pa.Table  # `row` counts from 0; then one column for each name, as cell0, cell1, ...
    names: list[str]
    lines: Ids
    starts: Ids  # each file's first row
    files: list[Table]
    absent: dict[str, Table]  # by name, the first file that lacks it
    written_keys: pa.ChunkedArray  # not trimmed

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def headers(self) -> list[str]:
        """The variables of all the files' columns."""
        return list(dict.fromkeys(name for file in self.files for name in file.columns))

    @property
    def repeats_lines(self) -> bool:
        """Whether some nested record gave several rows."""
        return any((lines[1:] == lines[:-1]).any() for lines in np.split(self.lines, self.starts))

    def column(self, name: str) -> pa.ChunkedArray:
        return self.cells.column(1 + self.names.index(name))

    def positions(self, places: pa.Table) -> Ids:
        """Of the first row at each `file` and `line`."""
        labels = pa.array([file.label for file in self.files])
        files = np.asarray(pc.index_in(places["file"], labels))
        if not len(files):
            return np.zeros(0, np.int64)
        wanted, firsts = pack(files, np.asarray(places["line"])), np.asarray(pc.index_in(labels, labels))
        ordered = distinct(wanted)
        found = np.full(len(ordered), len(self))
        for own in stretches(len(self)):
            rows = np.arange(own.start, own.stop)
            at = positions_in(
                ordered, pack(firsts[self.starts.searchsorted(rows, "right") - 1], self.lines[own])
            )
            np.minimum.at(found, at[at >= 0], rows[at >= 0])
        return found[ordered.searchsorted(wanted)]

    def labels(self, rows: Ids) -> pa.Array:
        return pa.array([file.label for file in self.files]).take(
            np.searchsorted(self.starts, rows, "right") - 1
        )


def picked(column: pa.ChunkedArray, rows: Ids) -> pa.Array:
    """Like `take`, which would first copy the whole column."""
    order, starts = np.argsort(rows, kind="stable"), np.cumsum([0, *map(len, column.chunks)])
    by_chunk = np.split(rows[order], rows[order].searchsorted(starts[1:]))
    found = [column.chunk(at).take(own - starts[at]) for at, own in enumerate(by_chunk) if len(own)]
    return pa.chunked_array(found, column.type).combine_chunks().take(np.argsort(order, kind="stable"))


def load_rows(
    tables: Iterable[Table], names: Sequence[str], source: Source, workers: Workers = UNBOUNDED
) -> Rows:
    schema = pa.schema({"row": pa.int64(), **{f"cell{index}": pa.string() for index in range(len(names))}})
    starts, files, key = list[int](), list[Table](), variable_name(source.key or "")

    def read() -> Iterator[_Batch]:
        count = 0
        for table in tables:
            files.append(replace(table, batches=iter(())))  # a reader cannot go to another process
            starts.append(count)
            for batch in table.batches:
                positions = [_position(name, table, source.verbatim) for name in names]
                size = len(batch)
                cells = [
                    pa.nulls(size, pa.string())
                    if at is None
                    else cleaned(batch[f"c{at}"], source.missing, source.verbatim)
                    for at in positions
                ]
                keys = [
                    batch[f"c{at}"]
                    for name, at in zip(names, positions, strict=True)
                    if name == key and at is not None
                ]
                numbered = pa.record_batch([np.arange(count, count + size), *cells], schema=schema)
                yield _Batch(numbered, keys, np.asarray(batch["line"]))
                count += size

    batches = gathered(read(), lambda batch: batch.cells.nbytes, workers)
    return Rows(
        pa.Table.from_batches([batch.cells for batch in batches], schema),
        list(names),
        concatenated_numbers([batch.lines for batch in batches], np.int64, workers),
        np.array(starts),
        files,
        _absent(names, files, source),
        pa.chunked_array([keys for batch in batches for keys in batch.written_keys], pa.string()),
    )


class _Batch(NamedTuple):
    cells: pa.RecordBatch
    written_keys: list[pa.Array]
    lines: Ids


def _absent(names: Sequence[str], files: Sequence[Table], source: Source) -> dict[str, Table]:
    _refuse_strangers(names, files, source)
    absent = {}
    for name in names:
        lacking = [file for file in files if _position(name, file, source.verbatim) is None]
        if len(lacking) < len(files) and all(file.is_sparse for file in lacking):
            # An optional key need not turn up in every file.
            for file in lacking[:1]:
                file.notes.append(f"{file.label}: no row has ?{name}, though other files do.")
        elif lacking:
            absent[name] = lacking[0]
    return absent


def _refuse_strangers(names: Sequence[str], files: Sequence[Table], source: Source) -> None:
    """A file with none of the columns, such as a part without its header, would lose every row."""
    strangers = [
        file for file in files if all(_position(name, file, source.verbatim) is None for name in names)
    ]
    if len(strangers) < len(files):
        for file in (file for file in strangers if file.columns and not file.is_sparse):
            raise DataError(
                f"{file.label}: it has none of the columns that are read, though other files do. "
                "Give it a header row, or take it out of `path` or `members`."
            )


def _position(name: str, table: Table, verbatim: bool) -> int | None:
    if name in table.columns:
        return table.columns.index(name)
    alike = [
        at for at, column in enumerate(table.columns) if not verbatim and column.casefold() == name.casefold()
    ]
    if alike[1:]:
        spellings = " or ".join(f"?{table.columns[at]}" for at in alike)
        raise ConfigError(f"{table.label}: ?{name} fits several columns. Write {spellings} in the mapping.")
    return alike[0] if alike else None
