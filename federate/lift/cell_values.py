"""Each value that a table gives, beside each cell that it came from."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.arrays import Mask
from federate.base.records import Ids
from federate.cleaning.steps import clean
from federate.lift.lifted import Lifted
from federate.lift.lifting import Lifter
from federate.lift.lineage import NAME_PARTS, WHOLE, Lineage, Path, with_lineage
from federate.lift.origins import places
from federate.lift.templates import Solutions
from federate.rdf.terms import RESOURCE
from federate.sparql import algebra as a

CELL_VALUES = pa.schema(
    {
        "iri": pa.string(),
        "property": pa.string(),
        "value": pa.string(),
        "file": pa.string(),
        "line": pa.int64(),
        "key": pa.string(),
        "column": pa.string(),
        "original": pa.string(),  # null where the mapping hides some of the cell
        "function": pa.string(),
        "is_literal": pa.bool_(),
        "is_repair": pa.bool_(),
    }
)
# These put values together or type them, and mend nothing.
_NO_REPAIR = {"CONCAT", "STR", "STRDT", "STRLANG", "apf:strSplit"}


class _Found(NamedTuple):
    path: Path
    rows: Ids
    terms: list[pa.Array]  # the texts of the subjects, predicates and objects
    is_literal: pa.Array


def cell_values(lifter: Lifter, lifted: Lifted, only: Ids | None = None) -> pa.Table:
    """Of a table that was just read, in its order. `only` limits it to some rows."""
    rows = lifted.rows
    assert rows is not None
    marked = [with_lineage(rule) for rule in lifter.rules]
    is_sliced = any(rule.select.offset or rule.select.limit is not None for rule in lifter.rules)
    chosen = rows if only is None or is_sliced else replace(rows, cells=rows.cells.take(only))
    solved = lifter.solve(chosen, [rule for rule, _ in marked])
    found = [
        one
        for solutions, (_, lineage) in zip(solved, marked, strict=True)
        for one in _found(solutions, lineage, only)
        if one.path.column not in rows.absent
    ]
    shown: dict[tuple[str, str], Mask] = {}
    for one in found:
        shown.setdefault((one.path.column, one.path.shows), np.zeros(len(rows), bool))[one.rows] = True

    headers, nowhere, tables = _headers(lifted), np.zeros(len(rows), bool), [CELL_VALUES.empty_table()]
    every = np.concatenate([np.zeros(0, np.int64), *(one.rows for one in found)])
    placed = places(lifter, lifted, pa.nulls(len(every)), every)
    for path, at, (subjects, predicates, values), is_literal in found:
        cells = rows.column(path.column).take(at).combine_chunks()
        whole, *parts = (shown.get((path.column, part), nowhere)[at] for part in (WHOLE, *NAME_PARTS))
        is_shown = pa.array(whole | np.logical_and.reduce(parts))
        if is_shown.false_count:
            is_shown = pc.or_(is_shown, pc.equal(*map(_letters_and_digits, (cells, values))))
        place, placed = placed[: len(at)], placed[len(at) :]
        differs = pc.and_(pc.not_equal(cells, values.cast(pa.string())), is_literal)
        columns = [
            *(subjects, predicates, values, place["file"], place["line"], place["key"]),
            pa.repeat(headers.get(path.column.casefold(), path.column), len(at)),
            pc.if_else(is_shown, cells, None),
            pa.repeat(" ".join(path.functions), len(at)),
            is_literal,
            pc.and_(differs, not _NO_REPAIR.issuperset(path.functions)),
        ]
        tables.append(pa.table(columns, CELL_VALUES.names).cast(CELL_VALUES))
    return pa.concat_tables(tables).take(np.argsort(every, kind="stable"))


def _found(solutions: Solutions, lineage: Lineage, only: Ids | None) -> Iterator[_Found]:
    if solutions.rows is None:
        return  # grouping has mixed them
    for triple in solutions.template:
        if not isinstance(triple.object, a.Var):
            continue
        texts = [
            solutions.columns[part].text if isinstance(part, a.Var) else pa.repeat(part.text, solutions.count)
            for part in triple.parts
        ]
        is_stated = np.ones(solutions.count, bool) if only is None else np.isin(solutions.rows, only)
        for part, text in zip(triple.parts, texts, strict=True):
            is_stated &= np.asarray(text.is_valid())
            if part is not triple.object and isinstance(part, a.Var):
                is_stated &= _is_resource(solutions, part)
        is_literal = ~_is_resource(solutions, triple.object)
        for path, mark in lineage[triple.object]:
            at = np.flatnonzero(is_stated & np.asarray(solutions.columns[mark].text.is_valid()))
            if len(at):
                yield _Found(path, solutions.rows[at], [t.take(at) for t in texts], pa.array(is_literal[at]))


def _is_resource(solutions: Solutions, variable: a.Var) -> Mask:
    kind = solutions.columns[variable].type
    if isinstance(kind, str):
        return np.full(solutions.count, kind == RESOURCE)
    return np.asarray(pc.equal(kind, RESOURCE).fill_null(False))


def _letters_and_digits(texts: pa.Array) -> pa.Array:
    """A value that has all of a cell's shows that cell, whatever made it."""
    bare = clean(texts, ["fold", "alphanumeric"])
    return pc.if_else(pc.equal(pc.binary_length(bare), 0), None, bare)


def _headers(lifted: Lifted) -> dict[str, str]:
    """By case-folded variable, the header as it is written."""
    files = lifted.rows.files if lifted.rows else []
    pairs = (pair for file in reversed(files) for pair in zip(file.columns, file.headers, strict=False))
    return {name.casefold(): header for name, header in pairs if header}
