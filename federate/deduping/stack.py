"""The inputs end to end. Rows are numbered from 0 across them."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.arrays import offsets
from federate.base.records import Ids
from federate.deduping.inputs import Input
from federate.errors import ConfigError, DataError, choices
from federate.learn.fields import Field
from federate.partitions.workers import Workers
from federate.sources.cells import as_texts, cleaned

# By input, the column that holds one thing. An input that is not listed lacks it.
Slot = Mapping[str, str]


class Stack:
    def __init__(self, inputs: Sequence[Input], missing: Mapping[str, list[str]]) -> None:
        self.inputs, self._missing = {one.name: one for one in inputs}, missing
        self.sizes = np.array([one.rows.num_rows for one in inputs], np.int64)
        self.starts = offsets(self.sizes)
        self.headers = {one.name: dict.fromkeys(one.rows.column_names) for one in inputs}
        self.columns = list(dict.fromkeys(column for own in self.headers.values() for column in own))
        self._texts: dict[tuple[str, str], pa.ChunkedArray] = {}

    def __len__(self) -> int:
        return int(self.sizes.sum())

    @cached_property
    def source(self) -> Ids:
        """For each row, its input's position."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def source_names(self, rows: Ids) -> pa.Array:
        return pa.array(list(self.inputs)).take(self.source[rows])

    def named(self, option: str, items: Iterable[str]) -> list[str]:
        """The columns that an option lists. Letter case counts only where it tells two apart."""
        found: list[str] = []
        for item in items:
            if not (alike := self._called(item)) and "," not in item:
                remedy = choices(item, self.columns[:100], "columns") if self.columns else ""
                raise ConfigError(f"`{option}`: there is no column '{item}'.{remedy}")
            found += alike or self.named(option, map(str.strip, item.split(",")))
        return list(dict.fromkeys(found))

    def slot(self, column: str) -> Slot:
        return {name: column for name, own in self.headers.items() if column in own}

    def text_tables(self, columns: Mapping[str, Sequence[str]], workers: Workers) -> list[pa.Table]:
        """These columns of each input, as `texts` gives them."""
        places = [(name, column) for name, own in columns.items() for column in own]
        tasks = [partial(_cleaned, self.inputs[name].rows[c], c, self._missing[name]) for name, c in places]
        self._texts.update(zip(places, workers.map(lambda task: task(), tasks), strict=True))
        return [
            pa.table([self._texts[name, c] for c in own], names=list(own)) for name, own in columns.items()
        ]

    def texts(self, slot: Slot) -> pa.ChunkedArray:
        """Trimmed, and null where a value is missing."""
        chunks: list[pa.Array] = []
        for name, size in zip(self.inputs, self.sizes, strict=True):
            chunks += self._text(name, slot[name]).chunks if name in slot else [pa.nulls(size, pa.string())]
        return pa.chunked_array(chunks, pa.string())

    def values(self, field: Field, rows: Ids) -> pa.ChunkedArray:
        first, *others = (self.texts(slot).take(rows) for slot in slots_of(field))
        for other in others:
            first = pc.coalesce(pc.binary_join_element_wise(first, other, " "), first, other)
        return first

    def _called(self, name: str) -> list[str]:
        return [
            column
            for column in self.columns
            if column == name
            or (
                column.casefold() == name.casefold()
                and not any(column in own and name in own for own in self.headers.values())
            )
        ]

    def _text(self, name: str, column: str) -> pa.ChunkedArray:
        if (name, column) not in self._texts:
            self._texts[name, column] = _cleaned(self.inputs[name].rows[column], column, self._missing[name])
        return self._texts[name, column]


def _cleaned(cells: pa.ChunkedArray, column: str, missing: list[str]) -> pa.ChunkedArray:
    return pa.chunked_array([cleaned(chunk, missing) for chunk in spelled(cells, column).chunks], pa.string())


def spelled(cells: pa.ChunkedArray, column: str) -> pa.ChunkedArray:
    if cells.type == pa.string():
        return cells
    try:
        return pa.chunked_array([as_texts(chunk) for chunk in cells.chunks], pa.string())
    except pa.ArrowException:
        raise DataError(f"The column '{column}', of the type {cells.type}, cannot be read as text.") from None


def slots_of(field: Field) -> list[Slot]:
    width = max(map(len, field.columns.values()))
    return [{name: own[at] for name, own in field.columns.items() if at < len(own)} for at in range(width)]
