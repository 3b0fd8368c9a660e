"""Ids that only count an input's rows. Two inputs both have a row 7, and that is no evidence."""

import re
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import fuzz, utils
from rapidfuzz.process import cpdist

from federate.base.arrays import distinct
from federate.learn.fields import Field, Table
from federate.learn.schema.headers import is_meaningless, words_of
from federate.learn.schema.samples import sample_rows

_HEADER = re.compile(
    r"(.* )?(id|key|pk|uid|oid|rowid|rownum|index|idx)|row"
    r"|((row|rec|record|line|customer|client|employee|member) )?(no|nr|num|number)"
)
_COUNT = r"^(?P<prefix>\D*)(?P<number>\d{1,18})$"
_MOST_SPREAD = 3  # numbers for each row, as deleted rows leave gaps
_PAIRS, _LONGEST = 200, 1000
# The points of 100 by which rows of one id are more alike than others, if two inputs share their ids.
_LEAD = 20


def only_counts(field: Field, fields: Sequence[Field], tables: Sequence[Table]) -> bool:
    """Whether it is a running number in some input, and no two inputs may use it for the same things."""
    keyed = [table for table in tables if len(field.columns.get(table.name, [])) == 1]
    if not any(_is_running(table.rows, field.columns[table.name][0]) for table in keyed):
        return False
    others = [other for other in fields if other is not field]
    return bool(others) and not any(_may_be_shared(field, others, pair) for pair in combinations(keyed, 2))


def _is_running(rows: pa.Table, column: str) -> bool:
    """In any order, such as 3, 1, 2 or C003, C001, C002."""
    if rows.num_rows < 2 or not (is_meaningless(column) or _HEADER.fullmatch(" ".join(words_of(column)))):
        return False
    # Most columns fail in their first rows.
    for cells in (rows[column][:_PAIRS], rows[column]):
        parts = pc.extract_regex(cells, _COUNT)
        if parts.null_count or len(pc.struct_field(parts, "prefix").unique()) > 1:
            return False
        numbers = distinct(np.asarray(pc.struct_field(parts, "number").cast(pa.int64())))
        if len(numbers) < len(cells) or numbers[-1] - numbers[0] >= _MOST_SPREAD * rows.num_rows:
            return False
    return True


def _may_be_shared(field: Field, others: Sequence[Field], pair: tuple[Table, Table]) -> bool:
    """Whether rows of one id are alike, or the inputs have nothing else to be matched by."""
    common = [other for other in others if all(table.name in other.columns for table in pair)]
    if not common:
        return True
    first, second = (table.rows[field.columns[table.name][0]] for table in pair)
    ids = sample_rows(pa.table({"id": first.filter(pc.is_in(first, second)).drop_null()}), _PAIRS)["id"]
    if len(ids) < 2:
        return False
    left, right = (
        _lines(table, common, pc.index_in(ids, own)) for table, own in zip(pair, (first, second), strict=True)
    )
    same, shifted = (
        cpdist(left, own, scorer=fuzz.token_set_ratio, processor=utils.default_process).mean()
        for own in (right, [*right[1:], right[0]])
    )
    return bool(same - shifted >= _LEAD)


def _lines(table: Table, fields: Sequence[Field], rows: pa.ChunkedArray) -> list[str]:
    cells = table.rows.select([column for field in fields for column in field.columns[table.name]]).take(rows)
    return [" ".join(filter(None, row.values()))[:_LONGEST] for row in cells.to_pylist()]
