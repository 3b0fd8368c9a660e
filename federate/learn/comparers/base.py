"""What all comparers share: missing values, and equal ones graded by how common they are."""

from collections.abc import Callable
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from federate.base.arrays import Floats, Hashes
from federate.base.records import Ids
from federate.learn.comparers.counts import Counts, Frequencies
from federate.learn.comparers.measures import Measure
from federate.learn.rows.records import Column
from federate.match.encoding import codes_of

Codes = NDArray[np.int32]
Levels = NDArray[np.uint8]
MISSING = 0
# Equal values fall in bands, each four times as common as the last.
BANDS = 9
# The feature of two values that are both there. Small, so that it takes much data to give it weight.
PRESENT = 0.25
_ONE_IF_PRESENT = np.array([np.nan, 1])


class Grade(NamedTuple):
    """How alike two unequal values are, and what to expect of it before any data is seen."""

    name: str
    closeness: float
    among_matches: float
    among_others: float


class Comparer:
    """One measure over some records. A level is MISSING, then one of `grades`, then a band."""

    grades: ClassVar[list[Grade]]
    # The share of unrelated pairs that are equal, before any data is seen.
    equal_by_chance: ClassVar[float] = 1e-3

    feature_names: ClassVar = ["present", "similarity"]
    # The cached properties that many models never ask for.
    on_demand: ClassVar = {"by_band", "_words", "_in_full"}

    def __init__(self, measure: Measure, column: Column, known: Frequencies | None) -> None:
        self.measure, self.texts, self.hashes = measure, column.values.dictionary, column.hashes[:-1]
        self.codes = codes_of(column.values.indices)
        keys = self._value_keys
        self.counts = known.values if known else Counts.of(keys, self.occurrences)
        self.bands = np.minimum(self.counts.log2(keys) // 2, BANDS - 1).astype(np.uint8)

    def prepared(self) -> Self:
        """With its caches filled, so that they are spilled with it, and no later task fills them again."""
        for kind in type(self).__mro__:
            for name, member in vars(kind).items():
                if isinstance(member, cached_property) and name not in self.on_demand:
                    getattr(self, name)
        return self

    def frequencies(self, with_last_feature: bool) -> Frequencies:
        return Frequencies(self.counts)

    @property
    def _value_keys(self) -> Ids:
        return (self.hashes >> np.uint64(33)).astype(np.int64)

    def counted_keys(self, kinds_of_tokens: int) -> list[Ids]:
        """Under which its values, and then their tokens, are in its frequencies."""
        return [self._value_keys]

    @cached_property
    def occurrences(self) -> Ids:
        return np.bincount(self.codes + 1, minlength=len(self.texts) + 1)[1:]

    @cached_property
    def by_band(self) -> tuple[Floats, Floats]:
        """The sums of the values' occurrences, and of their squares."""
        counts = self.occurrences.astype(np.float64)
        sums, squares = (
            np.bincount(self.bands, own, BANDS).astype(np.float64) for own in (counts, counts**2)
        )
        return sums, squares

    def repeats(self) -> float:
        """From 0 where no value occurs again, as with row numbers, to 1 where some do."""
        counts = self.occurrences
        return min(1.0, 50 * (counts[counts > 1].sum() + 0.5) / (counts.sum() + 1))

    @property
    def first_equal(self) -> int:
        return 1 + len(self.grades)

    @classmethod
    def level_names(cls) -> list[str]:
        equal = [f"equal, held by {4**band:,} or more" if band else "equal and rare" for band in range(BANDS)]
        return ["missing", *(grade.name for grade in cls.grades), *equal]

    def closeness(self) -> Floats:
        """By level."""
        return np.array([np.nan, *(grade.closeness for grade in self.grades), *[1.0] * BANDS])

    @cached_property
    def block_keys(self) -> Hashes:
        """By record, and zero for a missing value."""
        return np.append(self._keys(), np.uint64(0))[self.codes]

    def levels(self, a: Ids, b: Ids) -> Levels:
        return self._levels(a, b, lambda x, y, _: self._graded(x, y))

    def _levels(self, a: Ids, b: Ids, graded: Callable[[Codes, Codes, Ids], NDArray[np.integer]]) -> Levels:
        x, y = self.codes.take(a), self.codes.take(b)
        levels = np.zeros(len(a), np.uint8)
        present, same = (x | y) >= 0, x == y
        equal, unequal = np.flatnonzero(present & same), np.flatnonzero(present & ~same)
        levels[equal] = self.bands.take(x[equal]) + self.first_equal
        if len(unequal):
            levels[unequal] = graded(x[unequal], y[unequal], unequal) + 1
        return levels

    def features(self, a: Ids, b: Ids, last: bool = True) -> tuple[Levels, NDArray[np.float32]]:
        """The levels, and [feature, pair] as in `feature_names`. All are 0 where a value is missing.

        Without `last`, the last feature is not wanted, and need not be right.
        """
        levels, finer = self._finely(a, b, last)
        present = levels != MISSING
        return levels, np.array(
            [present * PRESENT, *(np.where(present, own - 0.5, 0) for own in finer)], np.float32
        )

    def slopes_above(self, needed: float) -> Floats:
        """Those that make of the features the similarity less `needed`."""
        return np.array([(0.5 - needed) / PRESENT, 1])

    def _finely(self, a: Ids, b: Ids, last: bool) -> tuple[Levels, list[Floats]]:
        levels = self.levels(a, b)
        return levels, [self.closeness()[levels]]

    def similarities(self, a: Ids, b: Ids) -> Floats:
        """From 0 to 1, and NaN where a value is missing."""
        x, y = self.codes.take(a), self.codes.take(b)
        present = (x | y) >= 0
        similarities, unequal = _ONE_IF_PRESENT.take(present), np.flatnonzero(present & (x != y))
        if len(unequal):
            similarities[unequal] = self._similarities(x[unequal], y[unequal])
        return similarities

    def _keys(self) -> Hashes:
        return self.hashes

    def _graded(self, x: Codes, y: Codes) -> NDArray[np.integer]:
        """Positions in `grades`, for unequal values."""
        raise NotImplementedError

    def _similarities(self, x: Codes, y: Codes) -> Floats:
        return self.closeness()[1 + self._graded(x, y)]


class Continuous(Comparer):
    """Its grade is the last whose closeness the similarity reaches."""

    def _graded(self, x: Codes, y: Codes) -> NDArray[np.integer]:
        return self._reached(self._similarities(x, y))

    def _finely(self, a: Ids, b: Ids, last: bool) -> tuple[Levels, list[Floats]]:
        found = self.similarities(a, b)
        return self._levels(a, b, lambda _, __, at: self._reached(found[at])), [found]

    def _reached(self, similarities: Floats) -> Ids:
        return np.searchsorted([grade.closeness for grade in self.grades[1:]], similarities, "right")
