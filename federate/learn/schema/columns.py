"""A sample of one column, and what can be measured on it."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from federate.cleaning.columns import one_array
from federate.cleaning.steps import BLANKS
from federate.config.kinds import Kind
from federate.learn.fields import Spelling, Table
from federate.learn.forms.placeholders import NO_VALUE, NO_VALUE_OUTSIDE_NAMES
from federate.learn.forms.words import read_words
from federate.learn.schema.headers import role_by_name
from federate.learn.schema.roles import ROLES
from federate.learn.schema.samples import sample_rows

_SAMPLE = 3000
# Shares are measured on this many values, in Python.
_CLOSE_LOOK = 200
_LONGEST = 400
_DIGIT, _LETTERS = re.compile(r"\d"), re.compile(r"[^\W\d]+")
_NO_VALUE = pa.array(sorted(NO_VALUE | NO_VALUE_OUTSIDE_NAMES), pa.large_string())


@dataclass(eq=False)
class Column:
    """One column of a table, or several that hold one thing together."""

    table: str
    names: list[str]
    # The sampled rows' cells. They line up with those of the table's other columns.
    cells: pa.Array
    # The sampled values that say something, and how many the whole column has.
    values: pa.Array
    count: int
    filled: float
    role: str | None = None
    kind: Kind = "word"
    # Whether the header gave the role, and whether the user gave the kind.
    named: bool = False
    fixed: bool = False

    @property
    def name(self) -> str:
        return self.names[0]

    def become(self, role: str) -> None:
        if not self.fixed:
            self.role, self.kind = role, ROLES[role].kind

    @cached_property
    def hint(self) -> str | None:
        return role_by_name(self.name)

    @cached_property
    def texts(self) -> list[str]:
        return list(self.values[:_CLOSE_LOOK].to_pylist())

    @cached_property
    def plain(self) -> pa.Array:
        return read_words(self.values, Spelling())

    @cached_property
    def words(self) -> list[list[str]]:
        return [text.split() for text in self.plain[:_CLOSE_LOOK].to_pylist()]

    @cached_property
    def words_by_row(self) -> list[set[str]]:
        texts = read_words(self.cells[:_CLOSE_LOOK].fill_null(""), Spelling())
        return [set(text.split()) for text in texts.to_pylist()]

    @cached_property
    def vocabulary(self) -> set[str]:
        return set(pc.split_pattern(self.plain, " ").flatten().unique().to_pylist())

    @cached_property
    def distinct(self) -> int:
        return len(self.plain.unique())

    @property
    def variety(self) -> float:
        return self.distinct / max(1, len(self.values))

    @cached_property
    def mean_words(self) -> float:
        return sum(map(len, self.words)) / max(1, len(self.words))

    @cached_property
    def shapes(self) -> Counter[str]:
        """The values with each digit as 9 and each run of letters as a."""
        return Counter(_DIGIT.sub("9", _LETTERS.sub("a", text[:40])) for text in self.texts)

    def share(self, test: Callable[[str], object]) -> float:
        return sum(map(bool, map(test, self.texts))) / max(1, len(self.texts))

    def share_shaped(self, pattern: str) -> float:
        matches = re.compile(pattern).fullmatch
        return sum(count for shape, count in self.shapes.items() if matches(shape)) / max(1, len(self.texts))

    def share_of_words(self, test: Callable[[list[str]], object]) -> float:
        return sum(map(bool, map(test, filter(None, self.words)))) / max(1, len(self.words))

    def share_with(self, vocabulary: frozenset[str] | set[str]) -> float:
        return (len(self.words) - sum(map(vocabulary.isdisjoint, self.words))) / max(1, len(self.words))

    def contains(self, other: "Column") -> float:
        """How often this column repeats what another column of the table says in the same row."""
        rows = zip(self.words_by_row, other.words_by_row, strict=True)
        both = [part <= whole for whole, part in rows if whole and part]
        return sum(both) / max(1, len(both))


def telling(cells: pa.Array) -> pa.Array:
    texts = pc.utf8_slice_codeunits(pc.utf8_trim(cells.drop_null(), BLANKS), 0, _LONGEST)
    return texts.filter(pc.invert(pc.is_in(pc.ascii_lower(texts), _NO_VALUE)))


def sample_columns(table: Table) -> list[Column]:
    """The columns that are not empty, by name."""
    sample = sample_rows(table.rows, _SAMPLE)
    columns = []
    for name in sorted(table.rows.column_names):
        whole, cells = table.rows[name], one_array(sample[name])
        values, count = telling(cells), len(whole) - whole.null_count
        filled = len(values) / max(1, len(cells))
        if len(values) < _CLOSE_LOOK and len(whole) > len(cells):
            values = one_array(sample_rows(pa.table({name: telling(one_array(whole))}), _SAMPLE)[name])
        if len(values) or pc.any(pc.not_equal(pc.utf8_trim(one_array(whole), BLANKS), "")).as_py():
            columns.append(Column(table.name, [name], cells, values, count, filled))
    return columns
