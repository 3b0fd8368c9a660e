"""Scores a file that `federate dedupe` wrote."""

from os import PathLike
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.errors import ConfigError, DataError
from federate.evaluate.scoring import Evaluation, Item, score_groups
from federate.evaluate.truth import alone_unless, codes, read_columns, read_truth
from federate.rdf.columns import joined
from federate.tabular.formats import without_formula_guard


def evaluate_deduped(
    file: str | PathLike[str],
    truth: str | PathLike[str],
    *,
    id: str = "id",
    across: bool = False,
    limit: int = 10,
) -> Evaluation:
    """`id` is the file's column that the truth's ids are from. `across` counts only pairs of two sources."""
    known = read_truth(Path(truth))
    if known is None or known.column != "id":
        raise ConfigError(f"{truth}: the truth for a deduplicated file has the columns source,id,entity.")
    columns = read_columns(Path(file), ["_source", id, "_key_out"])
    for name in ("_source", "_key_out"):
        if name not in columns or columns[name].null_count:
            raise DataError(f"{file} lacks the column '{name}', or cells of it. Give what `dedupe` wrote.")
    if id not in columns:
        raise ConfigError(f"{file} has no column '{id}'. Name the column of ids with --id.")
    sources, ids = _unguarded(columns["_source"]), _unguarded(columns[id])
    rows = joined(sources, "\n", ids)
    if pc.count_distinct(rows).as_py() < len(rows) - rows.null_count:
        raise DataError(f"{file}: rows of one source share a value of '{id}', so the truth cannot name them.")

    known, warnings = known.about(sources.unique().to_pylist())
    at = np.asarray(pc.index_in(joined(known.sources, "\n", _unguarded(known.names)), rows).fill_null(-1))
    warnings += known.unfound(at >= 0)
    if unknown := len(rows) - int((at >= 0).sum()):
        warnings.append(f"{file}: {unknown:,} row(s) are not in the truth, and are left out.")

    def describe(item: int) -> Item:
        return Item(known.sources[item].as_py(), known.names[item].as_py(), None)

    groups = alone_unless(at >= 0, codes(columns["_key_out"])[at[at >= 0]])
    return score_groups(
        groups, known.entities, codes(known.sources) if across else None, describe, limit, warnings
    )


def _unguarded(cells: pa.Array) -> pa.Array:
    is_quoted = pc.starts_with(cells, "'").fill_null(False)
    plain = map(without_formula_guard, cells.filter(is_quoted).to_pylist())
    return pc.replace_with_mask(cells, is_quoted, pa.array(plain, cells.type))
