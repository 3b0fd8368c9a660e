"""Pairwise precision, recall and F1, and the mistakes that cost the most pairs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from federate.base.arrays import Mask, order_by, run_starts
from federate.base.records import Ids


@dataclass(frozen=True)
class Item:
    source: str | None
    name: str  # a record's IRI, or a row's id
    label: str | None


@dataclass(frozen=True)
class Mistake:
    """One of the wrong pairs of a group."""

    pairs: int  # that the group has wrong
    a: Item
    b: Item


@dataclass(frozen=True)
class Evaluation:
    """A ratio is None where there is nothing to divide by."""

    precision: float | None
    recall: float | None
    f1: float | None
    records: int
    found_pairs: int
    true_pairs: int
    right_pairs: int
    false_merges: list[Mistake]
    missed_matches: list[Mistake]
    warnings: list[str]


Describe = Callable[[int], Item]


def score_groups(
    found: Ids, true: Ids, sources: Ids | None, describe: Describe, limit: int, warnings: Sequence[str]
) -> Evaluation:
    """Each item has a number for its group and one for its true group. With `sources`, pairs cross those."""
    both = _numbered(found, true)

    def worst(groups: Ids, other: Ids) -> Iterator[Mistake]:
        wrong = np.bincount(groups, _partners(groups, sources) - right).astype(np.int64) // 2
        for group in np.argsort(-wrong, kind="stable")[: min(limit, np.count_nonzero(wrong))]:
            members = np.flatnonzero(groups == group)
            apart = members if sources is None else sources[members]
            yield Mistake(int(wrong[group]), *map(describe, _example(members, other[members], apart)))

    right, found, true = _partners(both, sources), _numbered(found), _numbered(true)
    counts = [int(partners.sum()) // 2 for partners in (_partners(found, sources), _partners(true, sources))]
    counts.append(int(right.sum()) // 2)
    return _evaluation(len(found), counts, list(worst(found, true)), list(worst(true, found)), warnings)


def score_pairs(
    a: Ids, b: Ids, found: Mask, true: Mask, describe: Describe, limit: int, warnings: Sequence[str]
) -> Evaluation:
    """Where the truth is known for these pairs alone."""
    merged, missed = (
        [Mistake(1, describe(a[at]), describe(b[at])) for at in np.flatnonzero(wrong)[:limit]]
        for wrong in (found & ~true, true & ~found)
    )
    counts = [int(pairs.sum()) for pairs in (found, true, found & true)]
    return _evaluation(len(np.union1d(a, b)), counts, merged, missed, warnings)


def _evaluation(
    records: int, counts: list[int], merged: list[Mistake], missed: list[Mistake], warnings: Sequence[str]
) -> Evaluation:
    found, true, right = counts
    precision, recall, f1 = (right / whole if whole else None for whole in (found, true, (found + true) / 2))
    return Evaluation(precision, recall, f1, records, found, true, right, merged, missed, list(warnings))


def _numbered(*columns: Ids) -> Ids:
    """From 0, and equal where all the columns are."""
    order, numbers = order_by(*columns), np.zeros(len(columns[0]), np.int64)
    numbers[order] = np.cumsum(run_starts(*(column[order] for column in columns))) - 1
    return numbers


def _partners(groups: Ids, sources: Ids | None) -> Ids:
    """How many pairs each item is in."""
    own = np.arange(len(groups)) if sources is None else _numbered(groups, sources)
    return np.bincount(groups)[groups] - np.bincount(own)[own]


def _example(members: Ids, left: Ids, right: Ids) -> tuple[int, int]:
    """Two members that differ in both columns. If any do, two of these three do."""
    rivals = [0, int(np.argmax(left != left[0])), int(np.argmax(right != right[0]))]
    a, b = next((a, b) for a, b in combinations(rivals, 2) if left[a] != left[b] and right[a] != right[b])
    return int(members[a]), int(members[b])
