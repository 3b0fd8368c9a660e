"""Rows of two tables that are very alike, and the columns that agree within those pairs.

The rows are compared as bags of words, so finding them needs no alignment.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.arrays import Floats, best_of_each, distinct, pack, runs_of, spans, unpack
from federate.base.records import Ids
from federate.learn.fields import Field, Spelling
from federate.learn.forms.reading import read_texts
from federate.learn.forms.words import read_words
from federate.learn.schema.columns import Column

# A word is rare if it is in at most this many pairs of rows.
_RARE = 25
_MOST_PAIRS = 1000
_FEWEST_PAIRS = 5
_MEETINGS = 20_000_000
# Of a cell, in characters.
_LONGEST = 200
_RESPELLED = ("birth_date", "date", "phone", "number")


class _Words(NamedTuple):
    """The different words of each cell of a table's sample, by row."""

    row: Ids
    column: Ids
    word: Ids
    sizes: Ids  # by row and column


def agreements(first: Sequence[Column], second: Sequence[Column]) -> dict[tuple[Column, Column], float]:
    """From 0 to 1, how much more two columns agree in rows that are alike than in others."""
    a, b = _words_of(first, second)
    left, right = _alike_rows(a, b)
    if len(left) < _FEWEST_PAIRS:
        return {}
    alike, count = _agreement(a, b, left, right)
    chance, _ = _agreement(a, b, left, right[_next_of_its_sort(b, right)])
    # Few pairs prove little, and neither do columns that always agree.
    gain = (alike - chance) / np.maximum(1 - chance, 0.25) * count / (count + _FEWEST_PAIRS)
    xs, ys = ([at for at, column in enumerate(own) if column.kind == "number"] for own in (first, second))
    if xs and ys:
        ranks = (
            np.array([_ranks(first[x], left) for x in xs]),
            np.array([_ranks(second[y], right) for y in ys]),
        )
        gain[np.ix_(xs, ys)] = np.maximum(gain[np.ix_(xs, ys)], _correlations(*ranks))
    return {(first[x], second[y]): float(gain[x, y]) for x, y in np.argwhere(gain > 0)}


def _forms(column: Column) -> pa.Array:
    cells = pc.utf8_slice_codeunits(column.cells.cast(pa.large_string()).fill_null(""), 0, _LONGEST)
    if column.kind in _RESPELLED:
        cells = read_texts(cells, Field(column.name, column.kind, {}), column.table)
        if column.kind in ("birth_date", "date"):
            # The year is a word too, since the other table may have no more.
            cells = pc.replace_substring_regex(cells, r"^(\d{4})\d+$", r"\0 \1")
    else:
        cells = read_words(cells, Spelling())
    return cells.fill_null("").cast(pa.large_string())


def _ranks(column: Column, rows: Ids) -> Floats:
    """Of the column's numbers in these rows, with NaN where there is none."""
    amounts = np.array(
        [float(amount) if amount else np.nan for amount in _forms(column).take(rows).to_pylist()]
    )
    return np.where(np.isfinite(amounts), np.searchsorted(np.sort(amounts), amounts), np.nan)


def _correlations(a: Floats, b: Floats) -> Floats:
    """[a, b]. Two shops' prices are seldom equal, nor are minutes and seconds, but they rise together."""
    has_a, has_b = (np.isfinite(own).astype(np.float64) for own in (a, b))
    a, b = np.nan_to_num(a), np.nan_to_num(b)
    count, sum_a, sum_b = has_a @ has_b.T, a @ has_b.T, has_a @ b.T
    spreads = (count * (a**2 @ has_b.T) - sum_a**2) * (count * (has_a @ b.T**2) - sum_b**2)
    found = (count * (a @ b.T) - sum_a * sum_b) / np.sqrt(np.maximum(spreads, 1))
    sure = np.maximum(0, found - 2 / np.sqrt(np.maximum(count, 1)))
    # Columns that are only related correlate too, so this counts for less than being equal.
    return np.asarray(sure**2 / 2)


def _words_of(*tables: Sequence[Column]) -> list[_Words]:
    lists = [[pc.split_pattern(_forms(column), " ") for column in columns] for columns in tables]
    flat = [pa.array([""], pa.large_string()), *(cells.flatten() for own in lists for cells in own)]
    # The empty word is number 0.
    numbers = np.asarray(pa.concat_arrays(flat).dictionary_encode().indices, np.int64)[1:]
    found = []
    for own in lists:
        height, width = len(own[0]), len(own)
        cell = np.concatenate(
            [np.asarray(pc.list_parent_indices(cells)) * width + at for at, cells in enumerate(own)]
        )
        word, numbers = numbers[: len(cell)], numbers[len(cell) :]
        cell, word = unpack(distinct(pack(cell, word)[word > 0]))
        sizes = np.bincount(cell, minlength=height * width).reshape(height, width)
        found.append(_Words(cell // width, cell % width, word, sizes))
    return found


def _join(left: Ids, right: Ids) -> tuple[Ids, Ids]:
    """The positions of all the pairs of equal keys."""
    order = np.argsort(right, kind="stable")
    starts, counts = runs_of(right[order], left)
    return np.repeat(np.arange(len(left)), counts), order[spans(starts, counts)]


def _shared(a: _Words, b: _Words, left: Ids, right: Ids) -> tuple[Ids, Ids, Ids]:
    """For each word that a pair of rows shares: the pair, and the word's position in each table."""
    (pair, in_a), (other, in_b) = _join(left, a.row), _join(right, b.row)
    x, y = _join(pack(pair, a.word[in_a]), pack(other, b.word[in_b]))
    return pair[x], in_a[x], in_b[y]


def _alike_rows(a: _Words, b: _Words) -> tuple[Ids, Ids]:
    """The pairs of rows that are each other's best by their rare words, and share more than one word."""
    (row_a, word_a), (row_b, word_b) = (unpack(distinct(pack(own.row, own.word))) for own in (a, b))
    size = 1 + max(word_a.max(initial=0), word_b.max(initial=0))
    in_a, in_b = np.bincount(word_a, minlength=size), np.bincount(word_b, minlength=size)
    rows = len(a.sizes) + len(b.sizes)
    bits = np.log2(rows / np.maximum(in_a + in_b, 1))

    rare = np.flatnonzero((in_a * in_b)[word_a] <= _RARE)
    x, y = _join(word_a[rare], word_b)
    pairs, which = np.unique(pack(row_a[rare[x]], row_b[y]), return_inverse=True)
    if not len(pairs):
        return pairs, pairs
    weights = np.bincount(which, bits[word_b[y]])
    left, right = unpack(pairs)
    best = np.intersect1d(best_of_each(left, -weights), best_of_each(right, -weights))
    # Every word of one row meets its equals in the other, and wide rows are full of the same flags.
    affordable = max(_MEETINGS // (a.sizes.shape[1] * b.sizes.shape[1]), 10 * _FEWEST_PAIRS)
    best = np.sort(best[np.argsort(-weights[best], kind="stable")[:affordable]])
    left, right = left[best], right[best]

    pair, at, _ = _shared(a, b, left, right)
    pair, word = unpack(distinct(pack(pair, a.word[at])))
    shared = np.bincount(pair, bits[word], len(left))
    whole_a, whole_b = np.bincount(row_a, bits[word_a]), np.bincount(row_b, bits[word_b])
    cosine = shared / np.sqrt(np.maximum(whole_a[left] * whole_b[right], 1))
    # One rare word in common is chance, as with two tables' serial numbers.
    kept = np.flatnonzero(shared >= 1.5 * np.log2(rows / 2))
    kept = kept[np.argsort(-cosine[kept], kind="stable")[:_MOST_PAIRS]]
    if len(kept):
        kept = kept[cosine[kept] >= cosine[kept[len(kept) // 20]] / 2]
    return left[kept], right[kept]


def _next_of_its_sort(table: _Words, rows: Ids) -> Ids:
    """For each row, another that tends to fill the same columns: a film for a film, a person for a person."""
    order = np.lexsort((rows, *(table.sizes[rows] > 0).T))
    following = np.empty_like(order)
    following[order] = np.roll(order, -1)
    return following


def _agreement(a: _Words, b: _Words, left: Ids, right: Ids) -> tuple[Floats, Floats]:
    """By pair of columns, the mean cosine of their words, and in how many pairs of rows both have any."""
    pair, in_a, in_b = _shared(a, b, left, right)
    x, y = a.column[in_a], b.column[in_b]
    count = (a.sizes[left] > 0).T.astype(np.float64) @ (b.sizes[right] > 0)
    shares = 1 / np.sqrt(a.sizes[left[pair], x] * b.sizes[right[pair], y])
    total = np.bincount(x * count.shape[1] + y, shares, count.size).reshape(count.shape)
    return total / np.maximum(count, 1), count
