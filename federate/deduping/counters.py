"""Ids that only count an input's rows. Two inputs both have a row 7, and that is no evidence."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import fuzz, utils
from rapidfuzz.process import cpdist

from federate.base.arrays import distinct
from federate.base.records import Ids
from federate.learn.fields import Field, Table
from federate.learn.schema.headers import is_meaningless, words_of

_HEADER = re.compile(
    r"(.* )?(id|key|pk|uid|oid|rowid|rownum|index|idx)|row"
    r"|((row|rec|record|line|customer|client|employee|member) )?(no|nr|num|number)"
)
_COUNT = r"^(?P<prefix>\D*)(?P<number>\d{1,18})$"
_MOST_SPREAD = 3  # numbers for each row, as deleted rows leave gaps
_LEAST_NUMBERED = 0.8  # of the rows have a number of their own. Others are blank, or repeat a row.
_PAIRS, _LONGEST = 200, 1000
# In some field, rows of a shared id have closed this much of the gap between strangers and equal values.
_LEAD, _LEAST_GAP = 0.4, 30
_ENOUGH_PAIRS = 50  # for a field of few values to tell
_HUBS = 6  # every input is held against so many of the largest, and against the next


class _Numbers:
    """One input's column, read as numbers under a prefix."""

    def __init__(self, table: Table, column: str) -> None:
        self.table, self.column, self._cells = table, column, table.rows[column]

    @cached_property
    def by_row(self) -> Ids:
        """-1 where there is none."""
        return _numbers_in(self._cells)

    @cached_property
    def different(self) -> Ids:
        return distinct(self.by_row[self.by_row >= 0])

    @cached_property
    def is_running(self) -> bool:
        """In any order, such as 3, 1, 2 or C003, C001, C002."""
        rows, first = len(self._cells), _numbers_in(self._cells[:_PAIRS])
        # Most columns fail in their first rows.
        if rows < 2 or (first < 0).mean() > 0.5 or np.ptp(first[first >= 0]) >= _MOST_SPREAD * rows:
            return False
        numbers = self.different
        return bool(len(numbers) >= _LEAST_NUMBERED * rows and np.ptp(numbers) < _MOST_SPREAD * rows)

    @property
    def is_counter(self) -> bool:
        is_named = is_meaningless(self.column) or _HEADER.fullmatch(" ".join(words_of(self.column)))
        return bool(is_named) and self.is_running

    @property
    def has_repeats(self) -> bool:
        return bool(len(self.different) < np.count_nonzero(self.by_row >= 0))

    def rows_of(self, numbers: Ids) -> Ids:
        return np.asarray(pc.index_in(pa.array(numbers), pa.array(self.by_row)), np.int64)


def without_counters(
    fields: Sequence[Field], tables: Sequence[Table], asked: Collection[int]
) -> tuple[list[Field], list[Field]]:
    """The fields to compare, and the columns to pass over. Those at the positions `asked` stay whole."""
    numbers = [
        [_Numbers(table, own[0]) for table in tables if len(own := field.columns.get(table.name, [])) == 1]
        for field in fields
    ]
    counting = [at for at, own in enumerate(numbers) if any(one.is_counter for one in own)]
    if not set(counting).difference(asked) or len(counting) == len(fields):
        return list(fields), []
    # Two running numbers would vouch for each other.
    witnesses = [
        field
        for field, own in zip(fields, numbers, strict=True)
        if len(own) < 2 or sum(one.is_running for one in own) < 2
    ]
    compared, passed = [], []
    for at, field in enumerate(fields):
        if at in asked or at not in counting:
            compared.append(field)
            continue
        lone, systems = set(field.columns), _systems(field, numbers[at], witnesses)
        for count, inputs in enumerate(systems):
            name = f"{min(inputs)}.{field.columns[min(inputs)][0]}" if count else field.name
            compared.append(_within(replace(field, name=name), inputs))
            lone -= inputs
        passed += [_within(field, lone)] if lone else []
    return compared, passed


def _within(field: Field, inputs: Collection[str]) -> Field:
    return replace(field, columns={name: own for name, own in field.columns.items() if name in inputs})


def _numbers_in(cells: pa.ChunkedArray) -> Ids:
    """Those under the commonest prefix."""
    parts = pc.extract_regex(cells, _COUNT)
    prefixes, numbers = pc.struct_field(parts, "prefix"), pc.struct_field(parts, "number").cast(pa.int64())
    if not len(counts := pc.value_counts(prefixes.drop_null())):
        return np.full(len(cells), -1)
    commonest = counts.field("values")[int(np.argmax(counts.field("counts")))]
    return np.asarray(pc.if_else(pc.equal(prefixes, commonest), numbers, -1).fill_null(-1))


def _systems(field: Field, columns: Sequence[_Numbers], witnesses: Sequence[Field]) -> list[set[str]]:
    """The sets of inputs in which one id means one thing, but for those in which no id occurs twice."""
    counters = {one.table.name: one for one in columns if one.is_counter}
    uncounted = field.columns.keys() - counters.keys()
    system = {name: {name} if name in counters else uncounted for name in field.columns}
    others = [other for other in witnesses if other is not field]
    for first, second in _pairs(columns):
        left, right = system[first.table.name], system[second.table.name]
        if left is not right and _may_be_shared(first, second, others):
            system.update(dict.fromkeys(merged := left | right, merged))
    return [
        inputs
        for name, inputs in system.items()
        if name == min(inputs) and (len(inputs) > 1 or name in uncounted or counters[name].has_repeats)
    ]


def _pairs(columns: Sequence[_Numbers]) -> Iterator[tuple[_Numbers, _Numbers]]:
    hubs = sorted(range(len(columns)), key=lambda at: -columns[at].table.rows.num_rows)[:_HUBS]
    for a, b in combinations(range(len(columns)), 2):
        if b == a + 1 or a in hubs or b in hubs:
            yield columns[a], columns[b]


def _may_be_shared(first: _Numbers, second: _Numbers, others: Sequence[Field]) -> bool:
    """Whether rows of one id are alike, or the inputs have nothing else to be matched by."""
    shared = np.intersect1d(first.different, second.different, assume_unique=True)
    if len(shared) < 2:
        return False
    at = np.arange(0, len(shared), len(shared) // _PAIRS + 1)
    # The stranger has the next id, since inputs that are sorted alike have like rows under like numbers.
    ends = [(first, shared[at]), (second, shared[at]), (second, shared[(at + 1) % len(shared)])]
    rows = [(one.table, one.rows_of(numbers)) for one, numbers in ends]
    common = [field for field in others if _is_varied(first.table, field) and _is_varied(second.table, field)]
    return not common or any(
        _lead(*(_texts(table, field, own) for table, own in rows)) >= _LEAD for field in common
    )


def _is_varied(table: Table, field: Field) -> bool:
    bounds = (pc.min_max(table.rows[column]) for column in field.columns.get(table.name, []))
    return any(own["min"].as_py() != own["max"].as_py() for own in bounds)


def _lead(left: list[str], same: list[str], strangers: list[str]) -> float:
    filled = [texts for texts in zip(left, same, strangers, strict=True) if all(texts)]
    if len(filled) < _ENOUGH_PAIRS and len({own for own, _, _ in filled}) <= max(1, len(left) / 2):
        return 0
    own, *others = zip(*filled, strict=True)
    alike, by_chance = (cpdist(own, other, scorer=fuzz.token_set_ratio).mean() for other in others)
    # Where nearly all values are equal, a few chance agreements would close the whole gap.
    return float((alike - by_chance) / max(100 - by_chance, _LEAST_GAP))


def _texts(table: Table, field: Field, rows: Ids) -> list[str]:
    cells = table.rows.select(field.columns[table.name]).take(rows).to_pylist()
    return [utils.default_process(" ".join(filter(None, row.values()))[:_LONGEST]) for row in cells]
