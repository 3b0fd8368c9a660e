"""Why two records do, or do not, satisfy each condition of a rule."""

from dataclasses import dataclass
from math import isfinite

import numpy as np

from federate.base.arrays import Floats, Mask, run_starts
from federate.base.records import Ids
from federate.config.linkmaps import LinkMap
from federate.match.columns import Column, Values, columns_of


@dataclass(frozen=True)
class Compared:
    """Two records' best pair of values for one condition. A side without a value is None."""

    a: str | None
    b: str | None
    holds: bool
    similarity: float | None
    # In the comparison's own unit, for those that take `max`.
    distance: float | None


@dataclass(frozen=True)
class BestValues:
    """For each pair of records that has values on both sides: its position, and its best values."""

    pair: Ids
    left: Ids
    right: Ids
    holds: Mask
    similarity: Floats


def best_values(column: Column, a: Ids, b: Ids) -> BestValues:
    """A pair that holds comes first, then the most similar, then the earliest."""
    pair, left = column.rows_of(a)
    row, right = column.rows_of(b[pair])
    pair, left = pair[row], left[row]
    holds, similarity = column.comparison.judge(left, right)
    order = np.lexsort([-similarity, ~holds, pair])
    best = order[run_starts(pair[order])]
    return BestValues(pair[best], left[best], right[best], holds[best], similarity[best])


def compare_records(linkmap: LinkMap, values: Values, a: Ids, b: Ids) -> list[list[Compared]]:
    """For each pair of records a[i] and b[i], the evidence of each condition."""
    by_condition = [_compare(column, a, b) for column in columns_of(linkmap.match, values)]
    return [list(evidence) for evidence in zip(*by_condition, strict=True)]


def _compare(column: Column, a: Ids, b: Ids) -> list[Compared]:
    best, texts = best_values(column, a, b), column.comparison.texts
    distances = column.comparison.distance(best.left, best.right).tolist()
    evidence = map(
        Compared,
        texts.take(best.left).to_pylist(),
        texts.take(best.right).to_pylist(),
        best.holds.tolist(),
        best.similarity.tolist(),
        [distance if isfinite(distance) else None for distance in distances],
    )
    compared = dict(zip(best.pair.tolist(), evidence, strict=True))
    first_a, first_b = _first_texts(column, a), _first_texts(column, b)
    return [
        compared.get(pair) or Compared(first_a.get(pair), first_b.get(pair), False, None, None)
        for pair in range(len(a))
    ]


def _first_texts(column: Column, records: Ids) -> dict[int, str]:
    owner, values = column.rows_of(records)
    first = run_starts(owner)
    texts = column.comparison.texts.take(values[first])
    return dict(zip(owner[first].tolist(), texts.to_pylist(), strict=True))
