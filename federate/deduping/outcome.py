"""The tables that a run gives."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from federate.base.arrays import Floats
from federate.base.records import Ids
from federate.deduping import golden
from federate.deduping.grouping import Grouped
from federate.deduping.inputs import CLEAN, KEY_IN, KEY_OUT, SCORE, SIMILARITY, SOURCE, told_apart
from federate.deduping.options import Options
from federate.deduping.report import Report
from federate.deduping.stack import Stack, spelled
from federate.learn.fields import Field

DECIMALS = 4


@dataclass(frozen=True)
class Outcome:
    stack: Stack
    grouped: Grouped
    options: Options
    report: Report

    @cached_property
    def kept(self) -> Ids:
        rows = np.arange(len(self.stack))
        return rows if self.options.keep == "all" else rows[self.grouped.found.by == rows]

    @cached_property
    def donors(self) -> dict[str, Ids] | None:
        """By column, the rows that give its cells. None where every row stays as it is."""
        if self.options.keep != "golden":
            return None if self.options.keep == "all" else dict.fromkeys(self.stack.columns, self.kept)
        ids = self.stack.named("id", self.options.id)
        return golden.donors(self.stack, self.grouped.found, self.grouped.twins.ranked, self.kept, ids)

    def table(self) -> pa.Table:
        columns = {name: _stacked(self.stack, name) for name in self.stack.columns}
        if self.donors:
            columns = {name: _taken(cells, self.donors[name]) for name, cells in columns.items()}
        return pa.table(columns | self.added())

    def added(self) -> dict[str, pa.Array]:
        """The columns that follow the inputs' own."""
        rows, options = self.kept, self.options
        by, score = self.grouped.found.by[rows], self.grouped.found.score[rows]
        columns = {
            SOURCE: self.stack.source_names(rows),
            KEY_IN: pa.array(rows + 1),
            KEY_OUT: pa.array(by + 1),
            SCORE: pa.array(np.maximum(_rounded(score), options.threshold or 0)),
        }
        if options.similarities and (matcher := self.grouped.matcher):
            for (name, _), found in zip(self._fields(), matcher.similarities(rows, by), strict=True):
                columns[SIMILARITY + name] = pa.array(_rounded(found), mask=np.isnan(found))
        if options.representative_values:
            columns |= {CLEAN + name: self.stack.values(field, by) for name, field in self._fields()}
        return columns

    def review(self) -> pa.Table:
        """The uncertain pairs, likeliest first, with their values side by side."""
        a, b, score = self.grouped.uncertain
        a, b = np.minimum(a, b), np.maximum(a, b)
        order = np.lexsort([b, a, -score])
        ends, stack = {"a": a[order], "b": b[order]}, self.stack
        columns = [(SCORE, pa.array(_rounded(score[order])))]
        columns += [(f"{KEY_IN}_{side}", pa.array(rows + 1)) for side, rows in ends.items()]
        columns += [(f"{SOURCE}_{side}", stack.source_names(rows)) for side, rows in ends.items()]
        for name in stack.named("id", self.options.id):
            columns += [
                (f"{name}_{side}", stack.texts(stack.slot(name)).take(rows)) for side, rows in ends.items()
            ]
        for name, field in self._fields():
            columns += [(f"{name}_{side}", stack.values(field, rows)) for side, rows in ends.items()]
        return pa.table([cells for _, cells in columns], names=told_apart([name for name, _ in columns]))

    def _fields(self) -> Iterator[tuple[str, Field]]:
        fields = self.grouped.matcher.model.fields if self.grouped.matcher else []
        return zip(told_apart([field.name for field in fields]), fields, strict=True)


def _rounded(scores: Floats) -> Floats:
    return scores.astype(np.float64).round(DECIMALS)


def _stacked(stack: Stack, column: str) -> pa.ChunkedArray:
    """Where inputs give a column different types, it is text."""
    parts = {name: stack.inputs[name].rows[column] for name in stack.slot(column)}
    parts = {name: cells for name, cells in parts.items() if cells.type != pa.null()}
    if len({cells.type for cells in parts.values()}) > 1:
        parts = {name: spelled(cells, column) for name, cells in parts.items()}
    kind = next((cells.type for cells in parts.values()), pa.null())
    chunks: list[pa.Array] = []
    for name, size in zip(stack.inputs, stack.sizes, strict=True):
        chunks += parts[name].chunks if name in parts else [pa.nulls(size, kind)]
    return pa.chunked_array(chunks, kind)


def _taken(cells: pa.ChunkedArray, rows: Ids) -> pa.ChunkedArray:
    if cells.type == pa.string_view():
        return cells.cast(pa.large_string()).take(rows).cast(cells.type)
    try:
        return cells.take(rows)
    except pa.ArrowNotImplementedError:  # other views, and run-end encoding
        values = cells.to_pylist()
        return pa.chunked_array([pa.array([values[row] for row in rows], cells.type)])
