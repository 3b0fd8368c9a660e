"""What all comparers share: missing values, and equal ones graded by how common they are."""

from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from federate.arrays import Floats, Hashes
from federate.learn.counts import Counts
from federate.learn.hashing import hashes_of
from federate.learn.measures import Measure
from federate.records import Ids

Levels = NDArray[np.uint8]
MISSING = 0
# Equal values fall in bands, each four times as common as the last.
BANDS = 9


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

    def __init__(self, measure: Measure, values: pa.DictionaryArray, counts: Counts | None) -> None:
        self.measure, self.texts = measure, values.dictionary
        self.codes: NDArray[np.int32] = np.asarray(values.indices.fill_null(-1))
        self.hashes = hashes_of(self.texts)
        keys = (self.hashes >> np.uint64(33)).astype(np.int64)
        if counts is None:
            counts = Counts.of(keys, self.occurrences)
        self.counts = counts
        self.bands = np.minimum(counts.log2(keys) // 2, BANDS - 1).astype(np.uint8)

    @cached_property
    def occurrences(self) -> Ids:
        return np.bincount(self.codes + 1, minlength=len(self.texts) + 1)[1:]

    @property
    def first_equal(self) -> int:
        return 1 + len(self.grades)

    def level_names(self) -> list[str]:
        equal = [f"equal, held by {max(4**band, 2):,} or more" for band in range(BANDS)]
        return ["missing", *(grade.name for grade in self.grades), *equal]

    def closeness(self) -> Floats:
        """By level."""
        return np.array([np.nan, *(grade.closeness for grade in self.grades), *[1.0] * BANDS])

    @cached_property
    def block_keys(self) -> Hashes:
        """By record, and zero for a missing value."""
        return np.append(self._keys(), np.uint64(0))[self.codes]

    def levels(self, a: Ids, b: Ids) -> Levels:
        x, y = self.codes.take(a), self.codes.take(b)
        levels = np.zeros(len(a), np.uint8)
        present, same = (x | y) >= 0, x == y
        equal, unequal = np.flatnonzero(present & same), np.flatnonzero(present & ~same)
        levels[equal] = self.bands.take(x[equal]) + self.first_equal
        if len(unequal):
            levels[unequal] = self._graded(x[unequal], y[unequal]) + 1
        return levels

    def similarities(self, a: Ids, b: Ids) -> Floats:
        """From 0 to 1, and NaN where a value is missing."""
        x, y = self.codes.take(a), self.codes.take(b)
        present = (x | y) >= 0
        similarities, unequal = np.where(present, 1.0, np.nan), np.flatnonzero(present & (x != y))
        if len(unequal):
            similarities[unequal] = self._similarities(x[unequal], y[unequal])
        return similarities

    def _keys(self) -> Hashes:
        return self.hashes

    def _graded(self, x: NDArray[np.int32], y: NDArray[np.int32]) -> NDArray[np.integer]:
        """Positions in `grades`. By default, of the last whose closeness the similarity reaches."""
        return np.searchsorted([grade.closeness for grade in self.grades[1:]], self._similarities(x, y), "right")

    def _similarities(self, x: NDArray[np.int32], y: NDArray[np.int32]) -> Floats:
        raise NotImplementedError
